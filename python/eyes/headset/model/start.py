"""The belief that a calibration gives."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from eyes._gaze import DEGREES, TERMS, Ruler, sight_from_angles, terms_of
from eyes.headset.calibration import FEWEST_DOTS, Calibration, Dot, EyeFit
from eyes.headset.looks import Look
from eyes.headset.model import layout as rows
from eyes.headset.model import noise as sources
from eyes.headset.model import priors
from eyes.headset.model.belief import Belief
from eyes.headset.model.glide import Glide
from eyes.headset.model.pattern import Sightings, discover
from eyes.headset.model.solve import Label, Terms, solve
from eyes.headset.model.view import view_of
from eyes.headset.sift import sift
from eyes.maths.arrays import Floats

UNTIMED_GAP = 1.0  # seconds between dots that come without times
LEAST_FAULT = 2.0  # degrees; a smaller stray or slip among the dots is left to the filter
FORGOTTEN = 0.02  # share of the first doubt that returns to inherited terms
FEW_DOTS = 50  # so few are gone through twice, the second time with the noise that the first found


class Earlier(NamedTuple):
    """What was known under the last calibration."""

    belief: Belief
    eyes: Sequence[int]
    rulers: Sequence[Ruler]


class _Rough:
    """One eye's first fit, which is there to find its units, its glints and its faulty dots."""

    def __init__(self, dots: Sequence[Dot], eye: int) -> None:
        self.ruler, self.map = Ruler(), DEGREES * np.eye(TERMS, 2, -1)
        self.glints: list[np.ndarray] = []
        self.slips: dict[int, complex] = {}  # by dot, for those that count
        seen = {index: look for index, dot in enumerate(dots) if (look := dot.looks[eye])}
        if not seen:
            return
        targets, pupils = (
            np.array([dots[index].target for index in seen]),
            np.array([look.pupil for look in seen.values()]),
        )
        kept, slips = sift(targets, pupils, LEAST_FAULT)
        indices = np.array(list(seen))[kept].tolist()
        sights = np.array([sight_from_angles(*target) for target in targets[kept]])
        design = terms_of(sights)[:, :6]
        ridge = np.diag([1e-6, 1e-6, 1e-6, 0.01, 0.2, 0.2])
        pixels = np.linalg.solve(design.T @ design + ridge, design.T @ (pupils - slips)[kept])
        radii = [radius for index in indices if (radius := seen[index].radius)]
        unit = max(float(np.linalg.norm(pixels[1:3], 2)) / DEGREES, 1e-3)
        self.ruler = Ruler(complex(*pixels[0]), unit, median(radii) if radii else 0.0)
        self.map = np.zeros((TERMS, 2))
        self.map[1:6] = pixels[1:] / unit
        self.slips = {index: complex(*slip) / unit for index, slip in zip(indices, slips[kept], strict=True)}
        views = [view_of(seen[index], self.ruler) for index in indices]
        places = design @ self.map[:6] @ [1, 1j]
        self.glints = discover(
            [
                Sightings(sight, place, view.glints - view.pupil + (1 - rows.GLINT_SHARE) * place)
                for sight, place, view in zip(sights, places, views, strict=True)
            ],
            first=True,
        )

    @property
    def middle(self) -> complex:
        """Of the glints, straight ahead. With none known, the LEDs are taken to be in front of the eye."""
        if self.glints:
            return complex(np.mean([weights[0] for weights in self.glints]))
        return (priors.CORNEA_RADIUS / 2 - priors.PUPIL_FROM_CORNEA) * complex(*priors.camera_axes(self.map)[:2, 2])


def start(calibration: Calibration, earlier: Earlier | None = None) -> tuple[Belief, list[Ruler]]:
    """Runs the filter over the dots. An eye without them gets dots read off its quadratic."""
    counts = calibration.eye_dots
    real = [eye in calibration.mapped and counts[eye] >= FEWEST_DOTS for eye in (0, 1)]
    dots = [
        dot._replace(looks=(dot.looks[0] if real[0] else None, dot.looks[1] if real[1] else None))
        for dot in calibration.dots
    ]
    for eye, fit in enumerate(calibration.fits):
        if fit and not real[eye]:
            dots += _dots_of(fit, eye)
    roughs = [_Rough(dots, eye) for eye in (0, 1)]
    first = Belief(*priors.first_belief([_smooth(rough.map) for rough in roughs], [rough.middle for rough in roughs]))
    if earlier:
        _inherit(first, roughs, earlier)
    for eye, rough in enumerate(roughs):
        first.add_landmarks(eye, rough.glints)
    for _ in range(2 if any(real) and len(dots) <= FEW_DOTS else 1):
        belief = first.copy()
        _run(belief, dots, roughs, learn=any(real))
        first.noise.variances = belief.noise.variances
    for eye, fit in enumerate(calibration.fits):
        if fit and not real[eye]:
            belief.noise.variances[sources.OWN_AIM + eye] = min(max(0.4 * fit.spread, 0.1), 3) ** 2
    return belief, [rough.ruler for rough in roughs]


def _inherit(belief: Belief, roughs: Sequence[_Rough], earlier: Earlier) -> None:
    """Keeps what clicks have taught about the headset's build, for each camera that still looks much the same way."""
    eyes = [
        eye
        for eye in earlier.eyes
        if roughs[eye].slips
        and abs(math.log(roughs[eye].ruler.unit / earlier.rulers[eye].unit)) < 0.4
        and np.abs(roughs[eye].map[1:3] - earlier.belief.mean[rows.PUPIL_MAP[eye, 1:3]]).max() < 0.4 * DEGREES
    ]
    block = rows.HEADSET[eyes]
    mean, cov = earlier.belief.part(block)
    belief.replace(block, mean, (1 - FORGOTTEN) * cov + FORGOTTEN * belief.part(block)[1])


def _smooth(pupil_map: Floats) -> Floats:
    """Without the terms that the prior should hold small."""
    return pupil_map * (np.arange(TERMS) < 4)[:, None]


def _run(belief: Belief, dots: Sequence[Dot], roughs: Sequence[_Rough], learn: bool) -> None:
    slips = [next(iter(rough.slips.values()), 0j) for rough in roughs]
    belief.mean[rows.SLIP] = np.array(slips).view(float).reshape(2, 2)
    last, glide = None, Glide(belief)
    for index, dot in enumerate(dots):
        views = {
            eye: view_of(look, rough.ruler)
            for eye, (look, rough) in enumerate(zip(dot.looks, roughs, strict=True))
            if look and index in rough.slips
        }
        if not views:
            continue
        if last:
            belief.age(UNTIMED_GAP if dot.t is None or last.t is None else min(abs(dot.t - last.t), 60))
        if step := max(abs(roughs[eye].slips[index] - slips[eye]) for eye in views):
            belief.jump(step)
        for eye in views:
            slips[eye] = roughs[eye].slips[index]
        sight, last = sight_from_angles(*dot.target), dot
        label = glide.label(dot) if any(dot.velocity) else Label(sight, doubtful=True)
        solution = solve(belief, views, sight, Terms(label), None)
        solution.commit()
        if learn:
            solution.learn_noise()
        if label.moving:
            glide.learn(solution)
    glide.end()


def _dots_of(fit: EyeFit, eye: int) -> list[Dot]:
    """Three ovals that fill the fit's box."""
    left, right, low, high = np.clip(fit.box, -45, 45)
    turns = np.append(0, np.outer([0.35, 0.7, 1.0], np.exp(2j * math.pi * np.arange(10) / 10)))
    yaws = (left + right) / 2 + max(right - left, 10) / 2 * turns.real
    pupils = fit.where(np.column_stack([yaws, (low + high) / 2 + max(high - low, 10) / 2 * turns.imag]))
    dots = []
    for (x, y), (yaw, pitch) in zip(pupils.tolist(), fit.pupil(pupils).clip(-80, 80).tolist(), strict=True):
        look = Look((x, y))
        dots.append(Dot((yaw, pitch), (None, look) if eye else (look, None), t=0.0))
    return dots
