"""Follows the headset from looks that nobody labelled: its drift, nudges and re-seats."""

import math

import numpy as np

from eyes._gaze import DEGREES
from eyes.headset.model import layout as rows
from eyes.headset.model.belief import Belief
from eyes.headset.model.search import Jump, search
from eyes.headset.model.solve import USUAL_SURPRISE, Solution, Terms, solve
from eyes.headset.model.view import View
from eyes.maths.arrays import Floats

NEW_LOOK = 2.0  # degrees from the last; only then are a look's errors its own
REPEAT = 3.0  # factor on the noise of a look that has been counted before
SPLIT = 30.0  # chi-squared of a disagreement between the eyes that needs explaining

PROOF = 11.0  # log-odds that a jump needs
EASY_PROOF = 3.0  # just after another, or while the wearer adjusts the headset
CALM = 20.0  # seconds over which the first returns
SETTLING = 3.0  # seconds after a jump in which any spare glint may mean that the labels are wrong
USELESS = 6.0  # the distrust at which glints start only a jump that is large, and that parts the eyes

AWAY = 10.0  # seconds of drift that a break in the frames counts for
RESEAT = 15.0  # a jump after such a break counts as at least this
BARELY = 3.0  # a headset that comes back this close has not been off
ON_TRIAL = 5  # clicks after a break, during which another jump may mean that the first was misread
_TRIED = np.append(rows.HEADSET, rows.GLINT_BIAS)


def locked(solution: Solution) -> bool:
    """Whether either eye has several glints where they should be."""
    return any(len(found.pairs) > 1 and found.surprise < USUAL_SURPRISE for found in solution.matches.values())


class Witness:
    """Misnamed glints can fit a part of the pattern, but never show most of it, from gaze to gaze."""

    def __init__(self) -> None:
        self.vouches = False  # for the names
        self._looks = 0
        self._shown: tuple[set[int], set[int]] = set(), set()

    def add(self, solution: Solution) -> None:
        self._looks += locked(solution)
        for eye, found in solution.matches.items():
            if len(found.pairs) > 1:
                self._shown[eye].update(landmark for landmark, _ in found.pairs)
        known = solution.belief.layout.offsets
        self.vouches = self._looks >= 10 and all(len(self._shown[eye]) > 0.7 * len(known[eye]) for eye in (0, 1))


class Seat:
    """Decides when the headset has jumped. A jump needs evidence from glints, gathered over more than one look."""

    def __init__(self) -> None:
        self.t: float | None = None  # up to which the belief has aged
        self.began = -math.inf  # this stream of frames
        self.moved_at = -math.inf  # the last jump
        self.jumped = False  # since the last click
        self.open_until = -math.inf  # the wearer is moving the headset
        self.returned = False  # the frames have stopped, and nothing has shown since where the headset is
        self.unconfirmed = False  # it may have moved, and no click has said where to
        self.witness = Witness()  # of this seating
        self.clicks = ON_TRIAL  # learnt since the frames stopped
        self.evidence = 0.0
        self.rival: Jump | None = None  # the jump that the evidence is for
        self._sight = complex(math.inf)
        self._repeats = 0
        self._before: tuple[Floats, Floats] | None = None

    def interrupt(self, t: float) -> None:
        self.t, self.began, self.moved_at, self.open_until = None, t, -math.inf, -math.inf
        self.returned = self.unconfirmed = True
        self.clicks, self.witness, self._before = 0, Witness(), None
        self.evidence, self.rival, self._sight = 0.0, None, complex(math.inf)

    def age(self, belief: Belief, t: float) -> None:
        if self.t is None:
            self.t = t - (AWAY if self.returned else 0.0)
        if t > self.t:
            belief.age(min(t - self.t, 60))
            self.t = t

    def unlearn(self, belief: Belief) -> None:
        """Before a jump: takes back what a seating that is still on trial has taught of the headset."""
        if self.clicks >= ON_TRIAL:
            return
        if self._before:
            belief.replace(_TRIED, *self._before)
        else:
            self._before = belief.part(_TRIED)

    def hurried_until(self) -> float:
        """Until when each look is wanted soon after the last."""
        if self._repeats >= 6:
            return -math.inf
        return math.inf if self.rival or self.returned else self.moved_at + 0.3

    def doubt(self) -> float:
        """Degrees by which the gaze may be off, if a jump is in question."""
        if self.rival:
            return self.rival.size if self.evidence > PROOF / 2 else 0.0
        return RESEAT if self.returned else 0.0

    def follow(self, belief: Belief, t: float, views: dict[int, View], sight: complex) -> Solution:
        """Updates the belief from one look, near `sight`."""
        self.age(belief, t)
        new = abs(sight - self._sight) > NEW_LOOK / DEGREES
        self._sight, self._repeats = (sight, 0) if new else (self._sight, self._repeats + 1)
        solution = solve(belief, views, sight, Terms(shapes=False, repeat=1 if new else REPEAT), rows.UNTAUGHT_ROWS)
        if self._suspect(belief, solution, t):
            jump = search(belief, solution)
            if self._proven(belief, jump, solution, t):
                return self._take(belief, jump, views, t)
            if self.rival:
                return solution
        else:
            self.evidence, self.rival = 0.0, None
        if self.returned and locked(solution) and solution.split < SPLIT:
            self.returned = self.unconfirmed = False
        solution.commit(rows.UNTAUGHT_ROWS)
        if new and solution.split < 3 * SPLIT:
            solution.learn_noise()
            self.witness.add(solution)
        return solution

    def _suspect(self, belief: Belief, solution: Solution, t: float) -> bool:
        """Whether a search is worth its cost."""
        if self._repeats > 8 and self._repeats % 4:
            return False
        if self.returned or t < self.open_until:
            return True
        if belief.distrust > USELESS:
            return solution.split > SPLIT
        matches = solution.matches
        spare = {
            eye: min(len(solution.views[eye].glints), len(belief.layout.offsets[eye])) - len(found.pairs)
            for eye, found in matches.items()
        }
        if solution.split > SPLIT or (t < self.moved_at + SETTLING and not self._repeats and any(spare.values())):
            return True
        surprise = max(found.surprise for found in matches.values())
        if len(matches) > 1 and locked(solution):  # and the other eye agrees
            return surprise > 3 * USUAL_SURPRISE
        return surprise > USUAL_SURPRISE or any(spare[eye] > len(found.pairs) / 2 for eye, found in matches.items())

    def _proven(self, belief: Belief, jump: Jump, stay: Solution, t: float) -> bool:
        adjusting = t < self.open_until
        if self.returned:
            return jump.odds > 1
        named, before = (sum(len(found.pairs) for found in one.matches.values()) for one in (jump, stay))
        if (
            t < self.moved_at + SETTLING
            and named > max(before, 2)
            and belief.distrust <= USELESS
            and jump.odds > -PROOF / 2
        ):
            return True
        believed = named and (belief.distrust <= USELESS or jump.size > RESEAT)
        if jump.odds < 2 or not (adjusting or believed):
            self.evidence, self.rival = 0.0, None
            return False
        moves = self.rival.moves if self.rival else {}
        again = any(abs(move - moves[eye]) < 4 + 0.3 * abs(move) for eye, move in jump.moves.items() if eye in moves)
        weight = 1 / (1 + self._repeats) ** 1.5 if again else 1.0
        self.evidence, self.rival = (self.evidence if again else 0.0) + weight * jump.odds, jump
        calm = 0.0 if adjusting else min((t - self.moved_at) / CALM, 1.0)
        needed = EASY_PROOF + (PROOF - EASY_PROOF) * calm + 4 * max(belief.distrust - 3, 0)
        return self.evidence > needed and (again or jump.odds > 2 * needed)

    def _take(self, belief: Belief, jump: Jump, views: dict[int, View], t: float) -> Solution:
        self.unlearn(belief)
        belief.jump(max(jump.size, RESEAT * self.returned))
        start = belief.mean.copy()
        for eye, move in jump.moves.items():
            start[rows.SLIP[eye]] += np.array([move.real, move.imag])
        # Two eyes that have to agree tell something of the perspective; one alone does not.
        free = rows.HEADSET_ROWS if len(views) > 1 else rows.SEATING_ROWS
        terms = Terms(shapes=not any(len(found.pairs) > 1 for found in jump.matches.values()), matches=jump.matches)
        solution = solve(belief, views, jump.sight, terms, free, start)
        solution.commit(free)
        if self.returned and jump.size < BARELY and not terms.shapes:
            self.unconfirmed = False
        self.jumped, self.witness = True, Witness()
        self.moved_at, self.returned, self.evidence, self.rival = t, False, 0.0, None
        self._sight, self._repeats = solution.sight, 0
        return solution
