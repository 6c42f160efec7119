"""A `FacePuppet` sitting through a calibration: recorded to a script, or live before a page."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eyes.errors import EyesError
from eyes.io.files import PathLike, replacing
from eyes.io.frames import opencv_path, read_image
from eyes.io.table import Table
from eyes.maths.arrays import Image
from eyes.sim.face import FacePuppet, HeadPose
from eyes.webcam import validation
from eyes.webcam.following import FaceReader

_REACTION = 0.2  # seconds from a dot's jump to the eyes'


def puppet_from(photo: PathLike, face_model: PathLike | None = None, **options: Any) -> FacePuppet:
    image = read_image(photo)
    with FaceReader(face_model) as faces:
        if isinstance(face := faces.read(image), str):
            raise EyesError(f"{photo}: {face}; it takes one frontal face that fills a good part of the photo")
    return FacePuppet(image, face, **options)


def script(*, head_movement: bool = False, pace: float = 1.0) -> Table:
    """The targets of a calibration and a validation, as `read_targets` gives them. `pace` scales every duration."""
    steps = [("calibration", dot, validation.CALIBRATION_HOLD) for dot in validation.CALIBRATION_DOTS]
    steps += [("head", (0.5, 0.5), validation.HEAD_HOLD)] * head_movement
    steps += [("validation", dot, validation.VALIDATION_HOLD) for dot in validation.VALIDATION_DOTS]
    phases, places, holds = map(np.array, zip(*steps, strict=True))
    ends = np.cumsum(validation.SETTLE + holds) * pace
    return Table(start=np.append(0, ends[:-1]), end=ends, x=places[:, 0], y=places[:, 1], phase=phases)


def perform(puppet: FacePuppet, targets: Table, rate: float = 30.0, sway: float = 0.0) -> Iterator[tuple[float, Image]]:
    """Frames of the puppet following the targets. It moves its head when told to, and by `sway` in the validation."""
    for t in (np.arange(round(targets["end"][-1] * rate)) / rate).tolist():
        row = max(int(np.searchsorted(targets["start"], t - _REACTION, "right")) - 1, 0)
        amount = {"head": 1.0, "validation": sway}.get(targets["phase"][row], 0.0)
        yield t, puppet.render((targets["x"][row], targets["y"][row]), HeadPose.swaying(t, amount))


def write_video(path: Path, frames: Iterable[tuple[float, Image]], rate: float, size: tuple[int, int]) -> None:
    """Motion JPEG, as webcams deliver it."""
    with replacing(path) as scratch:
        video = cv2.VideoWriter(opencv_path(scratch), cv2.CAP_OPENCV_MJPEG, cv2.VideoWriter.fourcc(*"MJPG"), rate, size)
        try:
            if not video.isOpened():
                raise EyesError(f"{path}: cannot write a video")
            for _, frame in frames:
                video.write(frame)
        finally:
            video.release()


class Sitter:
    """A live camera on the puppet, which looks where it is told and is lit by the screen, `lag` seconds late."""

    def __init__(self, puppet: FacePuppet, rate: float = 30.0, lag: float = 0.08) -> None:
        self.problem: str | None = None
        self._puppet, self._period, self._lag = puppet, 1 / rate, lag
        self._scene: dict[str, Any] = {"x": 0.5, "y": 0.5, "level": 0.5, "sway": 0.0}
        self._changes: deque[tuple[float, dict[str, float]]] = deque()
        self._closed = threading.Event()

    def show(self, t: float, **changes: float) -> None:
        """From `t`: where to look (`x`, `y`), the screen's `level` from 0 to 1, and how far to `sway`."""
        self._changes.append((t + self._lag, changes))

    def __iter__(self) -> Iterator[tuple[float, Image]]:
        while not self._closed.wait(-time.monotonic() % self._period):
            t, scene = time.monotonic(), self._scene
            while self._changes and self._changes[0][0] <= t:
                scene.update(self._changes.popleft()[1])
            head = HeadPose.swaying(t, scene["sway"])
            yield t, self._puppet.render((scene["x"], scene["y"]), head, 0.9 + 0.2 * scene["level"])

    def close(self) -> None:
        self._closed.set()
