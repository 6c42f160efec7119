"""A simulated wearer behind the live page."""

import math
import random
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from eyes._gaze import HEADSET_OFF
from eyes.frametop.clock import raw_clock
from eyes.maths.arrays import Image
from eyes.sim import Options, Wearer
from eyes.sim.options import check_range

# Seconds.
LATEST_FRAME = 0.25  # a busy machine skips a frame rather than draw it later than this,
LONGEST_SKIP = 1.0  # but not for so long that the tracker takes it for a re-seat,
TASK_LOOK = 1.5  # nor this soon after a task has shown a dot
LOOKS_ABOUT_AFTER = 3.0  # with nothing to look at


class DemoWearer:
    """Lives in real time, and looks where the page says, or about. A busy machine delays a task but cannot spoil it.

    feed: takes (eye, t, image), and returns once the tracker has dealt with it.
    """

    def __init__(
        self, feed: Callable[[int, float, Image], object], seed: int, rate: float, options: Options | None = None
    ) -> None:
        self._wearer = Wearer(seed, options or Options.device(), rate=rate, start=raw_clock())
        self._feed, self._random = feed, random.Random(seed)
        self._orders: SimpleQueue[tuple[float, Callable[[], object]]] = SimpleQueue()
        self._bored_at, self._task_until, self._fed = 0.0, 0.0, [-math.inf, -math.inf]

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(0.25 / self._wearer.rate):
            now = raw_clock()
            while not self._orders.empty():
                given, action = self._orders.get()
                self._live(given, stop)
                action()
            self._live(now, stop)
            if now > self._bored_at:
                self._bored_at = now + self._random.uniform(0.5, 1.4)
                self._wearer.look_at(self._random.triangular(-30, 30), self._random.triangular(-18, 18))

    def calls(self) -> dict[str, Callable[..., Any]]:
        """For the page."""
        return {"look": self.look, "light": self.light, "nudge": self.nudge, "reseat": self.reseat}

    async def look(self, yaw: float, pitch: float, task: bool = False, moving: bool = False) -> float:
        """Gives the time at which the wearer sees the dot."""
        check_range("yaw", yaw, -60, 60)
        check_range("pitch", pitch, -60, 60)

        def turn() -> None:
            (self._wearer.follow if moving else self._wearer.look_at)(yaw, pitch)
            if task:
                self._wearer.hold_open(TASK_LOOK)
                self._task_until = self._wearer.t + TASK_LOOK

        self._bored_at = raw_clock() + LOOKS_ABOUT_AFTER
        return self._order(turn)

    async def light(self, level: float) -> None:
        check_range("level", level, 0, 1)
        self._order(lambda: setattr(self._wearer, "brightness", level))

    async def nudge(self) -> None:
        self._order(self._wearer.nudge)

    async def reseat(self) -> None:
        self._order(lambda: self._wearer.reseat(gap=HEADSET_OFF + 0.5))

    def _order(self, action: Callable[[], object]) -> float:
        self._orders.put((now := raw_clock(), action))
        return now

    def _live(self, until: float, stop: threading.Event) -> None:
        for frame in self._wearer.frames(until):
            needed = frame.t < self._task_until or frame.t - self._fed[frame.eye] > LONGEST_SKIP
            if (needed or raw_clock() - frame.t < LATEST_FRAME) and not stop.is_set():
                self._feed(frame.eye, frame.t, frame.image)
                self._fed[frame.eye] = frame.t
