"""How far a pursuing eye is from the dot: a miss that lasts from one catch-up saccade to the next."""

import math

import numpy as np

from eyes._gaze import sight_from_angles
from eyes.headset.calibration import Dot
from eyes.headset.model import layout as rows
from eyes.headset.model.belief import Belief
from eyes.headset.model.solve import Label, Solution

LANDING = 0.35  # degrees per axis between the dot and the eye after a saccade
SHORTFALL, LAG = 0.03, 0.04  # what is still unknown of the eye's lack of speed, and of its lag in seconds
FIRST_STEP, LEAST_STEP = 0.1, 0.05  # degrees that the miss changes by from piece to piece
RATE = 0.3  # at which that is learnt

# No hints come during a calibration, so their rows are free: the miss, then the shortfall and the lag.
_ROWS = np.array([rows.GLANCE_BIAS, rows.LOOK_BIAS])
_CELLS = rows.cells(_ROWS)


class Glide:
    """Labels the pieces of a pursuit. Between saccades they share their miss, so they show the map's shape closely."""

    def __init__(self, belief: Belief) -> None:
        self._belief, self._lent = belief, belief.part(_ROWS)
        self._step = FIRST_STEP**2
        self._last: Dot | None = None
        belief.replace(_ROWS, np.zeros((2, 2)), np.diag(np.square([LANDING, LANDING, SHORTFALL, LAG])))

    def label(self, dot: Dot) -> Label:
        """Carries the miss on to the next piece."""
        belief, last, self._last = self._belief, self._last, dot
        kept = math.sqrt(1 - self._step / LANDING**2) if last and dot.glided else 0.0
        change = np.diag([kept, kept, 1, 1])
        change[:2, 2] = kept * np.subtract(dot.target, (last or dot).target)
        change[:2, 3] = dot.velocity - kept * np.array((last or dot).velocity)
        belief.mean[_ROWS] = (change @ belief.mean[_ROWS].ravel()).reshape(2, 2)
        belief.cov[_CELLS] = change @ belief.cov[_CELLS]
        belief.cov[:, _CELLS] = belief.cov[:, _CELLS] @ change.T
        belief.loosen(_ROWS[0], LANDING * math.sqrt(1 - kept**2))
        return Label(sight_from_angles(*dot.target), moving=True, bias=int(_ROWS[0]), doubtful=True)

    def learn(self, solution: Solution) -> None:
        """Takes how that piece fitted. One that did not follows a saccade that was missed."""
        if self._last and self._last.glided:
            self._step *= math.exp(RATE * (min(solution.label_surprise, 8) / 2 - 1))
            self._step = min(max(self._step, LEAST_STEP**2), LANDING**2)
        if not solution.labelled:
            self._last = None

    def end(self) -> None:
        self._belief.replace(_ROWS, *self._lent)
