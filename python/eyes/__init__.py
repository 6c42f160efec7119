"""Turns pictures of eyes into gaze.

Names load on first use, so that `import eyes` is instant and the frame grabber runs without numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eyes.errors import EyesError

if TYPE_CHECKING:
    from eyes import mri, plots, sim, webcam
    from eyes.frametop.capture import Capture
    from eyes.headset.calibration import Calibration
    from eyes.headset.gaze import Eye, Gaze
    from eyes.headset.pupil import NoPupil, Pupil, PupilFinder, find_pupil
    from eyes.headset.tracker import Tracker
    from eyes.io.table import Table
    from eyes.lab.analysis import Analysis
    from eyes.lab.track import track

__version__ = "0.2.0"
__all__ = [
    "Analysis",
    "Calibration",
    "Capture",
    "Eye",
    "EyesError",
    "Gaze",
    "NoPupil",
    "Pupil",
    "PupilFinder",
    "Table",
    "Tracker",
    "find_pupil",
    "mri",
    "plots",
    "sim",
    "track",
    "webcam",
]

_MODULE_OF = {
    "Analysis": "lab.analysis",
    "Calibration": "headset.calibration",
    "Capture": "frametop.capture",
    "Eye": "headset.gaze",
    "Gaze": "headset.gaze",
    "NoPupil": "headset.pupil",
    "Pupil": "headset.pupil",
    "PupilFinder": "headset.pupil",
    "Table": "io.table",
    "Tracker": "headset.tracker",
    "find_pupil": "headset.pupil",
    "track": "lab.track",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'eyes' has no attribute {name!r}")
    value = (
        getattr(import_module(f"eyes.{_MODULE_OF[name]}"), name)
        if name in _MODULE_OF
        else import_module(f"eyes.{name}")
    )
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return __all__
