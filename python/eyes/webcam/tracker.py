"""Follows one person's gaze on a screen. It touches no camera, file or clock: frames and times are arguments."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby
from numbers import Real
from operator import add, itemgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.maths.arrays import Floats
from eyes.webcam.calibration import Look, ScreenCalibration, checked_lag, checked_screen
from eyes.webcam.features import FeatureReader, Sample, feature_kind
from eyes.webcam.validation import Validation, score

HISTORY_FRAMES = 20_000  # over five minutes at 60 frames a second
_LONGEST_GAP = 0.5  # seconds; frames further apart are not averaged
_CLICK_SPAN = 0.3  # seconds before a click in which the eyes rest on its place
_HEAD_PART = 0.2  # seconds of a head movement that make one look
_STRAY_CLICK = 0.25  # of the diagonal
_SAME_SHAPE = 0.05  # by how much two screens' proportions may differ
_HEAD_MOVED, _HEAD_LOST = 1.5, 8.0  # of `ScreenCalibration.novelty`


class ScreenGaze(NamedTuple):
    t: float  # the mean time of the averaged frames, less the lag
    x: float  # fractions of the screen from its top left; beyond 0 to 1 when looking past it
    y: float
    head_moved: bool  # the head is where the calibration has not seen it, so expect a larger error


class WebcamTracker:
    """Frames in, gaze out. Close it, or use it in a `with` block.

    features: "embedding", "geometry" or "reflection". A `calibration` brings its own features, screen and lag.
    screen: width and height in pixels.
    smoothing: how many frames are averaged.
    lag: seconds from the screen to the frames' times. Dots, clicks and gaze are all on the screen's time.
    """

    def __init__(
        self,
        features: str = "embedding",
        *,
        screen: Sequence[float] = (1920, 1080),
        smoothing: int = 5,
        lag: float = 0.0,
        calibration: ScreenCalibration | None = None,
        face_model: PathLike | None = None,
        embedding_model: PathLike | None = None,
    ) -> None:
        if calibration:
            features, screen, lag = calibration.features, calibration.screen, calibration.lag
        feature_kind(features)
        if not (isinstance(smoothing, int) and 1 <= smoothing <= 100):
            raise EyesError(f"smoothing must be from 1 to 100 frames, not {smoothing!r}")
        self.features, self.screen, self.calibration = features, checked_screen(screen), calibration
        self.lag = lag
        self.why: str | None = "no frame yet"  # why the last frame gave no gaze
        self._models = face_model, embedding_model
        self._reader: FeatureReader | None = None
        self._history: list[tuple[float, Sample | str]] = []
        self._recent: deque[Sample] = deque(maxlen=smoothing)
        self._looks: list[Look] = []
        self._doubted: tuple[Look, Floats] | None = None

    @property
    def lag(self) -> float:
        return self._lag

    @lag.setter
    def lag(self, seconds: float) -> None:
        self._lag = checked_lag(seconds)
        if self.calibration:
            self.calibration.lag = self._lag

    @property
    def reader(self) -> FeatureReader:
        """Loads the models on first use."""
        if not self._reader:
            self._reader = FeatureReader(self.features, face_model=self._models[0], embedding_model=self._models[1])
        return self._reader

    def feed(self, t: float, frame: ArrayLike) -> ScreenGaze | None:
        """The gaze after a BGR frame captured at `t`, or None with the reason in `why`."""
        _check_numbers(t=t)
        return self.feed_sample(t, self.reader.read(t, frame))

    def feed_sample(self, t: float, sample: Sample | str) -> ScreenGaze | None:
        """The same for what a `FeatureReader` made of the frame."""
        self.remember([(t, sample)])
        result = self._gaze(self._recent, sample)
        self.why = result if isinstance(result, str) else None
        return None if isinstance(result, str) else result

    def remember(self, samples: Sequence[tuple[float, Sample | str]]) -> None:
        """Keeps (t, sample) pairs for dots and clicks to refer to: all of these, and minutes of earlier ones."""
        if len(self._history) > 2 * HISTORY_FRAMES:
            del self._history[:-HISTORY_FRAMES]
        if samples and self._history and samples[0][0] < self._history[-1][0]:
            self._history.clear()  # time went back, so this is another recording
        self._history += samples

    def start_calibration(self) -> None:
        """Forgets the dots so far. The old calibration serves until a new one is fitted."""
        self._looks = []

    def add_dot(self, t0: float, t1: float, x: float, y: float) -> None:
        """The eyes rested on (x, y) from t0 to t1. A refused dot raises an EyesError that says why."""
        self._looks.append(Look.of("dot", _place(x, y), self._samples(t0, t1)))

    def add_head_movement(self, t0: float, t1: float, x: float, y: float) -> None:
        """The eyes stayed on (x, y) from t0 to t1 while the head moved about, which teaches the correction for it."""
        place, parts = _place(x, y), groupby(self._samples(t0, t1), lambda sample: sample.t // _HEAD_PART)
        self._looks += [Look.of("head", place, list(part)) for _, part in parts]

    def fit_calibration(self) -> ScreenCalibration:
        self.calibration = ScreenCalibration.checked(self.features, self.screen, self._looks, self.lag)
        self._doubted = None
        return self.calibration

    def click(self, t: float, x: float, y: float) -> str:
        """Learns from a click at (x, y), and says what it taught. A far one counts only if the next bears it out."""
        calibration, place = self.checked_calibration(), _place(x, y)
        _check_numbers(t=t)
        try:
            look = Look.of("click", place, self._samples(t - _CLICK_SPAN, t))
        except EyesError as error:
            return f"nothing: {error}"
        if mismatch := calibration.mismatch(look.source):
            return f"nothing: {mismatch}"
        miss = place - calibration.predict(look.features, look.head)
        size, lessons = float(calibration.share_of_diagonal(miss)), [look]
        doubted, self._doubted = self._doubted, None
        if size > _STRAY_CLICK:
            if not doubted or calibration.share_of_diagonal(miss - doubted[1]) > _STRAY_CLICK / 2:
                self._doubted = look, miss
                return f"nothing yet: the gaze was {size:.0%} of the diagonal away"
            lessons.insert(0, doubted[0])
        self.calibration = calibration.with_clicks(lessons)
        return f"a miss of {size:.1%} of the diagonal"

    def validate(self, dots: Iterable[Sequence[float]]) -> Validation:
        """Scores looks of (t0, t1, x, y) among the frames fed so far. They teach nothing."""
        calibration, targets, gazes = self.checked_calibration(), [], []
        for t0, t1, x, y in dots:
            recent: deque[Sample] = deque(maxlen=self._recent.maxlen)
            found = [self._gaze(recent, sample) for sample in self._span(t0, t1)]
            targets.append(_place(x, y))
            gazes.append(np.array([(g.x, g.y) for g in found if not isinstance(g, str)]).reshape(-1, 2))
        return score(calibration, math.hypot(*self.screen), targets, gazes)

    def checked_calibration(self) -> ScreenCalibration:
        """The calibration, or an EyesError if there is none for a screen of this shape."""
        if not self.calibration:
            raise EyesError("not calibrated yet")
        (width, height), (fitted_width, fitted_height) = self.screen, self.calibration.screen
        if abs(math.log(width * fitted_height / (height * fitted_width))) > _SAME_SHAPE:
            sizes = f"{fitted_width:g} x {fitted_height:g}, not {width:g} x {height:g}"
            raise EyesError(f"the calibration is for a screen of {sizes}; calibrate again")
        return self.calibration

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _gaze(self, recent: deque[Sample], sample: Sample | str) -> ScreenGaze | str:
        calibration = self.calibration
        if calibration and not isinstance(sample, str):
            sample = calibration.mismatch(sample.source) or sample
        if isinstance(sample, str) or (recent and not 0 <= sample.t - recent[-1].t <= _LONGEST_GAP):
            recent.clear()
        if isinstance(sample, str):
            return sample
        recent.append(sample)
        if not calibration:
            return "not calibrated"
        t, features, head = (reduce(add, map(itemgetter(field), recent)) / len(recent) for field in range(3))
        novelty = calibration.novelty(head)
        if novelty > _HEAD_LOST:
            return "the head is too far from where it was calibrated"
        x, y = calibration.predict(features, head).tolist()
        return ScreenGaze(float(t) - self.lag, x, y, novelty > _HEAD_MOVED)

    def _span(self, t0: float, t1: float) -> list[Sample | str]:
        _check_numbers(t0=t0, t1=t1)
        first = bisect_left(self._history, t0 + self._lag, key=itemgetter(0))
        last = bisect_right(self._history, t1 + self._lag, key=itemgetter(0))
        return [sample for _, sample in self._history[first:last]]

    def _samples(self, t0: float, t1: float) -> list[Sample]:
        span = self._span(t0, t1)
        samples = [sample for sample in span if not isinstance(sample, str)]
        if not span:
            raise EyesError(f"no frame was taken from {t0:.2f} to {t1:.2f} s")
        if 2 * len(samples) < len(span):
            reason = Counter(sample for sample in span if isinstance(sample, str)).most_common(1)[0][0]
            raise EyesError(f"{reason} in {len(span) - len(samples)} of {len(span)} frames")
        return samples


def _check_numbers(**values: float) -> None:
    for name, value in values.items():
        if not (isinstance(value, float | Real) and -math.inf < value < math.inf):
            raise EyesError(f"{name} must be a finite number, not {value!r:.40}")


def _place(x: float, y: float) -> Floats:
    _check_numbers(x=x, y=y)
    if not (0 <= x <= 1 and 0 <= y <= 1):
        raise EyesError(f"a place is two fractions of the screen, from 0 to 1, not ({x:g}, {y:g})")
    return np.array([x, y], float)
