"""The gaze file, in which the tracker keeps its newest sample for Frametop and any other reader."""

from __future__ import annotations

import ctypes
import errno
import math
import os
import struct
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop.native import Closing, Handle, library

if TYPE_CHECKING:
    from collections.abc import Sequence

_SAMPLE = struct.Struct("<d2f2I12f")
ABSENT = (math.nan, math.nan)  # the pair of an eye that is not in a sample
_LARGEST = 1e30  # fits a float32; a comparison with it also refuses NaN
_PROBLEMS = {
    errno.ELOOP: "it is a symbolic link",
    errno.EMLINK: "it has a second name (a hard link)",
    errno.EPERM: "it belongs to another user",
    errno.EEXIST: "something else is there",
}


class EyeSample(NamedTuple):
    gaze: tuple[float, float] | None  # yaw and pitch; None when the eye is not in this sample
    pupil: tuple[float, float] | None  # its centre, in pixels
    shift: tuple[float, float]  # of the pupil since the calibration, in pixels
    taught: bool  # a click has taught that shift


class GazeSample(NamedTuple):
    t: float  # of the newest frame in the sample
    yaw: float
    pitch: float
    right: EyeSample
    left: EyeSample
    n: int  # samples since the tracker started; a gap means that the reader missed some


def packed(
    t: float,
    yaw: float,
    pitch: float,
    right: Sequence[float] | None,
    left: Sequence[float] | None,
    shifts: Sequence[float],
    pupils: Sequence[float],
    taught: Sequence[bool],
) -> bytes:
    """A sample as the file holds it; see `GazeWriter.write`."""
    flags = (right is not None) + 2 * (left is not None) + 4 * bool(taught[0]) + 8 * bool(taught[1])
    eyes = *(ABSENT if right is None else right), *(ABSENT if left is None else left)
    return _SAMPLE.pack(t, yaw, pitch, flags, 0, *eyes, *shifts, *pupils)


class GazeWriter(Closing):
    """Publishes samples in an owner-only file. It carries on in an existing file, and leaves the file on closing."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = paths.gaze_file() if path is None else Path(path)
        self.handle = Handle("gaze_writer", os.fsencode(self.path))
        error = library.eyes_gaze_writer_open_file(self.handle)
        if error:
            raise self.failure(error)

    def write(
        self,
        t: float,
        yaw: float,
        pitch: float,
        right: Sequence[float] | None,
        left: Sequence[float] | None,
        shifts: Sequence[float] = (0.0, 0.0, 0.0, 0.0),
        pupils: Sequence[float] = ABSENT * 2,
        taught: Sequence[bool] = (False, False),
    ) -> bool:
        """Publishes a sample and wakes its readers.

        right, left: that eye's (yaw, pitch), or None.
        shifts, pupils: (right x, right y, left x, left y) in pixels; NaN for the pupil of an absent eye.
        taught: per eye, whether a click has taught its shift.

        One NaN would make Frametop's whole line unreadable, so a sample with no eye, or with a time, angle or shift
        that is not finite, is not published, and the result is False.
        """
        numbers = (t, yaw, pitch, *shifts, *(() if right is None else right), *(() if left is None else left))
        if (right is None and left is None) or not sum(map(abs, numbers)) < _LARGEST:
            return False
        sample = packed(t, yaw, pitch, right, left, shifts, pupils, taught)
        error = library.eyes_gaze_writer_publish(self.handle, sample)
        if error:
            raise self.failure(error)
        return True

    def failure(self, error: int) -> EyesError:
        """What the library's errno value means."""
        return EyesError(f"{self.path}: cannot write the gaze file: {_PROBLEMS.get(error) or os.strerror(error)}")


class GazeReader(Closing):
    """Follows the gaze file, which may be missing, replaced, truncated or nonsense at any moment. For one thread.

    The file holds one sample, so a slow reader misses some and never falls behind.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = paths.gaze_file() if path is None else Path(path)
        self.handle = Handle("gaze_reader", os.fsencode(self.path))
        self._fields = ctypes.create_string_buffer(_SAMPLE.size)

    def read(self, timeout: float = 1.0) -> GazeSample | None:
        """A sample published since the last `read`, or since opening; None after `timeout` seconds or on a signal.

        Sleeps without the GIL: on a futex, or by polling every 4 ms under a tracker that wakes nobody.
        """
        return self._sample() if library.eyes_gaze_reader_next(self.handle, timeout, self._fields) else None

    def latest(self) -> GazeSample | None:
        """The sample in the file, without waiting. A stopped tracker leaves its last one behind: check `t`."""
        return self._sample() if library.eyes_gaze_reader_latest(self.handle, self._fields) else None

    def _sample(self) -> GazeSample:
        fields = _SAMPLE.unpack(self._fields)
        t, yaw, pitch, flags, n = fields[:5]

        def eye(index: int) -> EyeSample:
            gaze, shift, pupil = (fields[first + 2 * index : first + 2 * index + 2] for first in (5, 9, 13))
            seen = flags >> index & 1 and math.isfinite(sum(gaze))
            located = seen and math.isfinite(sum(pupil))
            return EyeSample(gaze if seen else None, pupil if located else None, shift, bool(flags >> 2 + index & 1))

        return GazeSample(t, yaw, pitch, eye(0), eye(1), n)
