"""Checks on what callers pass."""

import math

from eyes.errors import EyesError
from eyes.headset.gaze import Pair


def finite(name: str, value: float) -> float:
    """`value` as a float, or an EyesError that names it."""
    try:
        if math.isfinite(value):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise EyesError(f"{name} must be a finite number, not {value!r:.40}")


def direction(yaw: float, pitch: float) -> Pair:
    """A direction that someone could look in, or an EyesError."""
    yaw, pitch = finite("yaw", yaw), finite("pitch", pitch)
    if abs(yaw) > 90 or abs(pitch) > 90:
        raise EyesError(f"yaw and pitch must be within 90 degrees of straight ahead, not ({yaw:g}, {pitch:g})")
    return yaw, pitch
