"""Frametop's four methods, which every score is compared with."""

import math
from collections import deque
from typing import Any, Self

from eyes.headset.calibration import Calibration, Dot, EyeFit
from eyes.headset.gaze import Pair
from eyes.headset.looks import glint_midpoint, median_point
from eyes.headset.method import Evidence, Method
from eyes.headset.pupil import Pupil
from eyes.io.json_files import numbers, pair

SPREAD_FLOOR = 0.3  # degrees
JUMP_PIXELS = (3.0, 40.0)
JUMP_HOLD = 1.0  # seconds
CLICKS_KEPT = 5
SLIP_PERIOD = 0.03  # seconds between samples of the glints' slip
MEDIAN_PERIOD = 0.2  # and between its medians


class PupilMethod:
    """`pupil`: the quadratic of the pupil's centre, and each eye weighted by the inverse square of its spread."""

    def __init__(self, calibration: Calibration, shifts: list[Pair]) -> None:
        self.fits = {int(eye): fit for eye in calibration.mapped if (fit := calibration.fits[eye])}
        self.shifts = [(0.0, 0.0), (0.0, 0.0)]
        self.weights = [max(fit.spread, SPREAD_FLOOR) ** -2 if fit else 0.0 for fit in calibration.fits]

    @classmethod
    def start(cls, calibration: Calibration, shifts: list[Pair], earlier: Method | None) -> Self:
        return cls(calibration, shifts)

    @classmethod
    def from_dict(cls, calibration: Calibration, shifts: list[Pair], stored: Any) -> Self:
        return cls(calibration, shifts)

    @property
    def mapper(self) -> Self:
        return self

    def see(self, eye: int, t: float, pupil: Pupil) -> Pair | None:
        return self.gaze_of(eye, pupil[:2], None)

    def gaze_of(self, eye: int, centre: Pair, mid: Pair | None) -> Pair | None:
        return self.fits[eye].pupil.at(centre[0] - self.shifts[eye][0], centre[1] - self.shifts[eye][1])

    def combine(self, right: Pair | None, left: Pair | None, lean: float) -> tuple[float, float, float]:
        on_right, on_left = self.weights[0] if right else 0.0, lean * self.weights[1] if left else 0.0
        (right_yaw, right_pitch), (left_yaw, left_pitch) = right or (0.0, 0.0), left or (0.0, 0.0)
        total = on_right + on_left
        yaw = (on_right * right_yaw + on_left * left_yaw) / total
        pitch = (on_right * right_pitch + on_left * left_pitch) / total
        return yaw, pitch, 1.5 / math.sqrt(total)

    def teach(self, t: float, dot: Dot, evidence: Evidence) -> tuple[list[Pair | None], float | None]:
        right, left = (look and self.gaze_of(eye, look.pupil, look.mid) for eye, look in enumerate(dot.looks))
        return [None, None], math.dist(self.combine(right, left, 1)[:2], dot.target) if right or left else None

    def catch_up(self) -> None:
        pass

    def interrupt(self, t: float) -> None:
        pass

    def loosen(self, until: float) -> None:
        pass

    def forget_shape(self) -> None:
        pass

    def slip_sd(self, eye: int) -> float:
        return max(self.fits[eye].spread, SPREAD_FLOOR)

    def jump(self, eye: int) -> Pair | None:
        return None

    def to_dict(self) -> dict[str, Any]:
        return {}


class GlintMethod(PupilMethod):
    """`glint`: the quadratic of the pupil minus the glint pair. It has no gaze without the pair."""

    def see(self, eye: int, t: float, pupil: Pupil) -> Pair | None:
        return self.gaze_of(eye, pupil[:2], glint_midpoint(pupil))

    def gaze_of(self, eye: int, centre: Pair, mid: Pair | None) -> Pair | None:
        glint = self.fits[eye].glint
        return glint.at(centre[0] - mid[0], centre[1] - mid[1]) if glint and mid else None


class GlintSlip:
    """The running median of where the pupil is, minus where the glints' gaze says that it should be."""

    def __init__(self, fit: EyeFit, window: float) -> None:
        self.fit, self.window = fit, window
        self.samples: deque[tuple[float, float, float]] = deque()
        self.value: Pair | None = None
        self.updated = -math.inf

    def see(self, t: float, pupil: Pupil) -> bool:
        """Takes a frame, and says whether `value` is new."""
        samples = self.samples
        if not self.fit.glint or (samples and t - samples[-1][2] < SLIP_PERIOD) or not (mid := glint_midpoint(pupil)):
            return False
        x, y = self.fit.where.at(*self.fit.glint.at(pupil.x - mid[0], pupil.y - mid[1]))
        samples.append((pupil.x - x, pupil.y - y, t))
        while samples[0][2] < t - self.window:
            samples.popleft()
        if t - self.updated < MEDIAN_PERIOD or len(samples) < 3:
            return False
        self.value, self.updated = median_point(samples), t
        return True

    def interrupt(self) -> None:
        self.samples.clear()
        self.value, self.updated = None, -math.inf


class SlipMethod(PupilMethod):
    """`slip`: the pupil, less the slip that the glints showed over the last 30 s."""

    window = 30.0

    def __init__(self, calibration: Calibration, shifts: list[Pair]) -> None:
        super().__init__(calibration, shifts)
        self.shifts = list(shifts)
        self.slips = {eye: GlintSlip(fit, self.window) for eye, fit in self.fits.items()}

    def see(self, eye: int, t: float, pupil: Pupil) -> Pair | None:
        slip = self.slips[eye]
        if slip.see(t, pupil) and slip.value:
            self.follow(eye, t, slip.value)
        return super().see(eye, t, pupil)

    def follow(self, eye: int, t: float, slip: Pair) -> None:
        self.shifts[eye] = slip

    def interrupt(self, t: float) -> None:
        for slip in self.slips.values():
            slip.interrupt()


class ClickMethod(SlipMethod):
    """`clicks`: the pupil, less the median shift of the last five clicks. Glints only catch a jump between clicks."""

    window = 2.0

    def __init__(self, calibration: Calibration, shifts: list[Pair]) -> None:
        super().__init__(calibration, shifts)
        self.taught = list(shifts)  # the clicks' shift
        self.reference = list(shifts)  # the glints' slip at the last click
        self.measured: list[deque[Pair]] = [deque(maxlen=CLICKS_KEPT), deque(maxlen=CLICKS_KEPT)]
        self.jumps: list[Pair | None] = [None, None]
        self.moved_since = [math.inf, math.inf]

    def follow(self, eye: int, t: float, slip: Pair) -> None:
        dx, dy = slip[0] - self.reference[eye][0], slip[1] - self.reference[eye][1]
        if math.hypot(dx, dy) > JUMP_PIXELS[1]:
            return
        if math.hypot(dx, dy) < JUMP_PIXELS[0]:
            self.moved_since[eye], self.jumps[eye], self.shifts[eye] = math.inf, None, self.taught[eye]
            return
        self.moved_since[eye] = min(self.moved_since[eye], t)
        if t - self.moved_since[eye] >= JUMP_HOLD:
            self.jumps[eye], self.shifts[eye] = (dx, dy), (self.taught[eye][0] + dx, self.taught[eye][1] + dy)

    def teach(self, t: float, dot: Dot, evidence: Evidence) -> tuple[list[Pair | None], float | None]:
        measured, miss = super().teach(t, dot, evidence)
        for eye, look in enumerate(dot.looks):
            if look and evidence is Evidence.CLICK:
                x, y = self.fits[eye].where.at(*dot.target)
                measured[eye] = shift = look.pupil[0] - x, look.pupil[1] - y
                if self.jumps[eye]:
                    self.measured[eye].clear()
                self.measured[eye].append(shift)
                self.shifts[eye] = self.taught[eye] = median_point(self.measured[eye])
                self.reference[eye] = self.slips[eye].value or self.taught[eye]
                self.moved_since[eye], self.jumps[eye] = math.inf, None
        return measured, miss

    def interrupt(self, t: float) -> None:
        super().interrupt(t)
        self.moved_since = [math.inf, math.inf]
        for measured in self.measured:
            measured.clear()

    def jump(self, eye: int) -> Pair | None:
        return self.jumps[eye]

    def to_dict(self) -> dict[str, Any]:
        return {"taught": list(map(list, self.taught)), "reference": list(map(list, self.reference))}

    @classmethod
    def from_dict(cls, calibration: Calibration, shifts: list[Pair], stored: Any) -> Self:
        method = cls(calibration, shifts)
        method.taught, method.reference = (
            list(map(pair, numbers(stored[key], 2, 2))) for key in ("taught", "reference")
        )
        return method
