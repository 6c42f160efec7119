"""What the tracker keeps about one camera."""

from functools import cached_property

from eyes._gaze import MOST_GLINTS, Stream
from eyes.headset.looks import History
from eyes.headset.pupil import Pupil, PupilFinder

LARGEST_PIXEL = 1e5


def usable(pupil: Pupil | None) -> Pupil | None:
    """A pupil from elsewhere, or None if no picture could hold it. Impossible glints are dropped."""
    if pupil is None:
        return None
    x, y, a, b, angle, confidence, glints, _ = pupil
    if not (abs(x) + abs(y) + a + abs(angle) + abs(confidence) < LARGEST_PIXEL and a > 0.01 and 0 <= b < 2 * a):
        return None
    if len(glints) > MOST_GLINTS or not all([abs(gx) + abs(gy) < LARGEST_PIXEL for gx, gy in glints]):  # noqa: C419
        sound = (glint for glint in glints[:MOST_GLINTS] if abs(glint[0]) + abs(glint[1]) < LARGEST_PIXEL)
        return pupil._replace(glints=tuple(sound))
    return pupil


class Camera:
    """One camera's finder and recent finds, and how its eye stands with the calibration."""

    def __init__(self, eye: int, stream: Stream) -> None:
        self.eye = eye
        self.history = History(eye, stream)
        self.mapped = self.reseat = False
        self.clicks = 0

    @cached_property
    def finder(self) -> PupilFinder:
        return PupilFinder()

    def restart(self, mapped: bool) -> None:
        """For a new calibration or a new stream."""
        self.mapped = self.reseat = mapped
        self.clicks = 0
