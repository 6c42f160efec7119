"""How much a circle looks like an iris, and not like a pupil, a corner of the eye or a shadow."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

_REACH, _STEP = 1.6, 0.05  # iris radii; +y is down, and the upper lid may hide all that is above the centre
_X, _Y = np.meshgrid(*[np.arange(-_REACH, _REACH + _STEP / 2, _STEP)] * 2)
_R = np.hypot(_X, _Y) + 1e-9
_LOWER_RIM = (np.abs(_R - 1) < 0.08) & (_Y > 0.1)
_RIM_SIDES = (np.abs(_R - 1) < 0.08) & (_Y > 0) & (_Y < 0.8)
_INSIDE = (_R < 0.75) & (_Y > -0.1)
_SIDES = [(side * _X > 0) & (_Y > -0.2 * _R) & (_Y < 0.7 * _R) for side in (-1, 1)]
_WHITE, _WITHIN = (_R > 1.08) & (_R < 1.35), (_R > 0.65) & (_R < 0.92)
_BESIDE = (np.abs(_Y) < 0.3) & (np.abs(_X) > 0.35) & (np.abs(_X) < 1.3)


def iris_likeness(grey: NDArray[np.float32], x: float, y: float, radius: float) -> float:
    """The log-odds of an iris, in a picture whose black is 0 and white 1.

    The weights are a logistic regression's, on candidates in three people's EyeTab crops and in simulated eyes.
    """
    to_picture = np.array([[_STEP * radius, 0, x - _REACH * radius], [0, _STEP * radius, y - _REACH * radius]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.03 * radius)
    patch = cv2.warpAffine(smooth, to_picture, _R.shape, None, flags, cv2.BORDER_REPLICATE)
    level = np.log(cv2.morphologyEx(np.maximum(patch, 0), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) + 0.25)
    down, across = np.gradient(cv2.GaussianBlur(level, (0, 0), 1))
    slope, outward, around = (
        np.hypot(across, down) + 1e-4,
        (across * _X + down * _Y) / _R,
        (across * _Y - down * _X) / _R,
    )

    # Each is 1 if the rim's edge faces straight outwards: everywhere on its sides, and where it is strong.
    round_sides, round_below = (outward / slope)[_RIM_SIDES].mean(), outward[_LOWER_RIM].sum() / slope[_LOWER_RIM].sum()
    # A pupil in the middle has no edge that runs towards the centre, and one to the side is darker than the middle.
    rim_over_inside = max(outward[_RIM_SIDES].mean(), 1e-3) / max(np.abs(around[_INSIDE]).mean(), 2e-3)
    contrast = max(0.2, *(np.median(level[side & _WHITE]) - np.median(level[side & _WITHIN]) for side in _SIDES))
    coarse = cv2.blur(level, (9, 9))
    dark_middle = np.clip((coarse[_BESIDE].min() - coarse[_R < 0.2].min()) / contrast, -0.15, 0.3)
    roundness = -1.9 * math.log(1.02 - round_sides) - 1.4 * math.log(1.02 - round_below)
    return float(roundness + 1.3 * math.log(rim_over_inside) + 8.6 * dark_middle - 10.6)
