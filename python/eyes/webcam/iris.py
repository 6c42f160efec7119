"""Finds the iris in visible light, to under a pixel: candidates from a small picture, then their rims."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyes import _core
from eyes.io.grey import as_grey
from eyes.maths.arrays import Floats
from eyes.webcam.iris_likeness import iris_likeness

Grey = NDArray[np.float32]
Circle = tuple[float, float, float]  # x, y, radius

# The lids hide the top and bottom, so only the sides count: from 35 degrees above level to 55 below.
_SIDE = np.radians(np.linspace(-35, 55, 24))
_RAYS = np.stack([np.concatenate([np.cos(_SIDE), -np.cos(_SIDE[::-1])]), np.sin([*_SIDE, *_SIDE[::-1]])], axis=1)
_HIDDEN = np.radians([-110, -90, -70, 70, 90, 110])
_VOTE_WIDTH = 96  # pixels across the picture for the vote
_VOTE_RADII = np.geomspace(0.08, 0.2, 12) * _VOTE_WIDTH  # of an iris, in a picture of one eye
_WIDEST = 640  # pixels; in a wider picture the rim is only more blurred
_CANDIDATES = 8
_LEAST_LIKENESS = -2.0  # of the best candidate
_SURE_LIKENESS = 6.0  # the candidates after such a one are not tried
_LEAST_LIKENESS_NEAR = -3.5  # where landmarks already say that there is an iris
_STEPS = np.linspace(-1, 1, 33)


class Iris(NamedTuple):
    """The ellipse of the iris's rim, in pixels, with the share of its sides that was seen."""

    x: float
    y: float
    a: float
    b: float
    angle: float
    confidence: float

    @property
    def radius(self) -> float:
        return (self.a + self.b) / 2


def find_iris(image: ArrayLike, near: Circle | None = None) -> Iris | None:
    """The iris in an upright picture of one eye, or in any picture given its rough (x, y, radius)."""
    grey, corner = crop(image, near)
    if min(grey.shape) < 12 or max(grey.shape) > 10 * min(grey.shape):
        return None
    shrink = math.ceil(grey.shape[1] / _WIDEST)
    if shrink > 1:
        grey = np.asarray(cv2.resize(grey, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA), np.float32)
    left, top = (at + (shrink - 1) / 2 for at in corner)
    starts = [((near[0] - left) / shrink, (near[1] - top) / shrink, near[2] / shrink)] if near else _vote(grey)
    black, white = np.quantile(grey[::3, ::3], [0.005, 0.9]).tolist()
    levels, rated = (grey - black) / (white - black + 1), []
    for found in filter(None, (_refined(grey, start) for start in starts)):
        rated.append((iris_likeness(levels, found.x, found.y, found.radius), found))
        if rated[-1][0] > _SURE_LIKENESS:
            break
    # Of two that look alike the longer rim is the better evidence, and the shorter may be the pupil's.
    likeness, iris = max(rated, key=lambda pair: pair[0] + 5 * math.log(pair[1].radius), default=(0.0, None))
    if not iris or likeness < (_LEAST_LIKENESS_NEAR if near else _LEAST_LIKENESS):
        return None
    x, y, a, b = (shrink * float(value) for value in iris[:4])
    return iris._replace(x=x + left, y=y + top, a=a, b=b)


def crop(image: ArrayLike, near: Circle | None) -> tuple[Grey, tuple[int, int]]:
    """The grey surroundings of a circle, and their top left corner in the picture."""
    if near is None:
        return as_grey(image).astype(np.float32), (0, 0)
    left, top, right, bottom = (max(round(at + side * 1.8 * near[2]), 0) for side in (-1, 1) for at in near[:2])
    return as_grey(np.asarray(image)[top:bottom, left:right]).astype(np.float32), (left, top)


def _refined(grey: Grey, start: Circle) -> Iris | None:
    smooth = _without_highlights(grey, start[2])
    iris = _fit_rim(smooth, _best_circle(smooth, start), 0.16)
    return iris and _fit_rim(smooth, (iris.x, iris.y, iris.radius), 0.12)


def _without_highlights(grey: Grey, radius: float) -> Grey:
    side = 2 * round(0.07 * radius) + 1
    opened = cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    return np.asarray(cv2.GaussianBlur(opened, (0, 0), max(0.03 * radius, 0.6)), np.float32)


def _vote(grey: Grey) -> Iterator[Circle]:
    """The unlike circles whose two sides both brighten outwards the most, and whose insides are dark."""
    scale = _VOTE_WIDTH / grey.shape[1]
    small = cv2.resize(grey, None, None, scale, max(scale, 1 / len(grey)), cv2.INTER_AREA)
    small = _without_highlights(np.asarray(small, np.float32), 14) + 1
    # A light eye's pupil has strong edges too, but only the iris's lead straight to the bright white.
    beside, nearby = (cv2.dilate(small, np.ones((1, width), np.uint8)) for width in (5, 23))
    outermost = (beside / nearby) ** 2
    small = np.log(small + 0.25 * small.mean())
    slopes = [cv2.Sobel(small, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))]
    size = np.sqrt(np.hypot(*slopes) + 1e-3)  # so that one strong edge, such as a spectacle frame's, cannot win
    pad = math.ceil(_VOTE_RADII[-1]) + 1
    across, down = (np.pad(slope * outermost / size, pad) for slope in slopes)
    outward = [dx * across + dy * down for dx, dy in _RAYS[::2].tolist()]
    scores = np.empty((len(_VOTE_RADII), *small.shape))
    for index, radius in enumerate(_VOTE_RADII):
        corners = np.rint(radius * _RAYS[::2] + pad).astype(int).tolist()
        votes = [o[y : y + len(small), x : x + _VOTE_WIDTH] for o, (x, y) in zip(outward, corners, strict=True)]
        half = len(votes) // 2
        right, left = sum(votes[:half]) / half, sum(votes[half:]) / half
        darkness = small.mean() - cv2.blur(small, (int(1.4 * radius),) * 2)
        scores[index] = np.minimum(right, left) + 0.5 * (right + left) + 0.3 * darkness
    rows, columns = np.ogrid[: len(small), :_VOTE_WIDTH]
    for _ in range(_CANDIDATES):
        index, row, column = map(int, np.unravel_index(scores.argmax(), scores.shape))
        yield (column + 0.5) / scale - 0.5, (row + 0.5) / scale - 0.5, _VOTE_RADII[index] / scale
        scores[
            max(index - 2, 0) : index + 3, np.hypot(rows - row, columns - column) < 0.3 * _VOTE_RADII[index]
        ] = -np.inf


def _profiles(smooth: Grey, circle: Circle, reach: float) -> tuple[Floats, Floats]:
    """Radii within `reach` of the circle's, and the brightness [rays, radii + 1] before and after each."""
    radii = circle[2] * (1 + reach * _STEPS)
    points = (np.array(circle[:2]) + _RAYS[:, None] * radii[:, None]).astype(np.float32)
    levels = cv2.remap(smooth, points[..., 0], points[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return (radii[1:] + radii[:-1]) / 2, levels.astype(float)


_SHIFTS = np.stack(np.meshgrid(*[np.linspace(-0.24, 0.24, 9)] * 3), axis=-1).reshape(-1, 3)  # x, y and radius
_SHIFTED = np.clip(np.rint((_SHIFTS[:, :2] @ _RAYS.T + _SHIFTS[:, 2:]) / 0.4 * 16 + 15.5), 0, 31).astype(int)


def _best_circle(smooth: Grey, circle: Circle) -> Circle:
    """The nearby circle with the most rise along both its sides."""
    levels = _profiles(smooth, circle, 0.4)[1] + 1
    slopes = np.diff(levels) * (levels[:, 1:] / levels.max(axis=1, keepdims=True)) ** 2  # again, not the pupil's
    votes = (np.sign(slopes) * np.sqrt(np.abs(slopes)))[np.arange(len(_RAYS)), _SHIFTED]
    dx, dy, growth = _SHIFTS[votes.sum(axis=1).argmax()] * circle[2]
    return circle[0] + dx, circle[1] + dy, circle[2] + growth


def _fit_rim(smooth: Grey, circle: Circle, reach: float) -> Iris | None:
    radii, levels = _profiles(smooth, circle, reach)
    slopes = np.diff(levels)
    peaks = slopes.max(axis=1, keepdims=True)
    weights = np.maximum(slopes - 0.5 * peaks, 0)
    sides = peaks.reshape(2, -1)
    strong = (sides > np.maximum(0.4 * np.sort(sides)[:, -6:-5], 0.03)).ravel()  # each side has its own light
    strong &= (weights[:, 0] < 0.4 * peaks[:, 0]) & (weights[:, -1] < 0.4 * peaks[:, 0])
    if strong.reshape(2, -1).sum(axis=1).min() < 4:
        return None
    edges = (weights[strong] @ radii / weights[strong].sum(axis=1))[:, None] * _RAYS[strong]
    # Two arcs leave an ellipse's height open, so a few points of their circle stand in for the hidden rim.
    centre, radius, kept = _circle_through(edges, tolerance := max(0.04 * circle[2], 0.7))
    stand_ins = centre + radius * np.stack([np.cos(_HIDDEN), np.sin(_HIDDEN)], axis=1)
    fit = _core.fit_ellipse(np.vstack([edges[kept], stand_ins]), tolerance)
    if not fit or fit[3] < 0.75 * fit[2] or abs(fit[2] / circle[2] - 1) > 0.3:
        return None
    confidence = float(fit[5][: -len(_HIDDEN)].sum() / len(_RAYS))
    return Iris(fit[0] + circle[0], fit[1] + circle[1], *fit[2:5], confidence) if confidence >= 0.25 else None


def _circle_through(points: Floats, tolerance: float) -> tuple[Floats, float, NDArray[np.bool_]]:
    """The centre, radius and near points of a circle about the origin, moved to fit with outliers weighed down."""
    distances = np.linalg.norm(points, axis=1)
    design = np.column_stack([points / distances[:, None], np.ones(len(points))])
    misses = distances - np.median(distances)
    for _ in range(5):
        weighted = design.T / (1 + (2 * misses / tolerance) ** 2)
        solution = np.linalg.solve(weighted @ design + 1e-9 * np.eye(3), weighted @ distances)
        misses = distances - design @ solution
    return solution[:2], solution[2], np.abs(misses) < 1.5 * tolerance
