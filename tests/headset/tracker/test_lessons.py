"""What clicks, glances and looks teach the default method."""

import math

import numpy as np
import pytest

from eyes import sim


def test_a_stray_click_does_no_harm(worn):
    lesson = worn.click(15, 0, looking=(0, 5))
    assert not lesson.taught and lesson.miss == pytest.approx(15.8, abs=0.5) and lesson.eyes[0].measured is None
    assert worn.median_error() < 0.3 and worn.tracker.clicks(0) == 1


@pytest.mark.parametrize("glints", [True, False])
def test_twenty_degrees_are_taken_at_the_first_click_after_putting_it_on(headset, glints):
    worn = headset(leds=2 * glints)
    worn.spoil = lambda eye, pupil: pupil._replace(b=pupil.a)  # nothing but glints can tell
    worn.calibrate().reseat(up=3.5)
    worn.show(0, 0)
    assert worn.tracker.status().eyes[0].reseat
    lesson = worn.click(0, 0)
    assert lesson.taught and (glints or lesson.miss > 17) and not worn.tracker.status().eyes[0].reseat
    assert worn.median_error() < 1


def test_a_stray_first_click_is_undone_by_the_second(worn):
    worn.reseat(up=3)
    worn.click(14, 0, looking=(0, 0))
    assert worn.click(5, 5).taught and worn.median_error() < 0.7


def test_a_stray_first_click_is_refused_once_many_looks_have_shown_every_glint_in_place(worn):
    worn.reseat(up=3)
    worn.median_error(14)
    assert not worn.click(20, 0, looking=(0, 0)).taught
    assert worn.click(5, 5).taught and worn.median_error() < 0.7


def test_two_clicks_that_agree_overrule_everything(headset):
    worn = headset(leds=0).calibrate()
    worn.slip = sim.Slip(up=1.5)
    assert [worn.click(*place).taught for place in worn.places(2)] == [False, True]
    assert worn.median_error() < 0.7


def test_two_strays_that_agree_do_not_overrule_glints_that_are_in_place(worn):
    worn.practise(6)
    assert not any(worn.click(yaw + 15, 0, looking=(yaw, 0)).taught for yaw in (-10, 0))
    assert worn.median_error() < 0.3


def test_one_good_click_undoes_strays_that_agreed(headset):
    worn = headset(leds=0).calibrate()
    worn.practise(2)
    assert [worn.click(yaw + 15, 0, looking=(yaw, 0)).taught for yaw in (-10, 0)] == [False, True]
    assert worn.click(5, 5).taught and worn.median_error() < 0.7


def test_a_far_click_extends_the_map_and_leaves_the_centre(worn):
    centre, far = worn.show(0, 0)[-1], worn.show(-42, 5)[-1]
    assert worn.click(-43.5, 5, looking=(-42, 5)).taught
    assert worn.show(-42, 5)[-1].yaw < far.yaw - 0.3
    assert math.dist(centre[1:3], worn.show(0, 0)[-1][1:3]) < 0.2


def test_the_gaze_continues_smoothly_past_the_dots(worn):
    gazes = [worn.show(yaw, 0, 0.1)[-1] for yaw in range(20, 46)]
    assert np.diff([gaze.yaw for gaze in gazes]) == pytest.approx(1, abs=0.5)
    assert gazes[-1].uncertainty > 2 * gazes[0].uncertainty


def test_a_click_may_be_ten_seconds_old(worn):
    worn.reseat(up=3)
    worn.show(5, 5)
    then = worn.t
    worn.show(-10, 0, 10)
    assert worn.tracker.click(then, 5, 5).taught and worn.median_error() < 0.7


def test_a_click_from_before_a_nudge_does_not_undo_it(worn):
    worn.show(5, 5)
    then, worn.slip = worn.t, sim.Slip(up=1.5)
    worn.show(0, 0, 2)
    worn.tracker.click(then, 5, 5)
    assert worn.median_error() < 1.5


def test_a_click_without_frames_says_so(worn):
    for t in (worn.t - 100, worn.t + 100):
        assert "neither eye was seen" in worn.tracker.click(t, 0, 0).reason


def test_glances_and_biased_looks_are_weak(worn):
    for yaw, pitch in worn.places(20):
        worn.show(yaw / 3, pitch / 3)
        assert worn.tracker.look(worn.t, yaw / 3 + 4, pitch / 3 - 3).taught
        worn.tracker.click(worn.t, yaw / 3 + 2, pitch / 3, glance=True)
    assert worn.median_error() < 0.4 and worn.tracker.clicks(0) == 1


def test_looks_help_when_nothing_else_can(headset):
    worn = headset(leds=0, eyes=(1,))
    worn.spoil = lambda eye, pupil: pupil._replace(b=pupil.a)
    worn.calibrate().reseat(up=4)
    assert worn.error(0, 0) > 15
    for _ in range(4):
        worn.show(0, 0)
        worn.tracker.look(worn.t, 2, -2)
    assert worn.error(0, 0) < 5 and worn.tracker.status().eyes[1].reseat


def test_adjusting_lets_a_click_say_anything(headset):
    worn = headset(leds=0).calibrate()
    worn.tracker.adjusting(2)
    worn.slip = sim.Slip(up=2)
    assert worn.click(0, 0).taught and worn.median_error() < 1


def test_clearing_clicks_forgets_the_shape_and_keeps_the_shift(worn):
    worn.slip = sim.Slip(up=1)
    worn.click(0, 0)
    for yaw, pitch in worn.places(25):
        worn.click(1.04 * yaw, pitch, looking=(yaw, pitch))
    bent, shift = worn.error(22, 0), worn.tracker.shift(0)
    worn.tracker.clear_clicks()
    assert worn.tracker.shift(0) == pytest.approx(shift, abs=0.01)
    assert bent > 0.25 and worn.error(22, 0) < 0.2


def test_an_eye_that_misses_counts_for_less(worn):
    for place in worn.places(25):
        off = worn.rng.normal(0, 0.8, 2)
        worn.spoil = lambda eye, pupil, off=off: pupil._replace(x=pupil.x + eye * off[0], y=pupil.y + eye * off[1])
        worn.click(*place)
    assert worn.tracker.status().eyes[1].weight < 0.2
