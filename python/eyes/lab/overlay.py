"""A video of frames with what was found in them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eyes.errors import EyesError
from eyes.headset.pupil import NoPupil, Pupil
from eyes.io.files import replacing
from eyes.io.frames import holds_frames, opencv_path
from eyes.io.grey import as_grey
from eyes.lab.track import Outcome

_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
_SIDE = 480  # of the picture's longer side, so that the lines and text suit any camera
_GREEN, _ORANGE, _YELLOW = (90, 230, 60), (30, 150, 255), (60, 230, 255)


def drawn(image: Any, found: Pupil | NoPupil, size: tuple[int, int] | None = None) -> np.ndarray:
    """A BGR picture of `size` with the ellipse and glints, or the reason for none."""
    grey = as_grey(image)
    height, width = grey.shape
    size = size or (
        max(2 * round(_SIDE / 2 * width / max(grey.shape)), 16),
        max(2 * round(_SIDE / 2 * height / max(grey.shape)), 16),
    )
    scale = min(size[0] / width, size[1] / height)
    small = cv2.resize(
        grey,
        (max(round(width * scale), 1), max(round(height * scale), 1)),
        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC,
    )
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    picture[: small.shape[0], : small.shape[1]] = small[..., None]

    def outline(x: float, y: float, a: float, b: float, angle: float, colour: tuple[int, int, int]) -> None:
        cv2.ellipse(
            picture, (((x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5), (2 * a, 2 * b), angle), colour, 1, cv2.LINE_AA
        )

    if isinstance(found, Pupil):
        outline(found.x, found.y, found.a * scale, found.b * scale, found.angle, _GREEN)
        for x, y in found.glints:
            outline(x, y, 5, 5, 0, _ORANGE)
    text = f"confidence {found.confidence:.2f}  open {found.openness:.2f}" if isinstance(found, Pupil) else found.value
    cv2.putText(picture, text, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _YELLOW, 1, cv2.LINE_AA)
    return picture


def with_overlay(finds: Iterable[tuple[Outcome, Any]], path: Path, rate: float | None) -> Iterator[tuple[Outcome, Any]]:
    """Passes `finds` on while writing their video. A capture's two eyes stand side by side."""
    if path.suffix.lower() not in _CODECS:
        raise EyesError(f"{path}: an overlay's name must end in {', '.join(_CODECS)}")
    with replacing(path) as scratch:
        video, panels, size, written = cv2.VideoWriter(), [], None, 0
        waiting: set[int | None] = set()
        try:
            for (eye, t, found), image in finds:
                picture = drawn(image, found, size)
                if size is None:
                    size = picture.shape[1], picture.shape[0]
                    panels = [np.zeros_like(picture)] * (1 if eye is None else 2)
                    codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix.lower()])
                    pace = round(min(max(rate or 30, 1), 600), 2)  # MPEG-4 holds a rate as a 16-bit fraction
                    if not video.open(opencv_path(scratch), codec, pace, (size[0] * len(panels), size[1])):
                        raise EyesError(f"{path}: cannot write a video")
                if eye in waiting:  # its last picture is about to be replaced
                    video.write(np.hstack(panels))
                    written += 1
                    waiting.clear()
                panels[eye or 0] = picture
                waiting.add(eye)
                yield (eye, t, found), image
            video.write(np.hstack(panels))
        finally:
            video.release()
        # OpenCV says nothing of a failed write.
        if not holds_frames(scratch, written + 1):
            raise EyesError(f"{path}: cannot write the whole video; is the disk full?")
