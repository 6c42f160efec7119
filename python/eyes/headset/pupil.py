"""The pupil in one picture, and from frame to frame."""

from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyes import _core
from eyes.errors import EyesError
from eyes.io.grey import MAX_SIDE, as_grey

if TYPE_CHECKING:
    from eyes.io.table import Table


class Pupil(NamedTuple):
    """An ellipse in pixels; (0, 0) is the centre of the top-left pixel."""

    x: float
    y: float
    a: float  # semi-major axis
    b: float  # semi-minor axis
    angle: float  # of the major axis, degrees from +x towards +y, 0 to 180
    confidence: float  # 0 to 1: the share of the outline that lies on a clean edge
    glints: tuple[tuple[float, float], ...] = ()  # (x, y), nearest to the pupil first
    openness: float = 1.0  # 0 shut, 1 open

    @property
    def diameter(self) -> float:
        """In pixels, along the major axis, which a slanted view does not shorten."""
        return 2 * self.a

    def to_table(self) -> "Table":
        """One row, with the columns of `eyes.track`."""
        from eyes.headset.display import pupil_table

        return pupil_table(self)

    def to_pandas(self) -> Any:
        return self.to_table().to_pandas()

    def to_polars(self) -> Any:
        return self.to_table().to_polars()

    def _repr_html_(self) -> str:
        from eyes.headset.display import pupil_html

        return pupil_html(self)


class NoPupil(StrEnum):
    """Why a frame gave no pupil."""

    SHUT = "eye shut"
    HIDDEN = "pupil hidden or unclear"
    BLANK = "blank picture"
    TOO_SMALL = "picture too small"


REASONS = dict(enumerate(NoPupil, 1))  # by the core's status


class PupilFinder:
    """Follows one eye from frame to frame, on any dark-pupil infrared camera.

    After each `find`, `reason` says why there was no pupil (or is None), and `openness` and `blink` describe the lids.
    """

    __slots__ = ("_find", "_finder", "openness", "reason")

    def __init__(self) -> None:
        self._finder: Any = _core.Finder(MAX_SIDE)
        self._find: Any = self._finder.find
        self.reason: NoPupil | None = None
        self.openness = 0.0

    @property
    def blink(self) -> bool:
        """Whether the lids hid the pupil in the last frame."""
        return self.reason is NoPupil.SHUT

    def find(self, frame: ArrayLike, t: float | None = None) -> Pupil | None:
        """The pupil in the next frame, taken at `t` seconds. Frames may be grey or colour, of any depth."""
        found = self._find(frame, t)
        if found is None:
            found = self._find(as_grey(frame), _as_seconds(t))
        if type(found) is int:
            self.reason, self.openness = REASONS[found], 0.0
            return None
        self.reason, self.openness = None, found[7]
        return tuple.__new__(Pupil, found)

    def searcher(self) -> Any:
        """This finder, for the tracker's core to call while the finder lives."""
        return self._finder.searcher()

    def find_all(self, frames: NDArray[Any], times: NDArray[Any]) -> list[Pupil | NoPupil]:
        """`find` on each of a stack of frames, without holding the GIL in between."""
        try:
            seconds, count = [_as_seconds(t) for t in times], len(frames)
        except TypeError as error:
            raise EyesError(f"find_all takes a stack of frames and their times: {error}") from error
        if len(seconds) != count:
            raise EyesError(f"{count} frames need as many times, not {len(seconds)}")
        finds = self._finder.find_all(frames, seconds) if isinstance(frames, np.ndarray) else None
        if finds is None:
            finds = [self._find(as_grey(frame), t) for frame, t in zip(frames, seconds, strict=True)]
        return [REASONS[found] if type(found) is int else tuple.__new__(Pupil, found) for found in finds]


def find_pupil(image: ArrayLike) -> Pupil | None:
    """The pupil in one picture of an eye, or None. `PupilFinder` is faster on video and says why there is none."""
    return PupilFinder().find(image)


def _as_seconds(t: float | None) -> float:
    try:
        return np.nan if t is None else float(t)
    except (TypeError, ValueError, OverflowError) as error:
        raise EyesError(f"a frame's time is a number of seconds, not {t!r}") from error
