"""Reads captures: recordings of both cameras, with the wearer's clicks and SteamVR's gaze."""

import math
import mmap
import os
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop.capture_index import read_clocks, read_index
from eyes.frametop.frames_file import FRAME_BYTES, HEIGHT, WIDTH
from eyes.frametop.practice import Click, copy_lines, read_clicks
from eyes.io.files import PathLike, as_path
from eyes.io.json_files import opened, read_lines
from eyes.io.table import Table
from eyes.maths.arrays import Image
from eyes.maths.shapes import as_number

STRETCH = 128  # frames mapped at a time: a whole number of pages of any size, and little memory
SIMULATED = "simulated.json"  # marks a capture that `eyes simulate` wrote

_STEAMVR_COLUMNS = {  # where each is in a line's `src`; there, the left eye comes first
    "yaw": ("mmap1", "hy"),
    "pitch": ("mmap1", "hp"),
    "right_yaw": ("mmap2", "eyes", 1, 0),
    "right_pitch": ("mmap2", "eyes", 1, 1),
    "left_yaw": ("mmap2", "eyes", 0, 0),
    "left_pitch": ("mmap2", "eyes", 0, 1),
    "right_openness": ("mmap1", "open", 1),
    "left_openness": ("mmap1", "open", 0),
}


class CaptureFrame(NamedTuple):
    """In the order of `Tracker.feed`'s arguments."""

    eye: int  # 0 right, 1 left
    t: float
    pixels: Image


class Capture:
    """A capture folder. Opening it reads the index alone; frames, clicks and SteamVR's rows are read when used.

        capture = Capture("practice1")  # a path, or a name in the captures folder
        for frame in capture:
            tracker.feed(*frame)

    One that a crash cut short holds the frames that are whole, and `notes` says so.
    """

    def __init__(self, name: "PathLike | Capture") -> None:
        self.folder: Path = name.folder if isinstance(name, Capture) else folder_of(name)
        if not os.path.isdir(self.folder):  # noqa: PTH112 (this one never raises)
            raise EyesError(f"{self.folder}: no such capture")
        self.name = self.folder.resolve().name
        with opened(self.folder / "frames.raw") as file:
            stored = file.seek(0, os.SEEK_END) // FRAME_BYTES
        index = read_index(self.folder / "index.txt", stored)
        self.times, self.eyes, self.slots = index.times, index.eyes, index.slots  # one value a frame
        self.notes = index.notes  # what was wrong with the files, and what was done about it
        self._places = index.places

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, number: int) -> CaptureFrame:
        return next(self.frames([number]))

    def __iter__(self) -> Iterator[CaptureFrame]:
        return self.frames(range(len(self)))

    def frames(self, numbers: Iterable[int], *, copy: bool = True) -> Iterator[CaptureFrame]:
        """Those frames, one in memory at a time.

        Without `copy`, pixels are read-only views of the file: far quicker for a finder, which touches few of them.
        """
        with opened(path := self.folder / "frames.raw") as file:
            mapped, stretch = -1, np.empty((0, HEIGHT, WIDTH), np.uint8)
            for number in numbers:
                part, place = divmod(self._places.item(number), STRETCH)
                whole = os.fstat(file.fileno()).st_size // FRAME_BYTES - part * STRETCH
                if place >= whole:
                    raise EyesError(f"{path}: was cut short while it was being read")
                if part != mapped:
                    mapped, stretch = part, _map(file.fileno(), part * STRETCH, min(whole, STRETCH))
                pixels = stretch[place].copy() if copy else stretch[place]
                yield CaptureFrame(self.eyes.item(number), self.times.item(number), pixels)

    def span(self, start: float = 0.0, seconds: float | None = None) -> list[int]:
        """The numbers of the frames from `start` seconds after the first, for `seconds`."""
        since, start = self.times - self.times[0], as_number("the start", start)
        end = math.inf if seconds in (None, math.inf) else start + as_number("seconds", seconds or 0)
        return np.flatnonzero((since >= start) & (since < end)).tolist()

    @property
    def duration(self) -> float:
        """Seconds from the first frame to the last."""
        return float(np.ptp(self.times))

    @property
    def rates(self) -> tuple[float, float]:
        """Each camera's usual frames a second (right, left); 0 for one that is missing."""
        gaps = (np.diff(np.unique(self.times[self.eyes == eye])) for eye in (0, 1))
        right, left = (1 / float(np.median(gap)) if len(gap) else 0.0 for gap in gaps)
        return right, left

    @property
    def simulated(self) -> bool:
        """Whether the wearer is simulated, and what stands for SteamVR's gaze is made up."""
        return (self.folder / SIMULATED).exists()

    @cached_property
    def clocks(self) -> tuple[float, float]:
        """(Unix time, the frames' clock) at one moment. Raises an EyesError if the capture does not say."""
        return read_clocks(self.folder / "clocks.txt")

    @cached_property
    def clicks(self) -> list[Click]:
        """The practice clicks pressed while the frames ran, in time order; none without a practice.jsonl."""
        return self.clicks_in(path) if (path := self.folder / "practice.jsonl").exists() else []

    def clicks_in(self, log: Path) -> list[Click]:
        """The same, from any log of the probe's."""
        return read_clicks(log, self.clocks, float(self.times.min()), float(self.times.max()) + 0.1)

    def import_clicks(self, log: PathLike | None = None) -> int:
        """Makes practice.jsonl from the probe's log, if that has lines of this time. Gives their number."""
        offset = self.clocks[0] - self.clocks[1]
        span = float(self.times.min()) + offset, float(self.times.max()) + offset
        vars(self).pop("clicks", None)
        return copy_lines(as_path(log or paths.practice_log()), self.folder / "practice.jsonl", *span)

    @cached_property
    def steamvr(self) -> Table:
        """SteamVR's own samples: t, yaw, pitch, and each eye's angles and openness. Empty without a gaze.jsonl."""
        path, values = self.folder / "gaze.jsonl", array("d")
        for record in read_lines(path) if path.exists() else ():
            if math.isfinite(t := _dig(record, "t")):
                values.extend([t, *(_dig(record, "src", *keys) for keys in _STEAMVR_COLUMNS.values())])
        columns = np.array(values).reshape(-1, 1 + len(_STEAMVR_COLUMNS)).T
        return Table(zip(["t", *_STEAMVR_COLUMNS], columns, strict=True))

    def __repr__(self) -> str:
        return f"Capture({str(self.folder)!r}: {len(self)} frames, {self.duration:.1f} s)"


def folder_of(name: PathLike) -> Path:
    """Where a capture of that path or name would be."""
    path = as_path(name)
    return path if "/" in os.fsdecode(name) else paths.capture_folder(path)


def _map(descriptor: int, first: int, count: int) -> Image:
    memory = mmap.mmap(descriptor, count * FRAME_BYTES, access=mmap.ACCESS_READ, offset=first * FRAME_BYTES)
    return np.frombuffer(memory, np.uint8).reshape(count, HEIGHT, WIDTH)


def _dig(value: Any, *keys: str | int) -> float:
    """The number under those keys, or NaN."""
    try:
        for key in keys:
            value = value[key]
        return float(value)
    except (KeyError, IndexError, TypeError, ValueError, OverflowError):
        return math.nan
