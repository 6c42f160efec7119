"""What each row of the filter's state means.

A camera shows points: the pupil's centre, the pupil's shape, and each glint. Every point is a weighted sum of rows,
each row an (x, y) that multiplies one term of the sight and one factor: 1, the pupil's size, the slip's x or y, or the
zoom (the glint pattern's growth as the eye comes nearer).
"""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from eyes._gaze import TERMS
from eyes.maths.arrays import Floats

LAYOUT = 3  # raise it when rows change: a stored belief of another is then refitted from its calibration
ONE, SIZE, SLIP_X, SLIP_Y, ZOOM = range(5)
PUPIL, SHAPE, GLINTS = range(3)  # a camera's points; one for each glint from GLINTS on
GLINT_SHARE = 0.5  # of the pupil's movement: the cornea's centre is half as far from the eyeball's
GLINT_TERMS = 3  # that each glint has of its own
MOST_GLINTS = 12

_rows: list[tuple[int, int, tuple[float, float, float]]] = []  # eye, factor * TERMS + term, weight in each point


class Landmark(NamedTuple):
    """One LED's glint."""

    eye: int
    offset: complex  # from the middle of its pattern


def _block(factors: Sequence[int], terms: Sequence[int], *weights: float) -> np.ndarray:
    """Adds rows for both eyes, and gives their numbers [eye, row]."""
    numbers = count(len(_rows))
    columns = [factor * TERMS + term for factor in factors for term in terms]
    _rows.extend((eye, column, (weights[0], weights[1], weights[2])) for eye in (0, 1) for column in columns)
    return np.array([[next(numbers) for _ in columns] for _ in (0, 1)])


# What the seating decides. Every look updates these; the rest wait for a look with a known target.
SLIP = _block([ONE], [0], 1, 0, 1)[:, 0]
SPREAD = _block([ONE], [0, 0], 0, 0, 0)  # a 2 x 2 deformation of the glint pattern; half its trace is the zoom
STRETCH = _block([ONE], [1, 2], 1, 0, GLINT_SHARE)
GLINT_BIAS = _block([ONE], [0], 0, 0, 1)[:, 0]
GLINT_STRETCH = _block([ONE], [1, 2], 0, 0, 1)
SHAPE_BIAS = _block([ONE], [0], 0, 1, 0)[:, 0]
SHAPE_STRETCH = _block([ONE], [1, 2], 0, 1, 0)
LOOK_BIAS, GLANCE_BIAS = _block([ONE], [0], 0, 0, 0)[:, 0].tolist()  # degrees; these two belong to no eye
SEATING_ROWS = len(_rows)

# Any look teaches this too: a pupil that moves as it widens leaves the glints behind.
DILATION = _block([SIZE], [0, 1, 2], 1, 0, 0)
UNTAUGHT_ROWS = len(_rows)

# What the headset's build decides, and which therefore outlasts a calibration.
PERSPECTIVE = _block([SLIP_X, SLIP_Y, ZOOM], [0], 0, 0, 1)  # glints move less than the eye, since the LEDs are near
PARALLAX = _block([SLIP_X, SLIP_Y, ZOOM], [1, 2, 3], 1, 0, GLINT_SHARE)  # a pupil nearer to the camera moves further
TILT = _block([SLIP_X, SLIP_Y], [0, 1, 2], 0, 1, 0)  # a pupil that has moved is seen from another side
HEADSET = np.hstack([PERSPECTIVE, PARALLAX, TILT])
HEADSET_ROWS = len(_rows)

PUPIL_MAP = _block([ONE], range(TERMS), 1, 0, GLINT_SHARE)
GLINT_MAP = _block([ONE], range(TERMS), 0, 0, 1)
SHAPE_MAP = _block([ONE], range(6), 0, 1, 0)
SHAPE_DILATION = _block([SIZE], [0], 0, 1, 0)[:, 0]
FIXED_ROWS = len(_rows)  # GLINT_TERMS more follow for each landmark


SEAT_CELLS = 2 * np.column_stack([SLIP, SLIP, SPREAD]) + [0, 1, 0, 1]  # [eye, 4]: the slip and the zoom's two halves


def cells(rows: np.ndarray | int) -> np.ndarray:
    """Where those rows' x and y are in the flattened state."""
    return (2 * np.reshape(rows, (-1, 1)) + [0, 1]).ravel()


def fixed_weights(eye: int) -> Floats:
    """[PUPIL, SHAPE or any glint, FIXED_ROWS]"""
    return np.array([weights if owner == eye else (0, 0, 0) for owner, _, weights in _rows], float).T


class Layout:
    """The rows for one set of landmarks."""

    def __init__(self, landmarks: Sequence[Landmark]) -> None:
        self.landmarks = tuple(landmarks)
        columns = [column for _, column, _ in _rows] + [*range(GLINT_TERMS)] * len(landmarks)
        self.factors, self.terms = np.divmod(columns, TERMS)  # of each row
        self.by_seat = (self.factors[:, None] == [SLIP_X, SLIP_Y, ZOOM]).astype(float)
        self.offsets = [np.array([mark.offset for mark in landmarks if mark.eye == eye], complex) for eye in (0, 1)]
        self.weights = [self._weights(eye) for eye in (0, 1)]  # [points, rows]

    def _weights(self, eye: int) -> Floats:
        offsets = self.offsets[eye]
        weights = np.zeros((GLINTS + len(offsets), len(self.terms)))
        fixed = fixed_weights(eye)
        weights[:GLINTS, :FIXED_ROWS], weights[GLINTS:, :FIXED_ROWS] = fixed[:GLINTS], fixed[GLINTS]
        weights[GLINTS:, SPREAD[eye]] = offsets.view(float).reshape(-1, 2)
        own = (index for index, mark in enumerate(self.landmarks) if mark.eye == eye)
        for point, index in enumerate(own, GLINTS):
            weights[point, FIXED_ROWS + GLINT_TERMS * index :][:GLINT_TERMS] = 1
        return weights
