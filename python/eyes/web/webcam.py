"""The webcam's page: calibration, validation, the timing loopback, clicks, and enrolment for eye contact."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from eyes.errors import EyesError
from eyes.io.camera import Camera
from eyes.maths.arrays import Floats
from eyes.sim.face_video import Sitter
from eyes.web.server import Server
from eyes.web.webcam_feed import WebcamFeed
from eyes.webcam import MEASUREMENTS, WebcamTracker, estimate_lag, flip_schedule, strip_box, validation
from eyes.webcam.calibration import checked_screen
from eyes.webcam.contact import ContactClassifier, enrol

_LONGEST_LOOPBACK = 30.0  # seconds; tracking resumes by itself if the page is closed during one


@dataclass(frozen=True)
class Outputs:
    """Files to keep up to date. No picture is ever written."""

    gaze: Path | None = None
    calibration: Path | None = None
    classifier: Path | None = None


class WebcamPage:
    """Tracks `source`, and serves the page until closed: for gaze, or with `contact` for eye contact.

    `pace` scales how long each dot stays. `on_end` is called when the frames end or fail.
    """

    def __init__(
        self,
        source: Camera | Sitter,
        tracker: WebcamTracker,
        *,
        contact: bool = False,
        classifier: ContactClassifier | None = None,
        outputs: Outputs | None = None,
        pace: float = 1.0,
        port: int = 0,
        on_end: Callable[[], object] = lambda: None,
    ) -> None:
        self._tracker, self._contact, self._classifier = tracker, contact, classifier
        self._outputs, self._pace = outputs or Outputs(), pace
        self._feed = WebcamFeed(source, tracker, self._outputs.gaze, on_end)
        self._enrolment: dict[bool, list[Floats]] = {True: [], False: []}
        calls: list[Callable[..., Any]] = [self.settings, self.state, self.picture, self.show, self.seen, self.begin]
        calls += [self.dot, self.fit, self.validate, self.click, self.flips, self.lag, self.look, self.enrol]
        self.server = Server("webcam.html", {call.__name__: call for call in calls}, port=port)
        self._feed.start()

    def close(self) -> None:
        try:
            self._feed.close()
        finally:
            self.server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The page's calls

    def settings(self) -> dict[str, Any]:
        timing = {"settle": validation.SETTLE, "calibration": validation.CALIBRATION_HOLD}
        timing |= {"validation": validation.VALIDATION_HOLD, "head": validation.HEAD_HOLD, "enrolment": 1.5}
        return {
            "features": self._tracker.features,
            "contact": self._contact,
            "demo": isinstance(self._feed.source, Sitter),
            "saves": bool(self._outputs.classifier if self._contact else self._outputs.calibration),
            "seconds": {name: self._pace * value for name, value in timing.items()},
            "dots": {"calibration": validation.CALIBRATION_DOTS, "validation": validation.VALIDATION_DOTS},
            "measurements": MEASUREMENTS,
        }

    async def state(self) -> dict[str, Any]:
        feed, classifier = self._feed, self._classifier
        with feed.changed:
            recent, face, gaze, why = list(islice(reversed(feed.frames), 30)), feed.face, feed.gaze, self._tracker.why
        if not recent or time.monotonic() - recent[0].t > 2:
            recent, face, gaze, why = [], None, None, feed.source.problem or "no frames"
        values = recent[0].measurements if recent else None
        known = classifier and values is not None and classifier.knows(values)
        return {
            "rate": (len(recent) - 1) / (recent[0].t - recent[-1].t or 1) if recent else 0,
            "why": why,
            "gaze": gaze._asdict() if gaze else None,
            "box": np.divide(strip_box(face), face.size * 2).tolist() if face else None,
            "calibrated": bool(self._tracker.calibration),
            "lag": self._tracker.lag,
            "values": None if values is None else values.tolist(),
            "range": classifier.training_range.T.tolist() if classifier else None,
            "contact": float(classifier.probability(values)) if classifier and values is not None and known else None,
        }

    def picture(self) -> bytes | None:
        if (image := self._feed.image) is None:
            return None
        step = max(image.shape[1] // 640, 1)
        return cv2.imencode(".jpg", image[::step, ::step])[1].tobytes()

    async def show(self, t: float, scene: dict[str, float]) -> None:
        """Tells a simulated sitter what the page shows."""
        if isinstance(sitter := self._feed.source, Sitter):
            sitter.show(float(t), **{name: min(max(float(value), 0), 1) for name, value in scene.items()})

    def seen(self, t0: float, t1: float) -> float:
        return self._feed.wait_for_look(t0, t1)

    def begin(self, screen: list[float], calibrated: bool = False) -> None:
        """Starts a task, which ends any that was left. One that must be `calibrated` is refused on another screen."""
        with self._feed.changed:
            self._tracker.screen, self._feed.timing_until = checked_screen(screen), -math.inf
            self._enrolment = {True: [], False: []}
            self._tracker.start_calibration()
            if calibrated:
                self._tracker.checked_calibration()

    def dot(self, t0: float, t1: float, x: float, y: float, moving: bool = False) -> None:
        with self._feed.changed:
            (self._tracker.add_head_movement if moving else self._tracker.add_dot)(t0, t1, x, y)

    def fit(self) -> dict[str, float]:
        with self._feed.changed:
            calibration = self._tracker.fit_calibration()
        self._save_calibration()
        return {"dots": len(calibration.targets), "error": calibration.held_out_error}

    def validate(self, dots: list[list[float]]) -> dict[str, Any]:
        with self._feed.changed:
            result = self._tracker.validate(dots)
        columns = {name: column.tolist() for name, column in result.dots.items()}
        return {"error": result.error, "summary": str(result), "dots": columns}

    def click(self, t: float, x: float, y: float) -> str:
        self.seen(t - 0.3, t)
        with self._feed.changed:
            taught = self._tracker.click(t, x, y)
        self._save_calibration()
        return taught

    def flips(self) -> list[float]:
        """Starts the loopback, and gives how long each level lasts. The pace never hastens it."""
        self._feed.timing_until = time.monotonic() + _LONGEST_LOOPBACK
        return [*np.diff(flip_schedule()[0]).tolist(), 0.7]

    def lag(self, times: list[float]) -> dict[str, Any]:
        """Ends the loopback. The screen went dark at the first time, and flipped at each other."""
        with self._feed.changed:
            self._feed.timing_until = -math.inf
            frames = np.reshape([frame[:2] for frame in self._feed.frames if times and frame.t >= times[0]], (-1, 2))
            result = estimate_lag(times, np.arange(len(times)) % 2, frames[:, 0], frames[:, 1])
            if result.verdict == "ok":
                self._tracker.lag = result.lag
        self._save_calibration()
        return asdict(result)

    def look(self, t0: float, t1: float, contact: bool) -> None:
        with self._feed.changed:
            rows = [row for t, _, row in self._feed.frames if t0 <= t - self._tracker.lag <= t1 and row is not None]
        if not rows:
            raise EyesError("no open eyes were seen")
        self._enrolment[bool(contact)].append(np.array(rows))

    def enrol(self) -> float:
        self._classifier, area = enrol(self._enrolment[True], self._enrolment[False])
        if self._outputs.classifier:
            self._classifier.save(self._outputs.classifier)
        return area

    def _save_calibration(self) -> None:
        if self._outputs.calibration and self._tracker.calibration:
            self._tracker.calibration.save(self._outputs.calibration)
