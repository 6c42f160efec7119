"""The pictures behind a `Camera`, each with its time. A source that is lost raises EyesError."""

import os
import time
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.io.frames import Frames, cv2
from eyes.io.mjpeg import fetch_pictures, shown_address

OLDEST_STAMP = 0.5  # seconds; a driver's stamp that is older than this is on some other clock
IMAGE_RATE = 30.0  # frames a second for images, which have no times of their own

Clock = Callable[[], float]
Shot = tuple[float, NDArray[Any] | bytes]  # a JPEG is decoded only if somebody reads it


def stream_shots(address: str, timeout: float, clock: Clock) -> Generator[Shot]:
    cause = "sent no JPEG picture"
    with closing(fetch_pictures(address, timeout)) as stream:
        for picture in stream:
            cause = "the stream ended"
            yield clock(), picture
    raise EyesError(f"{shown_address(address)}: {cause}")


def device_shots(device: str, size: tuple[int, int] | None, rate: float | None, clock: Clock) -> Generator[Shot]:
    """`device` is a camera's number or its path."""
    node = Path(f"/dev/video{int(device)}" if device.isdecimal() else device)
    if not node.exists():
        raise EyesError(f"camera {device}: there is no {node}; is it plugged in?")
    if not os.access(node, os.R_OK | os.W_OK):
        raise EyesError(f"camera {device}: no permission to use {node}; join the group that owns it, usually video")
    capture = cv2.VideoCapture(str(node.resolve()), cv2.CAP_V4L2)
    try:
        if size or rate:  # uncompressed, USB 2 carries only ten 720p frames a second
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        if size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if rate:
            capture.set(cv2.CAP_PROP_FPS, rate)
        while (image := capture.read()[1]) is not None:
            age = time.monotonic() - capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield clock() - (age if 0 <= age < OLDEST_STAMP else 0.0), image
    finally:
        capture.release()
    raise EyesError(f"camera {device}: gives no picture; it may be unplugged, in use, or not a camera")


def video_shots(
    frames: Frames,
    loop: bool,
    begin: float,
    clock: Clock,
    sleep: Callable[[float], object],
    report: Callable[[str], object],
) -> Generator[Shot]:
    """Each when it is due, from `begin` on."""
    frames.rate = frames.rate or IMAGE_RATE
    period = 1 / frames.rate
    due = max(begin, clock()) - period
    while True:
        start = None
        for t, image in frames:
            if start is None:
                start = due + period - t
            due = start + t
            if (late := clock() - due) > OLDEST_STAMP:  # decoding cannot keep up: play slower
                start, due = start + late, due + late
            sleep(max(-late, 0.0))
            yield due, image
        if frames.warning:
            report(frames.warning)
        if not loop:
            return
