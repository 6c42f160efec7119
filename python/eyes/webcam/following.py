"""Which face to read, and when its eyes cannot be: MediaPipe gives landmarks for a bystander and for shut eyes too."""

import math
from typing import Self

from numpy.typing import ArrayLike

from eyes.io.files import PathLike
from eyes.webcam.landmarks import Face, FaceFinder
from eyes.webcam.measurements import EYE_LANDMARKS, aperture

_CLOSED = "the eyes are closed"
_CLEARLY_NEARER = 1.25  # the ratio of two faces' distances
_SAME_SEAT = 8.0  # centimetres
_REMEMBERED = 5.0  # seconds for which an unseen bystander may still be there
_MOST_ROLL = math.radians(50)  # the landmarks of a face on its side are several degrees of gaze off
_SHUT, _OPEN = 0.12, 0.2  # eye widths between the lids; between the two, only the frames before can tell
_SHUT_IN_A_PHOTO = 0.15

# Shares of the gap that the lids had before, and seconds.
_DROPPED, _REOPENED, _NEARLY_SHUT = 0.8, 0.9, 0.55
_LONGEST_DROP = 0.3  # lids that stay low for longer have followed the gaze down
_RECOVERY = 0.09  # the last tenth of a reopening still spoils the gaze
_RECENT, _USUAL = 0.3, 10.0  # time constants


class FaceReader:
    """Gives one person's face while their eyes can be read. Close it, or use it in a `with` block.

    `face` is the last picture's, readable or not, and `why` says why it was not. See `FaceFinder` for the arguments.
    """

    def __init__(self, model: PathLike | None = None, *, video: bool = False) -> None:
        self.finder, self._video = FaceFinder(model, video=video), video
        self.face: Face | None = None
        self.why: str | None = "no face"
        self._followed: Face | None = None
        self._bystander: tuple[float, Face] | None = None  # when and where last seen
        self._lids = Lid(), Lid()

    def read(self, image: ArrayLike, t: float = math.nan) -> Face | str:
        """The face, or why there is none to read."""
        chosen = self._choose(self.finder.find_all(image, t))
        self.face = None if isinstance(chosen, str) else chosen
        self.why = chosen if isinstance(chosen, str) else self._objection(chosen)
        return self.why or chosen

    def close(self) -> None:
        self.finder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _choose(self, faces: list[Face]) -> Face | str:
        """The clearly nearest; failing that, the one already followed."""
        followed = self._followed if self._video else None
        if not faces:
            return "no face"
        if len(faces) > 1:
            if faces[1].distance < _CLEARLY_NEARER * faces[0].distance:
                if not followed:
                    return "two faces are about equally near"
                faces = sorted(faces, key=followed.separation)
            self._bystander = self.finder.clock, faces[1]
        elif followed and self._is_bystander(faces[0], followed):
            self._bystander = self.finder.clock, faces[0]
            return "only a bystander's face"
        self._followed = faces[0]
        return faces[0]

    def _is_bystander(self, face: Face, followed: Face) -> bool:
        if not self._bystander or self.finder.clock - self._bystander[0] > _REMEMBERED:
            return False
        return face.separation(followed) > max(face.separation(self._bystander[1]), _SAME_SEAT)

    def _objection(self, face: Face) -> str | None:
        corners = [face.spot(index) for eye in EYE_LANDMARKS for index in eye[:2]]
        if not all(0 <= corner.real <= face.size[0] and 0 <= corner.imag <= face.size[1] for corner in corners):
            return "an eye is outside the picture"
        across = corners[-1] - corners[0]
        if abs(math.atan2(across.imag, across.real)) > _MOST_ROLL:
            return "the face is not upright; turn the picture"
        gaps = aperture(face, 0), aperture(face, 1)
        if not self._video:
            return None if gaps[0] >= _SHUT_IN_A_PHOTO <= gaps[1] else _CLOSED
        right, left = (lid.blinks(self.finder.clock, gap) for lid, gap in zip(self._lids, gaps, strict=True))
        return _CLOSED if right or left else None


class Lid:
    """Tells one eye's blinks from the gap between its lids, against what that was just before."""

    def __init__(self) -> None:
        self._t = self._recent = self._usual = math.nan
        self._low_since: float | None = None
        self._clear_from = -math.inf

    def blinks(self, t: float, gap: float) -> bool:
        if not gap >= _SHUT or gap < min(_NEARLY_SHUT * self._usual, _OPEN):
            self._low_since, self._clear_from = t, t + _RECOVERY
            return True
        if math.isnan(self._t):
            self._t, self._recent, self._usual = t, gap, gap
        if gap >= (_DROPPED if self._low_since is None else _REOPENED) * self._recent:
            self._low_since = None
        elif self._low_since is None or t - self._low_since < _LONGEST_DROP:
            self._low_since, self._clear_from = t if self._low_since is None else self._low_since, t + _RECOVERY
            return True
        else:
            self._low_since, self._recent, self._clear_from = None, gap, t
        step, self._t = min(t - self._t, 0.1), t
        self._recent += (gap - self._recent) * step / _RECENT
        self._usual += (gap - self._usual) * step / _USUAL
        return t < self._clear_from
