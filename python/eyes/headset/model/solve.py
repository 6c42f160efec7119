"""Weighs one look against the belief: where the eyes point, which glint is which, and what it teaches."""

from typing import NamedTuple

import numpy as np

from eyes._gaze import DEGREES, RIM, within_reach
from eyes.headset.model import layout as rows
from eyes.headset.model import noise as sources
from eyes.headset.model.belief import Belief
from eyes.headset.model.pattern import Match, match
from eyes.headset.model.view import View
from eyes.maths.arrays import Floats
from eyes.maths.products import product

ANY_GAZE = 40.0**2  # variance of a look's direction before it is seen
USUAL_SURPRISE = 7.0  # chi-squared in the plane; beyond it a part of the look counts for less
OUTLIER = 16.0


class Label(NamedTuple):
    """Where the wearer is said to look."""

    sight: complex
    moving: bool = False  # the wearer's aim is then part of the bias
    variance: float = 0.0  # on top of the wearer's aim
    bias: int | None = None  # the row of this source's bias
    doubtful: bool = False  # leave it out if the rest of the look contradicts it


class Terms(NamedTuple):
    """How a look is to be taken."""

    label: Label | None = None
    shapes: bool = True  # count the pupils' shapes, which lids can bias for long
    repeat: float = 1.0  # a factor on the noise of a look that has been counted before
    slack: float = 0.0  # variance of the slip between the look and now
    matches: dict[int, Match] | None = None  # when it is settled which glint is which


class Solution:
    """A look, linearised and solved. The vectors run over the label's two parts, then each eye's points'."""

    _used: np.ndarray  # the parts that count
    _inverse: Floats  # of their covariance
    _weighted: Floats  # their misses, times that

    def __init__(self, belief: Belief, views: dict[int, View], sight: complex, terms: Terms, mean: Floats) -> None:
        self.belief, self.views, self.terms = belief, views, terms
        self.matches: dict[int, Match] = {}
        self.shape_fits: dict[int, tuple[float, float]] = {}  # squared miss and its variance
        self.label_surprise = 0.0  # chi-squared, against the rest of the look
        self.split = 0.0  # chi-squared of the eyes' disagreement
        self._linearise(sight, mean)
        self._gain = self._times(belief.cov)  # [parts, state]
        self._cov = self._times(np.ascontiguousarray(self._gain.T)) + (self._causes * self._variances) @ self._causes.T
        self._solve(self._identify())
        through_gaze = ANY_GAZE * self._causes[self._used, :2]
        step = self._weighted @ through_gaze
        self.step = complex(*step)  # degrees
        self.sight = within_reach(sight + self.step / DEGREES)
        self.gaze_cov = ANY_GAZE * np.eye(2) - through_gaze.T @ self._inverse @ through_gaze  # square degrees

    @property
    def labelled(self) -> bool:
        """Whether a label counted."""
        return bool(self._used[0] == 0)

    def mean(self, free_rows: int | None) -> Floats:
        """The state after this look, if it may change that many rows."""
        mean = self.belief.mean.copy()
        free = slice(free_rows and 2 * free_rows)
        mean.ravel()[free] += self._weighted @ self._gain[self._used, free]
        return mean

    def commit(self, free_rows: int | None = None) -> None:
        """Updates that many rows, or all. The others count with their uncertainty but stay: a Schmidt filter."""
        free, belief = slice(free_rows and 2 * free_rows), self.belief
        gain = self._gain[self._used]
        belief.mean = self.mean(free_rows)
        inverse = (self._inverse + self._inverse.T) / 2  # or rounding would feed the covariance's asymmetry
        belief.cov[free] -= product(product(gain[:, free].T, inverse), gain)
        if free_rows:
            belief.cov[2 * free_rows :, free] = belief.cov[free, 2 * free_rows :].T

    def learn_noise(self) -> None:
        causes = self._causes[self._used]
        seen = self._variances * (self._weighted @ causes) ** 2
        expected = self._variances * np.sum(causes * (self._inverse @ causes), axis=0)
        self.belief.noise.learn(self._sources, seen, expected)

    def _times(self, matrix: Floats) -> Floats:
        """The parts' derivatives by the state, times a [state, any] matrix."""
        through_rows = product(self._by_row, matrix.reshape(len(matrix) // 2, -1)).reshape(len(self._by_seat), -1)
        return through_rows + self._by_seat @ matrix[rows.SEAT_CELLS.ravel()]

    def _linearise(self, sight: complex, mean: Floats) -> None:
        belief, label = self.belief, self.terms.label or Label(sight)
        parts = {eye: belief.predict(eye, view, sight, mean) for eye, view in self.views.items()}
        size = 2 + sum(len(part.places) for part in parts.values())
        self._expected, self._seen = np.zeros(size), np.zeros(size)
        self._by_row, self._by_seat = np.zeros((size // 2, len(mean))), np.zeros((size, rows.SEAT_CELLS.size))
        self._first: dict[int, int] = {}  # of each eye's parts

        self._causes = causes = np.eye(size, _OF_PARTS + size, _OF_PARTS)
        self._sources = np.append(_SOURCES, np.full(size, sources.PURSUIT if label.moving else sources.AIM))
        causes[0, 0] = causes[1, 1] = 1
        self._expected[:2] = DEGREES * sight.real, DEGREES * sight.imag
        self._seen[:2] = DEGREES * label.sight.real, DEGREES * label.sight.imag
        if label.bias is not None:
            self._expected[:2] += mean[label.bias]
            self._by_row[0, label.bias] = 1
        first = 2
        for eye, (places, by_sight, by_row, by_seat) in parts.items():
            view, end = self.views[eye], first + len(places)
            if len(places) > 2 * rows.GLINTS:
                # The pattern's shape changes with slip as it does with the gaze, so it must not vouch for the gaze.
                by_glint = by_sight[2 * rows.GLINTS :].reshape(-1, 4)
                by_glint[:] = by_glint.sum(axis=0) / len(by_glint)
            self._first[eye], self._expected[first:end] = first, places
            self._by_row[first // 2 : end // 2], self._by_seat[first:end, 4 * eye : 4 * eye + 4] = by_row, by_seat
            self._seen[first : first + 4].view(complex)[:] = view.pupil, view.shape or 0j
            causes[first:end, :2] = causes[first:end, _AIM[eye]] = by_sight / DEGREES
            causes[first:end, _VERGENCE] = (eye - 0.5) * causes[first:end, 0]
            for axis in (0, 1):
                causes[first + 2 * rows.GLINTS + axis : end : 2, _PATTERN[eye, axis]] = 1
                causes[first + axis : end : 2, _SLACK[eye, axis]] = by_row[:, rows.SLIP[eye]]
            self._sources[_OF_PARTS + first : _OF_PARTS + end] = _PARTS[: len(places)] + eye
            first = end
        if mean is not belief.mean:
            self._expected -= self._times((mean - belief.mean).reshape(-1, 1))[:, 0]

        rim = _MOVING_RIM if label.moving else _RIM
        self._variances = variances = belief.noise.variances[self._sources] + rim[self._sources] * abs(sight) ** 8
        variances *= self.terms.repeat
        variances[:2], variances[_SLACK] = ANY_GAZE, self.terms.slack
        variances[_OF_PARTS : _OF_PARTS + 2] += label.variance

    def _identify(self) -> list[int]:
        """Labels the glints, from where the pupils and the label put them. Gives the parts that were seen."""
        pupils = [first + part for first in self._first.values() for part in (0, 1)]
        misses = self._seen - self._expected
        if len(pupils) > 2:
            self.split = float(misses[pupils] @ np.linalg.solve(self._cov[pupils][:, pupils], misses[pupils]))
            if self.split > USUAL_SURPRISE:
                self._widen(_AIM.ravel(), self.split)
        used = [0, 1, *pupils] if self.terms.label else pupils
        across = self._cov[used]
        pull = np.linalg.solve(across[:, used], across)
        expected, cov = (self._expected + misses[used] @ pull).view(complex), self._cov - across.T @ pull
        cov = (cov[0::2, 0::2] + cov[1::2, 1::2]) / 2
        for eye, view in self.views.items():
            first = self._first[eye] // 2
            if view.shape is not None:
                shape = first + rows.SHAPE
                self.shape_fits[eye] = abs(view.shape - expected[shape]) ** 2, cov[shape, shape]
                used += [2 * shape, 2 * shape + 1] * self.terms.shapes
            glints = slice(first + rows.GLINTS, first + rows.GLINTS + len(self.belief.layout.offsets[eye]))
            if self.terms.matches is not None and eye in self.terms.matches:
                found = self.terms.matches[eye]
            else:
                found = match(expected[glints], cov[glints, glints], view.glints)
            self.matches[eye] = found
            if found.surprise > USUAL_SURPRISE:
                self._widen(_PATTERN[eye], found.surprise)
            for landmark, glint in found.pairs:
                part = 2 * (glints.start + landmark)
                self._seen.view(complex)[part // 2] = view.glints[glint]
                used += [part, part + 1]
        return used

    def _widen(self, causes: np.ndarray, surprise: float) -> None:
        """Gives causes the heavy tails that real errors have."""
        columns = self._causes[:, causes]
        self._cov += (columns * ((self._variances[causes] + 0.02) * (surprise - USUAL_SURPRISE) / 2)) @ columns.T

    def _solve(self, used: list[int]) -> None:
        """Leaves out, worst first, each glint, shape or doubtful label that all the other parts contradict."""
        label = self.terms.label
        certain = 2 * len(self.views) + (2 if label else 0)
        while True:
            self._used = np.array(used)
            self._inverse = np.linalg.inv(self._cov[self._used][:, self._used])
            self._weighted = self._inverse @ (self._seen - self._expected)[self._used]
            surprises = (self._weighted**2 / np.diagonal(self._inverse)).reshape(-1, 2).sum(axis=1)
            if used[0] == 0:
                self.label_surprise = float(surprises[0])
            surprises[1 if label and label.doubtful and used[0] == 0 else 0 : certain // 2] = 0
            worst = 2 * int(np.argmax(surprises))
            if not surprises[worst // 2] > OUTLIER:
                return
            certain -= 2 * (worst == 0)
            del used[worst : worst + 2]


def solve(
    belief: Belief,
    views: dict[int, View],
    sight: complex,
    terms: Terms,
    free_rows: int | None,
    start: Floats | None = None,
) -> Solution:
    """Solves a look near `sight`, linearising again while that moves the gaze or the slip far."""
    sight, mean = within_reach(sight), belief.mean if start is None else start
    for _ in range(5):
        solution = Solution(belief, views, sight, terms, mean)
        before, mean = mean, solution.mean(free_rows)
        if abs(solution.step) < 1.5 and np.abs(mean[rows.SLIP] - before[rows.SLIP]).max() < 0.7:
            break
        sight = within_reach(sight + within_reach(solution.step / DEGREES, 0.6))
    return solution


# A look's noise has independent causes: the gaze's x and y, vergence, three pairs for each eye, and one for each part.
_VERGENCE, _OF_PARTS = 2, 15
_AIM, _PATTERN, _SLACK = np.arange(_VERGENCE + 1, _OF_PARTS).reshape(3, 2, 2)  # each is [eye, axis]
_SOURCES = np.full(_OF_PARTS, sources.GIVEN)
_SOURCES[_VERGENCE] = sources.VERGENCE
_SOURCES[_AIM], _SOURCES[_PATTERN] = np.add.outer([sources.OWN_AIM, sources.PATTERN], [[0], [1]])
_PARTS = np.repeat([sources.PUPIL, sources.SHAPE] + [sources.GLINT] * rows.MOST_GLINTS, 2)
_RIM = np.zeros(sources.SOURCES)
_RIM[sources.PUPIL :] = np.repeat([RIM, 4 * RIM, RIM / 2, RIM / 2], 2) ** 2
# A pursuit's many pieces all repeat what the shapes' map cannot express, and would bend the pupil's map to suit it.
_MOVING_RIM = _RIM.copy()
_MOVING_RIM[sources.SHAPE : sources.SHAPE + 2] *= 16
