"""Compares sets of features on people that they were not trained on."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eyes.io.table import Table
from eyes.maths.arrays import Floats
from eyes.maths.ridge import fit_ridge
from eyes.webcam.contact.classifier import ContactClassifier, Scaler
from eyes.webcam.contact.features import align, feature_names
from eyes.webcam.contact.protocol import Protocol, Run, auroc
from eyes.webcam.measurements import MEASUREMENTS

_PROBE_PENALTIES = np.logspace(-1, 5, 7)
_TARGET_BUDGET = 25


@dataclass(frozen=True)
class Study:
    """AUROC is the mean over folds and seeds. `low` and `high` bound 95%, with the same draws of people throughout."""

    curves: Table  # by method and examples per class; `gain` is over the first method, paired
    poses: Table  # by head pose, with all data
    flips: Table  # by the share of wrong training labels
    probes: Table  # R^2 of a ridge from the features to each gaze angle
    targets: Table  # the share of images called eye contact at each gaze angle, at 25 per class or else with all data
    images: Table  # those that every method has, with their labels and folds
    samples: Table  # the training images of each run on a budget
    runs: Table
    left_out: Table  # images that some method has no features for


def run_study(
    features: Mapping[str, Mapping[str, Any]],
    protocol: Protocol | None = None,
    progress: Callable[[list[Any]], Iterable[Any]] = iter,
) -> Study:
    """`features` maps names to tables: `file`, named as in Columbia Gaze, and a column of numbers for each feature.

    Each gets a linear classifier. The nine measurements get the quadratic one too.
    """
    protocol = protocol or Protocol()
    images, matrices, left_out = align(features)
    images["fold"] = folds = protocol.assign_folds(images["person"])
    runs = list(protocol.runs(folds, images["contact"]))
    methods = []
    for name, table in features.items():
        nine = set(feature_names(table)) == set(MEASUREMENTS)
        methods += [(name, name, True), (f"{name}, linear", name, False)] if nine else [(name, name, False)]

    scorer = _Scorer(images, protocol, _TARGET_BUDGET if any(run.budget == _TARGET_BUDGET for run in runs) else 0)
    for (method, source, quadratic), run in progress([(method, run) for method in methods for run in runs]):
        rows = matrices[source]
        classifier = ContactClassifier.fit(rows[run.train], run.labels, quadratic=quadratic)
        scorer.add(method, run, classifier.log_odds(rows[folds == run.fold]))
    probes = Table.from_rows({"features": name} | _probe(rows, images) for name, rows in matrices.items())
    samples = Table.from_rows(
        _describe(run) | {"image": image, "label": label}
        for run in runs
        if run.budget
        for image, label in zip(images["image"][run.train].tolist(), run.labels.tolist(), strict=True)
    )
    curves, poses, flips, targets = scorer.tables()
    return Study(curves, poses, flips, probes, targets, images, samples, Table.from_rows(scorer.log), left_out)


class _Scorer:
    """Collects each run's held-out scores."""

    def __init__(self, images: Table, protocol: Protocol, target_budget: int) -> None:
        self.log: list[dict[str, Any]] = []
        self._tests = [images.select(images["fold"] == fold) for fold in range(protocol.folds)]
        self._people = [np.unique(test["person"], return_inverse=True)[1] for test in self._tests]
        self._counts = [protocol.resamples(fold, people.max() + 1) for fold, people in enumerate(self._people)]
        self._target_budget = target_budget
        self._areas: defaultdict[tuple[str, int, float], list[Floats]] = defaultdict(list)
        self._rates: defaultdict[tuple[str, int, float], list[Any]] = defaultdict(list)
        self._poses: defaultdict[tuple[str, int], list[Floats]] = defaultdict(list)
        self._calls: defaultdict[tuple[str, int, int], list[bool]] = defaultdict(list)

    def add(self, method: str, run: Run, log_odds: Floats) -> None:
        test, people, counts = self._tests[run.fold], self._people[run.fold], self._counts[run.fold]
        contact, called = test["contact"], log_odds >= 0
        areas = auroc(log_odds, contact, people, counts)
        self._areas[method, run.budget, run.flipped].append(areas)
        self._rates[method, run.budget, run.flipped].append((called[contact].mean(), 1 - called[~contact].mean()))
        self.log.append({"method": method} | _describe(run) | {"auroc": areas[0]})
        for pose in np.unique(test["pose"]).tolist() if not run.budget else ():
            rows = test["pose"] == pose
            self._poses[method, pose].append(auroc(log_odds[rows], contact[rows], people[rows], counts))
        if run.budget == self._target_budget and not run.flipped:
            for v, h, call in zip(test["gaze_v"].tolist(), test["gaze_h"].tolist(), called.tolist(), strict=True):
                self._calls[method, v, h].append(call)

    def tables(self) -> tuple[Table, Table, Table, Table]:
        order = list(dict.fromkeys(method for method, _, _ in self._areas))
        curves, flips = [], []
        for key in sorted(self._areas, key=lambda key: (order.index(key[0]), key[1] or np.inf, key[2])):
            (method, budget, flipped), areas = key, self._areas[key]
            row = {"method": method, "per_class": str(budget or "all")}
            if any(other[1] == budget and other[2] for other in self._areas):
                flips.append(row | {"flipped": flipped} | _interval(areas))
            if not flipped:
                rates = dict(zip(["sensitivity", "specificity"], np.mean(self._rates[key], axis=0), strict=True))
                gain = _interval(np.subtract(areas, self._areas[order[0], budget, 0.0])).values()
                curves.append(
                    row | _interval(areas) | rates | dict(zip(["gain", "gain_low", "gain_high"], gain, strict=True))
                )
        poses = [{"method": key[0], "pose": key[1]} | _interval(areas) for key, areas in sorted(self._poses.items())]
        calls = sorted(self._calls.items())
        targets = [{"method": m, "gaze_v": v, "gaze_h": h, "called_contact": np.mean(c)} for (m, v, h), c in calls]
        return Table.from_rows(curves), Table.from_rows(poses), Table.from_rows(flips), Table.from_rows(targets)


def _interval(areas: Any) -> dict[str, float]:
    """From [runs, 1 + draws]. A draw with only one class of a pose has no area."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means = np.nanmean(areas, axis=0)
        low, high = np.nanquantile(means[1:], [0.025, 0.975])
    return {"auroc": means[0], "low": low, "high": high}


def _describe(run: Run) -> dict[str, Any]:
    return {"fold": run.fold, "seed": run.seed, "per_class": str(run.budget or "all"), "flipped": run.flipped}


def _probe(rows: Floats, images: Table) -> dict[str, float]:
    angles = np.column_stack([images["gaze_h"], images["gaze_v"]]).astype(float)
    predicted = np.empty_like(angles)
    for fold in np.unique(images["fold"]):
        test = images["fold"] == fold
        scale = Scaler.fit(rows[~test])
        predicted[test] = fit_ridge(scale(rows[~test]), angles[~test], _PROBE_PENALTIES).predict(scale(rows[test]))
    horizontal, vertical = 1 - np.mean((angles - predicted) ** 2, axis=0) / [v or np.nan for v in angles.var(axis=0)]
    return {"r2_horizontal": horizontal, "r2_vertical": vertical}
