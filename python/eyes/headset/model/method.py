"""The default method, as `Tracker` drives it: cheap work in every frame, and the filter a few times a second."""

import math
from typing import Any, Self

import numpy as np

from eyes.headset.baselines import ClickMethod
from eyes.headset.calibration import Calibration, Dot
from eyes.headset.gaze import Pair
from eyes.headset.looks import Look
from eyes.headset.method import Evidence, Method, Reading
from eyes.headset.model import layout as rows
from eyes.headset.model import stored as codec
from eyes.headset.model.belief import Belief
from eyes.headset.model.follower import Follower
from eyes.headset.model.fusion import Fusion, fuse, plausible
from eyes.headset.model.guard import Guard
from eyes.headset.model.noise import AIM
from eyes.headset.model.pace import Pace
from eyes.headset.model.seat import RESEAT, Seat
from eyes.headset.model.sight import angles_from_sight, sight_from_angles, terms
from eyes.headset.model.start import Earlier, start
from eyes.headset.model.teacher import Teacher
from eyes.headset.model.view import Ruler, View
from eyes.headset.pupil import Pupil
from eyes.io.json_files import numbers

NINE_IN_TEN = 2.0  # deviations of the filter's, which is a little cautious
USUAL_AIM = 0.28  # degrees per axis
JUMPED = 2.0  # the least movement since a click that counts as a jump


class HeadsetMethod:
    """`eyes`. See `Method` for what each call means."""

    def __init__(self, calibration: Calibration, belief: Belief, rulers: list[Ruler], origins: list[complex]) -> None:
        self.calibration, self.belief = calibration, belief
        self.origins = origins  # each eye's slip as the calibration ended
        self.followers = [Follower(eye, ruler) for eye, ruler in enumerate(rulers)]
        self.fusion = Fusion(*self.followers)
        self.seat = Seat()
        self.teacher = Teacher(self.seat, belief)
        self.pace = Pace(self.followers, self.seat)
        self.shifts: list[Pair] = [(0.0, 0.0), (0.0, 0.0)]
        self.borrowed: ClickMethod | None = None  # a calibration from elsewhere means what it did there, until taught
        self._uncertainty = RESEAT
        self._refresh()

    @classmethod
    def start(cls, calibration: Calibration, shifts: list[Pair], earlier: Method | None) -> Self:
        belief, rulers = start(calibration, earlier.learnt() if isinstance(earlier, HeadsetMethod) else None)
        origins = [belief.slip(eye) for eye in (0, 1)]
        belief.mean[rows.SLIP] += np.array(shifts) / [[ruler.unit] for ruler in rulers]
        method = cls(calibration, belief, rulers, origins)
        if not any(ruler.radius for ruler in rulers):
            method.borrowed = ClickMethod(calibration, shifts)
            method.shifts = method.borrowed.shifts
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
            "rulers": [codec.ruler_to_list(follower.ruler) for follower in self.followers],
            "origins": [[origin.real, origin.imag] for origin in self.origins],
            "belief": codec.belief_to_dict(self.belief),
            "unexplained": [list(map(codec.sightings_to_list, looks)) for looks in self.teacher.unexplained],
        }

    def learnt(self) -> Earlier:
        return Earlier(self.belief, self.calibration.mapped, [follower.ruler for follower in self.followers])

    @property
    def weights(self) -> list[float]:
        fits = self.calibration.fits
        return [one.information[0] + one.information[2] if fits[one.eye] else 0.0 for one in self.followers]

    def see(self, eye: int, t: float, pupil: Pupil) -> Pair | None:
        follower = self.followers[eye]
        if not follower.guard.believes(t, pupil):
            return None
        if self.borrowed:
            return self.borrowed.see(eye, t, pupil)
        follower.see(t, pupil)
        if t >= self.pace.next and (seen := self.pace.due(follower, t)):
            self._look(t, seen)
        return angles_from_sight(follower.sight)

    def combine(self, t: float, right: Pair | None, left: Pair | None, lean: float) -> Reading:
        """Each eye in the sample is given the fused gaze, since both are aimed from the head's origin at one place."""
        if self.borrowed:
            return (*self.borrowed.combine(t, right, left, lean)[:4], RESEAT)
        eyes = plausible(*self.followers) if right and left else (right is not None, left is not None)
        gaze = angles_from_sight(self.fusion.sight(t, eyes, lean))
        return gaze[0], gaze[1], gaze if eyes[0] else None, gaze if eyes[1] else None, self._uncertainty

    def teach(self, t: float, dot: Dot, evidence: Evidence) -> tuple[list[Pair | None], float | None]:
        if t < self.seat.began or t < self.seat.moved_at - 0.3:  # it tells of a seating that is gone
            return [None, None], None
        if self.borrowed:
            for follower, origin, shift in zip(self.followers, self.origins, self.shifts, strict=True):
                slip = origin + complex(*shift) / follower.ruler.unit
                self.belief.mean[rows.SLIP[follower.eye]] = slip.real, slip.imag
            self.borrowed = None
            self._refresh()
        looks = {eye: look for eye, look in enumerate(dot.looks) if look}
        sights = [self.followers[eye].sight_of(look.pupil, look.radius) for eye, look in looks.items()]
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
        if evidence is Evidence.CLICK and max(miss, self._uncertainty) > 1:
            self.pace.restart()  # for a new uncertainty
        self._refresh()
        return [self._measured(eye, views[eye], target) if eye in views else None for eye in (0, 1)], miss

    def interrupt(self, t: float) -> None:
        self.seat.interrupt(t)
        self.teacher.interrupt()
        if self.borrowed:
            self.borrowed.interrupt(t)
        for follower in self.followers:
            follower.guard = Guard()
        self.pace.restart()
        self._uncertainty = RESEAT

    def loosen(self, until: float) -> None:
        self.seat.open_until, self.seat.unconfirmed = until, True

    def forget_shape(self) -> None:
        if self.borrowed:
            return
        belief, rulers = start(self.calibration, self.learnt())
        kept = np.append(rows.SLIP, rows.SPREAD)
        belief.mean[kept] = self.belief.mean[kept]
        belief.jump(min(abs(belief.slip(0)) + abs(belief.slip(1)), RESEAT) / 4)
        for follower, ruler in zip(self.followers, rulers, strict=True):
            follower.ruler = ruler
        self.belief, self.teacher = belief, Teacher(self.seat, belief)
        self._refresh()

    def slip_sd(self, eye: int) -> float:
        return RESEAT if self.seat.returned else math.sqrt(max(self.belief.slip_variance(eye), 0.0))

    def jump(self, eye: int) -> Pair | None:
        if self.borrowed:
            return self.borrowed.jump(eye)
        moved = self.belief.slip(eye) - self.teacher.slips[eye]
        if not self.seat.jumped or abs(moved) < JUMPED:
            return None
        return moved.real * self.followers[eye].ruler.unit, moved.imag * self.followers[eye].ruler.unit

    def _look(self, t: float, seen: list[Follower]) -> None:
        views = {one.eye: self._view(one.eye, one.look()) for one in seen}
        solution = self.seat.follow(self.belief, t, views, fuse(seen[0], seen[1]) if seen[1:] else seen[0].sight)
        self._refresh()
        self.pace.looked(t)
        # Clicks that scatter more than people aim may well be the model's fault.
        variance = abs(solution.gaze_cov.trace()) / 2 + max(self.belief.noise.variances[AIM] - USUAL_AIM**2, 0)
        self._uncertainty = max(NINE_IN_TEN * math.sqrt(variance), self.seat.doubt())

    def _view(self, eye: int, look: Look) -> View:
        follower = self.followers[eye]
        if not follower.ruler.radius and look.radius:
            follower.ruler = follower.ruler._replace(radius=look.radius)
        return follower.ruler.view(look)

    def _refresh(self) -> None:
        for eye in self.calibration.mapped:
            follower = self.followers[eye]
            follower.refresh(self.belief)
            shift = (self.belief.slip(eye) - self.origins[eye]) * follower.ruler.unit
            self.shifts[eye] = shift.real, shift.imag

    def _measured(self, eye: int, view: View, target: complex) -> Pair:
        miss = view.pupil - self.belief.sight_maps(eye, view.size)[rows.PUPIL] @ terms(target.real, target.imag)
        shift = complex(*self.shifts[eye]) + complex(miss) * self.followers[eye].ruler.unit
        return shift.real, shift.imag
