"""The thread behind the webcam's page: it tracks each frame, and keeps what the page's calls refer to."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from eyes.io.camera import Camera
from eyes.io.table import write_csv
from eyes.maths.arrays import Floats, Image
from eyes.sim.face_video import Sitter
from eyes.webcam import Face, ScreenGaze, WebcamTracker, measure
from eyes.webcam.landmarks import as_bgr
from eyes.webcam.recording import GAZE_COLUMNS, gaze_row

_FEWEST_FRAMES = 3  # of a look; a slow camera's dots stay until it has them
_LONGEST_WAIT = 10.0  # seconds, for those frames
_KEPT_FRAMES = 8000
_CLOCK_STEP = 1.0  # seconds; the frames' clock stands still while the machine sleeps


class Seen(NamedTuple):
    t: float
    brightness: float  # only while the lag is measured
    measurements: Floats | None


class WebcamFeed:
    """Tracks `source` until closed. Hold `changed` to use the tracker or `frames`.

    `gaze_file` gets every frame's gaze. `on_end` is called when the frames end or fail.
    """

    def __init__(
        self, source: Camera | Sitter, tracker: WebcamTracker, gaze_file: Path | None, on_end: Callable[[], object]
    ) -> None:
        self.source, self.tracker = source, tracker
        self.changed = threading.Condition()
        self.frames: deque[Seen] = deque(maxlen=_KEPT_FRAMES)
        self.image: Image | None = None
        self.face: Face | None = None
        self.gaze: ScreenGaze | None = None
        self.timing_until = -math.inf  # the loopback needs every frame's brightness, so nothing slower runs meanwhile
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(gaze_file, on_end), name="webcam")

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Raises whatever ended the frames early."""
        self.source.close()
        self._thread.join()
        if self._failure:
            raise self._failure

    def wait_for_look(self, t0: float, t1: float) -> float:
        """Waits for a look's frames, and gives its end, which is later if they were few."""

        def end() -> float | None:
            times = [t for frame in self.frames if (t := frame.t - self.tracker.lag) >= t0]
            enough = len(times) >= _FEWEST_FRAMES and times[-1] >= t1
            return max(t1, times[_FEWEST_FRAMES - 1] + 1e-3) if enough else None

        with self.changed:
            return self.changed.wait_for(end, _LONGEST_WAIT) or t1

    def _run(self, gaze_file: Path | None, on_end: Callable[[], object]) -> None:
        try:
            if gaze_file:
                write_csv(gaze_file, GAZE_COLUMNS, self._track())
            else:
                deque(self._track(), maxlen=0)
        except Exception as error:
            self._failure = error
        finally:
            on_end()

    def _track(self) -> Iterator[tuple[Any, ...]]:
        to_unix = -math.inf
        try:
            for t, frame in self.source:
                if abs((offset := time.time() - time.monotonic()) - to_unix) > _CLOCK_STEP:
                    to_unix = offset
                when, *rest = self._take(t, as_bgr(frame))
                yield when + to_unix, *rest
        except Exception as error:  # the gaze so far is still written
            self._failure = error

    def _take(self, t: float, image: Image) -> tuple[Any, ...]:
        reader, timing = self.tracker.reader, t < self.timing_until
        sample = "measuring the lag" if timing else reader.read(t, image)
        face = reader.faces.face
        readable = face and not (timing or reader.faces.why)
        seen = Seen(t, _brightness(image, face) if timing else math.nan, measure(face) if face and readable else None)
        with self.changed:
            self.image, self.face, self.gaze = image, face, self.tracker.feed_sample(t, sample)
            self.frames.append(seen)
            self.changed.notify_all()
            return gaze_row(t - self.tracker.lag, self.gaze, self.tracker.why)


def _brightness(image: Image, face: Face | None) -> float:
    """Of the face, which the screen lights most; without one, of the whole picture."""
    left, top, width, height = cv2.boundingRect(np.maximum(face.points, 0).astype(np.int32)) if face else (0, 0, 0, 0)
    part = image[top : top + height, left : left + width]
    return sum(cv2.mean(part if part.size else image)[:3]) / 3
