"""The filter's state, what it predicts, and how it loosens with time and with jumps."""

import math
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple, Self

import numpy as np

from eyes._gaze import TERMS, terms_and_slopes
from eyes.headset.model import layout as rows
from eyes.headset.model import priors
from eyes.headset.model.layout import Landmark, Layout, cells
from eyes.headset.model.noise import Noise
from eyes.headset.model.pattern import PATTERN_TERMS
from eyes.headset.model.view import View
from eyes.maths.arrays import Floats

SEATING = slice(2 * rows.SEATING_ROWS)
DRIFT = 0.08  # of the headset, per root second
DRIFT_ALONE, JUMP_ALONE = 0.45, 0.6  # each eye's own share of a movement
WANDER = 0.02  # per root second, as a share of what differs between seatings
SEATINGS_APART = 25.0  # a jump of this size leaves little of one seating's peculiarities
MOST_DISTRUST = 9.0
TELLING_SLIP = 3.0  # a smaller one is mostly its own error, and says nothing of perspective
_GLINT_BIAS = cells(rows.GLINT_BIAS)


class Prediction(NamedTuple):
    """Where one eye's points should be, flattened to x, y, x, y..., and the derivatives of that."""

    places: Floats
    by_sight: Floats  # [parts, 2]
    by_row: Floats  # [points, rows]: a row's x moves only x, and its y moves y as much
    by_seat: Floats  # [parts, 4]: on top of that, through the factors, by the eye's SEAT_CELLS


class Belief:
    """The mean [rows, 2] and covariance of everything in `layout`, with the noise of a look."""

    def __init__(self, mean: Floats, cov: Floats, landmarks: Sequence[Landmark] = ()) -> None:
        self.mean, self.cov, self.layout = mean, cov, Layout(landmarks)
        self.noise = Noise()
        self.drift = DRIFT**2
        self.distrust = 0.0  # of the glints: the log of a factor on how fast their bias wanders
        self._spread = priors.seating_spread()
        self._drifting = priors.movement(mean, DRIFT_ALONE)

    def copy(self) -> Self:
        return deepcopy(self, {id(self.layout): self.layout})

    def slip(self, eye: int) -> complex:
        return complex(*self.mean[rows.SLIP[eye]])

    def slip_variance(self, eye: int) -> float:
        """Per axis."""
        cell = 2 * rows.SLIP[eye]
        return float(self.cov[cell, cell] + self.cov[cell + 1, cell + 1]) / 2

    def factors(self, eye: int, size: float, mean: Floats | None = None) -> list[float]:
        slip, spread = rows.SLIP[eye], rows.SPREAD[eye, 0]
        item = (self.mean if mean is None else mean).item
        zoom = (item(spread, 0) + item(spread + 1, 1)) / 2
        nearness = 1 + zoom / 2  # perspective grows as the eye comes closer
        return [1.0, size, nearness * item(slip, 0), nearness * item(slip, 1), zoom]

    def sight_maps(self, eye: int, size: float) -> np.ndarray:
        """Each point's complex weights on the sight's terms, as the headset sits now: [points, terms]."""
        scaled = self.mean * np.take(self.factors(eye, size), self.layout.factors)[:, None]
        spread = np.zeros((len(scaled), TERMS), complex)
        spread[np.arange(len(scaled)), self.layout.terms] = scaled.view(complex)[:, 0]
        return (self.layout.weights[eye] @ spread.view(float)).view(complex)

    def predict(self, eye: int, view: View, sight: complex, mean: Floats) -> Prediction:
        layout, factors = self.layout, self.factors(eye, view.size, mean)
        basis = terms_and_slopes(sight).T[layout.terms]
        features = np.hstack([basis * np.take(factors, layout.factors)[:, None], layout.by_seat * basis[:, :1]])
        parts = layout.weights[eye] @ (features * mean.view(complex)).view(float)
        parts = parts.reshape(-1, 6, 2).transpose(0, 2, 1).reshape(-1, 6)

        moved = (factors[rows.SLIP_X] ** 2 + factors[rows.SLIP_Y] ** 2 + (100 * factors[rows.ZOOM]) ** 2) ** 2
        by_row = layout.weights[eye] * features[:, 0]
        by_row[:, rows.UNTAUGHT_ROWS : rows.HEADSET_ROWS] *= moved / (moved + TELLING_SLIP**4)
        return Prediction(parts[:, 0], parts[:, 1:3].copy(), by_row, parts[:, [3, 4, 5, 5]] * (1, 1, 0.5, 0.5))

    def age(self, seconds: float) -> None:
        self.cov[SEATING, SEATING] += seconds * (self.drift * self._drifting + WANDER**2 * self._spread)
        self.cov[_GLINT_BIAS, _GLINT_BIAS] += seconds * (0.003**2 * math.exp(self.distrust))

    def jump(self, size: float) -> None:
        """Allows for the headset having moved by about `size`, any way."""
        kept = math.exp(-0.5 * (size / SEATINGS_APART) ** 2)
        peculiar = cells(np.concatenate([block.ravel() for block, _ in priors.SEATING]))
        self.mean.ravel()[peculiar] *= kept
        self.cov[peculiar] *= kept
        self.cov[:, peculiar] *= kept
        self.cov[SEATING, SEATING] += (1 - kept**2) * self._spread
        self.cov[SEATING, SEATING] += (size + 2) ** 2 * priors.movement(self.mean, JUMP_ALONE)
        self.loosen(rows.LOOK_BIAS, 0.1 * min(size, SEATINGS_APART))

    def part(self, block: np.ndarray) -> tuple[Floats, Floats]:
        """The mean and covariance of those rows."""
        return self.mean[block], self.cov[np.ix_(cells(block), cells(block))]

    def replace(self, block: np.ndarray, mean: Floats, cov: Floats) -> None:
        """Sets those rows' `part`, independent of all the others."""
        self.mean[block] = mean
        self.cov[cells(block)] = self.cov[:, cells(block)] = 0
        self.cov[np.ix_(cells(block), cells(block))] = cov

    def doubt_glints(self, change: float) -> None:
        self.distrust = min(max(self.distrust + change, 0.0), MOST_DISTRUST)

    def loosen(self, block: np.ndarray | int, deviation: float) -> None:
        self.cov[cells(block), cells(block)] += deviation**2

    def add_landmarks(self, eye: int, found: Sequence[np.ndarray]) -> None:
        """Takes glints from `pattern.discover`, as far as there is room."""
        known = len(self.layout.offsets[eye])
        found = found[: rows.MOST_GLINTS - known]
        if not found:
            return
        if known:
            first = [mark.eye for mark in self.layout.landmarks].index(eye)
            middle = complex(*self.mean[rows.FIXED_ROWS + rows.GLINT_TERMS * first]) - self.layout.offsets[eye][0]
        else:
            middle = np.mean([weights[0] for weights in found])
            self.mean[rows.GLINT_MAP[eye, 1:PATTERN_TERMS]] += found[0][1:].view(float).reshape(-1, 2)
        self.layout = Layout([*self.layout.landmarks, *(Landmark(eye, weights[0] - middle) for weights in found)])
        own = np.outer([weights[0] for weights in found], np.eye(rows.GLINT_TERMS)[0])
        variances = np.tile(np.repeat(np.square(priors.OWN_GLINT_MAP), 2), len(found))
        self.mean = np.vstack([self.mean, own.view(float).reshape(-1, 2)])
        self.cov = np.pad(self.cov, (0, len(variances)))
        self.cov[-len(variances) :, -len(variances) :] = np.diag(variances)

    def pattern(self, eye: int, size: float, basis: Floats) -> tuple[complex, complex, np.ndarray]:
        """At one sight's terms: the pupil without slip, the origin of the glints' own maps, and each landmark."""
        features = np.take(self.factors(eye, size), self.layout.factors) * basis[self.layout.terms]
        state = self.mean[:, 0] + 1j * self.mean[:, 1]
        origin = (rows.fixed_weights(eye)[rows.GLINTS] * features[: rows.FIXED_ROWS]) @ state[: rows.FIXED_ROWS]
        return basis @ state[rows.PUPIL_MAP[eye]], origin, (self.layout.weights[eye][rows.GLINTS :] * features) @ state
