"""Bootstrap intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyes.maths.shapes import as_number

DRAWS = 1000
_VALUES_AT_ONCE = 1_000_000


def bootstrap_interval(
    values: ArrayLike, statistic: Callable[..., Any] = np.median, *, level: float = 0.95
) -> tuple[float, float]:
    """The percentile interval of `statistic`, which takes `axis`, by resampling `values` [N]; NaNs for under two."""
    level = as_number("an interval's level", level, 0, 1)
    sample = np.asarray(values, float)
    if (count := len(sample)) < 2:
        return np.nan, np.nan
    rng, step = np.random.default_rng(0), max(_VALUES_AT_ONCE // count, 1)
    picks = (rng.integers(count, size=(min(step, DRAWS - done), count)) for done in range(0, DRAWS, step))
    estimates = np.concatenate([statistic(sample[picked], axis=1) for picked in picks])
    low, high = np.quantile(estimates, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
