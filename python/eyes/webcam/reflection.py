"""Finds the screen mirrored in the cornea. The iris turns with the eye while the mirror image nearly stays put."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyes.maths.arrays import Floats, Image
from eyes.webcam.iris import Circle, Grey, Iris, crop, find_iris
from eyes.webcam.landmarks import as_bgr

MIN_IRIS_WIDTH = 40  # pixels; at that, a degree of gaze moves the reflection by 0.3
_RADIUS = 64  # the iris's, in the patch that is searched
_FURTHEST = 0.5  # iris radii from its centre: about 35 degrees of gaze
_SHORTEST, _LONGEST = 0.18, 0.9  # the longer side, in iris radii: screens that span 15 to 70 degrees
_MOST_TILT = 12  # degrees; the camera turns with its screen, so only the cornea tilts the image
_LAMP = "the reflection looks like a lamp"
_WINDOW = "the reflection looks like a window"

_ROWS, _COLUMNS = np.ogrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]
_INSIDE = np.hypot(_ROWS, _COLUMNS) < 0.85 * _RADIUS


@dataclass(frozen=True)
class Reflection:
    iris: Iris
    corners: Floats  # [4, 2] in pixels, clockwise from the top left

    @property
    def offset(self) -> tuple[float, float]:
        """The iris's centre from the middle of the corners, in iris radii: about 0.015 for each degree of gaze."""
        x, y = (self.iris[:2] - self.corners.mean(axis=0)) / self.iris.a
        return float(x), float(y)


@dataclass(frozen=True)
class NoReflection:
    """False in a condition."""

    reason: str
    iris: Iris | None = None

    def __bool__(self) -> bool:
        return False


def find_reflection(image: ArrayLike, near: Circle | None = None) -> Reflection | NoReflection:
    """The screen in an upright picture of one eye, or in any picture given the iris's rough (x, y, radius)."""
    hopeless = near and 2 * near[2] < 0.7 * MIN_IRIS_WIDTH
    iris = None if hopeless else find_iris(image, near)
    if hopeless or (iris and 2 * iris.a < MIN_IRIS_WIDTH):
        return NoReflection(f"the iris is too small (under {MIN_IRIS_WIDTH} pixels wide)", iris)
    if not iris:
        return NoReflection("no iris")
    grey, corner = crop(image, (iris.x, iris.y, iris.a))
    scale = iris.a / _RADIUS
    origin = np.array(iris[:2]) - iris.a
    to_crop = np.column_stack([scale * np.eye(2), origin - corner])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(cv2.GaussianBlur(grey, (0, 0), 0.5 * max(scale, 0.8)), to_crop, _INSIDE.shape, None, flags)

    verdicts = [(_objection(outline), outline, level) for outline, level in _bright_shapes(np.asarray(patch, "f4"))]
    screens = [(outline, level) for objection, outline, level in verdicts if not objection]
    if not screens:
        return NoReflection(verdicts[0][0] or "" if verdicts else "no bright screen is mirrored in the iris", iris)
    if len(screens) > 1 and screens[1][1] > 0.5 * screens[0][1]:
        return NoReflection("two reflections could be the screen", iris)
    return Reflection(iris, _corners(screens[0][0]) * scale + origin)


def _bright_shapes(patch: Grey) -> list[tuple[NDArray[np.int32], float]]:
    """The outline at half height, and the height, of whatever stands out from the iris; the brightest first."""
    span = np.ones((_RADIUS * 3 // 4 | 1,) * 2, np.uint8)  # wider than any screen's shorter side
    height = cv2.morphologyEx(patch, cv2.MORPH_TOPHAT, span)
    floor = max(3 * float(np.median(height[_INSIDE])), 0.45 * float(np.median(patch[_INSIDE])), 16)
    height = height * _INSIDE
    _, labels, boxes, centres = cv2.connectedComponentsWithStats((height > floor).astype(np.uint8))
    # Specks are noise, and what lies along the rim is lid or white.
    wanted = (boxes[:, cv2.CC_STAT_AREA] >= 20) & (np.linalg.norm(centres - _RADIUS, axis=1) < 0.72 * _RADIUS)
    shapes = []
    for label in np.flatnonzero(wanted[1:]) + 1:
        blob = labels == label
        level = float(np.quantile(height[blob], 0.9))
        if level > 1.3 * floor:
            grown = cv2.dilate(blob.astype(np.uint8), np.ones((7, 7), np.uint8)) * (height > 0.5 * level)
            outlines = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
            shapes.append((np.asarray(max(outlines, key=cv2.contourArea), np.int32), level))
    return sorted(shapes, key=lambda shape: -shape[1])


def _objection(outline: NDArray[np.int32]) -> str | None:
    centre, sides, angle = cv2.minAreaRect(outline)
    short, long = (np.sort(sides) + 1) / _RADIUS
    filled = cv2.contourArea(outline) / max(sides[0] * sides[1], 1)
    if long < _SHORTEST:
        return f"{_LAMP}: too small for a screen"
    if long > _LONGEST:
        return f"{_WINDOW}: too large for a screen"
    source = _LAMP if short < 0.25 else _WINDOW
    if math.dist(centre, (_RADIUS, _RADIUS)) > _FURTHEST * _RADIUS:
        return f"{source}: too far from where the eye looks"
    round_ = long < 1.3 * short and filled < 0.88
    if round_ or long > 3 * short or filled < 0.72 or abs((angle + 45) % 90 - 45) > _MOST_TILT:
        return f"{source}: not the shape of an upright screen"
    return None


def _corners(outline: NDArray[np.int32]) -> Floats:
    """Those of the rectangle with the outline's own centre and spread, which blur and noise hardly move."""
    moments = cv2.moments(cv2.convexHull(outline))
    area = moments["m00"]
    spread, axes = np.linalg.eigh(np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]))
    arms = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (np.sqrt(3 * spread / area) + 0.5) @ axes.T
    clockwise = np.argsort(np.arctan2(arms[:, 1], arms[:, 0]))
    return np.array([moments["m10"], moments["m01"]]) / area + arms[clockwise]


def draw_reflection(image: ArrayLike, found: Reflection | NoReflection) -> Image:
    """The picture, enlarged if it is small, with the iris in green and the screen in red."""
    picture = as_bgr(image)
    zoom = min(max(1600 // max(picture.shape), 1), 4)
    canvas = cv2.resize(picture, None, None, zoom, zoom, cv2.INTER_CUBIC)
    if iris := found.iris:
        centre = (np.array(iris[:2]) + 0.5) * zoom - 0.5
        cv2.ellipse(canvas, (centre, (2 * zoom * iris.a, 2 * zoom * iris.b), iris.angle), (0, 255, 0), 1, cv2.LINE_AA)
    if isinstance(found, Reflection):
        corners = np.rint((found.corners + 0.5) * zoom - 0.5).astype(np.int32)
        cv2.polylines(canvas, [corners], True, (0, 0, 255), 1, cv2.LINE_AA)
    return np.asarray(canvas, np.uint8)
