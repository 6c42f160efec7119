"""The tracker's arithmetic for every frame; cpp/gaze has the reasons. An eye is 0 (right) or 1 (left)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eyes.headset.gaze import Movement, Pair
from eyes.headset.method import Mapper
from eyes.headset.pupil import Pupil
from eyes.maths.arrays import Floats

_Fields = tuple[Any, ...]

REACH: float
SAG: float
DEGREES: float
RIM: float
HEADSET_OFF: float
TERMS: int
MOST_GLINTS: int

def within_reach(sight: complex, limit: float = ...) -> complex: ...
def sight_from_angles(yaw: float, pitch: float, /) -> complex: ...
def angles_from_sight(sight: complex, /) -> Pair: ...
def terms_of(sights: np.ndarray, /) -> Floats:
    """[sights, TERMS]"""

def terms_and_slopes(sight: complex, /) -> Floats:
    """[3, TERMS]: the terms, and their derivatives by x and by y."""

class Ruler:
    origin: complex
    unit: float
    radius: float
    def __init__(self, origin: complex = 0, unit: float = 1, radius: float = 0) -> None: ...
    def size(self, radius: float, /) -> float: ...

class Stream:
    kept_seconds: float
    now: float | None
    lean: float
    def breaks(self, eye: int, t: float, /) -> bool: ...
    def interrupt(self, t: float, /) -> None: ...
    def map(self, right: bool, left: bool, /) -> None: ...
    def feed(
        self,
        eye: int,
        t: float,
        pupil: Pupil | None,
        status: int,
        openness: float,
        mapper: Mapper | Binocular | None,
        movements: tuple[Movement | None, ...],
        /,
    ) -> _Fields | None:
        """A Gaze's fields, the last of which is one of `movements`."""
    def newest(self, eye: int, /) -> tuple[float, _Fields | None, int, float, Pair | None] | None:
        """A Sighting's fields, with the finder's status as the reason."""
    def used(self, eye: int, /) -> _Fields | None: ...
    def between(self, eye: int, start: float, end: float, /) -> list[tuple[float, _Fields | None]]: ...
    def movement(self) -> int:
        """0 for none, then in the order of `Movement`."""
    def take_events(self) -> list[tuple[int, float, float, float, float]]: ...

class Guard:
    def believes(self, t: float, pupil: Pupil, /) -> bool: ...

class EyeMaps:
    def __init__(
        self,
        ruler: Ruler,
        pupil: Sequence[complex],
        dilation: Sequence[complex],
        glints: Sequence[Sequence[complex]],
        pupil_noise: float,
        glint_noise: float,
        yaw_noise: float,
        pitch_noise: float,
    ) -> None: ...

class Binocular:
    """A set of `eyes` has bit 0 for the right one and bit 1 for the left."""

    uncertainty: float
    @property
    def due(self) -> tuple[float, int] | None:
        """The time and the eyes of a look that is wanted."""
    def use(self, eye: int, maps: EyeMaps, /) -> None: ...
    def sight(self, eyes: int, /) -> complex: ...
    def sight_of(self, eye: int, pixel: complex, radius: float, /) -> complex: ...
    def weight(self, eye: int, /) -> float: ...
    def still_frames(self, eye: int, /) -> list[_Fields]: ...
    def looked(self, t: float, /) -> None: ...
    def look_soon(self) -> None: ...
    def hurry(self, hurried_until: float, settling_until: float, /) -> None: ...
    def interrupt(self) -> None: ...

class Unattended:
    address: int  # of a transport::FrameTracker
    def __init__(self, stream: Stream, right: Any, left: Any, mapper: Binocular | None, /) -> None:
        """`right` and `left` are finders' searchers."""
