"""The belief as plain lists and text."""

import base64
from typing import Any

import numpy as np

from eyes._gaze import Ruler, within_reach
from eyes.headset.model import layout as rows
from eyes.headset.model.belief import Belief
from eyes.headset.model.layout import Landmark
from eyes.headset.model.noise import LEAST, MOST, SOURCES
from eyes.headset.model.pattern import MOST_LOOKS, Sightings
from eyes.io.json_files import number, numbers
from eyes.maths.products import product

LARGEST = 1e4  # of a mean or a deviation, in the model's units


def belief_to_dict(belief: Belief) -> dict[str, Any]:
    """The covariance goes as its Cholesky factor, which no rounding can make invalid: base64 of float32 rows."""
    root = _root(belief.cov)[np.tri(len(belief.cov), dtype=bool)]
    return {
        "landmarks": [[mark.eye, mark.offset.real, mark.offset.imag] for mark in belief.layout.landmarks],
        "mean": belief.mean.tolist(),
        "root": base64.b64encode(root.astype("<f4").tobytes()).decode(),
        "noise": [belief.noise.variances.tolist(), belief.noise.evidence.tolist()],
        "distrust": belief.distrust,
    }


def belief_from_dict(stored: Any) -> Belief:
    """Raises KeyError, TypeError or ValueError for a damaged one."""
    landmarks = [Landmark(int(eye), complex(x, y)) for eye, x, y in numbers(stored["landmarks"], -1, 3).tolist()]
    eyes = [mark.eye for mark in landmarks]
    if not set(eyes) <= {0, 1} or max(eyes.count(0), eyes.count(1)) > rows.MOST_GLINTS:
        raise ValueError("its glints are too many, or of no eye")
    mean = numbers(stored["mean"], rows.FIXED_ROWS + rows.GLINT_TERMS * len(landmarks), 2)
    values = np.frombuffer(base64.b64decode(stored["root"], validate=True), "<f4")
    if not (np.abs(values).max() < LARGEST and np.abs(mean).max() < LARGEST):
        raise ValueError("a number is not finite, or is absurdly large")
    root = np.zeros((mean.size, mean.size))
    root[np.tri(mean.size, dtype=bool)] = values
    belief = Belief(mean, product(root, np.ascontiguousarray(root.T)), landmarks)
    variances, evidence = numbers(stored["noise"], 2, SOURCES)
    belief.noise.variances, belief.noise.evidence = np.clip(variances, LEAST, MOST), np.abs(evidence)
    belief.doubt_glints(number(stored["distrust"]))
    return belief


def ruler_to_list(ruler: Ruler) -> list[float]:
    return [ruler.origin.real, ruler.origin.imag, ruler.unit, ruler.radius]


def ruler_from_list(stored: Any) -> Ruler:
    x, y, unit, radius = numbers(stored, 4).tolist()
    if unit < 1e-3 or radius < 0:
        raise ValueError("a scale is not positive")
    return Ruler(complex(x, y), unit, radius)


def sightings_to_list(look: Sightings) -> list[list[float]]:
    return np.append([look.sight, look.pupil], look.glints).view(float).reshape(-1, 2).round(4).tolist()


def sightings_from_list(stored: Any) -> list[Sightings]:
    looks = [numbers(look, -1, 2)[: 2 + 16] @ [1, 1j] for look in stored[:MOST_LOOKS]]
    return [Sightings(within_reach(look[0]), look[1], look[2:]) for look in looks]


def _root(cov: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.cholesky(cov + 1e-10 * np.eye(len(cov)))
    except np.linalg.LinAlgError:  # rounding has left a direction slightly negative
        values, vectors = np.linalg.eigh(cov)
        return np.linalg.cholesky((vectors * np.maximum(values, 1e-9)) @ vectors.T)
