"""Frames file to tracker to gaze file."""

import ctypes
import math
import struct
from collections.abc import Callable

from eyes.errors import EyesError
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import Frame, FramesReader
from eyes.frametop.gaze_file import ABSENT, GazeWriter, packed
from eyes.frametop.journal import log_rarely
from eyes.frametop.native import library
from eyes.headset.gaze import Gaze
from eyes.headset.tracker import Tracker

Witness = Callable[[Frame, Gaze | None], None]

_PUMPED = struct.Struct("<d2Iii")
_READER_GAVE_UP, _PAUSED, _REFUSED = range(3)


class Pump:
    """Leaves the frames to the core for as long as nothing in Python needs them, which halves the daemon's cost."""

    def __init__(self, frames: FramesReader, gaze: GazeWriter) -> None:
        self._frames, self._gaze = frames, gaze
        self._pumped = ctypes.create_string_buffer(_PUMPED.size)
        self.counts = [0, 0]  # frames examined
        self.frame_at = -math.inf  # when the last was, on the raw clock

    def run(self, tracker: Tracker, seconds: float, witness: Witness | None = None) -> bool:
        """Tracks one frame or more within `seconds`, and shows each to `witness` once its sample is published.

        Gives False when no more come in that time, on a signal, or when a descriptor that the reader watches is ready.
        """
        if witness or not (unattended := tracker.unattended()):
            return self._feed_one(tracker, seconds, witness)
        shifts, taught = _standing(tracker)
        standing = packed(0, 0, 0, None, None, shifts, ABSENT * 2, taught)
        library.eyes_pump(self._frames.handle, unattended.address, self._gaze.handle, standing, seconds, self._pumped)
        last_at, right, left, error, end = _PUMPED.unpack(self._pumped)
        if right or left:
            self.counts, self.frame_at = [self.counts[0] + right, self.counts[1] + left], last_at
            tracker.catch_up()
        if error:
            log_rarely("gaze", str(self._gaze.failure(error)))
        return self._feed_one(tracker, 0) if end == _REFUSED else end == _PAUSED

    def _feed_one(self, tracker: Tracker, seconds: float, witness: Witness | None = None) -> bool:
        if not (frame := self._frames.read(seconds)):
            return False
        self.counts[frame.camera] += 1
        self.frame_at = raw_clock()
        gaze = tracker.feed(frame.camera, frame.t, frame.pixels)
        if gaze and self._frames.intact():
            shifts, taught = _standing(tracker)
            right, left = (((seen and tracker.pupil(eye)) or ABSENT)[:2] for eye, seen in enumerate(gaze[3:5]))
            try:
                self._gaze.write(*gaze[:5], shifts, right + left, taught)
            except EyesError as error:
                log_rarely("gaze", str(error))
        if witness:
            witness(frame, gaze)
        return True


def _standing(tracker: Tracker) -> tuple[tuple[float, ...], tuple[bool, bool]]:
    """The part of a sample that only Python changes: both shifts, and whether clicks taught them."""
    return (*tracker.shift(0), *tracker.shift(1)), (tracker.clicks(0) > 0, tracker.clicks(1) > 0)
