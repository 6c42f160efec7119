"""Drives trackers through a capture, and takes their gaze at each click before telling them of it."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from eyes.errors import EyesError
from eyes.frametop.practice import Click
from eyes.headset.calibration import Calibration
from eyes.headset.gaze import Pair
from eyes.headset.tracker import BASELINES, CLICK_LOOK, DEFAULT_METHOD, Tracker
from eyes.lab.clicks import NO_GAZE, calibrate_with_clicks, enough, median_gaze
from eyes.lab.features import Features, Find

WINDOW = (0.25, 0.02)  # a click is judged by the frames from this long before the press, to this long
MEMORYLESS = ("pupil", "glint")  # methods that need no frame outside that window
TAUGHT = ("clicks", DEFAULT_METHOD)  # methods that learn from a click

# A capture is left out of the calibration in parts, so that the number of fits does not grow with its length.
PARTS = 40
SLOW_PARTS = 4  # for a method that is slow to calibrate
ENOUGH_DOTS = 20  # a short capture has more of those, so that the rest still gives a sound calibration

# Replaying the whole capture for every calibration would take time that grows with the square of its length.
RUN_UP_CLICKS = 5
RUN_UP_SECONDS = 30.0
RUN_UP_PERIOD = 0.06  # seconds between an eye's frames

Trial = Callable[[], dict[str, list[Pair]]]  # gives some methods' gazes at their next few clicks


def eye_seen(features: Features, click: Click) -> bool:
    finds = features.between(click.t - WINDOW[0], click.t - WINDOW[1])
    found = [[find.pupil is not None for find in finds if find.eye == eye] for eye in (0, 1)]
    return any(enough(sum(frames), len(frames)) for frames in found)


def gazes_at(tracker: Tracker, features: Features, clicks: Sequence[Click], after: float = -math.inf) -> list[Pair]:
    """Feeds every frame past `after`, as the daemon would."""
    gazes = []
    for click in clicks:
        if tracker.method in MEMORYLESS:
            after = max(after, click.t - CLICK_LOOK)
        gazes.append(_gaze_at(tracker, features.between(math.nextafter(after, math.inf), click.t), click))
        if tracker.method in TAUGHT and click is not clicks[-1]:
            tracker.click(click.t, click.yaw, click.pitch)
        after = click.t
    return gazes


def followed(features: Features, methods: Sequence[str], calibration: Calibration) -> list[Trial]:
    """Trials of each method through the whole capture, the slow ones first."""

    def trial(method: str) -> dict[str, list[Pair]]:
        return {method: gazes_at(Tracker(calibration, method=method), features, features.capture.clicks)}

    return [partial(trial, method) for method in sorted(methods, key=lambda name: name in BASELINES)]


def held_out(features: Features, methods: Sequence[str], exact: bool) -> list[Trial]:
    """Trials of each method at each click, with a calibration that the click is no part of, the slow ones first."""
    whole, dotted = calibrate_with_clicks(features)
    clicks = features.capture.clicks
    starts = [-math.inf, *(math.nextafter(click.t, math.inf) for click in clicks[:-1])]
    run_ups = [_thinned(features.between(start, click.t)) for start, click in zip(starts, clicks, strict=True)]
    quick = 1 if exact else math.ceil(len(clicks) / PARTS)
    slow = 1 if exact else max(1, min(math.ceil(len(clicks) / SLOW_PARTS), len(clicks) - ENOUGH_DOTS))
    groups = [(slow, [n for n in methods if n not in BASELINES]), (quick, [n for n in methods if n in BASELINES])]

    def trial(first: int, size: int, names: list[str]) -> dict[str, list[Pair]]:
        tested = clicks[first : first + size]
        others = [
            dot for dot, click in zip(whole.dots, dotted, strict=True) if not tested[0].t <= click.t <= tested[-1].t
        ]
        try:
            calibration = whole if len(others) == len(dotted) else Calibration.fit(others)
        except EyesError:
            return dict.fromkeys(names, [NO_GAZE] * len(tested))
        gazes = {}
        for method in names:
            tracker = Tracker(calibration, method=method)
            gazes[method] = gazes_at(tracker, features, tested, _run_up(tracker, clicks, run_ups, first))
        return gazes

    return [partial(trial, n, size, names) for size, names in groups if names for n in range(0, len(clicks), size)]


def _run_up(tracker: Tracker, clicks: Sequence[Click], run_ups: Sequence[list[Find]], first: int) -> float:
    """Brings a fresh tracker up to the look before click `first`, and gives the time that it has reached."""
    start, end = clicks[first].t - RUN_UP_SECONDS, clicks[first].t - CLICK_LOOK
    if tracker.method not in MEMORYLESS:
        for number in range(max(0, first - RUN_UP_CLICKS), first + 1):
            for find in run_ups[number]:
                if start <= find.t <= end:
                    tracker.feed_pupil(*find)
            if number < first and tracker.method in TAUGHT:
                tracker.click(*clicks[number][:3])
    return end


def _gaze_at(tracker: Tracker, finds: Iterable[Find], click: Click) -> Pair:
    """Feeds the frames, and gives the median gaze of those in the click's window."""
    start, end, feed, during = click.t - WINDOW[0], click.t - WINDOW[1], tracker.feed_pupil, []
    for find in finds:
        gaze = feed(*find)
        if start <= find.t <= end:
            during.append(gaze)
    return median_gaze([(gaze.yaw, gaze.pitch) for gaze in during if gaze], len(during))


def _thinned(finds: list[Find]) -> list[Find]:
    kept, due = [], [math.inf, math.inf]
    for find in reversed(finds):
        if find.t <= due[find.eye]:
            kept.append(find)
            due[find.eye] = find.t - RUN_UP_PERIOD
    return kept[::-1]
