"""Data quality: accuracy, precision and data loss, as eye-tracking papers define them.

Gaze is [samples, 2] of (yaw, pitch) in degrees, with NaN for a lost sample. A measure that has too few samples is NaN.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.io.table import Table
from eyes.maths.angles import angles_from_direction, degrees_between, direction_from_angles
from eyes.maths.arrays import Floats
from eyes.maths.bootstrap import bootstrap_interval
from eyes.maths.shapes import as_number, as_rate, as_rows, as_times

UNITS = {"accuracy": "deg", "rms_s2s": "deg", "std": "deg", "bcea": "deg\N{SUPERSCRIPT TWO}", "data_loss": "%"}
_LOOK_COLUMNS = ("start", "end", "target_yaw", "target_pitch", "yaw", "pitch", "samples", *UNITS)


def mean_gaze(gaze: ArrayLike) -> Floats:
    """(yaw, pitch) of the mean of the gaze's unit vectors."""
    seen = _seen(gaze)
    return angles_from_direction(direction_from_angles(seen).mean(axis=0)) if len(seen) else np.full(2, np.nan)


def accuracy(gaze: ArrayLike, target: ArrayLike) -> float:
    """Degrees between the mean gaze and the target."""
    return float(degrees_between(mean_gaze(gaze), as_rows("the target", target, count=1)[0]))


def rms_s2s(gaze: ArrayLike) -> float:
    """The root mean square of the steps from sample to sample, in degrees. A step across a lost sample is left out."""
    steps = _seen(np.diff(as_rows("gaze", gaze), axis=0))
    return math.sqrt(np.sum(steps**2) / len(steps)) if len(steps) else math.nan


def std(gaze: ArrayLike) -> float:
    """The root of the sum of both axes' population variances, in degrees."""
    seen = _seen(gaze)
    return math.sqrt(seen.var(axis=0).sum()) if len(seen) > 1 else math.nan


def bcea(gaze: ArrayLike, share: float = 0.68) -> float:
    """The area, in square degrees, of the ellipse that would hold `share` of the samples were they normal."""
    share = as_number("the ellipse's share of the samples", share, 0, 1)
    seen = _seen(gaze)
    if len(seen) < 3:
        return math.nan
    return -2 * math.pi * math.log1p(-share) * math.sqrt(max(np.linalg.det(np.cov(seen.T)), 0.0))


def data_loss(gaze: ArrayLike, expected: float | None = None) -> float:
    """The percentage of samples lost. Give `expected`, duration times rate, to count those that never arrived too."""
    total = max(len(as_rows("gaze", gaze)), as_number("the count expected", expected or 0))
    return 100 * (1 - len(_seen(gaze)) / total) if total else math.nan


def measure_looks(t: ArrayLike, gaze: ArrayLike, looks: ArrayLike, *, rate: float | None = None) -> Table:
    """Every measure for each look: a row of (start, end, yaw, pitch), with the times in seconds like `t`.

    A sample that never arrived counts as lost. That is judged by `rate`, by default the samples' usual rate.
    """
    times = as_times(t)
    order = np.argsort(times, kind="stable")
    times, angles = times[order], as_rows("gaze", gaze, count=len(times))[order]
    rate = as_rate(rate)
    period = 1 / rate if rate else usual_step(times)
    longest_step = period if rate else usual_step(times, longer=True)
    rows = []
    for start, end, *target in as_rows("looks", looks, width=4):
        if not start <= end:
            raise EyesError(f"a look runs from its start to its end, not from {start} to {end}")
        inside = slice(np.searchsorted(times, start), np.searchsorted(times, end, "right"))
        during, gaps = angles[inside], np.flatnonzero(np.diff(times[inside]) > 1.5 * longest_step) + 1
        expected = np.floor((end - start) / period + 1e-6)  # a look holds this many or one more, by its phase
        loss = data_loss(during, max(1, expected))
        precision = rms_s2s(np.insert(during, gaps, np.nan, axis=0)), std(during), bcea(during)
        rows.append(
            [start, end, *target, *mean_gaze(during), len(_seen(during)), accuracy(during, target), *precision, loss]
        )
    table = Table(zip(_LOOK_COLUMNS, np.reshape(rows, (-1, len(_LOOK_COLUMNS))).T, strict=True))
    table["samples"] = table["samples"].astype(int)
    return table


def summarise_looks(looks: Table, *, level: float = 0.95) -> Table:
    """Each measure of `measure_looks` over all looks, with an interval from resampling whole looks.

    The value is the median, but for data loss, where the median would hide every blink: that is the mean.
    """
    rows = []
    for measure, unit in UNITS.items():
        try:
            values = np.asarray(looks[measure], float)
        except (LookupError, TypeError, ValueError) as error:
            raise EyesError(f"expected the table of measure_looks, with its column {measure}") from error
        values = values[~np.isnan(values)]
        statistic = np.mean if measure == "data_loss" else np.median
        value = float(statistic(values)) if len(values) else math.nan
        low, high = bootstrap_interval(values, statistic, level=level)
        rows.append({"measure": measure, "value": value, "low": low, "high": high, "unit": unit, "looks": len(values)})
    return Table.from_rows(rows)


def usual_step(times: Floats, *, longer: bool = False) -> float:
    """The usual seconds between samples; infinite for under two.

    Two cameras' samples come in a short and a long step by turns. This is their mean, or the `longer`.
    """
    steps = np.diff(np.unique(times))
    if len(steps) < 2:
        return float(steps.min(initial=math.inf))
    return float(np.median(np.maximum(steps[1:], steps[:-1]) if longer else (steps[1:] + steps[:-1]) / 2))


def _seen(gaze: ArrayLike) -> Floats:
    rows = as_rows("gaze", gaze)
    return rows[~np.isnan(rows[:, 0])]
