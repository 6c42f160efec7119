"""The nine measurements of a face, and where the head is."""

import math
from collections.abc import Sequence

import numpy as np

from eyes.maths.arrays import Floats
from eyes.webcam.landmarks import IRIS_CENTRES, Face

MEASUREMENTS = (
    "right_iris_x",
    "right_iris_y",
    "right_aperture",
    "left_iris_x",
    "left_iris_y",
    "left_aperture",
    "head_rx",
    "head_ry",
    "head_rz",
)
EYE_LANDMARKS = ((33, 133, 159, 145), (362, 263, 386, 374))  # per eye: two corners, upper lid, lower lid
# Across the face, then down it: from and to landmarks that speech and blinks leave alone.
_FACE_AXES = np.zeros((2, 478))
_FACE_AXES[0, [127, 234, 33, 356, 454, 263]] = _FACE_AXES[1, [10, 109, 338, 2, 205, 425]] = -1, -1, -1, 1, 1, 1


def measure(face: Face) -> Floats:
    """The values that `MEASUREMENTS` names: each eye's in eye widths, then the head's xyz Euler angles in degrees."""
    r = face.rotation
    angles = math.atan2(r[2, 1], r[2, 2]), math.asin(np.clip(-r[2, 0], -1, 1)), math.atan2(r[1, 0], r[0, 0])
    eyes = [(offset.real, offset.imag, aperture(face, eye)) for eye, offset in enumerate(iris_offsets(face))]
    return np.array([*eyes[0], *eyes[1], *map(math.degrees, angles)])


def iris_offsets(face: Face, irises: Sequence[complex] = ()) -> list[complex]:
    """For each eye, its iris from the middle of its corners, along and across the line between them, in eye widths.

    `irises`, in the frame of `Face.spot`, take the place of the landmarks' centres.
    """
    offsets, (one, other) = [], irises or map(face.spot, IRIS_CENTRES)
    for indices in EYE_LANDMARKS:
        first, second = face.spot(indices[0]), face.spot(indices[1])
        middle, across = (first + second) / 2, second - first if second.real >= first.real else first - second
        offsets.append(min(one - middle, other - middle, key=abs) / (across or math.nan))  # turns and scales it
    return offsets


def aperture(face: Face, eye: int) -> float:
    """The gap between the right (0) or left (1) eye's lids, in eye widths. Open eyes measure 0.2 to 0.5."""
    first, second, upper, lower = map(face.spot, EYE_LANDMARKS[eye])
    return abs(upper - lower) / (abs(second - first) or math.nan)


def head_state(face: Face) -> Floats:
    """[6]: the head's turn away from the camera (image right, down), its roll (clockwise in the image) and its bearing
    from the camera (right, down), all in degrees, and the logarithm of its distance.

    The turn comes from how the face looks, and not from MediaPipe's pose, which assumes one lens for every camera.
    """
    (ax, ay, az), (dx, dy, dz) = _FACE_AXES.dot(face.landmarks).tolist()
    ay, dy = (value * face.size[1] / face.size[0] for value in (ay, dy))
    x, y, z = ay * dz - az * dy, az * dx - ax * dz, ax * dy - ay * dx  # into the head
    right, up, back = face.pose[:3, 3].tolist()
    angles = [(-x, z), (-y, z), (ay, ax), (right, -back), (-up, -back)]
    return np.array([*(math.degrees(math.atan2(*pair)) for pair in angles), math.log(math.hypot(right, up, back))])
