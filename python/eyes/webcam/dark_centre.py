"""Where an iris of a few pixels is, for the geometry features."""

import cv2
import numpy as np

from eyes.maths.arrays import Image

_PATCH = np.linspace(-1.5, 1.5, 31)  # iris radii
_WINDOW = np.clip((1.5 - np.hypot(_PATCH[:, None], _PATCH)) / 0.4, 0, 1).ravel()
_MOMENTS = (_WINDOW * [np.ones(len(_WINDOW)), *(axis.ravel() for axis in np.meshgrid(_PATCH, _PATCH))]).astype("f4")
_WINDOW_AREA = float(_WINDOW.sum())
_GLINT = np.ones((7, 7), np.uint8)


def dark_centre(bgr: Image, near: tuple[float, float, float]) -> tuple[float, float]:
    """The middle of what is dark about an iris's rough (x, y, radius).

    Quick, and steady on an iris too small to show its rim.
    """
    x, y, radius = near
    to_picture = np.array([[0.1 * radius, 0, x - 1.5 * radius], [0, 0.1 * radius, y - 1.5 * radius]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(bgr, to_picture, (len(_PATCH),) * 2, None, flags, cv2.BORDER_REPLICATE)
    grey = cv2.morphologyEx(cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY), cv2.MORPH_OPEN, _GLINT).ravel().astype("f4")
    total, across, down = _MOMENTS.dot(np.maximum(_MOMENTS[0].dot(grey) / _WINDOW_AREA - grey, 0)).tolist()
    return x + radius * across / (total + 1e-3), y + radius * down / (total + 1e-3)
