"""The timing loopback: how long after the screen changes the camera's frames show it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.maths.arrays import Floats

MAX_FLIPS = 10_000
_LAGS = np.arange(601) / 1000
_MIN_SCORE = 0.6
_MAX_WIDTH = 0.034
_MIN_FRAMES = 40
_MIN_SIGMAS = 5.0  # with only a few flips, noise can pass every other test


@dataclass(frozen=True)
class Lag:
    """Display and camera delay together. Use `lag` only if the verdict is "ok"."""

    lag: float  # seconds: the centre of the lags that fit best; NaN if inconclusive
    width: float  # seconds: the span of those lags
    verdict: Literal["ok", "unreliable", "inconclusive"]
    score: float = math.nan  # 1 if every flip shows as the largest change of brightness in its window
    reason: str = ""  # why the verdict is not "ok"


def flip_schedule(seconds: float = 15.0, seed: int | None = None) -> tuple[Floats, Floats]:
    """Times and levels (0 dark, 1 bright), starting dark at 0. Each level lasts 0.5 to 1 s.

    A fixed rate would always meet the same phase of the camera's clock, and bias the estimate.
    """
    if not 0 < seconds <= MAX_FLIPS / 2:
        raise EyesError(f"the flips can last from 0 to {MAX_FLIPS // 2} seconds, not {seconds}")
    holds = np.random.default_rng(seed).uniform(0.5, 1.0, math.ceil(2 * seconds))
    times = np.concatenate([[0.0], np.cumsum(holds)])
    times = times[times <= max(seconds - 0.5, 0)]
    return times, (np.arange(len(times)) % 2).astype(float)


def estimate_lag(flip_times: ArrayLike, flip_levels: ArrayLike, frame_times: ArrayLike, brightness: ArrayLike) -> Lag:
    """The shift, from 0 to 0.6 s, that best aligns the screen's flips with the frames' changes of brightness.

    The screen took `flip_levels[i]` at `flip_times[i]`, and was dark before. Both kinds of time are seconds on one
    clock. Matching changes, and not levels, keeps auto-exposure from biasing the result.
    """
    flips, levels = _series(flip_times, flip_levels, "flip_times and flip_levels")
    frames, light = _series(frame_times, brightness, "frame_times and brightness")
    if len(flips) > MAX_FLIPS:
        raise EyesError(f"{len(flips)} flips are more than the limit of {MAX_FLIPS}")
    signs = np.sign(np.diff(levels, prepend=levels.min(initial=math.inf)))
    flips, signs = flips[signs != 0], signs[signs != 0]
    if len(frames) < 10 or len(flips) < 2:
        return Lag(math.nan, math.nan, "inconclusive", reason="it takes at least 10 frames and 2 flips")
    changes = np.diff(light, prepend=light[0])
    whole = _align(flips, signs, frames, changes)
    if whole.flips < 2:
        return Lag(math.nan, math.nan, "inconclusive", reason="the frames span fewer than 2 flips; is it one clock?")
    middle = len(frames) // 2
    first, second = (_align(flips, signs, frames[part], changes[part]) for part in (slice(middle), slice(middle, None)))
    agreement = 0.008 if min(first.flips, second.flips) >= 15 else 0.020
    checks = {
        "the camera does not see the screen's light; dim the room or brighten the screen": whole.score >= _MIN_SCORE
        and whole.total >= _MIN_SIGMAS * changes.std() * math.sqrt(whole.flips),
        f"it takes at least {_MIN_FRAMES} frames": len(frames) >= _MIN_FRAMES,
        "too many lags fit equally well; the camera may be too slow": whole.width <= _MAX_WIDTH + 1e-9,
        "the run's two halves disagree": abs(first.lag - second.lag) <= agreement + 1e-9,
    }
    reason = next((cause for cause, passed in checks.items() if not passed), "")
    return Lag(whole.lag, whole.width, "unreliable" if reason else "ok", whole.score, reason)


@dataclass(frozen=True)
class _Alignment:
    lag: float
    width: float
    score: float
    total: float  # the flips' signed changes at the best lag, summed
    flips: int


def _align(flips: Floats, signs: Floats, frames: Floats, changes: Floats) -> _Alignment:
    seen = (flips >= frames[0]) & (flips <= frames[-1])
    if not seen.any():
        return _Alignment(math.nan, math.nan, 0.0, 0.0, 0)
    steps = np.append(changes, 0.0)[np.searchsorted(frames, flips[seen, None] + _LAGS)]  # [flips, lags]
    totals = signs[seen] @ steps
    scores = totals / (np.abs(steps).max(axis=1).sum() or 1.0)
    low, high = _LAGS[scores >= scores.max() - 1e-9][[0, -1]].tolist()
    return _Alignment((low + high) / 2, high - low, float(scores.max()), float(totals.max()), int(seen.sum()))


def _series(times: ArrayLike, values: ArrayLike, names: str) -> tuple[Floats, Floats]:
    """In order of time, without the pairs that hold a NaN."""
    try:
        t, v = np.asarray(times, float), np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise EyesError(f"{names} must be numbers") from error
    if t.ndim != 1 or t.shape != v.shape:
        raise EyesError(f"{names} must be two lists of one length, not of shapes {t.shape} and {v.shape}")
    kept = np.flatnonzero(np.isfinite(t) & np.isfinite(v))
    order = kept[np.argsort(t[kept], kind="stable")]
    return t[order], v[order]
