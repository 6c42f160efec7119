"""Dots, pursuit, and what comes of them."""

import math
from itertools import chain

import numpy as np
import pytest

from eyes import Calibration, Eye, EyesError, Tracker, sim
from eyes.headset.pursuit import PURSUIT_SECONDS, pursuit_target
from eyes.headset.reports import DotRefused, NotCalibrated, NotCalibrating, TooFewDots


def test_pictures_in_and_gaze_out():
    rig, tracker, t = sim.Rig(2, sim.Options.device()), Tracker(), 0.0

    def show(yaw, pitch):
        nonlocal t
        frames = [rig.render(eye, sim.Pose(yaw, pitch)) for eye in Eye]
        for _ in range(8):
            t += 1 / 20
            gazes = [tracker.feed(eye, t, frame) for eye, frame in enumerate(frames)]
        return gazes[-1]

    assert show(0, 0) is None and tracker.last(Eye.LEFT).pupil
    tracker.start_calibration()
    for yaw, pitch, _ in sim.frametop_dots():
        show(yaw, pitch)
        tracker.add_dot(t - 0.3, t, yaw, pitch)
    assert tracker.fit_calibration().mapped == (Eye.RIGHT, Eye.LEFT)
    gaze = show(11, -7)
    assert gaze.t == t and math.dist(gaze[1:3], (11, -7)) < 0.5
    assert gaze.right == gaze.left == gaze[1:3]


@pytest.mark.parametrize("rate", [15, 200])
def test_any_rate_calibrates(headset, rate):
    assert headset(rate=rate, eyes=(1,)).calibrate().median_error(3) < 0.3


def test_a_refused_dot_says_why(headset):
    worn = headset()
    with pytest.raises(NotCalibrating):
        worn.dot(0, 0)
    worn.tracker.start_calibration()
    with pytest.raises(DotRefused, match=r"neither eye was seen enough \(right 0 frames, left 0 frames\)"):
        worn.dot(0, 0, eyes=())
    worn.show(0, 0, 0.3), worn.show(15, 0, 0.3)
    with pytest.raises(DotRefused, match="the right eye moved") as refusal:
        worn.tracker.add_dot(worn.t - 0.59, worn.t, 0, 0)
    assert all(view.seen and view.scatter > 4 for view in refusal.value.views)
    right, left = worn.dot(0, 0, eyes=(1,))
    assert right.problem(Eye.RIGHT) == "the right eye was seen in only 0 frames" and left.still
    assert worn.tracker.status().dots == 1


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e300, "1", None])
def test_nonsense_is_refused(worn, bad):
    tracker, t = worn.tracker, worn.t
    tracker.start_calibration()
    for call in (tracker.click, tracker.look, tracker.add_target, lambda t, *place: tracker.add_dot(t - 1, t, *place)):
        with pytest.raises(EyesError, match="yaw"):
            call(t, bad, 0)
    assert worn.median_error(1) < 0.3


def test_an_abandoned_or_failed_calibration_keeps_the_old_one(worn):
    old = worn.tracker.calibration
    worn.tracker.start_calibration()
    for place in worn.places(11):
        worn.dot(*place)
    with pytest.raises(TooFewDots, match=r"only 11 dots \(need 12\)"):
        worn.tracker.fit_calibration()
    worn.tracker.start_calibration()
    for place in worn.places(14):
        worn.dot(*place, looking=(3, 3))
    with pytest.raises(EyesError, match="did not follow"):
        worn.tracker.fit_calibration()
    assert worn.tracker.calibration is old and worn.median_error(1) < 0.3


def test_a_one_eye_calibration_works_and_does_not_block_the_next(headset):
    worn = headset()
    with pytest.raises(NotCalibrated):
        worn.click(0, 0)
    gaze = worn.calibrate(eyes=(1,)).show(8, 4)[-1]
    assert gaze.right is None and math.dist(gaze.left, (8, 4)) < 0.3
    worn.reseat()
    worn.show(0, 0)
    assert [eye.reseat for eye in worn.tracker.status().eyes] == [False, True]
    assert worn.calibrate().show(8, 4)[-1].right


@pytest.mark.parametrize("method", ["eyes", "pupil"])
def test_dots_that_were_not_looked_at_are_left_out(headset, method):
    worn = headset(method=method).calibrate({3: (-3, 12), 12: (20, 10), 22: (-5, -5)}.get)
    assert worn.median_error() < 0.6 and max(fit.spread for fit in worn.tracker.calibration.fits) < 1.5


@pytest.mark.parametrize(
    ("seed", "chosen"),
    [(10, (0, 4, 5, 6, 8, 10, 11, 12, 13, 19, 22, 24)), (16, (0, 1, 4, 5, 9, 13, 14, 16, 17, 19, 20, 26))],
)
def test_glints_seen_at_few_dots_start_no_false_jump(seed, chosen):
    session, first = sim.Session(seed, sim.Options.device(stray_dots=0.15), rate=15), Tracker(method="pupil")
    sim.play(session.calibration(), first, pixels=False)
    tracker = Tracker(Calibration.fit([first.calibration.dots[index] for index in chosen]))
    assert sim.play(chain(session.looks(6), session.clicks(6)), tracker, pixels=False).max() < 2


@pytest.mark.parametrize("leds", [0, 5])
def test_the_headset_may_slip_between_dots(headset, leds):
    worn = headset(leds=leds)
    worn.calibrate(lambda index: setattr(worn, "slip", sim.Slip(0.5, 1.5) if index >= 13 else sim.Slip()))
    assert worn.median_error() < 0.4 and worn.tracker.shift(0) == pytest.approx((0, 0), abs=1)


@pytest.mark.parametrize(
    ("path", "limit"), [(lambda share: pursuit_target(share * PURSUIT_SECONDS), 0.3), (sim.session.spiral, 0.55)]
)
def test_a_moving_dot_calibrates_in_spite_of_the_lag(path, limit):
    session, tracker = sim.Session(4, rate=30), Tracker()
    pursuit = session.pursuit(PURSUIT_SECONDS, path)
    assert np.median(sim.play(chain(pursuit, session.looks(8)), tracker, pixels=False)) < limit
    assert tracker.calibration.fits[0].box[1] > 30
    assert Calibration.from_dict(tracker.calibration.to_dict()).dots == tracker.calibration.dots


def test_the_first_gaze_after_calibrating_states_its_uncertainty(headset):
    assert headset().calibrate().show(0, 0, 0.05)[0].uncertainty < 1


def test_a_moving_dot_that_nobody_watched(headset):
    worn = headset()
    worn.tracker.start_calibration()
    for seen, message in (((), "neither eye was seen"), (None, "did not follow")):
        for step in range(100):
            worn.show(0, 0, 0.05, seen)
            worn.tracker.add_target(worn.t, *pursuit_target(step / 5))
        with pytest.raises(EyesError, match=message):
            worn.tracker.fit_calibration()
