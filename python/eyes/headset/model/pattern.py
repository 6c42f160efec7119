"""Which glint is which: learning a camera's pattern, and finding it among a look's glints."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyes._gaze import DEGREES, terms_of
from eyes.headset.model.priors import GLINT_MAP
from eyes.maths.arrays import Floats

CLUTTER = 3e-4  # false glints per square unit, for each true one that shows
SAME_GLINT = 2.0  # sightings this close, once the gaze is allowed for, are one LED's
LOOSEST = 0.1  # scatter of one LED's sightings, per degree of their gazes'
LOOK_ERROR = 0.3  # of a look's whole pattern
PATTERN_TERMS = 6
FEWEST_SIGHTINGS = 3
MOST_LOOKS = 40
LARGEST_GAIN = 0.3
GAINS = np.arange(-0.2, 0.21, 0.025)  # to try, on top of the glints' expected share of the pupil's movement


class Sightings(NamedTuple):
    """The unexplained glints of one look with a known target."""

    sight: complex
    pupil: complex  # its place, without slip
    glints: np.ndarray  # complex, from where the pattern's origin should be


class Match(NamedTuple):
    """A pattern found in a look."""

    score: float = 0.0  # log-likelihood, against all glints being false
    pairs: tuple[tuple[int, int], ...] = ()  # (landmark, glint)
    surprise: float = 0.0  # chi-squared of where the pattern was


def discover(looks: Sequence[Sightings], first: bool) -> list[np.ndarray]:
    """The glints that keep their place from look to look, best first, each as complex weights of its own terms.

    The `first` glints of a camera also show how glints move with the gaze; later ones have to move as those do.
    """
    looks = [look for look in looks if len(look.glints)]
    looks = looks[:: len(looks) // (MOST_LOOKS + 1) + 1]
    if len(looks) < FEWEST_SIGHTINGS:
        return []
    owner = np.repeat(np.arange(len(looks)), [len(look.glints) for look in looks])
    glints = np.concatenate([look.glints for look in looks])
    sights, pupils = np.array([look[:2] for look in looks], complex)[owner].T
    apart = np.abs(sights[:, None] - sights) > 5 / DEGREES  # a repeat of one look proves nothing

    if not first:
        groups = [group for group in _groups(glints, owner, apart) if _is_tight(glints[group], sights[group])]
        return [np.eye(PATTERN_TERMS)[0] * glints[group].mean() for group in groups if len(group) > FEWEST_SIGHTINGS]

    gaps, moves = (glints[:, None] - glints)[apart], (pupils[:, None] - pupils)[apart]
    near = np.abs(gaps) < GAINS[-1] * np.abs(moves) + SAME_GLINT
    gaps, moves = gaps[near], moves[near]
    gain = max(GAINS, key=lambda gain: np.exp(-0.5 * squared(gaps - gain * moves)).sum() - abs(gain))
    design = terms_of(sights)[:, :PATTERN_TERMS]
    # The filter starts from this map, so few looks must not bend it further than the filter thinks possible. A look's
    # glints share their error, and count as one.
    ridge = np.diag((LOOK_ERROR / np.array(GLINT_MAP[:PATTERN_TERMS])) ** 2) * len(glints) / len(looks)
    common = usual = np.linalg.solve(design.T @ design + 1e-4 * ridge, design.T @ (gain * pupils))
    for _ in range(3):
        places = glints - design @ common
        groups = _groups(places, owner, apart)
        if not groups:
            return []
        within = np.vstack([design[group] - design[group].mean(axis=0) for group in groups])
        rest = (glints - design @ usual)[np.concatenate(groups)]
        common = usual + np.linalg.solve(within.T @ within + ridge, within.T @ rest)
    places = glints - design @ common
    moves = pupils - pupils.mean()
    if abs((moves.conjugate() @ (design @ common)).real) > LARGEST_GAIN * squared(moves).sum():
        return []  # these do not move as reflections in a cornea do
    groups = [group for group in groups if _is_tight(places[group], sights[group])]
    return [common + np.eye(PATTERN_TERMS)[0] * places[group].mean() for group in groups]


def _is_tight(places: np.ndarray, sights: np.ndarray) -> bool:
    """Over a wide range of gazes. A speck on the iris or the lid passes for a glint only over a narrow one."""
    return bool(np.std(places) < 0.1 + LOOSEST * DEGREES * np.std(sights))


def _groups(places: np.ndarray, owner: np.ndarray, apart: np.ndarray) -> list[np.ndarray]:
    """Clusters of places, at most one from each look, that are fuller than false glints would make them."""
    distances = np.abs(places[:, None] - places)
    support = np.exp(-0.5 * distances**2) * apart
    free = np.ones(len(places), bool)
    groups = []
    while (density := (support @ free) * free).max() > 0.5:
        middle = places[free & (distances[np.argmax(density)] < SAME_GLINT)].mean()
        away = np.abs(places - middle)
        members = np.flatnonzero(free & (away < SAME_GLINT))
        members = members[np.argsort(away[members])]
        groups.append(members[np.unique(owner[members], return_index=True)[1]])
        free[np.argmax(density)] = False
        free &= away > 1.5 * SAME_GLINT
    strays = len(places) - sum(len(group) for group in groups if len(group) > FEWEST_SIGHTINGS)
    gazes = [np.sum(1 / np.sum(~apart[np.ix_(group, group)], axis=1)) for group in groups]  # distinct ones
    return [group for group, count in zip(groups, gazes, strict=True) if count + 0.2 >= FEWEST_SIGHTINGS + strays // 25]


def support(
    expected: np.ndarray, variance: Floats, glints: np.ndarray, anchors: np.ndarray
) -> tuple[Floats, np.ndarray]:
    """How well the other glints bear out each guess that one landmark is one glint.

    `anchors` is [2, guesses]: that landmark and that glint. `expected` and its `variance` per axis are [guesses,
    landmarks], from the anchor. Gives each landmark's log-likelihood (0 when missing) and nearest glint.
    """
    guesses = np.arange(anchors.shape[1])
    misses = squared(glints[:, None, None] - (glints[anchors[1], None] + expected))
    misses[anchors[1], guesses] = np.inf
    gains = -0.5 * misses.min(axis=0) / variance - np.log(2 * math.pi * CLUTTER * variance)
    gains[guesses, anchors[0]] = 0
    return np.maximum(gains, 0), misses.argmin(axis=0)


def pairs_of(gains: Floats, nearest: np.ndarray, landmark: int, glint: int) -> tuple[tuple[int, int], ...]:
    """One guess's (landmark, glint) pairs. Of two landmarks that claim a glint, the likelier has it."""
    claims = sorted(zip(gains.tolist(), nearest.tolist(), range(len(gains)), strict=True))
    owners = {claimed: claimant for gain, claimed, claimant in claims if gain > 0} | {int(glint): int(landmark)}
    return tuple((claimant, claimed) for claimed, claimant in owners.items())


def squared(points: np.ndarray) -> Floats:
    """Of the length of complex points; several times as fast as `abs`."""
    return points.real**2 + points.imag**2


def log_density(miss: np.ndarray | float, variance: np.ndarray | float, tail: float = 6.0) -> np.ndarray:
    """Of a round Student's t in the plane, at a squared distance `miss`."""
    return -np.log(2 * math.pi * variance) - (1 + tail / 2) * np.log1p(miss / (tail * variance))


def match(expected: np.ndarray, cov: Floats, glints: np.ndarray) -> Match:
    """The likeliest labels for glints, given the landmarks' expected places and their covariance per axis."""
    variance = np.diagonal(cov)
    misses = squared(expected[:, None] - glints)
    anchors = np.array(np.nonzero(misses < 16 * variance[:, None] + 4))
    if not anchors.size:
        return Match()
    first = anchors[0]
    between = variance[first, None] + variance - 2 * cov[first] + 1e-4
    gains, nearest = support(expected - expected[first, None], between, glints, anchors)
    misses = misses[first, anchors[1]]
    scores = gains.sum(axis=1) + log_density(misses, variance[first]) - math.log(CLUTTER)
    best = int(np.argmax(scores))
    if scores[best] <= 0:
        return Match()
    pairs = pairs_of(gains[best], nearest[best], *anchors[:, best])
    return Match(float(scores[best]), pairs, float(misses[best] / variance[first[best]]))
