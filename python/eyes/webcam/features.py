"""From a frame to the numbers that the calibration maps onto the screen."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.maths.arrays import Floats, Image
from eyes.webcam.dark_centre import dark_centre
from eyes.webcam.embedding import Embedder, eye_strip
from eyes.webcam.following import FaceReader
from eyes.webcam.landmarks import Face, as_bgr
from eyes.webcam.measurements import aperture, head_state, iris_offsets
from eyes.webcam.reflection import NoReflection, find_reflection


@dataclass(frozen=True)
class FeatureKind:
    """How one kind of features is fitted, and what is known beforehand about its response to the head."""

    published_fit: bool  # saccade.js's ridge: no intercept, a fixed penalty, and frames weighted by the model
    pivot: tuple[float, float]  # the features are angles from this point of the screen, so distance scales about it
    rolls: bool  # they are measured along the head's axes


# The camera is taken to be at the top centre. A mirror image moves 0.76 times as far as the iris does for one angle.
KINDS = {
    "embedding": FeatureKind(published_fit=True, pivot=(0.5, 0.0), rolls=False),
    "geometry": FeatureKind(published_fit=False, pivot=(0.5, 0.0), rolls=True),
    "reflection": FeatureKind(published_fit=False, pivot=(0.5, 0.38), rolls=False),
}

# Turning the head swings an eye's corners past a steady iris, across and down. A head movement teaches a person's own.
_EYE_WIDTHS_PER_DEGREE = (0.0047, 0.002)


class Sample(NamedTuple):
    """What one frame says."""

    t: float
    features: Floats
    head: Floats  # see `head_state`
    weight: float = 1.0
    source: str = ""  # the frames' shape and the model, if known; features of two sources cannot be compared


def feature_kind(name: str) -> FeatureKind:
    if name not in KINDS:
        raise EyesError(f"features must be one of {', '.join(KINDS)}, not {name!r}")
    return KINDS[name]


class FeatureReader:
    """Reads a video's frames in order."""

    def __init__(
        self,
        features: str = "embedding",
        *,
        face_model: PathLike | None = None,
        embedding_model: PathLike | None = None,
    ) -> None:
        feature_kind(features)
        self.features = features
        self._embedder = Embedder(embedding_model) if features == "embedding" else None
        self.faces = FaceReader(face_model, video=True)

    def read(self, t: float, frame: ArrayLike) -> Sample | str:
        """The frame's sample, or why there is none."""
        image = as_bgr(frame)
        face = self.faces.read(image, t)
        return face if isinstance(face, str) else self.describe(t, image, face)

    def describe(self, t: float, image: Image, face: Face) -> Sample | str:
        """The same, once a face with open eyes is found."""
        head, source = head_state(face), _frame_shape(*face.size)
        if self._embedder:
            if (strip := eye_strip(image, face)) is None:
                return "an eye is outside the picture"
            embedding, weight = self._embedder.embed(strip)
            if not (np.isfinite(embedding).all() and 0 <= weight <= 1e3):
                return "no embedding"
            return Sample(t, embedding, head, weight, f"{source} and {self._embedder.name}")
        if self.features == "geometry":
            # The landmarks follow the iris only in part, above all up and down; the pixels add the rest.
            dark = [complex(*dark_centre(image, face.iris(eye))) + 0.5 + 0.5j for eye in (0, 1)]
            across, down = head.item(0) * _EYE_WIDTHS_PER_DEGREE[0], head.item(1) * _EYE_WIDTHS_PER_DEGREE[1]
            offsets = iris_offsets(face) + iris_offsets(face, dark)
            values = [value for offset in offsets for value in (offset.real + across, offset.imag + down)]
            return Sample(t, np.array([*values, aperture(face, 0), aperture(face, 1)]), head, 1.0, source)
        mirrored: list[float] = []
        for eye in (0, 1):
            if isinstance(found := find_reflection(image, face.iris(eye)), NoReflection):
                return found.reason
            mirrored += found.offset
        return Sample(t, np.array(mirrored), head, 1.0, source)

    def close(self) -> None:
        self.faces.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@lru_cache
def _frame_shape(width: int, height: int) -> str:
    """Such as "16:9 frames". A camera's other sizes of one shape see the same; another shape is a crop."""
    long, short = Fraction(max(width, height), min(width, height)).limit_denominator(9).as_integer_ratio()
    return f"{long}:{short} frames" if width >= height else f"{short}:{long} frames"
