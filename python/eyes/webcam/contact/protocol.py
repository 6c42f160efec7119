"""Who is tested, which images are trained on, and how sure a score is. All is fixed before any model is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.maths.arrays import Floats

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
MAX_PEOPLE = 5000


@dataclass(frozen=True)
class Run:
    """One training set, which every method gets."""

    fold: int
    seed: int
    budget: int  # examples per class; 0 is all
    flipped: float  # the share of each class's training labels that is wrong
    train: Indices
    labels: Mask  # of `train`, after flipping


@dataclass(frozen=True)
class Protocol:
    folds: int = 5
    seeds: int = 5  # draws of the training examples
    budgets: tuple[int, ...] = (5, 10, 25, 50, 100)  # per class; those that the data cannot fill are left out
    flips: tuple[float, ...] = (0.1, 0.2, 0.3)  # tried at the largest budget
    draws: int = 1000  # resamples of people
    seed: int = 20261108

    def __post_init__(self) -> None:
        if not (2 <= self.folds <= 100 and 1 <= self.seeds <= 100 and 1 <= self.draws <= 10_000 and self.seed >= 0):
            raise EyesError("a study takes 2 to 100 folds, 1 to 100 seeds, 1 to 10,000 draws and a seed of 0 or more")
        if min(self.budgets, default=1) < 1 or not all(0 < share < 0.5 for share in self.flips):
            raise EyesError("budgets must be 1 or more, and flipped shares between 0 and 0.5")

    def assign_folds(self, people: NDArray[Any]) -> Indices:
        """Each image's fold: the people are sorted, shuffled and dealt in turn."""
        names, index = np.unique(people, return_inverse=True)
        if not self.folds <= len(names) <= MAX_PEOPLE:
            raise EyesError(f"{self.folds} folds take from {self.folds} to {MAX_PEOPLE} people; there are {len(names)}")
        return (np.argsort(np.random.default_rng(self.seed).permutation(len(names))) % self.folds)[index]

    def runs(self, folds: Indices, contact: Mask) -> Iterator[Run]:
        """For one fold and seed, each budget's examples include the smaller budgets'."""
        classes = [(folds != fold) & (contact == label) for fold in range(self.folds) for label in (True, False)]
        budgets = sorted({budget for budget in self.budgets if budget <= min(map(np.count_nonzero, classes))})
        for fold in range(self.folds):
            if len(set(contact[folds == fold].tolist())) < 2:
                raise EyesError(f"the people of fold {fold} need images both with eye contact and without")
            everyone = np.flatnonzero(folds != fold)
            yield Run(fold, 0, 0, 0.0, everyone, contact[everyone])
        for fold, seed in product(range(self.folds), range(self.seeds)):
            rng = np.random.default_rng([self.seed, fold, seed])
            orders = [rng.permutation(np.flatnonzero(members)) for members in classes[2 * fold : 2 * fold + 2]]
            for budget in budgets:
                train = np.concatenate([order[:budget] for order in orders])
                ranks = np.concatenate([rng.permutation(budget), rng.permutation(budget)])
                for share in (0.0, *self.flips) if budget == budgets[-1] else (0.0,):
                    yield Run(fold, seed, budget, share, train, contact[train] ^ (ranks < round(share * budget)))

    def resamples(self, fold: int, people: int) -> Floats:
        """[1 + draws, people]: how often each of a fold's people is drawn. The first row has everyone once."""
        counts = np.random.default_rng([self.seed, fold]).multinomial(people, np.full(people, 1 / people), self.draws)
        return np.vstack([np.ones(people), counts])


def auroc(scores: Floats, contact: Mask, person: Indices, counts: Floats) -> Floats:
    """The area under the ROC curve for each row of `counts` [draws, people], which repeats people; NaN for one class.

    Pairs of images are compared once, and summed by pair of people, so a draw costs next to nothing.
    """
    people = counts.shape[1]
    order = np.argsort(scores[contact])
    positives, owners = scores[contact][order], person[contact][order]
    beaten = np.zeros((people, len(positives) + 1), np.float32)  # each person's negatives below each positive
    for side in ("left", "right"):  # a tie counts half
        np.add.at(beaten, (person[~contact], np.searchsorted(positives, scores[~contact], side)), np.float32(0.5))
    beaten = beaten.cumsum(axis=1)[:, :-1]
    wins = np.array([np.bincount(owners, row, people) for row in beaten])  # [whose negative, whose positive]
    pairs = np.prod([counts @ np.bincount(person[side], minlength=people) for side in (contact, ~contact)], axis=0)
    return ((counts @ wins) * counts).sum(axis=1) / np.where(pairs > 0, pairs, np.nan)
