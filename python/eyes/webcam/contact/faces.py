"""The nine measurements of photos and videos, as tables. `why` says why a row has none."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from eyes.io.files import PathLike
from eyes.io.table import Table
from eyes.maths.arrays import Image
from eyes.webcam.following import FaceReader
from eyes.webcam.landmarks import Face
from eyes.webcam.measurements import MEASUREMENTS, measure
from eyes.webcam.photos import read_photos

LONG_SIDE = 1600  # photos shrink to this before their landmarks are found, as in the study


def measure_images(paths: Iterable[PathLike], face_model: PathLike | None = None) -> Table:
    """A row for each photo, named in `file`. One that cannot be read does not stop the others."""
    with FaceReader(face_model) as faces:
        return Table.from_rows(
            {"file": name} | _row(photo if isinstance(photo, str) else faces.read(_shrunk(photo)))
            for name, photo in read_photos(paths)
        )


def measure_video(frames: Iterable[tuple[float, ArrayLike]], face_model: PathLike | None = None) -> Table:
    """A row for each (seconds, image), timed in `t`."""
    with FaceReader(face_model, video=True) as faces:
        return Table.from_rows({"t": t} | _row(faces.read(image, t)) for t, image in frames)


def _shrunk(photo: Image) -> Image:
    if (scale := LONG_SIDE / max(photo.shape)) >= 1:
        return photo
    size = [max(round(side * scale), 1) for side in photo.shape[1::-1]]
    return np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), np.uint8)


def _row(face: Face | str) -> dict[str, Any]:
    if isinstance(face, str):
        return dict.fromkeys(MEASUREMENTS, np.nan) | {"why": face}
    return dict(zip(MEASUREMENTS, measure(face).tolist(), strict=True)) | {"why": ""}
