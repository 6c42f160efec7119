"""Keeps the running tracker and its state folder in step."""

import threading
import time

from eyes._gaze import HEADSET_OFF
from eyes.errors import EyesError
from eyes.frametop.journal import log, log_rarely
from eyes.frametop.state import StateFolder
from eyes.frametop.state_formats import click_record
from eyes.headset.calibration import Calibration
from eyes.headset.reports import Lesson
from eyes.headset.tracker import Tracker

SAVE_PATIENCE = 0.04  # seconds; a slower disk finishes in the background, before the frames file's ring overruns


class Keeper:
    """Owns the tracker. Whatever is to outlast the process goes through here."""

    def __init__(self, state: StateFolder) -> None:
        self.state = state
        self.tracker = state.load(repair=True)
        self._saver: threading.Thread | None = None
        self._slept = _seconds_slept()
        for problem in state.problems:
            log(problem)

    def notice_sleep(self) -> bool:
        """Counts a suspend as a re-seat. The frames' clock stands still through it, so they may show no gap."""
        before, self._slept = self._slept, _seconds_slept()
        if slept := self._slept - before > HEADSET_OFF:
            self.tracker.restore(self.tracker.to_dict())
        return slept

    def fit_calibration(self) -> Calibration:
        """Fits and saves. If either fails it raises an EyesError, and the old calibration stays."""
        before = self.tracker.to_dict()
        calibration = self.tracker.fit_calibration()
        self._wait()
        try:
            self.state.save_calibration(self.tracker)
        except EyesError as error:
            log(f"the new calibration is dropped: {error}")
            self.tracker = Tracker()
            self.tracker.restore(before)
            raise
        return calibration

    def click(self, t: float, yaw: float, pitch: float, glance: bool) -> Lesson:
        lesson = self.tracker.click(t, yaw, pitch, glance=glance)
        try:
            self.state.log_click(click_record(time.time(), t, (yaw, pitch), glance, lesson))
        except EyesError as error:
            log_rarely("clicks", str(error))
        if lesson.taught and not glance:
            self.save(SAVE_PATIENCE)
        return lesson

    def save(self, patience: float = 0.0) -> None:
        """Starts saving what has been learnt, unless the last save is still under way; the next one makes up."""
        if self.tracker.calibration and not (self._saver and self._saver.is_alive()):
            self._saver = threading.Thread(target=self._write, args=[self.tracker.to_dict()])
            self._saver.start()
            self._saver.join(patience)

    def close(self) -> None:
        self._wait()
        self.save()
        self._wait()

    def _wait(self) -> None:
        if self._saver:
            self._saver.join()

    def _write(self, stored: dict[str, object]) -> None:
        try:
            self.state.save_learnt(stored)
        except EyesError as error:
            log_rarely("save", str(error))


def _seconds_slept() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()
