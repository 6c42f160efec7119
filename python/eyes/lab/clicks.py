"""A capture's clicks as calibration dots and as tests, by rules that scoring and the end-to-end run share."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop.capture import Capture
from eyes.frametop.practice import Click
from eyes.frametop.state import StateFolder
from eyes.headset.calibration import Calibration
from eyes.headset.gaze import Pair
from eyes.headset.looks import median_point
from eyes.headset.reports import DotRefused
from eyes.headset.tracker import CLICK_LOOK, Tracker
from eyes.io.files import PathLike
from eyes.io.table import Table
from eyes.lab.features import Features

ENOUGH_FRAMES = 5
MOST_DOTS = 150  # a longer capture gives this many, evenly spread; more would add time and no accuracy
NO_GAZE = (math.nan, math.nan)


def require_clicks(capture: Capture) -> list[Click]:
    """The capture's clicks, taken from the probe's log on first use. Raises an EyesError if there are none."""
    log = capture.folder / "practice.jsonl"
    if not log.exists() and paths.practice_log().exists():
        try:
            capture.import_clicks()
        except EyesError:  # the disk may be full of the very capture
            capture.clicks = capture.clicks_in(paths.practice_log())
    if not capture.clicks:
        advice = "record while clicking in Frametop's probe"
        if log.exists():
            advice = f"no line of {log.name} is the JSON of a click that clocks.txt places among the frames"
        raise EyesError(f"{capture.folder}: has no practice clicks; {advice}")
    return capture.clicks


def dot_clicks(clicks: Sequence[Click]) -> list[Click]:
    """Those that a calibration is made from."""
    picked = np.linspace(0, len(clicks) - 1, min(len(clicks), MOST_DOTS)).round().astype(int)
    return [clicks[number] for number in picked]


def calibrate(capture: PathLike | Capture | Features) -> Calibration:
    """The calibration that a capture's own clicks give, each taken as a dot."""
    return calibrate_with_clicks(capture if isinstance(capture, Features) else Features(capture))[0]


def save_calibration(capture: Capture, folder: PathLike | None = None) -> StateFolder:
    """Makes the capture's calibration the one in a state folder, by default ft-eyes's. The old one is backed up."""
    clicks, state = require_clicks(capture), StateFolder(folder)
    calibration = calibrate(capture)
    tracker = state.load()
    tracker.use_calibration(calibration)
    state.save_calibration(tracker, capture=capture.name, clicks=len(clicks), **{"from": "practice clicks"})
    return state


def calibrate_with_clicks(features: Features) -> tuple[Calibration, list[Click]]:
    """That calibration, and the click behind each of its dots."""
    tracker = Tracker(method="pupil")  # every method gets the same calibration, and this one is the quickest to start
    accepted, fed = [], -math.inf
    tracker.start_calibration()
    for click in dot_clicks(require_clicks(features.capture)):
        start = round(click.t - CLICK_LOOK, 6)  # as on the control socket
        for find in features.between(max(start, math.nextafter(fed, math.inf)), click.t):
            tracker.feed_pupil(*find)
        fed = click.t
        with suppress(DotRefused):
            tracker.add_dot(start, click.t, click.yaw, click.pitch)
            accepted.append(click)
    try:
        return tracker.fit_calibration(), accepted
    except EyesError as error:
        raise EyesError(f"{features.capture.folder}: cannot calibrate on its clicks: {error}") from error


def enough(count: int, frames: int) -> bool:
    """Whether `count` of a look's frames will do: five, or half of them from a slow camera."""
    return count >= min(ENOUGH_FRAMES, max(2, frames / 2))


def median_gaze(gazes: Sequence[Sequence[float]], frames: int) -> Pair:
    """Of the (yaw, pitch) that a look's frames gave; NaN if they are too few."""
    return median_point(gazes) if enough(len(gazes), frames) else NO_GAZE


def click_table(clicks: Sequence[Click], gazes: Mapping[str, Sequence[Pair]]) -> Table:
    """One row for each method and click, from each method's gaze at each click."""
    return Table.from_rows(
        {
            "method": method,
            "click": number,
            "t": click.t,
            "target_yaw": click.yaw,
            "target_pitch": click.pitch,
            "yaw": yaw,
            "pitch": pitch,
            "error": math.hypot(yaw - click.yaw, pitch - click.pitch),
        }
        for method, answers in gazes.items()
        for number, (click, (yaw, pitch)) in enumerate(zip(clicks, answers, strict=True))
    )


def summarise(errors: Table) -> Table:
    """From a table of clicks, each method's clicks scored, of how many, and its median, mean and 90th percentile."""
    rows = []
    for method in dict.fromkeys(errors["method"].tolist()):
        every = errors["error"][errors["method"] == method]
        scored = every[np.isfinite(every)]
        values = scored if len(scored) else np.array([np.nan])
        figures = {"median": np.median(values), "mean": np.mean(values), "p90": np.quantile(values, 0.9)}
        rows.append({"method": method, "scored": len(scored), "clicks": len(every), **figures})
    return Table.from_rows(rows)
