"""The map from one person's features and head to a point on the screen.

Points are fractions of the screen from its top left. One ridge regression takes the features, the head's departure
from where it was for the dots, and a shift that only clicks teach. With a still head and no clicks the last two are
zero, and the embedding's fit is saccade.js's own.
"""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.io.json_files import loading, number, numbers, write_json
from eyes.maths.arrays import Floats
from eyes.maths.ridge import Ridge, fit_ridge
from eyes.webcam.features import Sample, feature_kind

VERSION = 1
MIN_DOTS = 5
MAX_LOOKS = 5000
CLICKS_KEPT = 60
_LARGEST_FILE = 64 << 20
_PENALTIES = np.logspace(-3.5, -2, 4)  # for eye widths or iris radii; less would fit what a nod undoes
_HEAD_STEP = np.array([4.0, 4.0, 5.0, 5.0, 5.0, 0.08])  # of `head_state`: each spoils the gaze about equally
_HEAD_PENALTY = 0.25  # per step squared: keeps a still head's jitter from being fitted
_SHIFT_PENALTIES = (1.0, 0.1, 30.0)  # a true drift is taken at once, and the scatter of clicks hardly at all
_CLICK_FADE = 0.95  # a click's weight, for each later one
_STRAY_MISS = 0.15  # of the diagonal
_MOST_UNEXPLAINED = 0.8  # the dots' held-out miss, over that of always answering with their middle


@dataclass(frozen=True)
class Look:
    """A moment of looking at a known point: a calibration "dot", a part of a "head" movement, or a "click"."""

    kind: str
    target: Floats
    features: Floats
    head: Floats
    weight: float
    source: str = ""  # see `Sample`

    @classmethod
    def of(cls, kind: str, target: ArrayLike, samples: Sequence[Sample]) -> Self:
        weights = np.array([sample.weight for sample in samples]) + 1e-7
        features = np.average([sample.features for sample in samples], axis=0, weights=weights)
        head = np.average([sample.head for sample in samples], axis=0, weights=weights)
        return cls(kind, np.array(target, float), features, head, float(weights.mean()), samples[-1].source)

    @classmethod
    def from_stored(cls, stored: Any) -> Self:
        target, features, head = (
            numbers(stored["target"], 2),
            numbers(stored["features"], -1),
            numbers(stored["head"], 6),
        )
        weight = number(stored["weight"])
        if stored["kind"] not in ("dot", "head", "click"):
            raise ValueError("a look's kind must be dot, head or click")
        if not (weight > 0 and features.size and np.all((target >= 0) & (target <= 1)) and abs(head[5]) < 20):
            raise ValueError("a look's numbers are out of range")
        return cls(stored["kind"], target, features, head, weight, str(stored.get("source", ""))[:100])


class ScreenCalibration:
    """Fitted on creation, which raises an EyesError if the looks do not support a fit.

    features: the kind that the looks hold.
    screen: width and height in pixels.
    lag: seconds from the screen to the frames' times; see `estimate_lag`.
    """

    def __init__(self, features: str, screen: Sequence[float], looks: Iterable[Look], lag: float = 0.0) -> None:
        self.features, self.screen, self.lag = features, checked_screen(screen), checked_lag(lag)
        self.looks = list(looks)
        self._kind = feature_kind(features)
        if len(self.looks) > MAX_LOOKS:
            raise EyesError(f"{len(self.looks)} looks are more than the limit of {MAX_LOOKS}")
        dots = [look for look in self.looks if look.kind == "dot"]
        targets = np.unique([dot.target for dot in dots], axis=0)
        if len(targets) < MIN_DOTS:
            raise EyesError(f"a calibration takes {MIN_DOTS} or more dots in different places; it has {len(targets)}")
        if np.linalg.eigvalsh(np.cov(targets.T))[0] < 0.05**2:
            raise EyesError("the dots lie on a line or close together; spread them over the screen")
        self.source, *others = sorted({dot.source for dot in dots})
        if others:
            raise EyesError(f"some dots are from {self.source} and some from {others[0]}")
        # An unmirrored camera sees the irises go left for a dot on the right, and the screen's turn reversed.
        mirrored = np.cov([(dot.target[0], dot.features[0]) for dot in dots], rowvar=False)[0, 1] > 0
        self._roll = math.radians(1 if mirrored else -1) if self._kind.rolls else 0.0  # on the screen, for a degree
        self._rest = np.mean([dot.head for dot in dots], axis=0)
        self._penalty = 3.0 if len(targets) <= 9 else 1.0
        if not self._kind.published_fit:
            self._penalty = self._ridge(dots, np.array([dot.features for dot in dots]), _PENALTIES).penalty
        self._fit()

    @classmethod
    def checked(cls, features: str, screen: Sequence[float], looks: Sequence[Look], lag: float = 0.0) -> Self:
        """A new calibration without up to two dots that were not looked at, or an EyesError if the rest fit badly."""
        fitted = cls(features, screen, looks, lag)
        for _ in range(2):
            misses = fitted._dot_misses()
            if len(misses) < 10 or misses.max() < _STRAY_MISS:
                break
            # A stray dot spoils its neighbours' predictions too, so the worst miss need not be its own.
            dots = [look for look in fitted.looks if look.kind == "dot"]
            rests = ([look for look in fitted.looks if look is not dots[index]] for index in np.argsort(-misses)[:4])
            best = min((cls(features, screen, rest, lag) for rest in rests), key=lambda fit: fit.held_out_error)
            if best.held_out_error > 0.6 * fitted.held_out_error:
                break
            fitted = best
        spread = math.sqrt(np.mean(fitted.share_of_diagonal(fitted.targets - fitted.targets.mean(axis=0)) ** 2))
        if fitted.held_out_error > _MOST_UNEXPLAINED * spread:
            raise EyesError(
                f"the eyes did not follow the dots, which miss by {fitted.held_out_error:.0%} of the diagonal; "
                "check the light on the face and the dots' times"
            )
        return fitted

    @property
    def targets(self) -> Floats:
        """The dots that were fitted."""
        return np.array([look.target for look in self.looks if look.kind == "dot"])

    @property
    def held_out_error(self) -> float:
        """The dots' root-mean-square miss as a share of the diagonal, each predicted from all other looks."""
        return math.sqrt(np.mean(self._dot_misses() ** 2))

    def predict(self, features: Floats, head: Floats) -> Floats:
        if features.shape != self.looks[0].features.shape:
            raise EyesError(f"the calibration is for {self.looks[0].features.size} features, not {features.size}")
        return self._moved(self._map.predict(self._row(features, head, self._shift)) + 0.5, head - self._rest)

    def mismatch(self, source: str) -> str | None:
        """Why the calibration is not for a sample of that source, if it is not."""
        known = source and self.source
        return f"the calibration is for {self.source}, not {source}" if known and source != self.source else None

    def novelty(self, head: Floats) -> float:
        """How far the head is from any place it has been taught in; 1 is about 4 degrees, or 8% of its distance."""
        return min(map(partial(math.dist, (head / _HEAD_STEP).tolist()), self._heads))

    def share_of_diagonal(self, offsets: ArrayLike) -> Floats:
        return np.linalg.norm(np.multiply(offsets, self.screen), axis=-1) / math.hypot(*self.screen)

    def with_clicks(self, clicks: Sequence[Look]) -> "ScreenCalibration":
        kept = [look for look in (*self.looks, *clicks) if look.kind == "click"][-CLICKS_KEPT:]
        others = [look for look in self.looks if look.kind != "click"]
        return ScreenCalibration(self.features, self.screen, others + kept, self.lag)

    def save(self, path: PathLike) -> None:
        looks = [vars(look) for look in self.looks]
        content = {"features": self.features, "screen": self.screen, "lag": self.lag, "looks": looks}
        write_json(path, {"version": VERSION} | content)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with loading(path, "webcam calibration", VERSION, _LARGEST_FILE) as content:
            looks = [Look.from_stored(look) for look in content["looks"]]
            if len({look.features.size for look in looks}) > 1:
                raise ValueError("its looks differ in their number of features")
            return cls(content["features"], content["screen"], looks, number(content["lag"]))

    def _fit(self) -> None:
        self._heads = [tuple((look.head / _HEAD_STEP).tolist()) for look in self.looks]
        clicks = np.array([look.kind == "click" for look in self.looks])
        fits = []
        for penalty in _SHIFT_PENALTIES[: None if clicks.sum() > 1 else 1]:
            shift = math.sqrt(self._penalty / penalty)
            rows = [self._row(look.features, look.head, shift * (look.kind == "click")) for look in self.looks]
            fits.append((self._ridge(self.looks, np.array(rows), self._penalty), shift))
        self._map, self._shift = min(fits, key=lambda fit: np.square(fit[0].held_out_residuals[clicks]).sum())

    def _ridge(self, looks: Sequence[Look], rows: Floats, penalty: ArrayLike) -> Ridge:
        targets = np.array([self._moved(look.target, self._rest - look.head) for look in looks]) - 0.5
        weights = np.array([look.weight * (0.3 if look.kind == "head" else 1.0) for look in looks])
        clicks = np.flatnonzero([look.kind == "click" for look in looks])
        weights[clicks] *= _CLICK_FADE ** np.arange(len(clicks))[::-1]
        return fit_ridge(rows, targets, penalty, weights=weights, intercept=not self._kind.published_fit)

    def _row(self, features: Floats, head: Floats, shift: float) -> Floats:
        """The added columns are scaled so that the features' penalty gives each its own."""
        departure = (head - self._rest) / _HEAD_STEP * math.sqrt(self._penalty / _HEAD_PENALTY)
        return np.concatenate([features, departure, [shift]])

    def _moved(self, point: Floats, change: Floats) -> Floats:
        """Where the same eye angles point after the head has rolled and moved back by `change`."""
        (x, y), (pivot_x, pivot_y), (width, height) = point.tolist(), self._kind.pivot, self.screen
        turn = cmath.exp(complex(change.item(5), self._roll * change.item(2)))
        arm = complex((x - pivot_x) * width, (y - pivot_y) * height) * turn
        return np.array([pivot_x + arm.real / width, pivot_y + arm.imag / height])

    def _dot_misses(self) -> Floats:
        return self.share_of_diagonal(self._map.held_out_residuals[[look.kind == "dot" for look in self.looks]])


def checked_screen(screen: Sequence[float]) -> tuple[float, float]:
    try:
        width, height = map(float, () if isinstance(screen, str) else screen)
    except (TypeError, ValueError, OverflowError):
        width = height = math.nan
    if not (1 <= width <= 100_000 and 1 <= height <= 100_000):
        raise EyesError(f"the screen must be a width and a height in pixels, not {screen!r:.60}")
    return width, height


def checked_lag(lag: float) -> float:
    if not (isinstance(lag, Real) and 0 <= lag <= 1):
        raise EyesError(f"the lag must be from 0 to 1 second, not {lag!r:.40}")
    return float(lag)
