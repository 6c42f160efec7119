"""What was recorded at each click, as rows to compare with."""

import math
from collections.abc import Sequence

import numpy as np

from eyes.frametop.practice import STEAMVR_SOURCES, Click
from eyes.headset.calibration import FEWEST_DOTS, STRAY_DEGREES
from eyes.headset.gaze import Pair
from eyes.lab.clicks import NO_GAZE, dot_clicks
from eyes.maths.polynomial import Quadratic, fit_quadratic

RAW, FITTED = "SteamVR raw", "SteamVR + fit"
POINTERS = {"SteamVR + probe": STEAMVR_SOURCES, "own, as recorded": ("own",)}  # rows, by what drove the pointer


def steamvr_gazes(clicks: Sequence[Click], training: Sequence[Click]) -> dict[str, list[Pair]]:
    """SteamVR's gaze at each click, raw and through a quadratic that is fitted to the other `training` clicks."""
    dots = dot_clicks(training)
    whole, fitted = _fit(dots), []
    for click in clicks:
        fit = _fit([dot for dot in dots if dot is not click]) if any(dot is click for dot in dots) else whole
        fitted.append(fit.at(*click.steamvr) if fit else NO_GAZE)
    return {RAW: [click.steamvr for click in clicks], FITTED: fitted}


def pointer_misses(clicks: Sequence[Click]) -> dict[str, list[float]]:
    """How far the pointer that the wearer saw was from each click. The log does not say in which direction."""
    rows = {
        name: [click.pointer_miss if click.source in sources else math.nan for click in clicks]
        for name, sources in POINTERS.items()
    }
    return {name: misses for name, misses in rows.items() if any(map(math.isfinite, misses))}


def _fit(clicks: Sequence[Click]) -> Quadratic | None:
    """Leaves out stray clicks, as the trackers' calibration does."""
    if len(clicks) < FEWEST_DOTS - 1:
        return None
    raw, truth = np.array([click.steamvr for click in clicks]), np.array([click[1:3] for click in clicks])
    misses = np.hypot(*(raw + np.median(truth - raw, axis=0) - truth).T)
    for _ in range(2):
        kept = misses <= max(STRAY_DEGREES, 3 * np.median(misses))
        fit = fit_quadratic(raw[kept], truth[kept])
        misses = np.hypot(*(fit(raw) - truth).T)
    return fit
