"""Calibrating, checking and practising against a running tracker. Times are on the frames' clock."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eyes.errors import EyesError
from eyes.frametop.client import Client, Refused
from eyes.headset.checks import direction, finite
from eyes.headset.oval import frametop_dots
from eyes.headset.pursuit import PURSUIT_SECONDS, pursuit_target
from eyes.headset.reports import NotCalibrating
from eyes.headset.tracker import CLICK_LOOK
from eyes.io.table import Table
from eyes.maths import quality
from eyes.maths.angles import degrees_between
from eyes.maths.arrays import Floats
from eyes.maths.shapes import as_rows
from eyes.web.monitor import Monitor

CATCH_UP = 2.0  # seconds to wait for the frames of a look that has just ended
PATH_RATE = 60  # places a second in the moving dot's path
MOST_LOOKS = 200
MOST_PLACES = 20_000  # of a moving dot: a screen would need 1,000 frames a second

# None is within 3 degrees of a calibration dot.
VALIDATION_DOTS = [(x * yaw, y * pitch) for yaw, pitch in [(5, 3), (21, 4), (12, 12)] for x in (1, -1) for y in (1, -1)]


def plans() -> dict[str, Any]:
    """Where the dots go, as (yaw, pitch). The oval's also have their background's brightness."""
    path = [pursuit_target(step / PATH_RATE) for step in range(int(PURSUIT_SECONDS * PATH_RATE) + 1)]
    return {"oval": frametop_dots(), "validation": VALIDATION_DOTS, "path": path, "path_seconds": PURSUIT_SECONDS}


class Tasks:
    """The page shows the dots and keeps the time; these calls tell the tracker, and measure."""

    def __init__(self, client: Client, monitor: Monitor, catch_up: float) -> None:
        self._client, self._monitor, self._catch_up = client, monitor, catch_up
        self._calibrations = 0

    def calls(self) -> dict[str, Callable[..., Any]]:
        calls: list[Callable[..., Any]] = [
            self.start,
            self.add_dot,
            self.add_targets,
            self.fit,
            self.measure,
            self.click,
        ]
        return {call.__name__: call for call in calls}

    def start(self) -> int:
        """Starts a calibration, and gives the number that its other calls must show."""
        self._client.start_calibration()
        self._calibrations += 1
        return self._calibrations

    def add_dot(self, calibration: int, t0: float, t1: float, yaw: float, pitch: float) -> str | None:
        """Gives why the dot does not count, if so. It raises only when the calibration cannot go on."""
        span, target = (finite("t0", t0), finite("t1", t1)), direction(yaw, pitch)
        self._carry_on(calibration, t1)
        try:
            self._client.add_dot(*span, *target)
        except Refused as refusal:
            if str(refusal) == str(NotCalibrating()):
                raise EyesError("the tracker has restarted") from refusal
            return str(refusal)
        return None

    def add_targets(self, calibration: int, places: Sequence[Sequence[float]]) -> None:
        rows = _finite_rows("places", places, 3, MOST_PLACES)
        self._carry_on(calibration, rows[:, 0].max())
        self._client.add_targets(rows.tolist())

    def fit(self, calibration: int) -> str:
        self._carry_on(calibration)
        return self._client.fit_calibration()

    def measure(self, looks: Sequence[Sequence[float]]) -> dict[str, Any]:
        """The data quality of looks at (start, end, yaw, pitch), which teach the tracker nothing."""
        rows = _finite_rows("looks", looks, 4, MOST_LOOKS)
        t, gaze = self._gaze(rows[:, 0].min(), rows[:, 1].max())
        if not np.isfinite(gaze).any():
            raise EyesError("the tracker gave no gaze")
        table = quality.measure_looks(t, gaze, rows)
        summary = quality.summarise_looks(table)
        return {
            "looks": _rows(table, "target_yaw", "target_pitch", "yaw", "pitch", "accuracy"),
            "measures": dict(zip(summary["measure"].tolist(), _rows(summary, "value", "low", "high"), strict=True)),
        }

    def click(self, t: float, yaw: float, pitch: float) -> dict[str, Any]:
        """Teaches the tracker, and says where it had thought the wearer looked and which eyes still need a click."""
        t, target = finite("t", t), direction(yaw, pitch)
        gaze = quality.mean_gaze(self._gaze(t - CLICK_LOOK, t)[1]).tolist()
        taught = not all(map(math.isnan, self._client.click(t, *target)))
        waiting = [name for name, eye in self._client.status()["eyes"].items() if eye["reseat"]]
        return {"gaze": gaze, "miss": float(degrees_between(gaze, target)), "taught": taught, "waiting": waiting}

    def _carry_on(self, calibration: int, until: float | None = None) -> None:
        """The tracker has one calibration at a time, and would mix two windows' dots."""
        if calibration != self._calibrations:
            raise EyesError("another window has started a calibration")
        if until is not None:
            self._monitor.wait_for(until, self._catch_up)

    def _gaze(self, t0: float, t1: float) -> tuple[list[float], Any]:
        self._monitor.wait_for(t1, self._catch_up)
        details = self._monitor.between(t0, t1)
        angles = [detail.gaze[1:3] if detail.gaze else (math.nan, math.nan) for detail in details]
        return [detail.sighting.t for detail in details], np.reshape(angles, (-1, 2))


def _finite_rows(name: str, values: Any, width: int, most: int) -> Floats:
    rows = as_rows(name, values, width=width)
    if not (0 < len(rows) <= most and np.isfinite(rows).all()):
        raise EyesError(f"give 1 to {most:,} {name}, of finite numbers")
    return rows


def _rows(table: Table, *columns: str) -> list[Any]:
    return np.column_stack([table[name] for name in columns]).tolist()
