"""Gaze from an ordinary camera: on a screen, from the screen's reflection, and eye contact."""

from eyes.webcam import contact
from eyes.webcam.calibration import ScreenCalibration
from eyes.webcam.embedding import Embedder, eye_strip, strip_box
from eyes.webcam.features import FeatureReader, Sample
from eyes.webcam.iris import Iris, find_iris
from eyes.webcam.landmarks import Face, FaceFinder
from eyes.webcam.loopback import Lag, estimate_lag, flip_schedule
from eyes.webcam.measurements import MEASUREMENTS, measure
from eyes.webcam.recording import Recording, track_recording
from eyes.webcam.reflection import NoReflection, Reflection, find_reflection
from eyes.webcam.targets import read_targets
from eyes.webcam.tracker import ScreenGaze, WebcamTracker
from eyes.webcam.validation import CALIBRATION_DOTS, VALIDATION_DOTS, Validation

__all__ = [
    "CALIBRATION_DOTS",
    "MEASUREMENTS",
    "VALIDATION_DOTS",
    "Embedder",
    "Face",
    "FaceFinder",
    "FeatureReader",
    "Iris",
    "Lag",
    "NoReflection",
    "Recording",
    "Reflection",
    "Sample",
    "ScreenCalibration",
    "ScreenGaze",
    "Validation",
    "WebcamTracker",
    "contact",
    "estimate_lag",
    "eye_strip",
    "find_iris",
    "find_reflection",
    "flip_schedule",
    "measure",
    "read_targets",
    "strip_box",
    "track_recording",
]
