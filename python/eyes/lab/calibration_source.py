"""A calibration from wherever a user has one."""

import os
from pathlib import Path

from eyes.errors import EyesError
from eyes.frametop import state
from eyes.frametop.capture import Capture, folder_of
from eyes.frametop.state_formats import calibration_from_record
from eyes.headset.calibration import Calibration
from eyes.io.files import PathLike, as_path
from eyes.io.json_files import read_json


def open_calibration(source: PathLike) -> Calibration | Capture:
    """The calibration in a state folder, Frametop's file or `Calibration.save`'s; or a capture to make one from."""
    path = as_path(source)
    if os.path.isfile(path / state.CALIBRATION):  # noqa: PTH113 (this one never raises)
        return _from_file(path / state.CALIBRATION)
    if os.path.isfile(path):  # noqa: PTH113
        return _from_file(path)
    if not os.path.isdir(folder_of(source)):  # noqa: PTH112
        raise EyesError(f"{source}: no such calibration file, state folder or capture")
    if not os.path.lexists(folder_of(source) / "frames.raw"):
        raise EyesError(f"{source}: holds neither a {state.CALIBRATION} nor a capture's frames.raw")
    return Capture(source)


def _from_file(path: Path) -> Calibration:
    record = read_json(path)
    try:
        if not isinstance(record, dict) or "dots" in record:
            return Calibration.from_dict(record)
        calibration, info = calibration_from_record(record)
    except EyesError as error:
        raise EyesError(f"{path}: {error}") from error
    if info.get("feature", "pupil") != "pupil":
        raise EyesError(f"{path}: made for a neural model, not for pupils")
    with_dots = state.StateFolder(path.parent).load().calibration if path.name == state.CALIBRATION else None
    return with_dots or calibration
