"""The default method, as `Tracker` drives it: the filter about once a second, and its maps in every frame."""

import math
from typing import Any, Self

import numpy as np

from eyes._gaze import TERMS, Binocular, EyeMaps, Guard, Ruler, angles_from_sight, sight_from_angles, terms_and_slopes
from eyes.headset.baselines import ClickMethod
from eyes.headset.calibration import Calibration, Dot
from eyes.headset.gaze import Pair
from eyes.headset.looks import Look, summarise
from eyes.headset.method import Evidence, Method
from eyes.headset.model import layout as rows
from eyes.headset.model import noise as sources
from eyes.headset.model import stored as codec
from eyes.headset.model.belief import Belief
from eyes.headset.model.seat import RESEAT, SETTLING, Seat, Witness
from eyes.headset.model.solve import Solution, Terms, solve
from eyes.headset.model.start import Earlier, start
from eyes.headset.model.teacher import Teacher
from eyes.headset.model.view import View, view_of
from eyes.headset.pupil import Pupil
from eyes.io.json_files import numbers

NINE_IN_TEN = 2.0  # deviations of the filter's, which is a little cautious
USUAL_AIM = 0.28  # degrees per axis
JUMPED = 2.0  # the least movement since a click that counts as a jump


class Borrowed(ClickMethod):
    """A calibration from elsewhere means what it did there, until it is taught."""

    def __init__(self, calibration: Calibration, shifts: list[Pair]) -> None:
        super().__init__(calibration, shifts)
        self._guards = Guard(), Guard()

    def see(self, eye: int, t: float, pupil: Pupil) -> Pair | None:
        return super().see(eye, t, pupil) if self._guards[eye].believes(t, pupil) else None

    def combine(self, right: Pair | None, left: Pair | None, lean: float) -> tuple[float, float, float]:
        return (*super().combine(right, left, lean)[:2], RESEAT)

    def interrupt(self, t: float) -> None:
        super().interrupt(t)
        self._guards = Guard(), Guard()


class HeadsetMethod:
    """`eyes`. See `Method` for what each call means."""

    def __init__(self, calibration: Calibration, belief: Belief, rulers: list[Ruler], origins: list[complex]) -> None:
        self.calibration, self.belief, self.rulers = calibration, belief, rulers
        self.origins = origins  # each eye's slip as the calibration ended
        self.eyes = Binocular()
        self.seat = Seat()
        self.teacher = Teacher(self.seat, belief)
        self.shifts: list[Pair] = [(0.0, 0.0), (0.0, 0.0)]
        self.borrowed: Borrowed | None = None
        self.eyes.uncertainty = RESEAT
        self._refresh()

    @classmethod
    def start(cls, calibration: Calibration, shifts: list[Pair], earlier: Method | None) -> Self:
        belief, rulers = start(calibration, earlier.learnt() if isinstance(earlier, HeadsetMethod) else None)
        origins = [belief.slip(eye) for eye in (0, 1)]
        belief.mean[rows.SLIP] += np.array(shifts) / [[ruler.unit] for ruler in rulers]
        method = cls(calibration, belief, rulers, origins)
        if not any(ruler.radius for ruler in rulers):
            method.borrowed = Borrowed(calibration, shifts)
            method.shifts = method.borrowed.shifts
        else:
            last = next(dot for dot in reversed(calibration.dots) if any(dot.looks[eye] for eye in calibration.mapped))
            views = {int(eye): method._view(eye, look) for eye in calibration.mapped if (look := last.looks[eye])}
            method._state_uncertainty(solve(belief, views, sight_from_angles(*last.target), Terms(), rows.SEATING_ROWS))
        return method

    @classmethod
    def from_dict(cls, calibration: Calibration, shifts: list[Pair], stored: Any) -> Self:
        if stored.get("layout") != rows.LAYOUT:
            return cls.start(calibration, shifts, None)
        (right, left), origins = map(codec.ruler_from_list, stored["rulers"]), numbers(stored["origins"], 2, 2)
        method = cls(calibration, codec.belief_from_dict(stored["belief"]), [right, left], (origins @ [1, 1j]).tolist())
        for looks, kept in zip(method.teacher.unexplained, stored["unexplained"], strict=True):
            looks.extend(codec.sightings_from_list(kept))
        return method

    def to_dict(self) -> dict[str, Any]:
        if self.borrowed:
            return {}
        return {
            "layout": rows.LAYOUT,
            "rulers": list(map(codec.ruler_to_list, self.rulers)),
            "origins": [[origin.real, origin.imag] for origin in self.origins],
            "belief": codec.belief_to_dict(self.belief),
            "unexplained": [list(map(codec.sightings_to_list, looks)) for looks in self.teacher.unexplained],
        }

    def learnt(self) -> Earlier:
        return Earlier(self.belief, self.calibration.mapped, self.rulers)

    @property
    def weights(self) -> list[float]:
        return [self.eyes.weight(eye) if fit else 0.0 for eye, fit in enumerate(self.calibration.fits)]

    @property
    def mapper(self) -> Borrowed | Binocular:
        return self.borrowed or self.eyes

    def catch_up(self) -> None:
        if self.eyes.due:
            self._look(*self.eyes.due)

    def teach(self, t: float, dot: Dot, evidence: Evidence) -> tuple[list[Pair | None], float | None]:
        if t < self.seat.began or t < self.seat.moved_at - 0.3:  # it tells of a seating that is gone
            return [None, None], None
        if self.borrowed:
            for eye, ruler in enumerate(self.rulers):
                slip = self.origins[eye] + complex(*self.shifts[eye]) / ruler.unit
                self.belief.mean[rows.SLIP[eye]] = slip.real, slip.imag
            self.borrowed = None
            self._refresh()
        looks = {eye: look for eye, look in enumerate(dot.looks) if look}
        sights = [self.eyes.sight_of(eye, complex(*look.pupil), look.radius or 0.0) for eye, look in looks.items()]
        sight, target = sum(sights) / len(sights), sight_from_angles(*dot.target)
        views = {eye: self._view(eye, look) for eye, look in looks.items()}
        now = max(t, self.seat.t or t)
        self.seat.age(self.belief, now)
        if evidence is Evidence.CLICK:
            taught = self.teacher.click(self.belief, views, sight, target, now - t)
        else:
            taught = self.teacher.hint(self.belief, views, sight, target, evidence)
        miss = math.dist(angles_from_sight(sight), dot.target)
        if not taught:
            return [None, None], miss
        self.belief = taught
        if evidence is Evidence.CLICK and max(miss, self.eyes.uncertainty) > 1:
            self.eyes.look_soon()  # for a new uncertainty
        self._refresh()
        return [self._measured(eye, views[eye], target) if eye in views else None for eye in (0, 1)], miss

    def interrupt(self, t: float) -> None:
        self.seat.interrupt(t)
        self.teacher.interrupt()
        if self.borrowed:
            self.borrowed.interrupt(t)
        self.eyes.interrupt()
        self._hurry()
        self.eyes.uncertainty = RESEAT

    def loosen(self, until: float) -> None:
        self.seat.open_until, self.seat.unconfirmed, self.seat.witness = until, True, Witness()

    def forget_shape(self) -> None:
        if self.borrowed:
            return
        belief, rulers = start(self.calibration, self.learnt())
        kept = np.append(rows.SLIP, rows.SPREAD)
        belief.mean[kept] = self.belief.mean[kept]
        belief.jump(min(abs(belief.slip(0)) + abs(belief.slip(1)), RESEAT) / 4)
        self.belief, self.rulers, self.teacher = belief, rulers, Teacher(self.seat, belief)
        self._refresh()

    def slip_sd(self, eye: int) -> float:
        return RESEAT if self.seat.returned else math.sqrt(max(self.belief.slip_variance(eye), 0.0))

    def jump(self, eye: int) -> Pair | None:
        if self.borrowed:
            return self.borrowed.jump(eye)
        moved = self.belief.slip(eye) - self.teacher.slips[eye]
        if not self.seat.jumped or abs(moved) < JUMPED:
            return None
        return moved.real * self.rulers[eye].unit, moved.imag * self.rulers[eye].unit

    def _look(self, t: float, eyes: int) -> None:
        finds = {eye: self.eyes.still_frames(eye) for eye in (0, 1) if eyes >> eye & 1}
        views = {eye: self._view(eye, summarise(list(map(Pupil._make, still)))) for eye, still in finds.items()}
        solution = self.seat.follow(self.belief, t, views, self.eyes.sight(eyes))
        self._refresh()
        self.eyes.looked(t)
        self._state_uncertainty(solution)

    def _state_uncertainty(self, solution: Solution) -> None:
        # Clicks that scatter more than people aim may well be the model's fault.
        variance = abs(solution.gaze_cov.trace()) / 2 + max(self.belief.noise.variances[sources.AIM] - USUAL_AIM**2, 0)
        self.eyes.uncertainty = max(NINE_IN_TEN * math.sqrt(variance), self.seat.doubt())

    def _view(self, eye: int, look: Look) -> View:
        ruler = self.rulers[eye]
        if not ruler.radius and look.radius:
            ruler = self.rulers[eye] = Ruler(ruler.origin, ruler.unit, look.radius)
        return view_of(look, ruler)

    def _refresh(self) -> None:
        """Hands a changed belief to the work of each frame."""
        for eye in self.calibration.mapped:
            self.eyes.use(eye, _maps(self.belief, eye, self.rulers[eye]))
            shift = (self.belief.slip(eye) - self.origins[eye]) * self.rulers[eye].unit
            self.shifts[eye] = shift.real, shift.imag
        self._hurry()

    def _hurry(self) -> None:
        self.eyes.hurry(self.seat.hurried_until(), self.seat.moved_at + SETTLING)

    def _measured(self, eye: int, view: View, target: complex) -> Pair:
        miss = view.pupil - self.belief.sight_maps(eye, view.size)[rows.PUPIL] @ terms_and_slopes(target)[0]
        shift = complex(*self.shifts[eye]) + complex(miss) * self.rulers[eye].unit
        return shift.real, shift.imag


def _maps(belief: Belief, eye: int, ruler: Ruler) -> EyeMaps:
    points, variances = belief.sight_maps(eye, 0).tolist(), belief.noise.variances.tolist()
    dilation = [complex(x, y) for x, y in belief.mean[rows.DILATION[eye]].tolist()]
    behind = belief.slip_variance(eye) - belief.slip_variance(1 - eye)
    return EyeMaps(
        ruler,
        pupil=points[rows.PUPIL],
        dilation=dilation + [0j] * (TERMS - len(dilation)),
        glints=points[rows.GLINTS :],
        pupil_noise=variances[sources.PUPIL + eye] + max(behind, 0.0),
        glint_noise=variances[sources.PATTERN + eye] + variances[sources.PUPIL + eye] / 4,
        yaw_noise=variances[sources.OWN_AIM + eye] + variances[sources.VERGENCE] / 2,
        pitch_noise=variances[sources.OWN_AIM + eye],
    )
