"""Calibration from a moving dot."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eyes._gaze import sight_from_angles, terms_of
from eyes.errors import EyesError
from eyes.headset.calibration import Dot
from eyes.headset.gaze import Pair
from eyes.headset.looks import History, summarise_with_pair
from eyes.headset.pupil import Pupil
from eyes.io.json_files import pair
from eyes.maths.arrays import Floats
from eyes.maths.polynomial import fit_quadratic

PURSUIT_SECONDS = 20.0
PIECE, MOST_PIECES = 0.25, 120  # seconds of pursuit for each dot
GLIMPSE = 0.035  # seconds either way of frames that make its look
SETTLE = 0.4  # seconds for the eye to catch the dot
LAGS = np.arange(-0.06, 0.31, 0.04)  # seconds; people who foresee the path can lead it
# On a path that turns one way only, a lag looks like a rolled camera, and what is usual has to decide.
USUAL_LAG, LAG_SPREAD = 0.1, 0.04
LAG_EVIDENCE = 15  # about as many independent misses as a pursuit has
FEWEST_FRAMES = 30
SACCADE, BLINK = 0.06, 0.1  # seconds
LEAST_CATCH_UP, LARGEST_CATCH_UP = 0.4, 2.5  # degrees
LONGEST_GAP = 0.5  # seconds between target samples; across a longer one the dot's place is unknown


def pursuit_target(t: float) -> Pair:
    """Where to show the moving dot `t` seconds in, for PURSUIT_SECONDS: out from the centre, both ways round."""
    phase = 2 * math.pi * max(t, 0.0) / PURSUIT_SECONDS
    grown = 1 - math.exp(-((max(t, 0.0) / 1.2) ** 2))
    # Faster gives more catch-up saccades, each a fresh aim; eyes fall behind past 30 degrees a second.
    return 31 * grown * math.sin(3 * phase), 20 * grown * math.sin(4 * phase)


def dots_from_pursuit(targets: Sequence[tuple[float, float, float]], histories: Sequence[History]) -> list[Dot]:
    """Cuts the pursuit of (t, yaw, pitch) samples into dots, each where the eye is likely to have been.

    An eye follows late and too slowly, and a saccade now and then puts it back on the dot.
    """
    path = np.array(sorted(targets))
    start, end = path[0, 0], path[-1, 0]
    finds = [[(t, pupil) for t, pupil in history.timed(start, end) if pupil] for history in histories]
    tracks = [np.array([(t, *pupil[:3]) for t, pupil in found]).reshape(-1, 4) for found in finds]
    seen = [track for track in tracks if len(track) >= FEWEST_FRAMES]
    if not seen:
        raise EyesError("neither eye was seen while the dot moved")
    follower = _Follower(path, np.zeros(0), 0.0, 0.0).with_best_lag(seen)
    follower = follower.with_saccades(max(seen, key=len)).with_best_lag(seen)

    frames = np.sort(np.concatenate([track[:, 0] for track in seen]))
    breaks = np.append(follower.saccades, frames[1:][np.diff(frames) > BLINK])  # a blink may hide a saccade
    dots, last = [], -math.inf
    for t in np.linspace(
        start + SETTLE, end - GLIMPSE, min(max(round((end - start) / PIECE), 1), MOST_PIECES)
    ).tolist():
        glimpses = [_glimpse(t, found, track[:, 0]) for found, track in zip(finds, tracks, strict=True)]
        times = [frame[0] for glimpse in glimpses for frame in glimpse]
        after = np.searchsorted(path[:, 0], t - follower.lag).clip(1, len(path) - 1)
        in_saccade = np.any(np.abs(follower.saccades - t) < SACCADE)
        if times and path[after, 0] - path[after - 1, 0] <= LONGEST_GAP and not in_saccade:
            before, later = follower.target(t + np.array([-0.1, 0.1]))
            right, left = (summarise_with_pair([pupil for _, pupil in one]) if one else None for one in glimpses)
            gaze = follower.gaze(np.mean(times, keepdims=True))[0].clip(-90, 90)
            glided = t - last < LONGEST_GAP and not np.any((breaks > last) & (breaks < t))
            dots.append(Dot(pair(gaze), (right, left), t, pair((later - before) / 0.2), bool(glided)))
            last = t
    return dots


class _Follower(NamedTuple):
    """An eye on a path of (t, yaw, pitch) rows."""

    path: Floats
    saccades: Floats  # their times
    lag: float  # seconds
    shortfall: float  # the share of the dot's movement that the eye fails to make between saccades

    def target(self, t: Floats) -> Floats:
        return np.column_stack([np.interp(t - self.lag, self.path[:, 0], self.path[:, axis]) for axis in (1, 2)])

    def travel(self, t: Floats) -> Floats:
        """Of the dot since the last saccade before `t`."""
        landings = np.append(self.path[0, 0], self.saccades)
        return self.target(t) - self.target(landings[np.searchsorted(self.saccades, t)])

    def gaze(self, t: Floats) -> Floats:
        return self.target(t) - (self.shortfall * self.travel(t)).clip(-LARGEST_CATCH_UP, LARGEST_CATCH_UP)

    def with_best_lag(self, tracks: list[Floats]) -> Self:
        def misfit(lag: float) -> float:
            fits = [self._replace(lag=lag)._misfit(track[:: len(track) // 300 + 1]) for track in tracks]
            return LAG_EVIDENCE * float(np.mean(fits)) + ((lag - USUAL_LAG) / LAG_SPREAD) ** 2 / 2

        rough = min(LAGS, key=misfit)
        return self._replace(lag=float(min(rough + np.arange(-0.02, 0.021, 0.005), key=misfit)))

    def with_saccades(self, track: Floats) -> Self:
        """Finds the saccades as steps against the trend of the eye's miss, and the shortfall from what they made up."""
        t = np.arange(track[0, 0], track[-1, 0], SACCADE / 3)
        pupils = np.column_stack([np.interp(t, track[:, 0], track[:, axis]) for axis in (1, 2)])
        misses = fit_quadratic(pupils, self.target(t))(pupils) - self.target(t)
        steps = misses[4:] - misses[:-4]
        if len(steps) < 9:
            return self
        steps -= np.median(sliding_window_view(np.pad(steps, ((10, 10), (0, 0)), "reflect"), 21, axis=0), axis=2)
        sizes = np.hypot(*steps.T)
        peaks = sizes == sliding_window_view(np.pad(sizes, 4), 9).max(axis=1)
        peaks &= (sizes > max(LEAST_CATCH_UP, 4 * np.median(sizes))) & (sizes < 2 * LARGEST_CATCH_UP)
        found = self._replace(saccades=t[2:-2][peaks])
        travel = found.travel(found.saccades)
        shortfall = np.sum(travel * steps[peaks]) / (np.sum(travel**2) + 100)
        return found._replace(shortfall=float(np.clip(shortfall, 0, 0.3)))

    def _misfit(self, track: Floats) -> float:
        terms = terms_of(np.array([sight_from_angles(*gaze) for gaze in self.gaze(track[:, 0]).tolist()]))[:, :6]
        design = np.column_stack([terms, track[:, 3]])
        misses = np.hypot(*(design @ np.linalg.lstsq(design, track[:, 1:3], rcond=None)[0] - track[:, 1:3]).T)
        return float(np.log(np.mean(np.sort(misses)[: int(0.8 * len(misses))]) + 1e-9))


def _glimpse(t: float, found: list[tuple[float, Pupil]], times: Floats) -> list[tuple[float, Pupil]]:
    first, last = np.searchsorted(times, [t - GLIMPSE, t + GLIMPSE])
    return found[first:last]
