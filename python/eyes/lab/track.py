"""Pupils in whole recordings."""

import math
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import chain, count, islice, repeat
from typing import Any, overload

import numpy as np

from eyes.errors import EyesError
from eyes.frametop.capture import Capture
from eyes.headset.pupil import NoPupil, Pupil, PupilFinder
from eyes.io.batch import run_batch
from eyes.io.files import PathLike, as_path
from eyes.io.table import Table
from eyes.maths.shapes import as_rate

_COLUMNS = (
    *("frame", "t", "x", "y", "a", "b", "angle", "diameter", "confidence", "openness"),
    *("blink", "glints", "glint_x", "glint_y", "reason"),
)
_KINDS = {"frame": int, "blink": bool, "glints": int, "reason": object, "eye": int, "file": object}  # else float
_STRETCH = 400  # frames of a stack that one finder follows; fixed, so that results do not depend on the core count
_RUN_UP = 30  # frames before its stretch that a finder sees first
_NOWHERE = (math.nan, math.nan)

Outcome = tuple[int | None, float, Pupil | NoPupil]  # eye (None unless there are two), seconds, and what was found


class Recording:
    """A video, image folder or capture, as (eye, seconds, image), one image in memory at a time."""

    def __init__(self, source: PathLike | Capture, rate: float | None = None) -> None:
        from eyes.io.frames import Frames

        source = source if isinstance(source, Capture) else as_path(source)
        self._frames: Capture | Frames
        self.count: int | None
        self.rate: float | None
        self.columns: tuple[str, ...] = _COLUMNS
        if isinstance(source, Capture) or os.path.lexists(source / "frames.raw"):
            self._frames = Capture(source)
            self.count, self.rate = len(self._frames), max(self._frames.rates)
            self.columns += ("eye",)
        else:
            self._frames = Frames(source, rate)
            self.count, self.rate = self._frames.count, self._frames.rate
            self.columns += ("file",) * os.path.isdir(source)  # noqa: PTH112 (this one never raises)

    def __iter__(self) -> Iterator[tuple[int | None, float, Any]]:
        if isinstance(self._frames, Capture):
            return iter(self._frames)
        return ((None, t, image) for t, image in self._frames)

    def rows(self, finds: Iterable[Outcome]) -> Iterator[tuple[Any, ...]]:
        """A row of `columns` for each frame's find."""
        if isinstance(self._frames, Capture) or "file" not in self.columns:
            return _rows(finds)
        # A name that is not UTF-8 would be refused by polars and by a CSV file.
        names = (file.name.encode(errors="replace").decode() for file in self._frames.files)
        of_frames = chain.from_iterable(map(repeat, names, self._frames.pages))
        return ((*row, next(of_frames)) for row in _rows(finds))

    @property
    def notes(self) -> list[str]:
        """What was wrong with it, once it has been read."""
        return self._frames.notes if isinstance(self._frames, Capture) else list(filter(None, [self._frames.warning]))


def search(frames: Iterable[tuple[int | None, float, Any]]) -> Iterator[tuple[Outcome, Any]]:
    """Each frame's find, with its image."""
    finders: dict[int | None, PupilFinder] = defaultdict(PupilFinder)
    for eye, t, image in frames:
        finder = finders[eye]
        yield (eye, t, finder.find(image, t) or finder.reason or NoPupil.BLANK), image


def _rows(finds: Iterable[Outcome]) -> Iterator[tuple[Any, ...]]:
    return map(_row, count(), finds)


def _row(frame: int, find: Outcome) -> tuple[Any, ...]:
    eye, t, found = find
    cells: tuple[Any, ...]
    if isinstance(found, Pupil):
        x, y, a, b, angle, confidence, glints, openness = found
        nearest = glints[0] if glints else _NOWHERE
        cells = (frame, t, x, y, a, b, angle, found.diameter, confidence, openness, False, len(glints), *nearest, "")
    else:
        shut = found is NoPupil.SHUT
        cells = (frame, t, *[math.nan] * 7, 0.0 if shut else math.nan, shut, 0, *_NOWHERE, found.value)
    return cells if eye is None else (*cells, eye)


@overload
def track(source: PathLike | Capture | np.ndarray, *, rate: float | None = ..., executor: None = ...) -> Table: ...
@overload
def track(source: Any, *, rate: float | None = ..., executor: Executor | None = ...) -> Any: ...
def track(source: Any, *, rate: float | None = None, executor: Executor | None = None) -> Any:
    """The pupil in every frame of a video, image folder, capture, array [N, H, W] or iterable of images, as a Table.

    Cells are NaN where there is no pupil, and `reason` says why. `rate`, in frames a second, gives the times of images
    and overrides a video's. Several paths or captures give a list, with an EyesError in place of each bad one's
    Table; it runs on `executor`, or else on every core, as does a long array.
    """
    rate = as_rate(rate)
    if _is_recording(source):
        recording = Recording(source, rate)
        table = _table(recording.rows(find for find, _ in search(recording)), recording.columns)
        for note in recording.notes:
            warnings.warn(note, stacklevel=2)
        return table
    if isinstance(source, np.ndarray) and source.dtype.kind not in "OU":
        return _table(_rows(_follow_stack(source, rate)))
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise EyesError(f"cannot track {type(source).__name__}: give a path, a capture, an array or images")
    rest = iter(source)
    first = list(islice(rest, 1))
    items = chain(first, rest)
    if any(map(_is_recording, first)):
        return run_batch(partial(track, rate=rate), items, executor)
    frames = ((None, number / (rate or math.nan), image) for number, image in enumerate(items))
    return _table(_rows(find for find, _ in search(frames)))


def _is_recording(source: Any) -> bool:
    return isinstance(source, str | os.PathLike | Capture)


def _follow_stack(stack: np.ndarray, rate: float | None) -> Iterator[Outcome]:
    if stack.ndim == 2 or (stack.ndim == 3 and stack.shape[2] in (1, 3, 4)):
        stack = stack[None]
    if stack.ndim not in (3, 4):
        raise EyesError(f"an array of frames is [N, H, W] or [N, H, W, 3], not {list(stack.shape)}")
    times = np.arange(len(stack)) / (rate or math.nan)

    def stretch(frames: np.ndarray) -> list[Pupil | NoPupil]:
        seen = slice(max(frames[0] - _RUN_UP, 0), frames[-1] + 1)
        return PupilFinder().find_all(stack[seen], times[seen])[-len(frames) :]

    stretches = np.array_split(np.arange(len(stack)), -(-len(stack) // _STRETCH)) if len(stack) else []
    for frames, finds in zip(stretches, run_batch(stretch, stretches), strict=True):
        if isinstance(finds, EyesError):
            raise finds
        yield from ((None, t, found) for t, found in zip(times[frames].tolist(), finds, strict=True))


def _table(rows: Iterable[tuple[Any, ...]], columns: tuple[str, ...] = _COLUMNS) -> Table:
    cells = np.fromiter(rows, [(name, _KINDS.get(name, float)) for name in columns])
    return Table(
        {name: cells[name].astype(str if cells[name].dtype == object else cells[name].dtype) for name in columns}
    )
