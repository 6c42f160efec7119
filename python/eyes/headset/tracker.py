"""Frames in, gaze out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyes._gaze import Binocular, Stream, Unattended
from eyes.errors import EyesError
from eyes.headset.baselines import ClickMethod, GlintMethod, PupilMethod, SlipMethod
from eyes.headset.calibration import Calibration, Dot
from eyes.headset.camera import Camera, usable
from eyes.headset.checks import direction, finite
from eyes.headset.collector import Collector, dot_between
from eyes.headset.gaze import Event, Eye, Gaze, Movement, Pair
from eyes.headset.method import Evidence, Method
from eyes.headset.model.method import HeadsetMethod
from eyes.headset.pupil import REASONS, NoPupil, Pupil
from eyes.headset.reports import (
    DotRefused,
    DotView,
    EyeLesson,
    EyeStatus,
    Lesson,
    NotCalibrated,
    NotCalibrating,
    Seating,
    Sighting,
    Status,
)
from eyes.io.json_files import numbers, pair, reading

METHODS: dict[str, type[Method]] = {
    "pupil": PupilMethod,
    "glint": GlintMethod,
    "slip": SlipMethod,
    "clicks": ClickMethod,
    "eyes": HeadsetMethod,
}
BASELINES = ("pupil", "glint", "slip", "clicks")  # Frametop's four
DEFAULT_METHOD = "eyes"

STATE_VERSION = 1
KEPT_SECONDS = 12.0  # of finds, for late clicks
KEPT_WHILE_CALIBRATING = 60.0
CLICK_LOOK = 0.3  # seconds before a click


class Tracker:
    """Turns the frames of one or two eye cameras into gaze.

    It touches no file, socket or clock: every time is an argument, in seconds on the frames' clock. Use it from one
    thread at a time. Every pair of eyes that it takes or gives is (right, left).

    `method` is "eyes", or one of Frametop's four in BASELINES. `lean` counts that eye twice in the combined gaze.
    """

    def __init__(
        self, calibration: Calibration | None = None, *, method: str = DEFAULT_METHOD, lean: Eye | str | None = None
    ) -> None:
        if method not in METHODS:
            raise EyesError(f"no method {method!r}; choose from {', '.join(METHODS)}")
        if lean not in _LEANS:
            raise EyesError(f"lean must be 'left', 'right' or None, not {lean!r}")
        self.method = method
        self.calibration: Calibration | None = None  # the one in use; set it with `use_calibration`
        self._stream = Stream()
        self._stream.kept_seconds, self._stream.lean = KEPT_SECONDS, _LEANS[lean]
        self._cameras = {eye: Camera(eye.value, self._stream) for eye in Eye}
        self._histories = [camera.history for camera in self._cameras.values()]
        self._model: Method | None = None
        self._collector: Collector | None = None
        if calibration is not None:
            self.use_calibration(calibration)

    def feed(self, eye: Eye | int, t: float, frame: ArrayLike) -> Gaze | None:
        """Takes one camera's frame. Gives the gaze, or None while uncalibrated or neither eye is seen.

        A time that is not finite or a frame that is not an image raises an EyesError and changes nothing.
        """
        camera, t = self._camera(eye), finite("a frame's time", t)
        finder = camera.finder
        return self._feed(camera.eye, t, finder.find(frame, t), finder.reason, finder.openness)

    def feed_pupil(
        self,
        eye: Eye | int,
        t: float,
        pupil: Pupil | None,
        reason: NoPupil | None = None,
        openness: float | None = None,
    ) -> Gaze | None:
        """`feed`, for a frame that has already been searched."""
        camera, t = self._camera(eye), finite("a frame's time", t)
        if pupil is not None and not isinstance(pupil, Pupil):
            raise EyesError(f"expected a Pupil or None, not {type(pupil).__name__}; `feed` takes pictures")
        pupil = usable(pupil)
        openness = (pupil.openness if pupil else 0.0) if openness is None else finite("openness", openness)
        return self._feed(camera.eye, t, pupil, None if pupil else reason, openness)

    def start_calibration(self) -> None:
        """Starts collecting dots afresh. The calibration in use stays until `fit_calibration` succeeds."""
        self._collector, self._stream.kept_seconds = Collector(self._histories), KEPT_WHILE_CALIBRATING

    def add_dot(self, t0: float, t1: float, yaw: float, pitch: float) -> tuple[DotView, DotView]:
        """Says that the wearer looked at (yaw, pitch) from t0 to t1, and gives how each eye was seen.

        One good eye is enough. Raises DotRefused or NotCalibrating, and an EyesError for nonsense.
        """
        return self._collecting().add_dot(t0, t1, yaw, pitch)

    def add_target(self, t: float, yaw: float, pitch: float) -> None:
        """Says where a moving dot was at `t`. Give ten or more a second, then call `fit_calibration` at once.

        `eyes.headset.pursuit.pursuit_target` is a good path, but any smooth one of 10 to 30 s will do, with or without
        still dots beside it. The eye's lag is allowed for. Raises NotCalibrating, and an EyesError for nonsense.
        """
        self._collecting().add_target(t, yaw, pitch)

    def fit_calibration(self) -> Calibration:
        """Fits the dots, still and moving, and starts to use the result, with shifts and click counts at zero.

        An eye with under 12 dots is left unmapped. Raises TooFewDots, or an EyesError if the eyes did not follow the
        dots; the old calibration then stays, and more dots can be added.
        """
        calibration = (self._collector or Collector(self._histories)).fit()
        self._adopt(calibration, METHODS[self.method].start(calibration, [(0.0, 0.0)] * 2, self._model), seated=True)
        self._collector, self._stream.kept_seconds = None, KEPT_SECONDS
        return calibration

    def use_calibration(self, calibration: Calibration, shifts: Sequence[Pair] = ((0, 0), (0, 0))) -> None:
        """Starts from a calibration made earlier or elsewhere, and each eye's last known shift in pixels."""
        if not isinstance(calibration, Calibration) or not calibration.mapped:
            raise EyesError("expected a Calibration that maps an eye; Calibration.load(path) reads one from a file")
        with reading("shift"):
            start = list(map(pair, numbers(shifts, 2, 2)))
        self._adopt(calibration, METHODS[self.method].start(calibration, start, self._model))

    def click(self, t: float, yaw: float, pitch: float, *, glance: bool = False) -> Lesson:
        """Says that the wearer looked at (yaw, pitch) in the 0.3 s before `t`, which may be 10 s ago.

        A `glance` is an ordinary mouse click near the gaze: weaker evidence, which neither ends a re-seat nor counts
        as a click. Raises NotCalibrated, and an EyesError for nonsense. A click that teaches nothing says why; a time
        with no frames before it, such as one far past `now`, is one of those.
        """
        return self._teach(t, yaw, pitch, Evidence.GLANCE if glance else Evidence.CLICK)

    def look(self, t: float, yaw: float, pitch: float) -> Lesson:
        """Like a glance, for another tracker's steady gaze, which may be biased by several degrees."""
        return self._teach(t, yaw, pitch, Evidence.LOOK)

    def adjusting(self, seconds: float) -> None:
        """Says that the wearer is moving the headset on purpose, for this long (0 to 10 s) after the newest frame."""
        seconds = min(max(finite("seconds", seconds), 0.0), 10.0)
        if self._model and self.now is not None:
            self._model.loosen(self.now + seconds)

    def clear_clicks(self) -> None:
        """Forgets what clicks taught about the mapping's shape. The calibration and the shift stay."""
        if self._model:
            self._model.forget_shape()

    def last(self, eye: Eye | int) -> Sighting | None:
        """That camera's newest frame: its pupil or why it has none, the eye's openness and its own gaze."""
        if not (newest := self._stream.newest(self._camera(eye).eye)):
            return None
        t, find, reason, openness, gaze = newest
        return Sighting(t, Pupil._make(find) if find else None, REASONS.get(reason), openness, gaze)

    def pupil(self, eye: Eye | int) -> Pupil | None:
        """The pupil behind that eye's newest gaze. Unlike `last`, it is there whenever the eye is in the sample."""
        find = self._stream.used(self._camera(eye).eye)
        return Pupil._make(find) if find else None

    def shift(self, eye: Eye | int) -> Pair:
        """That eye's shift in pixels, as in `status`, but cheap enough for every frame."""
        return self._model.shifts[eye] if self._camera(eye).mapped and self._model else (0.0, 0.0)

    def clicks(self, eye: Eye | int) -> int:
        """Clicks that taught that eye since the calibration or the last re-seat; cheap enough for every frame."""
        return self._camera(eye).clicks

    def seating(self, eye: Eye | int) -> Seating:
        """How that camera saw its eye in the second before the newest frame."""
        return self._camera(eye).history.seating(self.now or 0.0)

    @property
    def now(self) -> float | None:
        """The newest frame's time."""
        return self._stream.now

    @property
    def movement(self) -> Movement | None:
        """What the eyes are doing now, which includes blinking; None when they are lost or uncalibrated."""
        return _MOVEMENTS[self._stream.movement()]

    def events(self) -> list[Event]:
        """Hands over the fixations, saccades and blinks that ended since the last call (the newest 1,000)."""
        return [Event._make((_MOVEMENTS[movement], *rest)) for movement, *rest in self._stream.take_events()]

    def status(self) -> Status:
        eyes = self._eye_status(Eye.RIGHT), self._eye_status(Eye.LEFT)
        slips = [(*eye.slip_deg, eye.slip_sd or 0.0) for eye in eyes if eye.slip_deg]
        yaw, pitch, sd = np.mean(slips, axis=0).tolist() if slips else (0.0, 0.0, None)
        slip = (yaw, pitch) if slips else None
        dots = len(self._collector.dots) if self._collector else 0
        return Status(self._model is not None, self._collector is not None, dots, eyes, slip, sd)

    def to_dict(self) -> dict[str, Any]:
        """The calibration and all that has been learnt since, as plain lists and numbers with a version."""
        return {
            "version": STATE_VERSION,
            "method": self.method,
            "calibration": self.calibration and self.calibration.to_dict(),
            "shifts": [list(self.shift(eye)) for eye in Eye],
            "learnt": self._model and self._model.to_dict(),
        }

    def restore(self, stored: Any) -> None:
        """Carries on from `to_dict`, as after a re-seat. Anything damaged or newer raises an EyesError, harmlessly.

        From another method's state it takes the calibration and the shifts.
        """
        with reading("tracker's state", stored, STATE_VERSION):
            if stored["calibration"] is None:
                return
            calibration = Calibration.from_dict(stored["calibration"])
            method, shifts = METHODS[self.method], list(map(pair, numbers(stored["shifts"], 2, 2)))
            if stored["method"] == self.method:
                model = method.from_dict(calibration, shifts, stored["learnt"])
            else:
                model = method.start(calibration, shifts, None)
        self._adopt(calibration, model)

    def unattended(self) -> Unattended | None:
        """For the daemon: `feed` as C++ can call it, unless the method needs Python for each frame.

        It holds until the next call that changes this tracker. `catch_up` has to follow its frames.
        """
        mapper = self._model.mapper if self._model else None
        if not (mapper is None or isinstance(mapper, Binocular)):
            return None
        right, left = (camera.finder.searcher() for camera in self._cameras.values())
        return Unattended(self._stream, right, left, mapper)

    def catch_up(self) -> None:
        """Does the slow work that `unattended` frames call for."""
        if self._model:
            self._model.catch_up()

    def _feed(self, eye: int, t: float, pupil: Pupil | None, reason: NoPupil | None, openness: float) -> Gaze | None:
        stream, model = self._stream, self._model
        if stream.breaks(eye, t):
            self._interrupt(t)
        mapper = model.mapper if model else None
        sample = stream.feed(eye, t, pupil, _STATUSES.get(reason, 0), openness, mapper, _MOVEMENTS)
        if model:
            model.catch_up()
        return tuple.__new__(Gaze, sample) if sample else None

    def _camera(self, eye: Any) -> Camera:
        try:
            return self._cameras[eye]
        except (KeyError, TypeError):
            raise EyesError(f"the eye must be Eye.RIGHT (0) or Eye.LEFT (1), not {eye!r:.40}") from None

    def _adopt(self, calibration: Calibration, model: Method, seated: bool = False) -> None:
        self.calibration, self._model = calibration, model
        self._stream.map(*(eye in calibration.mapped for eye in Eye))
        for eye, camera in self._cameras.items():
            camera.restart(eye in calibration.mapped)
            camera.reseat &= not seated
        if not seated:
            model.interrupt(-math.inf)

    def _interrupt(self, t: float) -> None:
        self._stream.interrupt(t)
        for camera in self._cameras.values():
            camera.restart(camera.mapped)
        if self._model:
            self._model.interrupt(t)

    def _collecting(self) -> Collector:
        if self._collector is None:
            raise NotCalibrating
        return self._collector

    def _teach(self, t: float, yaw: float, pitch: float, evidence: Evidence) -> Lesson:
        if self._model is None:
            raise NotCalibrated
        t, target = finite("t", t), direction(yaw, pitch)
        views, dot = dot_between(self._histories, t - CLICK_LOOK, t, target)
        right, left = looks = [
            look if self._cameras[eye].mapped else None for eye, look in zip(Eye, dot.looks, strict=True)
        ]
        if not (right or left):
            reason = "only an unmapped eye was seen" if any(dot.looks) else str(DotRefused(views))
            return Lesson((None, None), None, reason)
        before = list(self._model.shifts)
        measured, miss = self._model.teach(t, Dot(target, (right, left)), evidence)
        for camera, shift in zip(self._cameras.values(), measured, strict=True):
            if shift and evidence is Evidence.CLICK:
                camera.reseat, camera.clicks = False, camera.clicks + 1
        on_right, on_left = (
            look and EyeLesson(look.pupil, measured[eye], before[eye], self.shift(eye))
            for eye, look in enumerate(looks)
        )
        return Lesson((on_right, on_left), miss, None if any(measured) else f"this {evidence.value} was not believed")

    def _eye_status(self, eye: Eye) -> EyeStatus:
        fit = self.calibration and self.calibration.fits[eye]
        if not (fit and self._model):
            return EyeStatus()
        camera, model, shift, jump = self._cameras[eye], self._model, self.shift(eye), self._model.jump(eye)
        yaw, pitch = (np.linalg.pinv(fit.where.slope((0, 0))) @ shift).tolist()
        weights = model.weights[0], model.weights[1] * self._stream.lean
        slip, share = ((yaw, pitch), model.slip_sd(eye)), weights[eye] / math.fsum(weights)
        return EyeStatus(True, camera.reseat, camera.clicks, shift, *slip, jump is not None, jump or (0.0, 0.0), share)


_MOVEMENTS = (None, *Movement)  # by the core's number
_STATUSES: dict[NoPupil | None, int] = {reason: status for status, reason in REASONS.items()}
_LEANS = {None: 1.0, Eye.LEFT: 2.0, "left": 2.0, Eye.RIGHT: 0.5, "right": 0.5}  # the left eye's weight is multiplied by
