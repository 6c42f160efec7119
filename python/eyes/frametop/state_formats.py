"""Frametop's calibration, dots, shift and click records, to and from the tracker's own objects."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from eyes.errors import EyesError
from eyes.headset.calibration import MOST_DOTS, Calibration, Dot, EyeFit, quadratic_from_dict, quadratic_to_dict
from eyes.headset.checks import direction
from eyes.headset.gaze import Pair
from eyes.headset.looks import Look
from eyes.headset.reports import Lesson
from eyes.io.json_files import number, numbers, pair, reading

VERSION = 1
CAMERAS = ("0", "1")
LONGEST_INFO = 1500  # bytes; it has to fit in the status reply
NO_SHIFTS = [(0.0, 0.0), (0.0, 0.0)]


def calibration_record(calibration: Calibration, info: dict[str, Any]) -> dict[str, Any]:
    """The content of calibration.json."""
    fits = {eye: fit for eye, fit in enumerate(calibration.fits) if fit}
    return {
        "version": VERSION,
        "info": info,
        "spread": {str(eye): fit.spread for eye, fit in fits.items()},
        "box": {str(eye): list(fit.box) for eye, fit in fits.items()},
        "fits": [
            {"name": name, "eye": eye, **quadratic_to_dict(quadratic)}
            for eye, fit in fits.items()
            for name, quadratic in (("pupil", fit.pupil), ("where", fit.where), ("glint", fit.glint))
            if quadratic
        ],
    }


def calibration_from_record(record: Any) -> tuple[Calibration, dict[str, Any]]:
    """The fits in calibration.json, and its `info`. Raises an EyesError for a damaged or newer one."""
    with reading("calibration", record, VERSION):
        right, left = (_eye_fit(record, eye) for eye in (0, 1))
        if not (right or left):
            raise ValueError("it maps neither eye")
        info = {**(record.get("info") or {})}
        if len(json.dumps(info, allow_nan=False)) > LONGEST_INFO:
            raise ValueError(f"its info is longer than {LONGEST_INFO} bytes")
        return Calibration((right, left)), info


def _eye_fit(record: Any, eye: int) -> EyeFit | None:
    maps = {fit["name"]: fit for fit in record["fits"] if fit["eye"] == eye}
    if "pupil" not in maps:
        return None
    optional: dict[str, Any] = {}
    if "glint" in maps:
        optional["glint"] = quadratic_from_dict(maps["glint"])
    if (spread := (record.get("spread") or {}).get(str(eye))) is not None:
        optional["spread"] = abs(number(spread))
    if (box := (record.get("box") or {}).get(str(eye))) is not None:
        optional["box"] = tuple(numbers(box, 4).tolist())
    return EyeFit(quadratic_from_dict(maps["pupil"]), quadratic_from_dict(maps["where"]), **optional)


def dot_record(dot: Dot, made: str) -> dict[str, Any]:
    """A line of calibration-dots.jsonl."""
    eyes = {str(eye): {"pupil": look.pupil, "mid": look.mid} for eye, look in enumerate(dot.looks) if look}
    return {"made": made, "truth": dot.target, "eye": eyes}


def dots_from_records(records: Iterable[dict[str, Any]], made: Any) -> tuple[Dot, ...]:
    """The sound dots of one calibration."""
    dots = []
    for record in records:
        with suppress(EyesError), reading("dot"):
            if record["made"] == made:
                right, left = (_look(record["eye"].get(camera)) for camera in CAMERAS)
                dots.append(Dot(direction(*pair(record["truth"])), (right, left)))
    return tuple(dot for dot in dots if any(dot.looks))[-MOST_DOTS:]


def _look(record: Any) -> Look | None:
    return Look(pair(record["pupil"]), pair(record["mid"]) if record.get("mid") else None) if record else None


def shifts_record(shifts: Sequence[Sequence[float]], made: Any) -> dict[str, Any]:
    """The content of state.json, in the oldest form, which every generation of Frametop reads."""
    eyes = {camera: {"base": shift, "ref": None, "meas": []} for camera, shift in zip(CAMERAS, shifts, strict=True)}
    return {"calibration": made, "shift": eyes}


def shifts_from_record(record: Any, calibration: Calibration, made: Any) -> list[Pair] | None:
    """Each eye's shift in pixels from any form of state.json; None if it belongs to another calibration."""
    with reading("shift"):
        if record["calibration"] != made:
            return None
        return [_shift(record, eye, fit) if fit else (0.0, 0.0) for eye, fit in enumerate(calibration.fits)]


def _shift(record: Any, eye: int, fit: EyeFit) -> Pair:
    slip = record.get("slip") or {}
    if "x" in slip:  # the headset's slip, then each eye's own, in degrees
        x = numbers(slip["x"], -1)
        return pair(fit.where.slope((0, 0)) @ (numbers(x[:2], 2) + numbers(x[2 + 2 * eye : 4 + 2 * eye], 2)))
    if str(eye) in slip:
        return pair(slip[str(eye)]["x"][:2])
    saved = (record.get("shift") or {}).get(str(eye))
    return pair(saved["base"]) if saved else (0.0, 0.0)


def click_record(now: float, t: float, truth: Pair, glance: bool, lesson: Lesson) -> dict[str, Any]:
    """A line of clicks.jsonl."""
    eyes = {
        camera: {"pupil": eye.pupil, "measured": eye.measured, "before": eye.before, "after": eye.after}
        if eye.measured
        else {"pupil": eye.pupil, "skipped": lesson.reason or "not believed"}
        for camera, eye in zip(CAMERAS, lesson.eyes, strict=True)
        if eye
    }
    return {"time": now, "t": t, "truth": truth, **({"glance": True} if glance else {}), "eyes": eyes}
