"""Faces and their landmarks, from MediaPipe's Face Landmarker."""

import math
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.io.downloads import Download
from eyes.io.files import PathLike
from eyes.io.grey import check_size
from eyes.maths.arrays import Floats, Image

FACE_MODEL = Download(
    "face_landmarker.task",
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/face_landmarker.task",
    ("64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",),
    "webcam",
)
IRIS_CENTRES = (468, 473)  # the person's right, then left; four points on the rim follow each
_STDERR_LOCK = threading.Lock()


@dataclass(frozen=True)
class Face:
    """One face in an unmirrored picture."""

    landmarks: Floats  # [478, 3]: x and y as fractions of the picture, and depth in picture widths
    pose: Floats  # [4, 4]: camera from head, in centimetres; +x right, +y up, and the camera looks along -z
    size: tuple[int, int]  # the picture's width and height

    @property
    def points(self) -> Floats:
        """[478, 2] in pixels from the picture's corner, as MediaPipe counts them: pixel centres are at 0.5."""
        return self.landmarks[:, :2] * self.size

    @property
    def rotation(self) -> Floats:
        """The rotation nearest to the pose's."""
        u, _, vt = np.linalg.svd(self.pose[:3, :3] / np.linalg.norm(self.pose[:3, :3], axis=0))
        return u @ vt

    @property
    def distance(self) -> float:
        """Centimetres in front of the camera, for the lens that MediaPipe assumes."""
        return -self.pose.item(2, 3)

    def separation(self, other: "Face") -> float:
        return math.dist(self.pose[:3, 3], other.pose[:3, 3])

    def spot(self, index: int) -> complex:
        """One of `points`, as x + iy."""
        return complex(self.landmarks.item(index, 0) * self.size[0], self.landmarks.item(index, 1) * self.size[1])

    def iris(self, eye: int) -> tuple[float, float, float]:
        """The right (0) or left (1) iris's rough x, y and radius, with pixel centres at integers."""
        centre, *rim = map(self.spot, range(IRIS_CENTRES[eye], IRIS_CENTRES[eye] + 5))
        return centre.real - 0.5, centre.imag - 0.5, sum(abs(point - centre) for point in rim) / 4


class FaceFinder:
    """Finds the faces in each picture. Close it, or use it in a `with` block; it serves one thread at a time.

    `model` is MediaPipe's face_landmarker.task, which is downloaded once if not given. With `video`, each search starts
    from the last face, which is steadier; without, pictures are independent.
    """

    def __init__(self, model: PathLike | None = None, *, video: bool = False) -> None:
        with needs_extra("webcam"):
            import mediapipe
            from mediapipe.tasks.python import BaseOptions, vision

        path = FACE_MODEL.fetch(model)
        options = vision.FaceLandmarkerOptions(
            BaseOptions(model_asset_path=str(path)),
            running_mode=vision.RunningMode.VIDEO if video else vision.RunningMode.IMAGE,
            # Asked for one face, MediaPipe takes any, and smooths a video's landmarks, which then trail the pixels.
            num_faces=2,
            output_facial_transformation_matrixes=True,
        )
        self._wrap = lambda rgb: mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb)
        self.clock = 0.0  # seconds of video, which advance even where the frames' times do not
        self._video, self._last_t = video, math.nan
        self._rgb: Any = None  # reused, which spares the page faults of a new picture
        with _without_native_stderr():
            try:
                self._landmarker = vision.FaceLandmarker.create_from_options(options)
            except (RuntimeError, ValueError, OSError) as error:
                raise EyesError(f"{path}: not MediaPipe's Face Landmarker model") from error
            self._close = weakref.finalize(self, _release, self._landmarker)
            self.find(np.zeros((8, 8), np.uint8))  # the graph starts, and logs, on its first picture

    def find(self, image: ArrayLike, t: float = math.nan) -> Face | None:
        """The nearest face in a grey or BGR picture, taken at `t` seconds if it is part of a video."""
        return next(iter(self.find_all(image, t)), None)

    def find_all(self, image: ArrayLike, t: float = math.nan) -> list[Face]:
        """Up to two faces, the nearer first."""
        if not self._close.alive:
            raise EyesError("this face finder is closed")
        rgb = self._rgb = cv2.cvtColor(as_bgr(image), cv2.COLOR_BGR2RGB, self._rgb)
        if self._video:
            step, self._last_t = t - self._last_t, t
            self.clock += step if 0.002 <= step < 1000 else 1 / 30
            found = self._landmarker.detect_for_video(self._wrap(rgb), round(1000 * self.clock))
        else:
            found = self._landmarker.detect(self._wrap(rgb))
        faces, size = [], (rgb.shape[1], rgb.shape[0])
        for points, pose in zip(found.face_landmarks, found.facial_transformation_matrixes, strict=False):
            values: list[float] = []
            for point in points:
                values += point.x, point.y, point.z
            faces.append(Face(np.fromiter(values, float, len(values)).reshape(-1, 3), pose.astype(float), size))
        # After a quick move MediaPipe can give one face twice: as it followed it, and as it found it anew.
        if len(faces) > 1 and abs(faces[0].spot(1) - faces[1].spot(1)) < abs(faces[0].spot(33) - faces[0].spot(263)):
            del faces[1]
        return sorted(faces, key=lambda face: face.distance)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def as_bgr(image: ArrayLike) -> Image:
    """A grey, BGR or BGRA picture of 8 or 16 bits as 8-bit BGR."""
    array = np.asarray(image)
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or not array.size or array.dtype not in ("u1", "u2"):
        raise EyesError(f"a picture must be [H, W] or [H, W, 3] of uint8, not {list(array.shape)} of {array.dtype}")
    check_size(array.shape[1], array.shape[0], "the picture")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    return np.asarray(cv2.cvtColor(array, cv2.COLOR_GRAY2BGR)) if channels == 1 else array[..., :3]


def _release(landmarker: Any) -> None:
    with suppress(RuntimeError):  # at exit, MediaPipe's worker thread is already gone
        landmarker.close()
    landmarker._handle = None  # or its destructor tries again, and prints a traceback


@contextmanager
def _without_native_stderr() -> Iterator[None]:
    """MediaPipe writes start-up notes straight to descriptor 2, and has no setting to stop that."""
    with _STDERR_LOCK, Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
