"""What an eye's physics says before any dot is seen. Sizes are standard deviations at a sight of 1."""

import math
from collections.abc import Sequence

import numpy as np

from eyes._gaze import DEGREES, REACH, SAG
from eyes.headset.model import layout as rows
from eyes.headset.model.layout import cells
from eyes.maths.arrays import Floats

# By term: constant, x, y, depth, two quadratic, four cubic.
PUPIL_MAP = (5, 5, 5, 3, 0.6, 0.6, 0.35, 0.35, 0.1, 0.1)
GLINT_MAP = (3, 1, 1, 1, 0.3, 0.3, 0.15, 0.15, 0.05, 0.05)
GLINT_GAIN = 0.08  # how far the glints' share of the pupil's movement may be from GLINT_SHARE
OWN_GLINT_MAP = (1, 0.6, 0.6)
SHAPE_MAP = (15, 10, 10, 4, 5, 5)
DILATION = (0.6, 0.2, 0.2)
SHAPE_DILATION = 0.5

# Lengths in the model's units, in which the pupil is a radian from the eyeball's centre.
PUPIL_ARM = math.degrees(1)
PUPIL_FROM_CORNEA = 26.0  # from the cornea's centre of curvature
CORNEA_RADIUS = 43.0
REFRACTED = 0.8  # the share of a pupil's foreshortening that the cornea leaves
CAMERA_DISTANCE, LED_DISTANCE = 400.0, 300.0  # about 70 and 55 mm
NEARNESS = (0.3, 1.0)  # the mean and deviation of a factor on both: 1 for that headset, 0 for a camera on a desk
UNFORESEEN = (0.006, 0.006, 1.0, *[0.005] * 6, 1.0, 1.0, 0.5, *[0.01] * 6)  # in the HEADSET rows

# How far each seating strays from what the learnt terms predict.
SEATING = (
    (rows.GLINT_BIAS, 0.15),
    (rows.STRETCH, 0.15),
    (rows.SHAPE_BIAS, 2.5),
    (rows.SHAPE_STRETCH, 1.5),
    (rows.GLINT_STRETCH, 0.1),
)
PATTERN_SHEAR = 0.025
LOOK_BIAS, GLANCE_BIAS = 4.0, 0.7  # degrees


def camera_axes(pupil_map: Floats) -> Floats:
    """Rows: the picture's x, its y and the direction to the camera, in the sight's (x, y, forward)."""
    forward = -pupil_map[3] / (SAG * PUPIL_ARM)
    picture = np.column_stack(
        [pupil_map[1] / DEGREES, pupil_map[2] / DEGREES, forward / max(1, math.hypot(*forward) / 0.8)]
    )
    towards = np.cross(*picture)
    return np.vstack([picture, towards * math.copysign(1, towards[2]) / max(math.hypot(*towards), 1e-6)])


def first_belief(pupil_maps: Sequence[Floats], middles: Sequence[complex]) -> tuple[Floats, Floats]:
    """The state's mean and covariance, from each eye's rough map and its glints' middle straight ahead."""
    mean, cov = np.zeros((rows.FIXED_ROWS, 2)), np.zeros((2 * rows.FIXED_ROWS, 2 * rows.FIXED_ROWS))

    def vary(block: np.ndarray | int, deviations: Sequence[float] | float) -> None:
        cov[cells(block), cells(block)] += np.repeat(np.square(deviations), 2 if np.ndim(deviations) else 1)

    def vary_along(block: np.ndarray, change: Floats) -> None:
        cov[np.ix_(cells(block), cells(block))] += np.outer(change, change)

    vary(np.arange(rows.FIXED_ROWS), 1e-4)
    vary(rows.LOOK_BIAS, LOOK_BIAS)
    vary(rows.GLANCE_BIAS, GLANCE_BIAS)
    blocks, by_slip = rows.HEADSET, rows.Layout(()).factors[rows.HEADSET[0], None] != rows.ZOOM
    shared = []
    for eye, (pupil_map, middle) in enumerate(zip(pupil_maps, middles, strict=True)):
        mean[rows.PUPIL_MAP[eye]] = pupil_map
        vary(rows.PUPIL_MAP[eye], PUPIL_MAP)
        vary(rows.GLINT_MAP[eye], GLINT_MAP)
        vary_along(rows.GLINT_MAP[eye], GLINT_GAIN * pupil_map)
        vary(rows.SHAPE_MAP[eye], SHAPE_MAP)
        vary(rows.DILATION[eye], DILATION)
        vary(rows.SHAPE_DILATION[eye], SHAPE_DILATION)

        usual = _slip_terms(pupil_map, middle)
        mean[blocks[eye]] = usual * (1 - by_slip * (1 - NEARNESS[0]))
        shared.append([NEARNESS[1] * usual * by_slip, _slip_terms(pupil_map, middle, camera=1.35) - usual])
        vary_along(blocks[eye], 0.1 * usual * by_slip)
        for lean in (0.15, 0.15j):
            vary_along(blocks[eye], _slip_terms(pupil_map, middle, lean=lean) - usual)
        vary(blocks[eye], UNFORESEEN)
    for change in np.swapaxes(shared, 0, 1):
        vary_along(blocks, change)
    return mean, cov


def _slip_terms(pupil_map: Floats, middle: complex, camera: float = 1.0, lean: complex = 0j) -> Floats:
    """The HEADSET rows to first order, for a pinhole camera, a spherical cornea and LEDs in one place.

    `camera` scales the camera's nearness, and `lean` corrects which way the eye faces as the camera sees it.
    """
    axes = camera_axes(pupil_map)
    forward, offset = axes[:2, 2] + [lean.real, lean.imag], np.array([middle.real, middle.imag])
    to_camera, to_leds = camera / CAMERA_DISTANCE, 1 / LED_DISTANCE
    aside = (offset + PUPIL_FROM_CORNEA * forward) / CORNEA_RADIUS
    aside /= max(1, math.hypot(*aside) / 0.45)
    normal = np.append(aside, math.sqrt(1 - aside @ aside))  # of the cornea at the glints: halfway to the LEDs
    leds = 2 * normal[2] * normal - [0, 0, 1]

    # Each of these is per unit of (slip x, slip y, zoom), in the camera's axes.
    slip = np.eye(3, 2)
    nearer = np.append(-leds[:2] * to_leds, 1) / (to_camera + leds[2] * to_leds)
    move = np.column_stack([slip, nearer])
    camera_turn = -to_camera * move * [1, 1, 0]
    leds_turn = -to_leds * move @ (np.eye(3) - np.outer(leds, leds))
    normal_turn = (camera_turn + leds_turn) @ (np.eye(3) - np.outer(normal, normal)) / (2 * normal[2])
    glint = CORNEA_RADIUS * (normal_turn - normal[2] * camera_turn)
    pupil = -PUPIL_FROM_CORNEA * axes[2, 2] * camera_turn
    perspective = (glint - pupil)[:, :2] + np.outer(nearer * to_camera, offset)
    depth = PUPIL_ARM * to_camera * axes[2] * [REACH, REACH, -SAG]
    parallax = slip[:, None] * depth[:, None] + (nearer * to_camera)[:, None, None] * pupil_map[1:4]
    facing = np.append(PUPIL_ARM * forward, pupil_map[1:3]).view(complex)
    tilt = np.outer([1, 1j], -REFRACTED * axes[2, 2] * to_camera * facing)
    return np.vstack([perspective, parallax.reshape(-1, 2), tilt.view(float).reshape(-1, 2)])


def movement(mean: Floats, alone: float) -> Floats:
    """The seating's covariance when the headset moves by 1: as one body, but for a share that each eye moves alone."""
    rigid = np.zeros((rows.SEATING_ROWS, 2, 3))
    own = np.zeros((2, rows.SEATING_ROWS, 2, 3))
    for eye in (0, 1):
        axes = camera_axes(mean[rows.PUPIL_MAP[eye]])
        zoom = axes[2] / CAMERA_DISTANCE + np.array([0, 0, 1 / LED_DISTANCE])
        rigid[rows.SLIP[eye]], own[eye, rows.SLIP[eye]] = axes[:2], np.eye(2, 3)
        rigid[rows.SPREAD[eye], [0, 1]], own[eye, rows.SPREAD[eye], [0, 1], 2] = zoom, np.linalg.norm(zoom)
    causes = np.concatenate([rigid, alone * own[0], alone * own[1]], axis=2).reshape(2 * rows.SEATING_ROWS, -1)
    return causes @ causes.T / (1 + alone**2)


def seating_spread() -> Floats:
    """The covariance of what differs from one seating to another for no learnt reason."""
    cov = np.zeros((2 * rows.SEATING_ROWS, 2 * rows.SEATING_ROWS))
    for block, deviation in SEATING:
        cov[cells(block), cells(block)] = deviation**2
    without_zoom = np.eye(4) - np.outer([1, 0, 0, 1], [0.5, 0, 0, 0.5])
    for block in rows.SPREAD:
        cov[np.ix_(cells(block), cells(block))] = PATTERN_SHEAR**2 * without_zoom
    return cov
