"""Users' arrays, lists and data frames as floats of a known shape."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.maths.arrays import Floats


def as_rows(name: str, values: ArrayLike, *, width: int = 2, count: int | None = None) -> Floats:
    """[count, width]; a lone row will do. A row that is not wholly finite becomes NaN."""
    rows = _as_floats(name, values)
    if rows.shape in ((0,), (width,)):
        rows = rows.reshape(-1, width)
    if rows.ndim != 2 or rows.shape[1] != width or count not in (None, len(rows)):
        raise EyesError(f"{name} must have the shape [{'N' if count is None else count}, {width}], not {[*rows.shape]}")
    return np.where(np.isfinite(rows).all(axis=1, keepdims=True), rows, np.nan)


def as_times(values: ArrayLike) -> Floats:
    """[N] finite seconds."""
    times = _as_floats("times", values)
    if times.ndim != 1 or not np.isfinite(times).all():
        raise EyesError("times must be one row of finite seconds")
    return times


def as_number(name: str, value: float, above: float = -math.inf, below: float = math.inf) -> float:
    if not (isinstance(value, float | Real) and above < float(value) < below):
        bounds = [f" above {above:g}"] * (above > -math.inf) + [f" below {below:g}"] * (below < math.inf)
        raise EyesError(f"{name} must be a number{' and'.join(bounds)}, not {value!r:.40}")
    return float(value)


def as_rate(rate: float | None) -> float | None:
    """Frames or samples a second, if given."""
    return None if rate is None else as_number("the rate", rate, 0)


def _as_floats(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise EyesError(f"{name} must be an array of numbers: {error}") from error
