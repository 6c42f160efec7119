"""Scores the trackers on a capture's clicks. An error is the distance in (yaw, pitch) from the click, in degrees."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from eyes.errors import EyesError
from eyes.frametop.capture import Capture
from eyes.frametop.practice import Click
from eyes.headset.calibration import Calibration
from eyes.headset.gaze import Pair
from eyes.headset.tracker import BASELINES, DEFAULT_METHOD
from eyes.io.batch import run_batch
from eyes.io.files import PathLike
from eyes.io.table import Table
from eyes.lab.clicks import NO_GAZE, calibrate_with_clicks, click_table, require_clicks, summarise
from eyes.lab.features import Features
from eyes.lab.second_core import Progress, run_jobs
from eyes.lab.steamvr import pointer_misses, steamvr_gazes
from eyes.lab.trials import Trial, eye_seen, followed, held_out

Source = PathLike | Capture | Features

METHODS = (*BASELINES, DEFAULT_METHOD)


def score(
    capture: Source,
    calibration: Source | Calibration | None = None,
    *,
    methods: Sequence[str] = METHODS,
    exact: bool = False,
) -> Table:
    """One row a method: method, scored, clicks, median, mean, p90. See `score_clicks`."""
    return summarise(score_clicks(capture, calibration, methods=methods, exact=exact))


def score_clicks(
    capture: Source,
    calibration: Source | Calibration | None = None,
    *,
    methods: Sequence[str] = METHODS,
    exact: bool = False,
    progress: Progress = iter,
    second_core: bool = False,
    meanwhile: Callable[[], object] = lambda: None,
) -> Table:
    """One row for each method and click: method, click, t, target_yaw, target_pitch, yaw, pitch, error.

    With a `calibration`, or another capture to make one from, each tracker follows the whole capture as it would live,
    and is told of each click after being scored on it. Without, each click is scored by trackers that were calibrated
    on the other clicks and have followed the last few. Unless `exact`, neighbouring clicks are left out together: a
    fortieth of them, or up to a quarter for the default method, which is slow to calibrate.

    SteamVR's rows come first. A click at which neither eye was seen is NaN in every row.

    With `second_core` a fork of this process shares the work, and starts on it while `meanwhile` is called here.
    """
    methods = _method_names(methods)
    features = _features(capture, progress)
    clicks = require_clicks(features.capture)
    seen = [eye_seen(features, click) for click in clicks]
    gazes: dict[str, list[Pair]] = {method: [] for method in methods}
    training: Sequence[Click] = ()
    if not (calibration is None or isinstance(calibration, Calibration)):
        calibration = _features(calibration, progress)
        if calibration.capture.folder.samefile(features.capture.folder):
            calibration = None  # or it would have been fitted on the clicks that it is scored on
    if calibration is None:
        training, trials = clicks, held_out(features, methods, exact)
    else:
        if not isinstance(calibration, Calibration):
            calibration, training = calibrate_with_clicks(calibration)
        trials = followed(features, methods, calibration)
    jobs: list[Trial] = [*trials, partial(steamvr_gazes, clicks, training)]
    *results, recorded = run_jobs(jobs, second_core, progress, meanwhile)
    for result in results:
        for method, more in result.items():
            gazes[method] += more
    misses = pointer_misses(clicks)
    table = click_table(clicks, recorded | dict.fromkeys(misses, [NO_GAZE] * len(clicks)) | gazes)
    for name, errors in misses.items():
        table["error"][table["method"] == name] = errors
    for column in ("yaw", "pitch", "error"):
        table[column][~np.array(seen)[table["click"]]] = np.nan
    return table


def score_many(
    captures: Iterable[PathLike | Capture],
    calibration: Source | Calibration | None = None,
    *,
    methods: Sequence[str] = METHODS,
    exact: bool = False,
    executor: Executor | None = None,
) -> Table:
    """`score` for each capture, in one table with the columns `capture` and `problem` as well.

    A capture that cannot be scored gets one row, which says why. `executor` is any `concurrent.futures` executor.
    """
    if isinstance(captures, str) or not isinstance(captures, Iterable) or isinstance(captures, Capture):
        raise EyesError(f"expected a list of captures, not {type(captures).__name__}; `score` takes one")
    names = [str(capture.folder if isinstance(capture, Capture) else capture) for capture in captures]
    methods = _method_names(methods)
    if calibration is not None and not isinstance(calibration, Calibration):
        features = _features(calibration, iter)  # so that the jobs find its cache, and a bad one fails once
        calibrate_with_clicks(features)
        calibration = features.capture.folder.resolve()
    results = run_batch(partial(score, calibration=calibration, methods=methods, exact=exact), names, executor)
    failed = {"method": "", "scored": 0, "clicks": 0, "median": math.nan, "mean": math.nan, "p90": math.nan}
    rows = []
    for name, result in zip(names, results, strict=True):
        if isinstance(result, EyesError):
            rows.append({"capture": name, **failed, "problem": str(result)})
        else:
            rows += [{"capture": name, **dict(zip(result, row, strict=True)), "problem": ""} for row in result.rows()]
    return Table.from_rows(rows)


def _method_names(methods: Iterable[str]) -> list[str]:
    names = list(methods) if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    if unknown := [name for name in names if name not in METHODS]:
        raise EyesError(f"no method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    return list(dict.fromkeys(names))


def _features(source: Source, progress: Progress) -> Features:
    if isinstance(source, Features):
        return source
    capture = source if isinstance(source, Capture) else Capture(source)
    require_clicks(capture)  # before the slow part
    return Features(capture, progress=progress)
