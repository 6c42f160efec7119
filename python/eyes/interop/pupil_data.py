"""Pupil Core's pupil, gaze and blink datums, as plain maps for MessagePack.

Pupil numbers the eyes as we do. Its 3D axes are x right, y down and z forward, in millimetres. A headset has no scene
camera, so the gaze's `norm_pos` is on an imagined square one that looks straight ahead from the head's origin.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from eyes.headset.gaze import Gaze, Pair
from eyes.headset.pupil import Pupil
from eyes.interop.streams import Sample

Datum = dict[str, Any]

METHOD = "2d eyes"  # Pupil's mappers pick data by the "2d"
SCENE_DEGREES = 100.0  # the imagined camera's field of view, across and up
DISTANCE_MM = 1000.0  # of `gaze_point_3d`; depth is not measured

_SCENE_WIDTH = 2 * math.tan(math.radians(SCENE_DEGREES / 2))
_EYE_PICTURE = 512, 400  # pixels


def datums_of(sample: Sample, t: float) -> Iterator[Datum]:
    """A frame's gaze, if it gave one, and then its pupil. `t` is the frame's time on Pupil's clock."""
    own = {eye: angles for eye, angles in enumerate(sample.own_gazes) if angles}
    pupils = {
        eye: _pupil_datum(eye, t + (seen.t - sample.t), seen.pupil)
        for eye, seen in enumerate(sample.sightings)
        if seen and (eye == sample.eye or eye in own)
    }
    if sample.gaze and sample.eye in own:
        yield _gaze_datum(sample.gaze, own, list(pupils.values()))
    yield pupils[sample.eye]


def blink_datum(onset: bool, t: float, base_data: Sequence[Datum]) -> Datum:
    """The start or the end of a blink."""
    kind = "onset" if onset else "offset"
    return {"topic": "blinks", "type": kind, "timestamp": float(t), "confidence": 1.0, "base_data": list(base_data)}


def _pupil_datum(eye: int, t: float, pupil: Pupil | None) -> Datum:
    x, y, a, b, angle, confidence = map(float, pupil[:6]) if pupil else (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    return {
        "id": int(eye),
        "topic": f"pupil.{int(eye)}.2d",
        "method": METHOD,
        "timestamp": float(t),
        "confidence": confidence,
        "norm_pos": [x / _EYE_PICTURE[0], 1 - y / _EYE_PICTURE[1]],
        "diameter": 2 * a,
        "ellipse": {"center": [x, y], "axes": [2 * b, 2 * a], "angle": angle - 90},  # the minor axis, and its angle
    }


def _gaze_datum(gaze: Gaze, seen: dict[int, Pair], base: list[Datum]) -> Datum:
    x, y, z = direction((gaze.yaw, gaze.pitch))
    datum = {
        "topic": f"gaze.3d.{''.join(map(str, seen))}.",
        "timestamp": sum(pupil["timestamp"] / len(base) for pupil in base),
        "confidence": sum(pupil["confidence"] / len(base) for pupil in base),
        "norm_pos": [0.5 + x / max(z, 1e-6) / _SCENE_WIDTH, 0.5 - y / max(z, 1e-6) / _SCENE_WIDTH],
        "gaze_point_3d": [x * DISTANCE_MM, y * DISTANCE_MM, z * DISTANCE_MM],
        "base_data": base,
    }
    # Each eye's angles are calibrated as seen from the head's origin, so that is where its ray starts.
    if len(seen) == 1:
        return datum | {"eye_center_3d": [0.0, 0.0, 0.0], "gaze_normal_3d": direction(*seen.values())}
    return datum | {
        "eye_centers_3d": {str(eye): [0.0, 0.0, 0.0] for eye in seen},
        "gaze_normals_3d": {str(eye): direction(angles) for eye, angles in seen.items()},
    }


def direction(angles: Pair) -> list[float]:
    """The unit vector of one (yaw, pitch), in Pupil's axes."""
    yaw, pitch = math.radians(angles[0]), math.radians(angles[1])
    return [-math.sin(yaw) * math.cos(pitch), -math.sin(pitch), math.cos(yaw) * math.cos(pitch)]
