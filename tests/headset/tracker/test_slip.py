"""The default method when the headset moves."""

import json
import math
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eyes import Calibration, Tracker, sim


@pytest.mark.parametrize("seed, leds, eyes", [(1, 2, (0, 1)), (4, 7, (0, 1)), (6, 4, (1,))])
def test_one_reseats_clicks_correct_the_next_across_a_restart_and_a_calibration(headset, seed, leds, eyes):
    worn = headset(seed, leds=leds, eyes=eyes)
    worn.spoil = lambda eye, pupil: pupil._replace(b=pupil.a)  # so that only the glints can tell
    worn.calibrate().reseat(up=3.5, forward=1)
    untaught = worn.median_error()
    worn.practise(6)
    stored, worn.tracker = json.dumps(worn.tracker.to_dict()), Tracker()
    worn.tracker.restore(json.loads(stored))
    worn.reseat(right=1.5, up=-3)
    assert untaught < 6 and worn.median_error() < min(0.8, untaught / 1.5)
    worn.calibrate().reseat(up=1, right=-1)
    assert worn.median_error() < 0.8


def test_a_nudge_is_followed_within_half_a_second_and_reported(worn):
    worn.slip = sim.Slip(up=1.5)
    assert worn.error(0, 0, 0.5) < 1.5
    status = worn.tracker.status()
    assert all(eye.jump and 7 < math.hypot(*eye.jump_px) < 16 for eye in status.eyes)
    assert status.slip_deg == pytest.approx((0, -8), abs=2) and status.slip_sd < 2.5
    worn.click(0, 0)
    assert not worn.tracker.status().eyes[0].jump


def test_missing_and_false_glints_do_not_look_like_slip(headset):
    worn = headset(5, leds=8, blobs=True, speckles=1.0).calibrate()
    for place in worn.places(40):
        kept, false = worn.rng.integers(8, size=worn.rng.integers(4)), worn.rng.normal(0, 15, (2, 2))

        def spoil(eye, pupil, kept=kept, false=false):
            glints = [glint for index, glint in enumerate(pupil.glints) if index in kept]
            return pupil._replace(glints=(*glints, *map(tuple, pupil[:2] + false)))

        worn.spoil = spoil
        assert worn.error(*place) < 1 and not worn.tracker.status().eyes[0].jump


def test_the_eye_with_glints_corrects_the_other(headset):
    worn = headset()
    worn.spoil = lambda eye, pupil: pupil._replace(glints=()) if eye == 0 else pupil
    worn.calibrate().slip = sim.Slip(up=1.2)
    worn.median_error(3)
    assert math.dist(worn.show(4, 4, 3, eyes=(0,))[-1].right, (4, 4)) < 1.5


def test_without_glints_the_pupils_shape_gives_a_rough_place(headset):
    worn = headset(leds=0).calibrate()
    worn.reseat(up=3.5)
    assert worn.median_error() < 4 and worn.show(0, 0)[-1].uncertainty > 1


def test_glints_that_wander_come_to_be_ignored(headset):
    errors = {}
    for method in ("eyes", "clicks"):
        worn, errors[method] = headset(method=method).calibrate(), []
        for step, place in enumerate(worn.places(40)):
            off = 2.5 * np.array([math.sin(step / 2), math.cos(step / 3) - 1])
            worn.spoil = lambda eye, pupil, off=off: pupil._replace(
                glints=tuple(tuple(off + at) for at in pupil.glints)
            )
            errors[method].append(worn.error(*place))
            worn.tracker.click(worn.t, *place)
    assert np.median(errors["eyes"][20:]) < min(0.5, np.median(errors["clicks"][20:]))


def test_a_bright_scene_does_not_move_the_gaze(worn):
    worn.pupil_mm = 5.5
    dark = worn.show(6, 3, 1)[-1]
    worn.pupil_mm = 3.5
    assert math.dist(dark[1:3], worn.show(6, 3, 1)[-1][1:3]) < 0.2


def test_another_pixel_scale(headset):
    worn = headset(magnification=3, leds=4, size=(1024, 800)).calibrate()
    worn.slip = sim.Slip(up=1.5)
    assert worn.median_error() < 1.5 and math.hypot(*worn.tracker.shift(0)) > 50


def test_frametops_calibration_works_at_once_and_goes_on_to_learn(headset):
    worn = headset(leds=4, method="pupil").calibrate()
    foreign = Calibration(tuple(replace(fit, glint=None) for fit in worn.tracker.calibration.fits))
    worn.tracker = Tracker()
    worn.tracker.use_calibration(foreign, [(2, -1.5), (0, 0)])
    worn.show(5, 5)
    right = worn.tracker.last(0)
    assert right.gaze == pytest.approx(foreign.fits[0].pupil.at(right.pupil.x - 2, right.pupil.y + 1.5))
    worn.practise(16)
    worn.reseat(up=3)
    assert worn.median_error() < 4
    worn.practise(6)
    worn.reseat(up=-2, right=1)
    assert worn.median_error() < 1


def test_a_real_eye_that_moves_far(data):
    misses = runpy.run_path(Path(__file__).parents[3] / "bench" / "gaze_real.py")["misses"]
    found = misses(data / "itu-gaze-targets", "moving_medium", Tracker(), rate=15)
    assert np.median(found) <= 150 and max(found) < 1200  # past the map's fold, a gaze is 2,000 off
