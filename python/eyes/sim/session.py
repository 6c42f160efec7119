"""Scripts for a wearer, as streams of events."""

import cmath
import math
import random
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence

from eyes.headset.oval import frametop_dots
from eyes.sim.events import CalibrationEnd, CalibrationStart, Click, Dot, Event, Look, Target
from eyes.sim.options import Options, check_range
from eyes.sim.pose import Slip
from eyes.sim.wearer import Wearer

Angles = tuple[float, float]

_SETTLE = 0.65  # seconds from a new dot to a steady look
_DOT_WINDOW, _CLICK_WINDOW = 0.6, 0.3
_DISPLAY_RATE = 60
_REACH = (26.0, 18.0)  # of clicks on the device; its corners lie outside the calibration's oval


def spiral(share: float) -> Angles:
    """A pursuit path for `share` from 0 to 1: three turns, out to 35 by 22 degrees and along that rim."""
    point = cmath.rect(min(share / 0.75, 1) ** 0.7, 2 * math.pi * 3 * share**0.8)
    return 35 * point.real, 22 * point.imag


class Session:
    """Scripted use of the headset. Each method yields its events in time order and carries on from the last one.

    The methods are generators: nothing happens until they are iterated, so run each to its end before the next.
    The same seed and script give the same events, and the same targets and slips at any rate.

    >>> session = Session(seed=1, options=Options.device())
    >>> events = itertools.chain(session.calibration(), session.clicks(20), session.reseat(), session.looks(20))
    """

    def __init__(self, seed: int = 0, options: Options | None = None, *, rate: float = 90, start: float = 0.0) -> None:
        self.wearer = Wearer(seed, options, rate=rate, start=start)
        self.rig = self.wearer.rig
        self._rng, self._strays = random.Random(f"{seed} script"), random.Random(f"{seed} strays")

    def wait(self, seconds: float) -> Iterator[Event]:
        """Frames only, with the eyes on the last target."""
        check_range("seconds", seconds, 0, 1e7)
        yield from self.wearer.frames(self.wearer.t + seconds)

    def calibration(self, dots: Iterable[Sequence[float]] | None = None) -> Iterator[Event]:
        """`CalibrationStart`, a `Dot` for each (yaw, pitch) or (yaw, pitch, brightness), and `CalibrationEnd`.

        The dots are by default Frametop's 27, which take 37 s.
        """
        before = self.wearer.brightness
        yield CalibrationStart(self.wearer.t)
        for yaw, pitch, *background in frametop_dots() if dots is None else dots:
            brightness = background[0] if background else before
            if brightness != self.wearer.brightness:
                self.wearer.brightness = brightness
                yield from self.wait(1.0)
            yield from self.dot(yaw, pitch)
        self.wearer.brightness = before
        yield CalibrationEnd(self.wearer.t)

    def dot(self, yaw: float, pitch: float, stray: bool | None = None) -> Iterator[Event]:
        """1.25 s of frames, then their `Dot`. Whether the wearer looks elsewhere is by default left to the options."""
        stray, elsewhere = self._stray(stray, self.rig.options.stray_dots, (yaw, pitch), 17, 35)
        look = yield from self._fixate(elsewhere if stray else (yaw, pitch), _DOT_WINDOW)
        yield Dot(look.t0, look.t1, yaw, pitch, look.gaze, self.wearer.brightness, stray)

    def pursuit(self, seconds: float = 20.0, path: Callable[[float], Angles] = spiral) -> Iterator[Event]:
        """`CalibrationStart`, a `Target` 60 times a second along `path` (from 0 to 1), and `CalibrationEnd`.

        The background goes from dark to bright meanwhile, so that the pupils are seen at every size.
        """
        check_range("seconds", seconds, 0.1, 1e6)
        yield CalibrationStart(self.wearer.t)
        before, self.wearer.brightness = self.wearer.brightness, 0.0
        self.wearer.look_at(*path(0))
        yield from self.wait(_SETTLE)
        steps = round(seconds * _DISPLAY_RATE)
        for step in range(steps + 1):
            target, self.wearer.brightness = path(step / steps), step / steps
            self.wearer.follow(*target)
            yield Target(self.wearer.t, *target)
            yield from self.wait(1 / _DISPLAY_RATE)
        yield from self.wait(0.2)
        self.wearer.brightness = before
        yield CalibrationEnd(self.wearer.t)

    def look(self, yaw: float, pitch: float) -> Iterator[Event]:
        """About a second of frames, then the `Look` of their last 0.3 s."""
        look = yield from self._fixate((yaw, pitch), _CLICK_WINDOW)
        yield look

    def click(self, yaw: float, pitch: float, stray: bool | None = None) -> Iterator[Event]:
        """A `look`, then its `Click`. Whether that lands elsewhere is by default left to the options."""
        stray, elsewhere = self._stray(stray, self.rig.options.stray_clicks, (yaw, pitch), 12, 30)
        look = yield from self._fixate((yaw, pitch), _CLICK_WINDOW)
        yield look
        yield Click(look.t1, *(elsewhere if stray else (yaw, pitch)), look.gaze, stray)

    def looks(self, count: int, reach: Angles = _REACH) -> Iterator[Event]:
        """Looks spread evenly out to that yaw and pitch either way, while the scene's brightness changes."""
        for _ in range(count):
            yield from self.look(*self._browse(reach))

    def clicks(self, count: int, reach: Angles = _REACH) -> Iterator[Event]:
        """As `looks`, each with its click."""
        for _ in range(count):
            yield from self.click(*self._browse(reach))

    def nudge(self, slip: Slip | None = None) -> Iterator[Event]:
        """A `Nudge`, and the frames during which the headset moves. See `Wearer.nudge`."""
        yield self.wearer.nudge(slip)
        yield from self.wait(0.25)

    def reseat(self, slip: Slip | None = None, gap: float = 5.0) -> Iterator[Event]:
        """A `Reseat`, no frames for `gap` seconds, then a second of them. See `Wearer.reseat`."""
        yield self.wearer.reseat(slip, gap)
        yield from self.wait(gap + 1.0)

    def _fixate(self, target: Angles, window: float) -> Generator[Event, None, Look]:
        wearer = self.wearer
        wearer.look_at(*target)
        yield from self.wait(_SETTLE - 0.3)
        wearer.hold_open(0.3 + window)
        yield from self.wait(0.3)
        start, total, count = wearer.t, 0j, 0
        for frame in wearer.frames(start + window):
            total, count = total + complex(frame.pose.yaw, frame.pose.pitch), count + 1
            yield frame
        return Look(start, wearer.t, (total.real / count, total.imag / count) if count else wearer.pose[:2])

    def _browse(self, reach: Angles) -> Angles:
        if self._rng.random() < 0.15:
            self.wearer.brightness = self._rng.random()
        return self._rng.uniform(-reach[0], reach[0]), self._rng.uniform(-reach[1], reach[1])

    def _stray(
        self, forced: bool | None, share: float, target: Angles, least: float, most: float
    ) -> tuple[bool, Angles]:
        """Whether to stray, and where to: that many degrees from `target`, on the side of the middle."""
        rng, place = self._strays, complex(*target)
        drawn = rng.random() < share
        bearing = cmath.phase(-place) + rng.uniform(-1.2, 1.2) if place else rng.uniform(0, 2 * math.pi)
        place += cmath.rect(rng.uniform(least + 1, most), bearing)
        return drawn if forced is None else forced, (place.real, place.imag)
