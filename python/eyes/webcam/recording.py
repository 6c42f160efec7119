"""Gaze from a recorded video and a table of what the screen showed."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.io.table import Table
from eyes.webcam.calibration import MAX_LOOKS
from eyes.webcam.features import Sample
from eyes.webcam.tracker import ScreenGaze, WebcamTracker
from eyes.webcam.validation import SETTLE, Validation, score

GAZE_COLUMNS = (*ScreenGaze._fields, "why")

_Samples = Iterator[tuple[float, Sample | str]]


@dataclass(frozen=True)
class Recording:
    gaze: Table  # a row for each frame: t, x, y, head_moved, and why there is no gaze
    validation: Validation | None
    refused: list[str]  # the targets that did not count, and why


class _Target(NamedTuple):
    t0: float  # once the eyes have settled
    t1: float
    x: float
    y: float
    phase: str
    number: int


def track_recording(
    tracker: WebcamTracker,
    frames: Iterable[tuple[float, ArrayLike]],
    targets: Table | None = None,
    settle: float = SETTLE,
) -> Recording:
    """Calibrates `tracker` on the targets from `read_targets`, if any are for that, and gives every frame's gaze.

    A dot's first `settle` seconds are left out. Clicks, at their `start`, teach from then on. Validation scores the
    gaze as it was given, so a later click cannot flatter it.
    """
    looks, refused = _usable(Table() if targets is None else targets, settle)
    lessons = [look for look in looks if look.phase in ("calibration", "head")]
    samples = _samples(tracker, frames)
    if targets is not None and "calibration" in targets["phase"]:
        samples = chain(_calibrate(tracker, samples, lessons, refused), samples)
    elif not tracker.calibration:
        raise EyesError("gaze takes a saved calibration (--calibration), or targets whose phase is calibration")
    else:
        refused += [f"target {look.number}: a head movement counts only in a new calibration" for look in lessons]
    calibration = tracker.checked_calibration()

    clicks = sorted((look for look in looks if look.phase == "click"), reverse=True)
    times, rows = [], []
    for t, sample in samples:
        times.append(t - tracker.lag)
        while clicks and clicks[-1].t0 < times[-1]:
            click = clicks.pop()
            if (taught := tracker.click(click.t0, click.x, click.y)).startswith("nothing:"):
                refused.append(f"target {click.number}: the click taught {taught}")
        rows.append(gaze_row(times[-1], tracker.feed_sample(t, sample), tracker.why))
    gaze = Table(zip(GAZE_COLUMNS, map(np.array, zip(*rows, strict=True)), strict=True))

    if not (dots := [look for look in looks if look.phase == "validation"]):
        return Recording(gaze, None, refused)
    seen = gaze["why"] == ""
    when, places = np.array(times)[seen], np.column_stack([gaze["x"], gaze["y"]])[seen]
    gazes = [places[when.searchsorted(dot.t0) : when.searchsorted(dot.t1, "right")] for dot in dots]
    return Recording(gaze, score(calibration, math.hypot(*tracker.screen), [dot[2:4] for dot in dots], gazes), refused)


def gaze_row(t: float, gaze: ScreenGaze | None, why: str | None) -> tuple[Any, ...]:
    """The values of `GAZE_COLUMNS`."""
    return *(gaze or (t, math.nan, math.nan, False)), why or ""


def _usable(targets: Table, settle: float) -> tuple[list[_Target], list[str]]:
    """The targets that were looked at, and why the others do not count."""
    if not settle >= 0:
        raise EyesError(f"the settling time must be 0 or more seconds, not {settle}")
    if np.count_nonzero(targets.get("phase") == "calibration") > MAX_LOOKS:
        raise EyesError(f"a calibration takes at most {MAX_LOOKS} dots")
    looks, refused = [], []
    for number, values in enumerate(targets.rows(), 1):
        row = dict(zip(targets, values, strict=True))
        t0 = row["start"] + (settle if row["phase"] != "click" else 0)
        if row["phase"] != "click" and row["end"] <= t0:
            raise EyesError(f"target {number} ends within the settling time of {settle:g} s; shorten that (--settle)")
        digit = row.get("digit", math.nan)
        if math.isfinite(digit) and re.sub(r"[.,]0*$", "", str(row["typed"])) != f"{digit:g}":
            refused.append(f"target {number}: its digit was not typed back")
        else:
            looks.append(_Target(t0, row["end"], row["x"], row["y"], row["phase"], number))
    return looks, refused


def _samples(tracker: WebcamTracker, frames: Iterable[tuple[float, ArrayLike]]) -> _Samples:
    last = -math.inf
    for t, frame in frames:
        if not math.isfinite(t):
            raise EyesError("the frames have no times; give their rate (--rate)")
        if t < last:
            raise EyesError(f"the frames' times go back, from {last:g} to {t:g} s")
        yield (last := t), tracker.reader.read(t, frame)
    if last == -math.inf:
        raise EyesError("there are no frames")


def _calibrate(tracker: WebcamTracker, samples: _Samples, lessons: list[_Target], refused: list[str]) -> _Samples:
    """Reads no further than the last lesson, so that a long video fails early and is never held whole. Gives those."""
    read, end = [], max((lesson.t1 for lesson in lessons), default=-math.inf) + tracker.lag
    for t, sample in samples:
        read.append((t, sample))
        if t > end:
            break
    tracker.remember(read)
    tracker.start_calibration()
    dots = []
    for lesson in lessons:
        try:
            (tracker.add_head_movement if lesson.phase == "head" else tracker.add_dot)(*lesson[:4])
            dots += [lesson] * (lesson.phase == "calibration")
        except EyesError as error:
            refused.append(f"target {lesson.number}: {error}")
    try:
        fitted = set(map(tuple, tracker.fit_calibration().targets.tolist()))
    except EyesError as error:
        raise EyesError(f"{error}; {len(refused)} did not count, such as {refused[0]}" if refused else error) from None
    refused += [f"target {dot.number}: the eyes were elsewhere" for dot in dots if (dot.x, dot.y) not in fitted]
    return iter(read)
