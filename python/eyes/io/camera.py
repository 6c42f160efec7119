"""Live frames from a USB camera, an MJPEG address or a video played at its own pace."""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.io.frames import Frames, cv2
from eyes.io.grey import as_grey
from eyes.io.mjpeg import shown_address
from eyes.io.sources import Shot, device_shots, stream_shots, video_shots

# Seconds.
STALLED_AFTER = 5.0
RETRY_EVERY = 0.25

RATES = 0.1, 1000  # frames a second that can be asked for
MOST_UNDECODED = 20  # JPEGs in a row, before the user is told


class Camera:
    """The newest frame of a live source, as (seconds, image). A slow reader misses frames and never falls behind.

        with Camera(0, size=(1280, 720)) as camera:
            for t, image in camera:
                ...

    A source that cannot be opened raises EyesError. One that drops later is reopened until it is back, and
    `problem` meanwhile says why. A video ends, unless it loops; `Frames` gives every frame of one without waiting.

    source: a camera's number or /dev path, an http(s) address of an MJPEG stream, a video or a folder of images.
    grey: 8-bit grey images. Otherwise they are as the source has them, which for a camera or a stream is BGR.
    size, rate: (width, height) and frames a second to ask a USB camera for. `rate` also sets a video's pace.
    start: when a video is to begin, on `clock`, so that two keep in step.
    wait: keep trying a camera or an address that is not there yet.
    clock: stamps the frames: when the driver got them, when they arrived, or when the video shows them.
    report: is given a line, on another thread, when the source is lost and when it is back.
    """

    def __init__(
        self,
        source: int | PathLike,
        *,
        grey: bool = False,
        size: tuple[int, int] | None = None,
        rate: float | None = None,
        loop: bool = False,
        start: float = -math.inf,
        wait: bool = False,
        clock: Callable[[], float] = time.monotonic,
        report: Callable[[str], object] = lambda line: None,
    ) -> None:
        if rate is not None and not RATES[0] <= rate <= RATES[1]:
            raise EyesError(f"the frame rate must be from {RATES[0]} to {RATES[1]}, not {rate}")
        text = str(source) if isinstance(source, int) else os.fspath(source)
        self.name = text
        self.problem: str | None = None
        self.ended = False  # no frame will follow the unread one, if any
        self.count = 0  # frames received, read or not
        self._grey, self._report = grey, report
        self._undecoded = 0  # JPEGs in a row
        self._newest: Shot | None = None
        self._failure: Exception | None = None
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._reconnects, self._remote = True, bool(re.match(r"https?://", text, re.IGNORECASE))
        if self._remote:
            self.name = shown_address(text)
            self._open = lambda: stream_shots(text, STALLED_AFTER, clock)
        elif "://" in text:
            raise EyesError(f"{shown_address(text)}: only http and https addresses of MJPEG streams can be read")
        elif re.search(r"@|:\d", text) and not os.path.lexists(text) and not text.startswith(("/", "~", ".")):
            raise EyesError(f"{shown_address(f'://{text}')[3:]}: no such file, and an address starts with http://")
        elif _is_device(source):
            self.name = f"camera {text}"
            self._open = lambda: device_shots(text, size, rate, clock)
        else:
            frames, self._reconnects = Frames(text, rate), False
            self._open = lambda: video_shots(frames, loop, start, clock, self._closing.wait, report)
        self._patient = wait and self._reconnects
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)
        self._thread.start()
        if self._reconnects and not self._patient:
            with self._changed:
                self._changed.wait_for(lambda: self.count or self.ended)
            if self._failure and not self.count:
                raise self._failure

    def read(self, timeout: float | None = None) -> tuple[float, NDArray[Any]] | None:
        """The newest frame that has not been read; None after `timeout` seconds, at a video's end or once closed."""
        deadline = time.monotonic() + (timeout or 0.0)
        while True:
            with self._changed:
                left = None if timeout is None else max(deadline - time.monotonic(), 0.0)
                self._changed.wait_for(lambda: self._newest or self.ended, left)
                shot, self._newest = self._newest, None
            if shot is None:
                if self._failure:
                    raise self._failure
                return None
            if (image := self._decoded(shot[1])) is not None:
                return shot[0], image

    def __iter__(self) -> Iterator[tuple[float, NDArray[Any]]]:
        while frame := self.read():
            yield frame

    def close(self) -> None:
        """Lets go of the source, and ends a `read` or a loop on any thread."""
        self._closing.set()
        self._end()
        self._thread.join(0.2 if self._remote else STALLED_AFTER)  # a silent socket need not be waited for

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _decoded(self, picture: NDArray[Any] | bytes) -> NDArray[Any] | None:
        if not isinstance(picture, bytes):
            return as_grey(picture) if self._grey else picture
        image = None
        with suppress(cv2.error):
            mode = cv2.IMREAD_GRAYSCALE if self._grey else cv2.IMREAD_COLOR
            image = cv2.imdecode(np.frombuffer(picture, np.uint8), mode)
        self._undecoded = self._undecoded + 1 if image is None else 0
        if self._undecoded == MOST_UNDECODED:
            self._report(f"{self.name}: its pictures cannot be decoded")
        return image

    def _run(self) -> None:
        try:
            while not self._closing.is_set():
                try:
                    self._receive()
                    return
                except EyesError as error:
                    if not (self._reconnects and (self.count or self._patient)):
                        raise
                    if not (self.problem or self._closing.is_set()):
                        self._report(f"{error}; trying again")
                    self.problem = str(error)
                self._closing.wait(RETRY_EVERY)
        except Exception as error:
            self._failure = error
        finally:
            self._end()

    def _receive(self) -> None:
        with closing(self._open()) as shots:
            for shot in shots:
                if self._closing.is_set():
                    return
                if self.problem:
                    self.problem = None
                    self._report(f"{self.name}: connected")
                with self._changed:
                    self._newest = shot
                    self.count += 1
                    self._changed.notify_all()

    def _end(self) -> None:
        with self._changed:
            self.ended = True
            self._changed.notify_all()


def _is_device(source: int | PathLike) -> bool:
    """A `Path` named 0 is a folder, and must not switch a webcam on."""
    if isinstance(source, int | str) and re.fullmatch("[0-9]{1,9}", str(source)):
        return True
    return str(source).startswith("/dev/") and not (Path(str(source)).is_file() or Path(str(source)).is_dir())
