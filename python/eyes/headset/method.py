"""What `Tracker` asks of a way to turn pupils into gaze."""

from enum import Enum
from typing import Any, Protocol, Self

from eyes._gaze import Binocular
from eyes.headset.calibration import Calibration, Dot
from eyes.headset.gaze import Pair
from eyes.headset.pupil import Pupil


class Evidence(Enum):
    """Who says where the wearer looked."""

    CLICK = "click"  # the wearer, on purpose
    GLANCE = "glance"  # an ordinary mouse click near the gaze
    LOOK = "look"  # another tracker, with a bias of its own


class Mapper(Protocol):
    """What a method in Python does in every frame."""

    def see(self, eye: int, t: float, pupil: Pupil) -> Pair | None:
        """One eye's gaze in one frame."""

    def combine(self, right: Pair | None, left: Pair | None, lean: float) -> tuple[float, float, float]:
        """Yaw, pitch and uncertainty from one eye's gaze or both; `lean` multiplies the left eye's weight."""


class Method(Protocol):
    """It is asked only about mapped eyes."""

    shifts: list[Pair]  # pixels
    weights: list[float]  # of each eye in the combined gaze, to any scale

    @classmethod
    def start(cls, calibration: Calibration, shifts: list[Pair], earlier: "Method | None") -> Self:
        """From a calibration and each eye's shift, keeping what `earlier` learnt that outlasts a calibration."""

    @classmethod
    def from_dict(cls, calibration: Calibration, shifts: list[Pair], stored: Any) -> Self:
        """The reverse of `to_dict`. Raises KeyError, TypeError or ValueError for a damaged one."""

    def to_dict(self) -> dict[str, Any]:
        """What has been learnt."""

    @property
    def mapper(self) -> Mapper | Binocular:
        """Turns each pupil into gaze."""

    def catch_up(self) -> None:
        """Does any slow work that the frames so far call for."""

    def teach(self, t: float, dot: Dot, evidence: Evidence) -> tuple[list[Pair | None], float | None]:
        """Learns from a look that ended at `t`. Gives each taught eye's measured shift, and the miss in degrees."""

    def interrupt(self, t: float) -> None:
        """The frames begin anew at `t`, so the headset may have been off."""

    def loosen(self, until: float) -> None:
        """The wearer is moving the headset on purpose."""

    def forget_shape(self) -> None:
        """Drops what clicks taught, but for the shift."""

    def slip_sd(self, eye: int) -> float:
        """The shift's uncertainty in degrees."""

    def jump(self, eye: int) -> Pair | None:
        """How far the headset has moved since the last click, in pixels, if it has."""
