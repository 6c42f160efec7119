"""Standardise, expand to degree 2, standardise again, then logistic regression with balanced classes."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.io.files import PathLike
from eyes.io.json_files import loading, number, numbers, write_json
from eyes.io.table import Table
from eyes.maths.arrays import Floats
from eyes.webcam.measurements import MEASUREMENTS

VERSION = 1
THRESHOLD = 0.5
_LEAST_MARGIN = np.array([0.1] * 6 + [10.0] * 3)  # eye widths and degrees beyond the training range that are trusted


@dataclass(frozen=True)
class Scaler:
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, rows: Floats) -> Self:
        spread = rows.std(axis=0)
        return cls(rows.mean(axis=0), np.where(spread > 1e-12 * np.abs(rows).max(axis=0), spread, 1.0))

    def __call__(self, rows: Floats) -> Floats:
        return (rows - self.mean) / self.scale


@dataclass(frozen=True)
class ContactClassifier:
    first: Scaler
    second: Scaler | None  # of the expanded terms; None if the classifier is linear
    coefficients: Floats
    intercept: float
    training_range: Floats  # [2, features]: the 1st and 99th percentiles

    @classmethod
    def fit(cls, features: ArrayLike, contact: ArrayLike, *, quadratic: bool = True) -> Self:
        """From [examples, features] and whether each looks into the camera."""
        with needs_extra("webcam"):
            from sklearn.exceptions import ConvergenceWarning
            from sklearn.linear_model import LogisticRegression

        rows, labels = np.asarray(features, float), np.asarray(contact)
        if rows.ndim != 2 or labels.shape != (len(rows),) or not np.isfinite(rows).all():
            raise EyesError("training takes finite features [examples, features] and one label for each example")
        if set(labels.tolist()) != {0, 1}:
            raise EyesError("training takes examples both with eye contact (1) and without (0), and no other label")
        first = Scaler.fit(rows)
        terms = expand(first(rows)) if quadratic else first(rows)
        second = Scaler.fit(terms) if quadratic else None
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(class_weight="balanced", max_iter=2000)
            model.fit(second(terms) if second else terms, labels.astype(bool))
        return cls(first, second, model.coef_[0], float(model.intercept_[0]), np.quantile(rows, [0.01, 0.99], axis=0))

    def log_odds(self, features: ArrayLike) -> Floats:
        rows = np.asarray(features, float)
        if rows.shape[-1:] != self.first.mean.shape:
            raise EyesError(f"the classifier takes {len(self.first.mean)} features, not an array of shape {rows.shape}")
        terms = self.second(expand(self.first(rows))) if self.second else self.first(rows)
        return terms @ self.coefficients + self.intercept

    def probability(self, features: ArrayLike) -> Floats:
        """Of eye contact, for one face's measurements or for rows of them."""
        return 0.5 + 0.5 * np.tanh(self.log_odds(features) / 2)

    def knows(self, measurements: ArrayLike) -> Any:
        """Whether faces are near enough to the training range; far outside it, a quadratic says anything."""
        low, high = self.training_range
        margin = np.maximum((high - low) / 2, _LEAST_MARGIN)
        return np.all((measurements >= low - margin) & (measurements <= high + margin), axis=-1)

    def predict(self, measured: Table) -> Table:
        """Adds `probability` and `contact` (1 or 0) to a table of measurements; `why` says why a row has neither."""
        if missing := [name for name in (*MEASUREMENTS, "why") if name not in measured]:
            raise EyesError(f"the table has no column {missing[0]}; take one from measure_images or measure_video")
        rows = np.column_stack([measured[name] for name in MEASUREMENTS])
        known = self.knows(rows)
        probability = np.where(known, self.probability(rows), np.nan)
        why = np.where(~known & (measured["why"] == ""), "the face is unlike those it was trained on", measured["why"])
        label = next(iter(measured))
        contact = np.where(known, probability >= THRESHOLD, np.nan)
        answers = Table({label: measured[label], "probability": probability, "contact": contact, "why": why})
        return Table(answers | {name: measured[name] for name in MEASUREMENTS})

    def save(self, path: PathLike) -> None:
        """In the layout of FewGaze's published classifier, which `load` reads too."""
        if not self.second or len(self.first.mean) != len(MEASUREMENTS):
            raise EyesError("only a quadratic classifier of the nine measurements can be saved")
        low, high = self.training_range
        content = {"feature_names": MEASUREMENTS, "scaler1": vars(self.first), "scaler2": vars(self.second)}
        fit = {"coef": self.coefficients, "intercept": self.intercept}
        write_json(path, {"version": VERSION} | content | fit | {"training": {"feature_p01": low, "feature_p99": high}})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        def scaler(values: Any, count: int) -> Scaler:
            if (scale := numbers(values["scale"], count)).min() < 1e-30:
                raise ValueError("a scale is not above 0")
            return Scaler(numbers(values["mean"], count), scale)

        with loading(path, "eye-contact classifier", VERSION) as content:
            if tuple(content["feature_names"]) != MEASUREMENTS:
                raise ValueError("its features are not the nine measurements")
            return cls(
                scaler(content["scaler1"], 9),
                scaler(content["scaler2"], 54),
                numbers(content["coef"], 54),
                number(content["intercept"]),
                numbers([content["training"][key] for key in ("feature_p01", "feature_p99")], 2, 9),
            )


def expand(rows: Floats) -> Floats:
    """Each feature, then each product of two, in scikit-learn's order."""
    first, second = np.triu_indices(rows.shape[-1])
    return np.concatenate([rows, rows[..., first] * rows[..., second]], axis=-1)
