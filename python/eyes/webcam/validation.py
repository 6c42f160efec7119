"""The dots, and the score on those that were not fitted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from eyes.io.table import Table
from eyes.maths.arrays import Floats
from eyes.maths.bootstrap import bootstrap_interval
from eyes.webcam.calibration import ScreenCalibration

CALIBRATION_DOTS = (*product((0.05, 0.5, 0.95), repeat=2), *product((0.275, 0.725), repeat=2))
VALIDATION_DOTS = tuple(product((0.15, 0.5, 0.85), repeat=2))
SETTLE = 1.0  # seconds for the eyes to arrive at a dot
CALIBRATION_HOLD = 0.5
VALIDATION_HOLD = 2.0
HEAD_HOLD = 8.0  # on the centre, while the head moves
NEAR_PIXELS = 200


@dataclass(frozen=True)
class Validation:
    """A dot's error is the distance from it to its mean gaze. One with no gaze has none, and counts in `missing`."""

    dots: Table
    error: float  # the median over the dots that were not fitted, as a share of the screen's diagonal
    interval: tuple[float, float]  # 95%, from resampling those dots
    median_fraction: float  # this and the next two are saccade.js's figures, over all dots
    mean_pixels: float
    share_near: float  # of samples within 200 pixels
    missing: int

    def __str__(self) -> str:
        if self.missing == self.dots.row_count:
            return f"No error was measured: none of the {self.missing} dots has any gaze."
        low, high = self.interval
        held_out = f"{self.error:.1%} of the screen's diagonal ({low:.1%} to {high:.1%})"
        return (
            f"Held-out error: {'none measured' if math.isnan(self.error) else held_out}. "
            f"All dots: {self.mean_pixels:.0f} px on average, {self.share_near:.0%} within {NEAR_PIXELS} px, "
            f"{self.missing} of {self.dots.row_count} dots without gaze."
        )


def score(calibration: ScreenCalibration, diagonal: float, targets: ArrayLike, gazes: Sequence[Floats]) -> Validation:
    """Scores each target against its own [samples, 2] of gaze, on a screen of `diagonal` pixels."""
    places = np.reshape(np.asarray(targets, float), (-1, 2))
    means = np.array([gaze.mean(axis=0) if len(gaze) else [math.nan] * 2 for gaze in gazes]).reshape(-1, 2)
    errors, fitted = calibration.share_of_diagonal(means - places), calibration.targets
    near = [
        np.mean(calibration.share_of_diagonal(gaze - place) * diagonal <= NEAR_PIXELS) if len(gaze) else 0.0
        for gaze, place in zip(gazes, places, strict=True)
    ]
    held_out = np.array([calibration.share_of_diagonal(place - fitted).min() > 0.01 for place in places], bool)
    dots = Table(x=places[:, 0], y=places[:, 1], gaze_x=means[:, 0], gaze_y=means[:, 1], error=errors)
    dots |= {"error_px": errors * diagonal, "share_near": np.array(near), "held_out": held_out}
    dots["samples"] = np.array([len(gaze) for gaze in gazes])
    seen = ~np.isnan(errors)
    fresh = errors[seen & held_out]
    return Validation(
        dots,
        float(np.median(fresh)) if fresh.size else math.nan,
        bootstrap_interval(fresh),
        float(np.median(np.linalg.norm(means - places, axis=1)[seen])) if seen.any() else math.nan,
        float(errors[seen].mean() * diagonal) if seen.any() else math.nan,
        float(dots["share_near"].mean()) if near else 0.0,
        int((~seen).sum()),
    )
