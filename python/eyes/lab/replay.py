"""Plays a capture into a frames file, in place of the grabber."""

import math
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop.capture import Capture, CaptureFrame
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import FramesReader, FramesWriter
from eyes.io.files import PathLike, as_path

LINGER = 0.1  # seconds that the file stays after the last frame, for its readers to get that too


def replay(
    capture: PathLike | Capture,
    path: PathLike = paths.REPLAY_FRAMES,
    *,
    start: float = 0.0,
    seconds: float | None = None,
    now: bool = False,
) -> int:
    """Plays the frames at their recorded pace, removes the file, and gives their number.

    start, seconds: the part to play, counted from the first frame.
    now: moves the frames' times to the present. Frametop ignores gaze with the recording's own times.
    """
    capture = capture if isinstance(capture, Capture) else Capture(capture)
    numbers = capture.span(start, seconds)
    if not numbers:
        raise EyesError(f"{capture.folder}: no frames in that part; the capture lasts {capture.duration:.1f} s")
    _refuse_other_files(path := as_path(path))
    with FramesWriter(path) as writer:
        writer.set_source_pid(os.getpid())
        offset = raw_clock() - capture.times.item(numbers[0]) if now else 0.0
        for number, frame in zip(numbers, paced(capture.frames(numbers, copy=False)), strict=True):
            writer.write(frame.eye, frame.t + offset, frame.pixels, capture.slots.item(number))
        time.sleep(LINGER)
    return len(numbers)


def paced(frames: Iterable[CaptureFrame]) -> Iterator[CaptureFrame]:
    """Each frame when it is due."""
    offset = math.nan
    for frame in frames:
        if math.isnan(offset):
            offset = raw_clock() - frame.t
        if (wait := frame.t + offset - raw_clock()) > 0:
            time.sleep(wait)
        yield frame


def _refuse_other_files(path: Path) -> None:
    """The frames file takes the place of whatever is at `path`, and a slip of the hand must not cost a file."""
    if os.path.lexists(path):
        with FramesReader(path) as reader:
            if reader.status().problem:
                raise EyesError(f"{path}: exists and is not a frames file; choose another path")
