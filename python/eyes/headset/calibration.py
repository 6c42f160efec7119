"""A calibration: the dots that were looked at, and each eye's quadratics through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from eyes.errors import EyesError
from eyes.headset.checks import direction, finite
from eyes.headset.gaze import Eye, Pair
from eyes.headset.looks import Look
from eyes.headset.reports import TooFewDots
from eyes.headset.sift import sift
from eyes.io.files import PathLike
from eyes.io.json_files import loading, number, numbers, pair, reading, write_json
from eyes.maths.arrays import Floats
from eyes.maths.polynomial import Quadratic, fit_quadratic

if TYPE_CHECKING:
    from eyes.io.table import Table

VERSION = 1
FEWEST_DOTS = 12
FEWEST_GLINT_DOTS = 8
MOST_DOTS = 2000
LARGEST_FILE = 16 << 20
STRAY_DEGREES = 4.0  # a dot missed by this much, and by far more than the others, was not looked at
LEAST_KEPT = 0.7  # share of the dots; with more strays, some of them can agree by chance and pass for good
WORST_SPREAD = 6.0  # degrees; an eye that fits worse was not following the dots


class Dot(NamedTuple):
    """A place that the wearer looked at, and each eye's look: (right, left), None for an eye that was not seen."""

    target: Pair
    looks: tuple[Look | None, Look | None]
    t: float | None = None
    velocity: Pair = (0.0, 0.0)  # degrees a second, of a moving dot
    glided: bool = False  # the eye has made no saccade since the dot before


@dataclass(frozen=True, eq=False)
class EyeFit:
    """One eye's maps, under Frametop's names."""

    pupil: Quadratic  # (yaw, pitch) from the pupil's centre, less the shift
    where: Quadratic  # the pupil's centre at zero shift, from (yaw, pitch)
    glint: Quadratic | None = None  # (yaw, pitch) from the pupil's centre minus the glint pair's midpoint
    spread: float = 1.0  # RMS miss at the dots, degrees
    box: tuple[float, float, float, float] = (-20.0, 20.0, -18.0, 18.0)  # least and most yaw, then pitch, of the dots


@dataclass(frozen=True, eq=False)
class Calibration:
    """All that a `Tracker` of any method starts from.

    One made elsewhere needs only its fits: `Calibration((EyeFit(pupil, where), None))`. Its dots make it better, even
    when they hold no more than `Look(pupil, mid)`.
    """

    fits: tuple[EyeFit | None, EyeFit | None]  # (right, left); None for an eye that is not mapped
    dots: tuple[Dot, ...] = ()

    @classmethod
    def fit(cls, dots: Sequence[Dot]) -> Self:
        """Fits each eye on the dots that it was seen at, leaving out those that were plainly not looked at."""
        right, left = (sum(dot.looks[eye] is not None for dot in dots) for eye in Eye)
        if max(right, left) < FEWEST_DOTS:
            raise TooFewDots(len(dots), (right, left), FEWEST_DOTS)
        fits = _fit_eye(dots, Eye.RIGHT), _fit_eye(dots, Eye.LEFT)
        if not any(fits):
            raise EyesError("the eyes did not follow the dots, or the dots do not spread both across and up")
        return cls(fits, tuple(dots))

    @property
    def mapped(self) -> tuple[Eye, ...]:
        return tuple(eye for eye in Eye if self.fits[eye])

    @property
    def eye_dots(self) -> tuple[int, int]:
        """How many dots each eye was seen at."""
        right, left = (sum(dot.looks[eye] is not None for dot in self.dots) for eye in Eye)
        return right, left

    def misses(self) -> Floats:
        """[dots, eye, 2]: each eye's fitted (yaw, pitch) minus the target; NaN where unseen or unmapped.

        A slip of the headset between dots is allowed for, as it is in the fit.
        """
        misses = np.full((len(self.dots), 2, 2), np.nan)
        for eye, fit in enumerate(self.fits):
            seen = {index: look.pupil for index, dot in enumerate(self.dots) if (look := dot.looks[eye])}
            if fit and seen:
                targets, pupils = np.array([self.dots[index].target for index in seen]), np.array(list(seen.values()))
                slips = sift(targets, pupils, STRAY_DEGREES).slips if len(seen) >= FEWEST_DOTS else 0
                misses[list(seen), eye] = fit.pupil(pupils - slips) - targets
        return misses

    @property
    def median_miss(self) -> float:
        """Degrees between the dots and the mean of both eyes' fits; NaN without dots."""
        seen = [np.hypot(*np.nanmean(row, axis=0)) for row in self.misses() if not np.isnan(row).all()]
        return float(np.median(seen)) if seen else np.nan

    def to_dict(self) -> dict[str, Any]:
        """Plain lists and numbers, with a version."""
        return {
            "version": VERSION,
            "fits": [fit and _fit_to_dict(fit) for fit in self.fits],
            "dots": [dot_to_dict(dot) for dot in self.dots],
        }

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        """The reverse of `to_dict`. Raises an EyesError for anything damaged or newer."""
        with reading("calibration", stored, VERSION):
            right, left = (None if fit is None else _fit_from_dict(fit) for fit in stored["fits"])
            if not (right or left):
                raise ValueError("it maps neither eye")
            if len(stored["dots"]) > MOST_DOTS:
                raise ValueError(f"it has more than {MOST_DOTS} dots")
            return cls((right, left), tuple(map(dot_from_dict, stored["dots"])))

    def save(self, path: PathLike) -> None:
        """Writes an owner-only JSON file, atomically."""
        write_json(path, self.to_dict())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with loading(path, "calibration", VERSION, LARGEST_FILE) as stored:
            return cls.from_dict(stored)

    def to_table(self) -> "Table":
        """A row for each eye at each dot: dot, eye, target_yaw, target_pitch, x, y, yaw, pitch, error."""
        from eyes.headset.display import calibration_table

        return calibration_table(self)

    def to_pandas(self) -> Any:
        return self.to_table().to_pandas()

    def to_polars(self) -> Any:
        return self.to_table().to_polars()

    def _repr_html_(self) -> str:
        from eyes.headset.display import calibration_html

        return calibration_html(self)

    def __repr__(self) -> str:
        parts = (f"{eye.name.lower()} {fit.spread:.2f} deg" for eye, fit in zip(Eye, self.fits, strict=True) if fit)
        return f"Calibration({len(self.dots)} dots, {', '.join(parts)})"


def _fit_eye(dots: Sequence[Dot], eye: Eye) -> EyeFit | None:
    seen = [(dot.target, look) for dot in dots if (look := dot.looks[eye])]
    if len(seen) < FEWEST_DOTS:
        return None
    targets, pupils = np.array([target for target, _ in seen]), np.array([look.pupil for _, look in seen])
    offsets = pupils - np.array([look.mid or (np.nan, np.nan) for _, look in seen])
    kept, slips = sift(targets, pupils, STRAY_DEGREES)
    targets, pupils, offsets = targets[kept], (pupils - slips)[kept], offsets[kept]
    if kept.mean() < LEAST_KEPT or min(_narrowest(targets), _narrowest(pupils)) < 0.5:
        return None
    gaze_from_pupil = fit_quadratic(pupils, targets)
    spread = float(np.sqrt(np.mean(np.sum((gaze_from_pupil(pupils) - targets) ** 2, axis=1))))
    unflattered = spread * np.sqrt(len(targets) / (len(targets) - 6))  # six terms fit a few dots, whatever they are
    if unflattered > min(WORST_SPREAD, 0.5 * np.hypot(*targets.std(axis=0))):
        return None
    paired = ~np.isnan(offsets[:, 0])
    glint = fit_quadratic(offsets[paired], targets[paired]) if paired.sum() >= FEWEST_GLINT_DOTS else None
    (left, low), (right, high) = targets.min(axis=0).tolist(), targets.max(axis=0).tolist()
    return EyeFit(gaze_from_pupil, fit_quadratic(targets, pupils), glint, spread, (left, right, low, high))


def _narrowest(points: Floats) -> float:
    """The standard deviation of points across their longest direction."""
    return float(np.sqrt(max(np.linalg.eigvalsh(np.cov(points.T))[0], 0.0)))


def dot_to_dict(dot: Dot) -> dict[str, Any]:
    looks = [look and {**look._asdict(), "glints": [list(glint) for glint in look.glints]} for look in dot.looks]
    return {
        "target": list(dot.target),
        "looks": looks,
        "t": dot.t,
        "velocity": list(dot.velocity),
        "glided": dot.glided,
    }


def dot_from_dict(stored: Any) -> Dot:
    right, left = (None if look is None else _look_from_dict(look) for look in stored["looks"])
    t = None if stored.get("t") is None else finite("a dot's time", stored["t"])
    velocity, glided = pair(stored.get("velocity", (0, 0))), stored.get("glided") is True
    return Dot(direction(*pair(stored["target"])), (right, left), t, velocity, glided)


def _look_from_dict(stored: Any) -> Look:
    mid, radius, shape = stored["mid"], stored["radius"], stored.get("shape")
    glints = tuple(map(pair, numbers(stored["glints"], -1, 2)[:16]))
    return Look(pair(stored["pupil"]), mid and pair(mid), radius and abs(number(radius)), glints, shape and pair(shape))


def _fit_to_dict(fit: EyeFit) -> dict[str, Any]:
    maps = {"pupil": fit.pupil, "where": fit.where, "glint": fit.glint}
    stored = {name: quadratic and quadratic_to_dict(quadratic) for name, quadratic in maps.items()}
    return {**stored, "spread": fit.spread, "box": list(fit.box)}


def _fit_from_dict(stored: Any) -> EyeFit:
    left, right, low, high = numbers(stored["box"], 4).tolist()
    pupil, where = quadratic_from_dict(stored["pupil"]), quadratic_from_dict(stored["where"])
    glint = None if stored["glint"] is None else quadratic_from_dict(stored["glint"])
    return EyeFit(pupil, where, glint, number(stored["spread"]), (left, right, low, high))


def quadratic_to_dict(quadratic: Quadratic) -> dict[str, Any]:
    """The `m`, `s` and `w` of Frametop's calibration file."""
    return {"m": quadratic.mean.tolist(), "s": quadratic.scale.tolist(), "w": quadratic.weights.tolist()}


def quadratic_from_dict(stored: Any) -> Quadratic:
    """The reverse of `quadratic_to_dict`; raises KeyError, TypeError or ValueError for a damaged one."""
    scale = numbers(stored["s"], 2)
    if scale.min() < 1e-9:
        raise ValueError("a fit's scale is not positive")
    return Quadratic(numbers(stored["m"], 2), scale, numbers(stored["w"], 6, 2))
