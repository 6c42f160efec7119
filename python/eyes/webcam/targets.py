"""The table of what the screen showed during a video."""

from typing import Any

import numpy as np

from eyes.errors import EyesError
from eyes.io.files import PathLike, as_path
from eyes.io.read_table import read_table
from eyes.io.table import Table

MAX_TARGETS = 10_000
_MAX_BYTES = 16 << 20
_ALIASES = {"t0": "start", "onset": "start", "t1": "end", "stop": "end", "target_x": "x", "target_y": "y"}
_ALIASES |= {"start_time": "start", "end_time": "end", "start_s": "start", "end_s": "end", "kind": "phase"}
_SPELLINGS = {
    "calibration": ("cal", "calib", "calibrate", "calibrating"),
    "head": ("head movement", "head_movement", "head-movement"),
    "click": ("clicks",),
    "validation": ("val", "valid", "validate", "validating"),
}
_PHASES = {word: phase for phase, words in _SPELLINGS.items() for word in (phase, *words)}


def read_targets(path: PathLike, screen: tuple[float, float] | None = None) -> Table:
    """Columns `start` and `end` in seconds of the video, `x`, `y` and `phase`; optionally `digit` and `typed`.

    Places are fractions of the screen, or pixels of `screen` if any is above 1. They come back as fractions.
    """
    if (file := as_path(path)).is_file() and file.stat().st_size > _MAX_BYTES:
        raise EyesError(f"{path}: larger than the limit of {_MAX_BYTES >> 20} MB and {MAX_TARGETS} targets")
    optional = ["phase", "digit", "typed"]
    table = read_table(
        path, ["start", "end", "x", "y", "digit"], ["phase", "typed"], optional=optional, aliases=_ALIASES
    )

    def refuse(rows: Any, cause: str) -> None:
        if np.any(rows):
            raise EyesError(f"{path}, target {np.argmax(rows) + 1}: {cause}")

    refuse(np.arange(table.row_count) >= MAX_TARGETS, f"the limit is {MAX_TARGETS} targets")
    words = table.get("phase", np.full(table.row_count, "calibration"))
    phases = np.array([_PHASES.get(" ".join(word.lower().strip(" .").split()), "") for word in words])
    refuse(phases == "", f"its phase must be one of {', '.join(_SPELLINGS)}")
    table["end"] = np.where((phases == "click") & np.isnan(table["end"]), table["start"], table["end"])
    for name in ("start", "end", "x", "y"):
        refuse(~np.isfinite(table[name]), f"{name} is missing or not finite")
    refuse(table["end"] < table["start"], "it ends before it starts")
    if ("digit" in table) != ("typed" in table):
        raise EyesError(f"{path}: the columns digit and typed go together")

    places = np.column_stack([table["x"], table["y"]])
    if (beyond := (places > 1).any(axis=1)).any():
        refuse(beyond & (places.max() < 2), "it is off the screen, which runs from 0 to 1")
        refuse(beyond & (places.max() <= 100), "its place looks like percent; give fractions from 0 to 1, or pixels")
        refuse(beyond & (screen is None), "it is in pixels, so give the screen's size (--screen)")
        places /= screen
    refuse(((places < 0) | (places > 1)).any(axis=1), "it is off the screen; (0, 0) is the top left")
    return Table(table | {"x": places[:, 0], "y": places[:, 1], "phase": phases})
