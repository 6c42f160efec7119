"""Asks whether the headset has moved, from what does not depend on where it sits: glints and the pupils' shapes."""

import math
from typing import Any, NamedTuple

import numpy as np

from eyes._gaze import sight_from_angles, terms_of
from eyes.headset.model import layout as rows
from eyes.headset.model import noise as sources
from eyes.headset.model.belief import Belief
from eyes.headset.model.pattern import CLUTTER, Match, log_density, pairs_of, squared, support
from eyes.headset.model.solve import Solution
from eyes.headset.model.view import View
from eyes.maths.arrays import Floats

STEP = 3  # degrees between the gazes tried
ZOOMS = np.array([-0.2, -0.1, 0.0, 0.1, 0.2])
ZOOM_SPREAD = 0.09
DISTORTION = 0.035  # of a pattern in another seating, beside its zoom
NUDGE, RESEAT = 4.0, 15.0  # usual sizes of a jump
GUESSES = 8  # kept for each eye
SHAPE_TRUST = 0.7  # a factor on the shapes' log-likelihood, since a lid biases both eyes' alike

_ANGLES = np.mgrid[-48:49:STEP, -39:40:STEP].reshape(2, -1).T
_ANGLES = _ANGLES[np.hypot(*(_ANGLES / (50, 42)).T) < 1]
_SIGHTS = np.array([sight_from_angles(*angles) for angles in _ANGLES.tolist()])
_TERMS = terms_of(_SIGHTS)


def _likely(sight: Any) -> Any:
    """The log of how often people look that way, against straight ahead."""
    return -(((sight.real / 1.25) ** 2 + (sight.imag / 1.05) ** 2) ** 2)


class Jump(NamedTuple):
    """The likeliest new seating."""

    odds: float  # log-likelihood of a jump, against none
    sight: complex
    moves: dict[int, complex]  # each eye's change of slip
    matches: dict[int, Match]

    @property
    def size(self) -> float:
        return max(map(abs, self.moves.values()))


class _Guesses(NamedTuple):
    likelihoods: Floats  # [guesses, gazes]; the first guess is that every glint is false
    matches: list[Match]


_NO_GLINTS = _Guesses(np.ones((1, len(_SIGHTS))), [Match()])


def search(belief: Belief, stay: Solution) -> Jump:
    """Tries every gaze, each with the slip that would put the pupils where they are."""
    total, sizes = _likely(_SIGHTS), np.zeros(len(_SIGHTS))
    guesses, moves, staying = {}, {}, float(_likely(stay.sight))
    for eye, view in stay.views.items():
        maps = belief.sight_maps(eye, view.size)
        maps[rows.GLINTS :] -= maps[rows.PUPIL]
        points = (_TERMS @ np.ascontiguousarray(maps.T).view(float)).view(complex).T
        moves[eye] = view.pupil - points[rows.PUPIL]
        moved = squared(moves[eye])
        sizes += moved / len(stay.views)
        guesses[eye] = _guess(belief, eye, view, points[rows.GLINTS :], moved)
        total += np.log(guesses[eye].likelihoods.sum(axis=0))
        staying += stay.matches[eye].score
        if view.shape is not None:
            miss, variance = stay.shape_fits[eye]
            usual = belief.noise.variances[sources.SHAPE + eye] + belief.part(rows.SHAPE_MAP[eye, :3])[1].trace() / 2
            total += SHAPE_TRUST * log_density(squared(view.shape - points[rows.SHAPE]), usual + 0.3 + 0.005 * moved)
            staying += SHAPE_TRUST * float(log_density(miss, variance))
    if len(stay.views) == 2:
        staying += max(3 - 2 * math.log1p(stay.split / 4), -4)  # a jump would seldom leave the eyes in agreement

    total += np.log(np.exp(log_density(sizes, NUDGE**2)) + np.exp(log_density(sizes, RESEAT**2, 2)))
    best = int(np.argmax(total))
    odds = total[best] + math.log(0.4 * STEP**2 * np.exp(total - total[best]).sum()) - staying
    matches = {eye: found.matches[np.argmax(found.likelihoods[:, best])] for eye, found in guesses.items()}
    return Jump(float(odds), complex(_SIGHTS[best]), {eye: complex(move[best]) for eye, move in moves.items()}, matches)


def _guess(belief: Belief, eye: int, view: View, patterns: np.ndarray, moved: Floats) -> _Guesses:
    """Tries each glint as each landmark. `patterns` is [landmarks, gazes], from the pupil."""
    glints = view.glints[: rows.MOST_GLINTS] - view.pupil
    if not (len(patterns) and len(glints)):
        return _NO_GLINTS
    lifted = np.stack([patterns.real, patterns.imag, squared(patterns)], axis=1)
    misses = np.column_stack([-2 * glints.real, -2 * glints.imag, np.ones(len(glints))]) @ lifted
    anchors = np.array(np.nonzero(misses.min(axis=2) + squared(glints) < 4))
    if not anchors.size:
        return _NO_GLINTS
    gazes, count = misses.argmin(axis=2)[anchors[0], anchors[1]], anchors.shape[1]
    expected = patterns[:, gazes].T - patterns[anchors[0], gazes, None]

    now = belief.factors(eye, 0)[rows.ZOOM]
    zooms = np.repeat(ZOOMS, count)
    variance = 2 * belief.noise.variances[sources.GLINT + eye] + 0.05 + DISTORTION**2 * squared(expected)
    stretched = np.tile(expected, (len(ZOOMS), 1)) * (1 + zooms[:, None])
    gains, nearest = support(stretched, np.tile(variance, (len(ZOOMS), 1)), glints, np.tile(anchors, len(ZOOMS)))
    scores = (gains.sum(axis=1) - 0.25 * (zooms**2 + (zooms + now) ** 2) / ZOOM_SPREAD**2 - 0.8).reshape(-1, count)
    totals = np.exp(scores).sum(axis=0)
    kept = np.argsort(-totals / (RESEAT**2 + moved[gazes]))[:GUESSES]
    away = squared(patterns[anchors[0, kept]] - glints[anchors[1, kept], None])
    likelihoods = totals[kept, None] / CLUTTER * np.exp(log_density(away, 0.5 + 0.001 * moved, 12))
    chosen = scores.argmax(axis=0)[kept] * count + kept
    matches = [Match(0.0, pairs_of(gains[row], nearest[row], *anchors[:, row % count])) for row in chosen]
    return _Guesses(np.vstack([_NO_GLINTS.likelihoods, likelihoods]), [Match(), *matches])
