"""The tracker's loop: frames to gaze, and requests between frames."""

from __future__ import annotations

import os
import select
import time
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import eyes
from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop.clock import raw_clock
from eyes.frametop.commands import Commands
from eyes.frametop.control import ControlSocket
from eyes.frametop.finds import FindsLog
from eyes.frametop.frames_file import Frame, FramesReader
from eyes.frametop.gaze_file import GazeWriter
from eyes.frametop.journal import log, log_rarely
from eyes.frametop.keeper import Keeper
from eyes.frametop.pump import Pump
from eyes.frametop.state import StateFolder
from eyes.frametop.want import Want
from eyes.headset.gaze import Gaze

if TYPE_CHECKING:
    from eyes.frametop.details import Subscribers

# Seconds.
CHORES_EVERY = 0.5
STATISTICS_EVERY = 5.0
SAVE_EVERY = 60.0  # of what is learnt without clicks
STOPPED_AFTER = 1.0  # without frames

RATE_CHORES = 4  # a rate is taken over this many rounds of chores
LONGEST_BACKLOG = 64  # frames
STDIN = 0


class Daemon:
    """Runs one tracker on the files that the FT_EYES_* variables name, until `stop`."""

    def __init__(self, control: ControlSocket, *, verbose: bool = False, watch_stdin: bool = False) -> None:
        self._control, self._verbose, self._watch_stdin = control, verbose, watch_stdin
        self._want = Want(paths.want_file())
        self._frames = FramesReader(watch=[control, STDIN] if watch_stdin else [control], copy=False, wrap=np.asarray)
        self._pump = Pump(self._frames, GazeWriter())
        self.keeper = Keeper(StateFolder())
        self._commands = Commands(self)
        self._finds: FindsLog | None = None
        self._subscribers: Subscribers | None = None
        self._running = True
        self._started = self._statistics_at = self._saved_at = raw_clock()
        self._counted = deque([(self._started, 0, 0)], maxlen=RATE_CHORES)

    def run(self) -> None:
        info = self.keeper.state.info
        log(f"{eyes.__version__} started, " + (f"calibration {info.get('made')}" if info else "not calibrated"))
        chores_at = 0.0
        try:
            while self._running:
                if (now := raw_clock()) >= chores_at:
                    self._do_chores(now)
                    chores_at = now + CHORES_EVERY
                if not self._track(chores_at - now):
                    self._control.serve(self._answer)
                    if self._watch_stdin and _has_ended(STDIN):
                        break
        finally:
            self.stop_finds()
            if self.examined:
                self.keeper.close()

    def stop(self) -> None:
        """Ends `run`; safe in a signal handler."""
        self._running = False

    @property
    def examined(self) -> int:
        """Frames of both cameras since the start."""
        return sum(self._pump.counts)

    def flowing(self) -> bool:
        return raw_clock() - self._pump.frame_at < STOPPED_AFTER

    def health(self) -> dict[str, Any]:
        """The reply to `health`. Pairs are (right, left)."""
        now, (then, *counted), frames = raw_clock(), self._counted[0], self._frames.status()
        rates = [(count - before) / (now - then) for count, before in zip(self._pump.counts, counted, strict=True)]
        return {
            "version": eyes.__version__,
            "pid": os.getpid(),
            "seconds": now - self._started,
            "cpu_seconds": time.process_time(),
            "memory_mb": _peak_megabytes(),
            "frames": self._pump.counts,  # examined since the start
            "rates": rates if self.flowing() else [0.0, 0.0],  # frames a second, lately
            "dropped": frames.dropped,  # overwritten before they were read
            "t": self.keeper.tracker.now,  # the newest frame's time, or None
            "problem": frames.problem,  # with the frames file, or None
        }

    def start_finds(self, path: Path) -> None:
        self.stop_finds()
        self._finds = FindsLog(path)

    def stop_finds(self) -> int:
        """Closes the finds log, and gives its number of rows."""
        finds = self._finds
        self._flush_finds()
        self._finds = None
        return finds.rows if finds else 0

    def subscribe(self, address: bytes | str) -> None:
        from eyes.frametop.details import Subscribers  # most runs never need msgpack

        self._subscribers = self._subscribers or Subscribers()
        self._subscribers.add(address)

    def _answer(self, request: bytes, sender: bytes | str | None) -> str:
        """A request may speak of frames that were published just before it, so those go first."""
        for _ in range(LONGEST_BACKLOG):
            if not self._track(0):
                break
        return self._commands.answer(request, sender)

    def _track(self, seconds: float) -> bool:
        return self._pump.run(self.keeper.tracker, seconds, self._report if self._finds or self._subscribers else None)

    def _report(self, frame: Frame, gaze: Gaze | None) -> None:
        tracker, camera = self.keeper.tracker, frame.camera
        if (sighting := tracker.last(camera)) and sighting.t == frame.t:
            if self._finds:
                self._finds.add(camera, sighting)
            if self._subscribers:
                self._subscribers.send(camera, sighting, gaze, tracker.shift(camera), self.examined)

    def _do_chores(self, now: float) -> None:
        try:
            self._want.renew()
        except EyesError as error:
            log_rarely("want", str(error))
        self._flush_finds()
        if self._subscribers:
            self._subscribers.drop_expired()
            if not self._subscribers.sockets:
                self._subscribers = None
        if self._pump.frame_at > self._saved_at and now - self._saved_at > SAVE_EVERY:
            self._saved_at = now
            self.keeper.save()
        if self._verbose and now - self._statistics_at >= STATISTICS_EVERY:
            self._statistics_at = now
            log(self._statistics())
        self._counted.append((now, self._pump.counts[0], self._pump.counts[1]))

    def _flush_finds(self) -> None:
        try:
            if self._finds:
                self._finds.flush()
        except EyesError as error:
            log(f"the finds log is closed: {error}")
            self._finds = None

    def _statistics(self) -> str:
        health, parts = self.health(), []
        for eye, name in enumerate(("right", "left")):
            seating = self.keeper.tracker.seating(eye)
            found = f", pupil in {seating.finds / seating.frames:.0%}" if seating.frames and self.flowing() else ""
            parts.append(f"{name} {health['rates'][eye]:.0f} fps{found}")
        return "; ".join(filter(None, [*parts, f"{health['dropped']} dropped", health["problem"]]))


def _has_ended(descriptor: int) -> bool:
    """Whether a pipe has been closed; any data in it is thrown away."""
    try:
        return bool(select.select([descriptor], [], [], 0)[0]) and not os.read(descriptor, 1 << 16)
    except OSError:
        return True


def _peak_megabytes() -> float:
    """`getrusage` would count the process that started this one too."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
