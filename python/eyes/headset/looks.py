"""One camera's recent finds, and what a stretch of them shows."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from eyes import _core
from eyes._gaze import Stream
from eyes.headset.gaze import Pair
from eyes.headset.pupil import Pupil
from eyes.headset.reports import DotView, Seating

STILL_PIXELS = 4.0  # a look may scatter this much,
STILL_RADII = 0.15  # or this share of the pupil's radius in a camera with finer pixels
SAME_GLINT_RADII = 0.12  # sightings this close within a look, in pupil radii, are one glint


class Look(NamedTuple):
    """One eye while it rests on one place, in pixels."""

    pupil: Pair  # centre
    mid: Pair | None = None  # midpoint of the glint pair
    radius: float | None = None  # the pupil's semi-major axis
    glints: tuple[Pair, ...] = ()  # those that stayed in view
    shape: Pair | None = None  # see `shape_of`


def glint_midpoint(pupil: Pupil) -> Pair | None:
    """Of Frametop's two glints."""
    pair = _core.glint_pair(pupil.glints)
    return pair and ((pair[0][0] + pair[1][0]) / 2, (pair[0][1] + pair[1][1]) / 2)


def median_point(points: Sequence[Sequence[float]]) -> Pair:
    return median([point[0] for point in points]), median([point[1] for point in points])


def summarise(pupils: Sequence[Pupil]) -> Look:
    """The look that these frames, at least one, show."""
    centre, radius = median_point(pupils), median([pupil.a for pupil in pupils])  # type: ignore[arg-type]
    glints = lasting_glints(pupils, centre, max(1.5, SAME_GLINT_RADII * radius))
    return Look(centre, None, radius, glints, median_point([shape_of(pupil) for pupil in pupils]))


def summarise_with_pair(pupils: Sequence[Pupil]) -> Look:
    """`summarise`, with the midpoint that Frametop's methods need."""
    mids = [mid for mid in map(glint_midpoint, pupils) if mid]
    return summarise(pupils)._replace(mid=median_point(mids) if 3 * len(mids) >= len(pupils) else None)


def shape_of(pupil: Pupil) -> Pair:
    """The squared sine of the pupil's tilt from the camera, in the direction of twice its angle: smooth in the gaze."""
    tilt, angle = 1 - (pupil.b / pupil.a) ** 2, math.radians(2 * pupil.angle)
    return tilt * math.cos(angle), tilt * math.sin(angle)


def lasting_glints(pupils: Sequence[Pupil], centre: Pair, reach: float) -> tuple[Pair, ...]:
    """The glints seen in half of the frames or more, each at its median place."""
    frames = [pupil for pupil in pupils if math.dist(pupil[:2], centre) < 2 * reach]
    frames = frames[:: len(frames) // 24 + 1]
    groups: list[list[Pair]] = []
    for pupil in frames:
        for glint in pupil.glints:
            for group in groups:
                if math.dist(group[-1], glint) < reach:
                    group.append(glint)
                    break
            else:
                groups.append([glint])
    return tuple(median_point(group) for group in groups if 2 * len(group) >= len(frames))


def judge(frames: Sequence[Pupil | None]) -> DotView:
    """Whether the eye was seen enough, as a share of the frames so that any rate will do, and kept still."""
    pupils = [pupil for pupil in frames if pupil]
    if not pupils:
        return DotView(0, math.nan, False, False)
    centre = median_point([pupil[:2] for pupil in pupils])
    distances = sorted(math.dist(pupil[:2], centre) for pupil in pupils)
    scatter = (
        distances[int(0.8 * (len(pupils) - 0.5))] / 1.27
    )  # the RMS, were the scatter normal; forgives a few strays
    seen = len(pupils) >= max(2, min(15, 0.4 * len(frames)))
    limit = max(STILL_PIXELS, STILL_RADII * median([pupil.a for pupil in pupils]))
    return DotView(len(pupils), scatter, seen, seen and scatter <= limit)


class History:
    """One camera's recent frames in time order, each a pupil or None."""

    def __init__(self, eye: int, stream: Stream) -> None:
        self._eye, self._stream = eye, stream

    def timed(self, start: float, end: float) -> list[tuple[float, Pupil | None]]:
        return [(t, Pupil._make(find) if find else None) for t, find in self._stream.between(self._eye, start, end)]

    def between(self, start: float, end: float) -> list[Pupil | None]:
        return [pupil for _, pupil in self.timed(start, end)]

    def seating(self, now: float) -> Seating:
        frames = self.between(now - 1, now)
        pupils = [pupil for pupil in frames if pupil]
        if not pupils:
            return Seating(len(frames), 0, None, None, None, 0.0)
        spacings = [math.dist(*pair) for pupil in pupils if (pair := _core.glint_pair(pupil.glints))]
        return Seating(
            len(frames),
            len(pupils),
            median_point([pupil[:2] for pupil in pupils]),
            median([pupil.a for pupil in pupils]),
            median(spacings) if len(spacings) >= 3 else None,
            sum(len(pupil.glints) >= 5 for pupil in pupils) / len(pupils),
        )
