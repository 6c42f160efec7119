"""Trains a classifier for one person from a few looks, and tests it on looks that it has not seen."""

from collections.abc import Sequence

import numpy as np

from eyes.errors import EyesError
from eyes.maths.arrays import Floats
from eyes.webcam.contact.classifier import ContactClassifier
from eyes.webcam.contact.protocol import auroc

_FOLDS = 3
_LEAST_AUROC = 0.7


def as_looks(rows: Floats) -> list[Floats]:
    """Consecutive photos or frames in a few parts, each of which can stand for one look."""
    return [part for part in np.array_split(rows, 2 * _FOLDS) if len(part)]


def enrol(contact: Sequence[Floats], away: Sequence[Floats]) -> tuple[ContactClassifier, float]:
    """The classifier and its held-out AUROC. Each look is [frames, 9] measurements.

    Whole looks are held out, because a look's frames are nearly copies of each other.
    """
    if min(len(contact), len(away)) < _FOLDS:
        raise EyesError(f"training takes {_FOLDS} or more looks into the lens with open eyes, and as many elsewhere")
    rows = np.vstack([*contact, *away])
    sizes = [len(look) for look in (*contact, *away)]
    labels = np.repeat(np.arange(len(sizes)) < len(contact), sizes)
    folds = np.repeat(np.arange(len(sizes)) % _FOLDS, sizes)
    areas = []
    for test in (folds == fold for fold in range(_FOLDS)):
        scores = ContactClassifier.fit(rows[~test], labels[~test]).log_odds(rows[test])
        areas.append(auroc(scores, labels[test], np.zeros(test.sum(), np.intp), np.ones((1, 1))))
    if not (area := float(np.mean(areas))) >= _LEAST_AUROC:
        raise EyesError(
            f"looks into the lens cannot be told from the others (AUROC {area:.2f}); check the light, and add more"
        )
    return ContactClassifier.fit(rows, labels), area
