"""The finds log: one line of JSON for each frame examined, for Frametop's bench and recorder."""

import json
from pathlib import Path
from typing import Any

from eyes.errors import EyesError
from eyes.headset.reports import Sighting
from eyes.io.json_files import append_lines

MOST_ROWS = 4_000_000  # six hours and a gigabyte: by then, whoever asked for them has gone


class FindsLog:
    """Appends to an owner-only file at each `flush`. Both it and the constructor may raise an EyesError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = 0  # on disk
        self._waiting: list[tuple[int, Sighting]] = []
        self.flush()

    def add(self, camera: int, sighting: Sighting) -> None:
        self._waiting.append((camera, sighting))

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if self.rows >= MOST_ROWS:
            raise EyesError(f"{self.path}: has reached {MOST_ROWS:,} rows")
        append_lines(self.path, [json.dumps(_row(*find)) for find in waiting])
        self.rows += len(waiting)


def _row(camera: int, sighting: Sighting) -> dict[str, Any]:
    row: dict[str, Any] = {"t": round(sighting.t, 6), "cam": camera}
    if not (pupil := sighting.pupil):
        return row | {"lost": True}
    row |= {"x": round(pupil.x, 3), "y": round(pupil.y, 3), "a": round(pupil.a, 2), "b": round(pupil.b, 2)}
    row["angle"] = round((pupil.angle + 90) % 180, 1)  # OpenCV's fitEllipse gives the minor axis's
    row["glints"] = [[round(x, 2), round(y, 2)] for x, y in pupil.glints]
    if sighting.gaze:
        row["gaze"] = [round(angle, 4) for angle in sighting.gaze]
    return row
