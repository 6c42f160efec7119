"""What the finder sees in each frame of a capture, and its cache."""

import inspect
import os
import zlib
from bisect import bisect_left, bisect_right
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import msgpack

from eyes import _core
from eyes.errors import EyesError
from eyes.frametop.capture import Capture
from eyes.headset.pupil import NoPupil, Pupil, PupilFinder
from eyes.io.files import PathLike, replacing
from eyes.io.json_files import opened
from eyes.lab.second_core import Progress

CACHE = "features.msgpack"
VERSION = 1
LARGEST_ROW = 1000  # bytes of cache for a frame; a usual one takes 150


class Find(NamedTuple):
    """One frame, in the order of `Tracker.feed_pupil`'s arguments."""

    eye: int
    t: float
    pupil: Pupil | None
    reason: NoPupil | None  # why there is no pupil
    openness: float


class Features:
    """Every frame's `Find`, in time order, from the cache in the capture's folder or else from the frames.

        for find in Features("practice1").finds:
            gaze = tracker.feed_pupil(*find)

    The cache is used only with the very frames and finder that made it. With `cache=False` it is neither read nor
    written, and a folder that cannot be written does without.
    """

    def __init__(self, capture: PathLike | Capture, *, cache: bool = True, progress: Progress = iter) -> None:
        self.capture = capture = capture if isinstance(capture, Capture) else Capture(capture)
        path, key = capture.folder / CACHE, _key(capture)
        finds = _load(path, key, len(capture)) if cache else None
        self.cached = finds is not None
        if finds is None:
            finds = _search(capture, progress)
            if cache:
                _save(path, key, finds)
        self.finds = finds
        self._times = [find.t for find in finds]

    def between(self, start: float, end: float) -> list[Find]:
        return self.finds[bisect_left(self._times, start) : bisect_right(self._times, end)]


def _search(capture: Capture, progress: Progress) -> list[Find]:
    """Each eye on a thread of its own."""
    order, abandoned = capture.times.argsort(kind="stable"), Event()
    eyes = capture.eyes[order]

    def search(eye: int, progress: Progress) -> list[Find]:
        finder, finds, numbers = PupilFinder(), [], order[eyes == eye]
        for _, t, pixels in capture.frames(map(numbers.item, progress(range(len(numbers)))), copy=False):
            if abandoned.is_set():
                break
            finds.append(Find(eye, t, finder.find(pixels, t), finder.reason, finder.openness))
        return finds

    with ThreadPoolExecutor(1) as pool:
        try:
            left = pool.submit(search, 1, iter)
            halves = iter(search(0, progress)), iter(left.result())
        finally:
            abandoned.set()  # Ctrl-C reaches only this thread
    return [next(halves[eye]) for eye in eyes.tolist()]


def _key(capture: Capture) -> list[int]:
    """Changes with the frames, the index or the finder."""
    with opened(capture.folder / "frames.raw") as file:
        frames = os.fstat(file.fileno())
    index = zlib.crc32(capture.times.tobytes() + capture.eyes.tobytes())
    return [frames.st_size, frames.st_mtime_ns, index, _finder_digest()]


@cache
def _finder_digest() -> int:
    """Of the finder's compiled code and its wrapper."""
    return zlib.crc32(b"".join(Path(inspect.getfile(part)).read_bytes() for part in (_core.Finder, PupilFinder)))


def _save(path: Path, key: list[int], finds: list[Find]) -> None:
    rows = msgpack.packb(finds)
    with suppress(EyesError), replacing(path) as scratch:
        scratch.write_bytes(msgpack.packb({"version": VERSION, "key": key, "crc": zlib.crc32(rows), "rows": rows}))


def _load(path: Path, key: list[int], count: int) -> list[Find] | None:
    """The cached finds; None if they are missing, stale, damaged or of another version."""
    with suppress(EyesError, ValueError, TypeError, KeyError), opened(path) as file:
        stored = msgpack.unpackb(file.read((count + 1) * LARGEST_ROW))
        if (stored["version"], stored["key"], stored["crc"]) == (VERSION, key, zlib.crc32(stored["rows"])):
            return [_find(*row) for row in msgpack.unpackb(stored["rows"], use_list=False)]
    return None


def _find(eye: int, t: float, pupil: Any, reason: Any, openness: float) -> Find:
    return Find(eye, t, pupil and Pupil._make(pupil), reason and NoPupil(reason), openness)
