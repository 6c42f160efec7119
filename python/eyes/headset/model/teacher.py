"""Decides what to believe of a click, and learns from it."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from eyes._gaze import DEGREES, terms_and_slopes
from eyes.headset.method import Evidence
from eyes.headset.model import layout as rows
from eyes.headset.model import noise as sources
from eyes.headset.model.belief import Belief
from eyes.headset.model.pattern import MOST_LOOKS, Sightings, discover
from eyes.headset.model.seat import ON_TRIAL, RESEAT, Seat, Witness, locked
from eyes.headset.model.solve import Label, Solution, Terms, solve
from eyes.headset.model.view import View

GATE = 16.0  # chi-squared beyond which a click is a stray, or news
WEAK = {Evidence.GLANCE: (1.5**2, rows.GLANCE_BIAS), Evidence.LOOK: (3.0**2, rows.LOOK_BIAS)}  # variance, bias's row
STRAY = 8.0  # degrees; no nudge is this large
BEYOND_PERSPECTIVE = 10.0  # degrees; rightly named glints never leave a re-seat so far off
DISCOVER_EVERY = 3  # clicks with unexplained glints


class _Miss(NamedTuple):
    offset: complex  # degrees from the gaze to the target
    surprise: float  # its chi-squared
    solution: Solution


class Teacher:
    """A click that fits is learnt. One that does not is news if the headset may have moved or another click agrees."""

    def __init__(self, seat: Seat, belief: Belief) -> None:
        self.seat = seat
        self.slips = [belief.slip(0), belief.slip(1)]  # after the last click
        self._refused: complex | None = None  # the last click's miss, if it was not believed
        self._agreeing = 0  # refused clicks in a row that missed alike
        self._undo: tuple[Belief, float] | None = None  # the belief before a click that nothing vouched for; its miss
        self.unexplained = [deque[Sightings](maxlen=MOST_LOOKS) for _ in (0, 1)]
        self._sightings = [0, 0]

    def interrupt(self) -> None:
        self._refused = self._undo = None

    def click(
        self, belief: Belief, views: dict[int, View], sight: complex, target: complex, age: float
    ) -> Belief | None:
        """The belief after a click on `target` while the gaze was at `sight`, or None if it is not believed."""
        seat, slack = self.seat, belief.drift * age
        miss = _miss(belief, views, sight, target, slack)
        undo, self._undo = self._undo, None
        if miss.surprise > GATE and undo and not seat.unconfirmed:
            undo[0].age(5.0)
            before = _miss(undo[0], views, target, target, slack)
            if abs(before.offset) < min(undo[1], abs(miss.offset)):
                belief, miss, seat.unconfirmed, seat.witness = undo[0], before, True, Witness()
        size, refused, self._refused = abs(miss.offset), self._refused, None
        unsure = seat.unconfirmed and not (size > BEYOND_PERSPECTIVE and seat.witness.vouches)
        if miss.surprise > GATE and not unsure:
            agrees = refused is not None and abs(miss.offset - refused) <= 1.5 + 0.25 * size
            self._agreeing = self._agreeing + 1 if agrees else 1
            if self._agreeing < self._clicks_needed(miss):
                self._refused = miss.offset
                return None

        if unsure or miss.surprise > GATE:
            self._undo = belief.copy(), size
        if seat.returned or miss.surprise > GATE:
            seat.unlearn(belief)
            belief.jump(max(size, RESEAT * seat.returned))
        if miss.surprise > GATE and any(found.pairs for found in miss.solution.matches.values()):
            belief.loosen(rows.PERSPECTIVE[:, :2], 0.02)
            if unsure or seat.clicks >= ON_TRIAL:  # otherwise the glints are likelier to have been misnamed than biased
                belief.loosen(rows.GLINT_BIAS, (1 - rows.GLINT_SHARE) * size)
            belief.doubt_glints(0 if unsure else 2)
        free = rows.SEATING_ROWS if miss.surprise > GATE else None
        solution = solve(belief, views, target, Terms(Label(target), slack=slack), free)
        if miss.surprise <= GATE and not unsure and not seat.jumped:
            self._judge_glints(belief, miss)
            solution.learn_noise()
        solution.commit(free)
        self._discover(belief, solution)
        seat.returned = seat.unconfirmed = seat.jumped = False
        seat.clicks += 1
        self.slips = [belief.slip(0), belief.slip(1)]
        return belief

    def hint(
        self, belief: Belief, views: dict[int, View], sight: complex, target: complex, kind: Evidence
    ) -> Belief | None:
        """Takes weak evidence, which moves the seating and its own bias but never the maps."""
        variance, bias = WEAK[kind]
        weighed = Terms(Label(target, variance=variance, bias=bias, doubtful=True), shapes=False)
        solution = solve(belief, views, sight, weighed, rows.SEATING_ROWS)
        if not solution.labelled:
            if not self.seat.returned:
                return None
            belief.jump(max(DEGREES * abs(target - solution.sight), RESEAT))
            self.seat.returned, self.seat.jumped = False, True
            solution = solve(belief, views, sight, weighed, rows.SEATING_ROWS)
        solution.commit(rows.SEATING_ROWS)
        return belief

    def _clicks_needed(self, miss: _Miss) -> int:
        """Now and then two strays agree, so a large miss against glints that are in place takes a third."""
        settled = self.seat.clicks >= ON_TRIAL and not self.seat.jumped and locked(miss.solution)
        return 3 if settled and abs(miss.offset) > STRAY else 2

    def _judge_glints(self, belief: Belief, miss: _Miss) -> None:
        """Trusts the glints less when the gaze would have been better without what they did since the last click."""
        moved = 0j
        for eye, view in miss.solution.views.items():
            slope = belief.predict(eye, view, miss.solution.sight, belief.mean).by_sight[:2] / DEGREES
            change = belief.slip(eye) - self.slips[eye]
            moved += complex(*np.linalg.solve(slope.T @ slope + 0.02 * np.eye(2), slope.T @ [change.real, change.imag]))
        without = miss.offset - moved / len(miss.solution.views)
        floor = 2 * belief.noise.variances[sources.AIM]
        harm = math.log((abs(miss.offset) ** 2 + floor) / (abs(without) ** 2 + floor))
        belief.doubt_glints(1.5 * harm - 0.05)

    def _discover(self, belief: Belief, solution: Solution) -> None:
        """Keeps the glints that no landmark explains, and makes landmarks of those that keep coming."""
        basis = terms_and_slopes(solution.sight)[0]
        for eye, view in solution.views.items():
            explained = [glint for _, glint in solution.matches[eye].pairs]
            place, origin, landmarks = belief.pattern(eye, view.size, basis)
            spare = [glint for glint in np.delete(view.glints, explained) if not np.any(np.abs(landmarks - glint) < 3)]
            if not spare:
                continue
            scale = 1 + belief.factors(eye, 0)[rows.ZOOM]
            self.unexplained[eye].append(Sightings(solution.sight, place, (np.array(spare) - origin) / scale))
            self._sightings[eye] += 1
            enough = self._sightings[eye] % DISCOVER_EVERY == 0 and len(self.unexplained[eye]) >= 3 * DISCOVER_EVERY
            if enough and (found := discover(self.unexplained[eye], first=not len(landmarks))):
                belief.add_landmarks(eye, found)
                self.unexplained[eye].clear()


def _miss(belief: Belief, views: dict[int, View], sight: complex, target: complex, slack: float) -> _Miss:
    solution = solve(belief, views, sight, Terms(shapes=False, slack=slack), rows.SEATING_ROWS)
    offset = DEGREES * (target - solution.sight)
    cov = solution.gaze_cov + belief.noise.variances[sources.AIM] * np.eye(2)
    vector = np.array([offset.real, offset.imag])
    return _Miss(offset, float(vector @ np.linalg.solve(cov, vector)), solution)
