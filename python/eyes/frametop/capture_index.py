"""A capture's two text files: index.txt and clocks.txt."""

import io
import math
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.io.json_files import opened
from eyes.maths.arrays import Floats

MOST_LINES = 2_000_000  # three hours at 2 x 90 frames a second, which is 400 GB of frames
LARGEST_FILE = 100 << 20  # bytes
LONGEST_LINE = 1000
LARGEST_TIME = 1e10  # seconds; Unix time fits


class Index(NamedTuple):
    """The sound lines whose frames are whole."""

    places: NDArray[Any]  # in frames.raw, counted in frames
    slots: NDArray[Any]
    eyes: NDArray[Any]
    times: Floats
    notes: list[str]


def read_index(path: Path, stored: int) -> Index:
    """Reads the lines `N SLOT CAMERA TIME` for a frames.raw that holds `stored` frames."""
    values, skipped, decimals = array("d"), 0, 0
    for line in _lines(path):
        fields = line.split()
        if len(fields) != 4 or not any(map(str.isdigit, fields)):  # a heading has four words too
            skipped += bool(fields)
            continue
        previous, decimals = decimals, len(fields[3].partition(".")[2])
        if line.endswith("\n") or decimals >= previous:  # or else a crash cut the time short
            values.extend(_numbers(fields))
    counted, slots, eyes, times = np.array(values).reshape(-1, 4).T
    places = _places(counted, skipped, stored)
    sound = np.isfinite(counted) & np.isin(eyes, (0, 1)) & (np.abs(times) < LARGEST_TIME) & (slots >= 0) & (slots < 256)
    kept = sound & (places < stored)
    if not kept.any():
        raise EyesError(f"{path.parent}: holds no frames ({stored} in frames.raw, {sound.sum()} in index.txt)")
    notes = []
    if damaged := skipped + int((~sound).sum()):
        notes.append(f"{path}: passed over {damaged} damaged lines")
    if places[-1] + 1 != stored:
        notes.append(f"{path.parent}: cut short; using its {kept.sum()} whole frames")
    return Index(places[kept], slots[kept].astype(np.uint8), eyes[kept].astype(np.uint8), times[kept], notes)


def _places(counted: Floats, skipped: int, stored: int) -> NDArray[Any]:
    """Line i describes frame i. But the frames of lost lines are still in frames.raw, and then N tells which."""
    places, known = np.arange(len(counted)), np.abs(counted) < MOST_LINES
    lost = counted[known] - places[known]  # before each line
    gaps = np.diff(lost, prepend=0)
    if len(lost) and np.all(gaps >= 0):
        explained = np.count_nonzero(gaps) <= skipped and lost[0] <= skipped
        if explained or len(places) + lost[-1] == stored:
            added = np.zeros_like(places)
            added[known] = gaps
            return places + added.cumsum()
    return places


def read_clocks(path: Path) -> tuple[float, float]:
    if not path.exists():
        raise EyesError(f"{path}: is missing, so clicks cannot be matched to frames; record with ft-eyes-record")
    clocks = _numbers(next(filter(None, map(str.split, _lines(path))), []))
    if len(clocks) != 2 or not all(abs(clock) < LARGEST_TIME for clock in clocks):
        raise EyesError(f"{path}: expected two numbers, Unix time and the frames' clock")
    return clocks[0], clocks[1]


def _lines(path: Path) -> Iterator[str]:
    with opened(path) as file:
        if path.stat().st_size > LARGEST_FILE:
            raise EyesError(f"{path}: larger than {LARGEST_FILE >> 20} MB")
        content = file.read()
    if max(content.count(b"\n"), content.count(b"\r")) > MOST_LINES:
        raise EyesError(f"{path}: has more than {MOST_LINES:,} lines")
    return (line[:LONGEST_LINE] for line in io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace"))


def _numbers(fields: list[str]) -> list[float]:
    try:
        return list(map(float, fields))
    except ValueError:
        return [math.nan] * len(fields)
