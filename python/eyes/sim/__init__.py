"""A simulated wearer and headset, ray-traced, with the truth of every frame. It shares no model with the tracker.

- `Rig` is posed directly: a `Pose` in, and a picture, its `Truth` or a noisy `Pupil` out.
- `Wearer` moves by itself and can be steered live.
- `Session` scripts a wearer into a stream of events: frames, dots, clicks, nudges and re-seats.
- `play` gives such a stream to trackers, and scores them.

The first three take a seed, which draws the person and the cameras, and `Options`.
"""

from eyes.headset.oval import frametop_dots
from eyes.sim.events import CalibrationEnd, CalibrationStart, Click, Dot, Event, Frame, Look, Nudge, Reseat, Target
from eyes.sim.options import FAULTS, Options
from eyes.sim.play import play
from eyes.sim.pose import Pose, Slip, Truth
from eyes.sim.rig import Rig
from eyes.sim.session import Session, spiral
from eyes.sim.wearer import Wearer

__all__ = [
    "FAULTS",
    "CalibrationEnd",
    "CalibrationStart",
    "Click",
    "Dot",
    "Event",
    "Frame",
    "Look",
    "Nudge",
    "Options",
    "Pose",
    "Reseat",
    "Rig",
    "Session",
    "Slip",
    "Target",
    "Truth",
    "Wearer",
    "frametop_dots",
    "play",
    "spiral",
]
