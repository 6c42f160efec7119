"""Other cameras into the frames file, in the grabber's place."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import HEIGHT, WIDTH, FramesReader, FramesWriter
from eyes.headset.gaze import Eye
from eyes.io.camera import Camera
from eyes.io.frames import cv2
from eyes.maths.arrays import Image

START_DELAY = 0.5  # seconds in which two videos open, and the tracker notices the file
CHORES_EVERY = 0.25


@dataclass(frozen=True)
class View:
    """Where one eye's picture comes from. The steps apply in this order."""

    eye: Eye
    source: str  # as for `Camera`; two views may share one
    half: int | None = None  # 0 takes the picture's left half and 1 its right
    crop: tuple[int, int, int, int] | None = None  # x, y, width, height
    turn: int = 0  # degrees clockwise

    def __post_init__(self) -> None:
        if self.turn % 90:
            raise EyesError(f"a picture turns by 90, 180 or 270 degrees, not {self.turn}")
        if self.crop and (min(self.crop[:2]) < 0 or min(self.crop[2:]) < 1):
            raise EyesError(f"a crop starts at 0 or more and is at least a pixel wide and high, unlike {self.crop}")

    def frame(self, image: Image) -> Image:
        """The eye's part of a grey picture, scaled to fit the shared frame with its shape kept, between black bars."""
        if self.half is not None:
            image = np.array_split(image, 2, axis=1)[self.half]
        x, y, width, height = self.crop or (0, 0, max(image.shape[1], 1), image.shape[0])
        if x + width > image.shape[1] or y + height > image.shape[0]:
            picture = f"{self.eye.name.lower()} eye's {image.shape[1]} x {image.shape[0]} picture"
            raise EyesError(f"the crop {x},{y},{width},{height} does not fit in the {picture}")
        image = np.rot90(_scaled(image[y : y + height, x : x + width], self.turn % 180 > 0), -self.turn // 90)
        frame = np.zeros((HEIGHT, WIDTH), np.uint8)
        top, left = (HEIGHT - image.shape[0]) // 2, (WIDTH - image.shape[1]) // 2
        frame[top : top + image.shape[0], left : left + image.shape[1]] = image
        return frame


def feed(
    views: Sequence[View],
    stop: threading.Event,
    path: Path | None = None,
    report: Callable[[str], object] = lambda line: None,
    **options: Any,
) -> list[int]:
    """Publishes the views' frames until `stop` is set or the videos end, and gives each eye's count.

    path: the frames file; by default the tracker's. options: for each `Camera`.
    """
    path = path or paths.frames_file()
    _refuse_if_in_use(path)
    sources = list(dict.fromkeys(view.source for view in views))
    counts, lock = [0, 0], threading.Lock()

    def pump(camera: Camera, source: str) -> None:
        own = [view for view in views if view.source == source]
        for number, (t, image) in enumerate(camera):
            for view in own:
                frame = view.frame(image)
                with lock:
                    writer.write(view.eye, t, frame)
                counts[view.eye] += 1
                if not number:
                    report(f"{view.eye.name.lower()} eye: {camera.name}, {image.shape[1]} x {image.shape[0]}")

    with FramesWriter(path) as writer, ThreadPoolExecutor(len(sources)) as pool, ExitStack() as cameras:
        options |= {"grey": True, "clock": raw_clock, "report": report, "start": raw_clock() + START_DELAY}
        opened = [cameras.enter_context(Camera(source, **options)) for source in sources]
        running = {pool.submit(pump, camera, source) for camera, source in zip(opened, sources, strict=True)}
        while running and not stop.is_set():
            with lock:
                writer.ensure_file()
                writer.set_source_pid(os.getpid())
            done, running = wait(running, CHORES_EVERY, FIRST_EXCEPTION)
            for finished in done:
                finished.result()
    return counts


def _scaled(image: Image, sideways: bool) -> Image:
    height, width = image.shape
    across, down = (HEIGHT, WIDTH) if sideways else (WIDTH, HEIGHT)
    scale = min(across / width, down / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    while min(image.shape[1] / size[0], image.shape[0] / size[1]) >= 2:  # far quicker than an area filter of any ratio
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


def _refuse_if_in_use(path: Path) -> None:
    elsewhere = "set FT_EYES_CAMS to another path, for this command and for ft-eyes"
    if path == paths.DEFAULT_FRAMES and paths.INSTALLED_UNIT.exists():
        raise EyesError(f"{path}: belongs to the headset's grabber; {elsewhere}")
    if not os.path.lexists(path):
        return
    with FramesReader(path) as frames:
        flowing, status = frames.read(CHORES_EVERY), frames.status()
    if status.problem:
        raise EyesError(f"{status.problem}; {elsewhere}")
    if flowing or (status.source_pid and Path(f"/proc/{status.source_pid}").exists()):
        raise EyesError(f"{path}: another program is feeding it; stop that, or {elsewhere}")
