"""Finds the calibration dots that were not looked at, and where the headset slipped between two dots."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyes.maths.arrays import Floats
from eyes.maths.polynomial import quadratic_terms

MOST_FAULTS = 30
RIVALS = 24  # explanations kept at each count of faults: strays can hide each other from a greedy search

SPAN = 20.0  # degrees at which the map's terms are 1
USUAL_MISS, USUAL_WEIGHT = 0.4, 2  # degrees per axis, and how many dots that guess is worth
WELL_FITTED = 0.7  # degrees per axis; dots that fit so well hide no strays
# Usual sizes, in units of the good dots' miss. An eye's map is only a little curved, and so cannot bend to a stray.
TERM_SIZES = np.array([1000.0, 100, 100, 5, 5, 5])
SPIKE_SIZE, STEP_SIZE = 60.0, 30.0
SPIKE_ODDS, STEP_ODDS = 0.05, 0.002  # at each dot


class Sifted(NamedTuple):
    kept: NDArray[np.bool_]  # [dots]: False for a stray
    slips: Floats  # [dots, 2]: the eye's place at each dot minus its place at the last, in pixels


def sift(targets: Floats, pupils: Floats, least_degrees: float) -> Sifted:
    """Takes one eye's dots in time order, and explains what a quadratic cannot by a few spikes and steps.

    The map runs from targets to pupils, because a stray pupil would bend one that ran the other way to fit it.
    """
    count = len(targets)
    targets, pupils = targets - targets.mean(axis=0), pupils - pupils.mean(axis=0)
    terms = quadratic_terms(targets / SPAN)
    per_degree = np.median(np.hypot(*pupils.T)) / max(np.median(np.hypot(*targets.T)), 1e-6)
    faults = _likeliest_faults(terms, pupils / max(per_degree, 1e-6))
    dots = np.arange(count)
    while True:
        design = np.column_stack([terms, *(dots == at if at < count else dots <= at - count for at in faults)])
        ridge = np.diag(np.append(TERM_SIZES**-2, np.full(len(faults), 1e-6)))
        fitted = np.linalg.solve(design.T @ design + ridge, design.T @ pupils)
        sizes = np.hypot(*fitted[6:].T)
        if not faults or sizes.min() > least_degrees * np.linalg.norm(fitted[1:3], 2) / SPAN:
            break
        del faults[int(np.argmin(sizes))]
    steps = np.array(faults, int) >= count
    return Sifted(~np.isin(dots, faults), design[:, 6:][:, steps] @ fitted[6:][steps])


def _likeliest_faults(terms: Floats, places: Floats) -> list[int]:
    """A beam search by marginal likelihood, with the noise unknown. `places` are the pupils, roughly in degrees.

    A fault below the count of dots is a spike at that dot; from there on, a step after dot `fault - count`.
    """
    count, dots = len(terms), np.arange(len(terms))
    sizes, odds = np.repeat([[SPIKE_SIZE, STEP_SIZE], [SPIKE_ODDS, STEP_ODDS]], count, axis=1)
    prices = -np.log(odds)[None]
    prices[:, [count, -2, -1]] = np.inf  # those steps are spikes

    def cost(squares: Floats) -> Floats:
        return (count - 1 + USUAL_WEIGHT) * np.log(np.maximum(squares, 0) + 2 * USUAL_WEIGHT * USUAL_MISS**2)

    # For each rival, the inverse covariance of the dots is 1 - basis @ basis.T.
    basis = np.linalg.qr(np.vstack([terms, np.diag(1 / TERM_SIZES)]))[0][None, :count]
    free = np.append(np.ones(count), dots + 1) + sizes**-2 - np.sum(_by_fault(basis) ** 2, axis=2)
    misses = places - basis @ (basis[0].T @ places)
    rivals, paid = [frozenset[int]()], np.zeros(1)
    best, left = rivals[0], np.sum(misses * places)
    least = cost(left)
    for depth in range(1, min(MOST_FAULTS, count // 3) + 1):
        charges = paid[:, None] + prices + np.log(free * sizes**2)
        squares = np.sum(misses * places, axis=(1, 2))[:, None] - np.sum(_by_fault(misses) ** 2, axis=2) / free
        costs = charges + cost(squares)
        if costs.min() >= least and left < 2 * count * WELL_FITTED**2:
            break
        chosen: dict[frozenset[int], tuple[int, int]] = {}
        for index in np.argsort(costs, axis=None)[: RIVALS * depth].tolist():
            rival, fault = divmod(index, 2 * count)
            if len(chosen) < RIVALS and np.isfinite(costs[rival, fault]):
                chosen.setdefault(rivals[rival] | {fault}, (rival, fault))
        rivals, (parents, faults) = list(chosen), np.array(list(chosen.values())).T
        if costs[parents[0], faults[0]] < least:
            best, least, left = rivals[0], costs[parents[0], faults[0]], squares[parents[0], faults[0]]

        shapes = np.where(faults[:, None] < count, dots == faults[:, None], dots <= faults[:, None] - count)[..., None]
        basis = basis[parents]
        new = (shapes - basis @ (basis.transpose(0, 2, 1) @ shapes)) / np.sqrt(free[parents, faults])[:, None, None]
        basis, misses = np.concatenate([basis, new], axis=2), misses[parents] - new @ (new.transpose(0, 2, 1) @ places)
        free, paid, prices = free[parents] - _by_fault(new)[..., 0] ** 2, charges[parents, faults], prices[parents]
        prices[np.arange(len(faults)), faults] = np.inf
    return sorted(best)


def _by_fault(columns: Floats) -> Floats:
    """The products of [rivals, dots, any] with every spike, then every step."""
    return np.concatenate([columns, columns.cumsum(axis=1)], axis=1)
