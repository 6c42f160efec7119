"""Follows a running tracker for the live page: its pictures with their fits, and its recent gaze."""

import base64
import math
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from eyes.errors import EyesError
from eyes.frametop.details import Detail, DetailsReader
from eyes.frametop.frames_file import HEIGHT, WIDTH, Frame, FramesReader
from eyes.interop.streams import Sampler
from eyes.io.frames import cv2

KEPT = 12_000  # frames per camera: a minute at the highest rate

# Seconds.
IDLE_AFTER = 15.0  # without a page asking, the tracker is left alone
STOPPED_AFTER = 1.0
FIT_WAIT = 0.03  # for the tracker to finish the frame that is about to be shown

_BRIGHTER = np.round(255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8)  # infrared pictures are dark


class Monitor:
    """Keeps each camera's recent details, on a thread of its own, for as long as somebody uses them."""

    def __init__(self, name: str, frames_file: Path) -> None:
        self.boxes = [(0, 0, WIDTH, HEIGHT)] * 2  # of each picture between its black bars: x, y, width, height
        self.problem: str | None = None
        self._name, self._frames = name, FramesReader(frames_file, wrap=np.asarray)
        self._details = [deque[Detail](maxlen=KEPT), deque[Detail](maxlen=KEPT)]
        self._changed, self._reading = threading.Condition(), threading.Lock()
        self._used, self._closing = -math.inf, False
        self._shown: list[tuple[float, float]] = [(math.nan, -math.inf)] * 2  # a frame's time, and when it was new
        self._wake, self._sampler = threading.Event(), Sampler()
        self._thread = threading.Thread(target=self._follow, name="details", daemon=True)
        self._thread.start()

    def keep_alive(self) -> None:
        self._used = time.monotonic()
        self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join()
        with self._reading:
            self._frames.close()

    def wait_for(self, t: float, seconds: float) -> None:
        """Waits until the tracker has seen a frame taken after `t`."""
        self.keep_alive()
        with self._changed:
            self._changed.wait_for(lambda: any(kept and kept[-1].sighting.t >= t for kept in self._details), seconds)

    def between(self, t0: float, t1: float) -> list[Detail]:
        """That span's frames of one camera, the busier. The other's come at nearly the same moments and add nothing."""
        with self._changed:
            right, left = (_newest(kept, t0) for kept in self._details)
        return [detail for detail in max(left, right, key=len) if detail.sighting.t <= t1]

    def since(self, sent: float) -> list[Detail]:
        """Both cameras' details that the tracker sent after that time, in order."""
        self.keep_alive()
        with self._changed:
            details = [detail for kept in self._details for detail in _newest(kept, sent, by_frame=False)]
        return sorted(details, key=lambda detail: detail.sent)

    def picture(self, eye: int) -> dict[str, Any] | None:
        """That camera's newest picture, with the fit of that very frame; None if the camera has stopped."""
        self.keep_alive()
        with self._reading:
            frame = self._frames.latest(eye)
        if not frame:
            return None
        if frame.t != self._shown[eye][0]:
            self._shown[eye] = frame.t, time.monotonic()
        elif time.monotonic() - self._shown[eye][1] > STOPPED_AFTER:
            return None
        x, y, width, height = cv2.boundingRect(frame.pixels[1:])  # the first row holds the headset's time stamp
        self.boxes[eye] = (x, y and y + 1, width, height + (not y)) if width else (0, 0, WIDTH, HEIGHT)
        jpeg = cv2.imencode(".jpg", cv2.LUT(frame.pixels, _BRIGHTER), [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
        view: dict[str, Any] = {"jpeg": base64.b64encode(jpeg.tobytes()).decode(), "box": self.boxes[eye]}
        if detail := self._detail_of(frame):
            pupil = detail.sighting.pupil
            view |= {"pupil": pupil and pupil._asdict(), "reason": detail.sighting.reason}
        return view

    def _detail_of(self, frame: Frame) -> Detail | None:
        kept = self._details[frame.camera]
        with self._changed:
            self._changed.wait_for(lambda: kept and kept[-1].sighting.t >= frame.t, FIT_WAIT)
            recent = [kept[-back] for back in range(1, min(len(kept), 16) + 1)]
        return next((detail for detail in recent if detail.sighting.t == frame.t), None)

    def _follow(self) -> None:
        while self._wake.wait() and not self._closing:
            self._wake.clear()
            with DetailsReader(self._name, stale=IDLE_AFTER) as reader:
                while time.monotonic() - self._used < IDLE_AFTER and not self._closing:
                    try:
                        if detail := reader.read(0.2):
                            self._keep(detail)
                    except EyesError as error:
                        self.problem = str(error)

    def _keep(self, detail: Detail) -> None:
        kept, self.problem = self._details[detail.eye], None
        detail = detail._replace(gaze=self._sampler(detail.eye, detail.sighting, detail.gaze).gaze)  # never a held one
        with self._changed:
            if kept and detail.sighting.t < kept[-1].sighting.t:  # a replay has started again
                kept.clear()
            kept.append(detail)
            self._changed.notify_all()


def _newest(kept: deque[Detail], after: float, by_frame: bool = True) -> list[Detail]:
    found = []
    for detail in reversed(kept):
        if (detail.sighting.t if by_frame else detail.sent) <= after:
            break
        found.append(detail)
    return found[::-1]
