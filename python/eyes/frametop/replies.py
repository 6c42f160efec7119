"""The tracker's reports, in the words and keys that Frametop's programs match."""

import math
from collections.abc import Sequence
from typing import Any

from eyes.frametop.host import strict_json
from eyes.headset.calibration import FEWEST_DOTS, Calibration
from eyes.headset.gaze import Eye
from eyes.headset.reports import DotView, EyeStatus, Lesson, Seating, Status

NAMES = ("right", "left")


def status(tracker: Status, info: dict[str, Any] | None) -> str:
    mapped = [name for name, eye in zip(NAMES, tracker.eyes, strict=True) if eye.mapped]
    slip = {"slip_deg": tracker.slip_deg, "slip_sd": tracker.slip_sd}
    return as_json(
        {
            "calibration": info,
            "calibrating": tracker.calibrating,
            "dots": tracker.dots,
            "eyes": dict(zip(NAMES, map(_eye_status, tracker.eyes), strict=True)),
            "headset": slip if tracker.slip_deg else None,
            "mapped": mapped or None,
            "feature": "pupil",
            "model": None,
            "slip": "filter",
            "size_guard": None,
            "size_guard_counts": None,
        }
    )


def _eye_status(eye: EyeStatus) -> dict[str, Any]:
    return {key: getattr(eye, key) for key in ("reseat", "clicks", "shift", "slip_deg", "slip_sd", "jump", "jump_px")}


def fit(seatings: Sequence[Seating | None]) -> str:
    return as_json({str(camera): _seating(seating) for camera, seating in enumerate(seatings)})


def _seating(seating: Seating | None) -> dict[str, Any]:
    if not (seating and seating.frames):
        return {"n": 0}
    x, y = seating.centre or (None, None)
    counts = {"n": seating.frames, "finds": seating.finds, "found": seating.finds / seating.frames}
    return {**counts, "x": x, "y": y, "a": seating.radius, "spacing": seating.spacing, "extra": seating.extra}


def dot(views: tuple[DotView, DotView]) -> str:
    right, left = views
    reply = f"ok {right.frames} {left.frames} {right.scatter:.2f} {left.scatter:.2f}"
    for eye, view in zip(Eye, views, strict=True):
        if problem := view.problem(eye):
            reply += f" ({NAMES[1 - eye]} eye only: {problem})"
    return reply


def calibration(made: Calibration) -> str:
    right, left = (
        f"{fit.spread:.2f} ({dots} dots)" if fit else f"not used ({dots} dots, needs {FEWEST_DOTS})"
        for fit, dots in zip(made.fits, made.eye_dots, strict=True)
    )
    return f"ok {len(made.dots)} dots, fit median {made.median_miss:.2f} deg, eyes right {right}, left {left}"


def lesson(taught: Lesson) -> str:
    shifts = (eye.measured if eye and eye.measured else (math.nan, math.nan) for eye in taught.eyes)
    return "ok " + " ".join(f"{dx:.2f} {dy:.2f}" for dx, dy in shifts)


def as_json(value: Any) -> str:
    return strict_json(value, 4)
