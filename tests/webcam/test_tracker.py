import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.webcam import CALIBRATION_DOTS, VALIDATION_DOTS, Sample, ScreenCalibration, WebcamTracker

SAMPLE = Path(__file__).parent / "samples" / "calibration-1.json"


@pytest.mark.parametrize(("dots", "penalty"), [(13, 1), (9, 3)])
def test_the_embedding_gets_the_published_ridge(dots, penalty):
    rng, tracker, targets = np.random.default_rng(1), WebcamTracker(), np.array(CALIBRATION_DOTS[:dots])
    frames = np.tanh((targets[:, None] - 0.5) @ rng.normal(size=(2, 128)) + rng.normal(0, 0.2, (dots, 4, 128)))
    weights = rng.uniform(0.2, 1, (dots, 4))
    for dot, target in enumerate(targets):
        for frame in range(4):
            t = dot + frame / 10
            tracker.feed_sample(t, Sample(t, frames[dot, frame], np.zeros(6), weights[dot, frame]))
        tracker.add_dot(dot, dot + 0.5, *target)
    e, w = np.einsum("df,dfe->de", weights, frames) / weights.sum(axis=1)[:, None], np.diag(weights.mean(axis=1))
    k = np.linalg.solve(e.T @ w @ e + penalty * np.eye(128), e.T @ w @ (targets - 0.5))
    probe = rng.uniform(-1, 1, 128)
    np.testing.assert_allclose(tracker.fit_calibration().predict(probe, np.zeros(6)), probe @ k + 0.5, atol=1e-6)


def test_gaze_is_the_last_five_frames_at_their_mean_time_less_the_lag(calibrated):
    calibrated.tracker.lag = 0.1
    calibrated.look(0.2, 0.5)
    calibrated.look(0.7, 0.5, frames=2)
    assert calibrated.gaze.t == pytest.approx(calibrated.t - 2 / 30 - 0.1)
    assert calibrated.gaze.x == pytest.approx(0.4, abs=0.02)


def test_no_face_is_a_gap_that_nothing_is_averaged_across(calibrated):
    calibrated.look(0.2, 0.5)
    assert calibrated.tracker.feed_sample(calibrated.t + 0.01, "no face") is None
    assert calibrated.tracker.why == "no face"
    calibrated.look(0.8, 0.5, frames=1)
    assert calibrated.gaze.x == pytest.approx(0.8, abs=0.03)


def test_validation_holds_out_all_but_the_centre_and_counts_missing_dots(calibrated):
    calibrated.drift[0] = 0.1
    looks = [calibrated.look(*dot) for dot in VALIDATION_DOTS]
    result = calibrated.tracker.validate([*looks, (1e3, 1e3 + 1, 0.3, 0.6)])
    assert result.dots["held_out"][:9].sum() == 8
    assert result.error == pytest.approx(192 / np.hypot(1920, 1080), abs=0.005)
    assert (result.median_fraction, result.mean_pixels) == pytest.approx((0.1, 192), rel=0.05)
    assert (result.missing, result.dots["share_near"][-1]) == (1, 0)


def test_an_untaught_head_is_flagged_and_a_far_one_gives_no_gaze(calibrated):
    calibrated.look(0.5, 0.5, (2, 0))
    assert not calibrated.gaze.head_moved
    assert calibrated.miss(0.5, 0.5, (9, 0)) > 0.15
    assert calibrated.gaze.head_moved
    calibrated.look(0.5, 0.5, (40, 0))
    assert calibrated.gaze is None


def test_a_head_movement_teaches_the_correction(viewer):
    viewer.show_dots()
    start = viewer.t + 0.01
    for angle in np.linspace(0, 2 * np.pi, 20):
        viewer.look(0.5, 0.5, (8 * np.cos(angle), 6 * np.sin(angle)), frames=6)
    viewer.tracker.add_head_movement(start, viewer.t, 0.5, 0.5)
    viewer.tracker.fit_calibration()
    assert viewer.miss(0.2, 0.8, (9, -3)) < 0.02
    assert not viewer.gaze.head_moved


def test_clicks_teach_a_drift_and_a_stray_one_does_no_harm(calibrated):
    assert calibrated.tracker.click(calibrated.look(0.1, 0.1)[1], 0.9, 0.9).startswith("nothing")
    assert calibrated.miss(0.5, 0.5) < 0.01
    calibrated.drift[:] = 0.35, 0.1
    for place in [(0.2, 0.3), (0.6, 0.7), (0.4, 0.2), (0.8, 0.5), (0.3, 0.8)]:
        calibrated.tracker.click(calibrated.look(*place)[1], *place)
    assert calibrated.miss(0.5, 0.5) < 0.05


def test_a_dot_that_was_not_looked_at_is_dropped(viewer):
    viewer.show_dots()
    viewer.tracker.add_dot(*viewer.look(0.9, 0.1)[:2], 0.1, 0.8)
    assert len(viewer.tracker.fit_calibration().targets) == 13
    assert viewer.miss(0.1, 0.8) < 0.01


def test_eyes_that_ignore_the_dots_give_no_calibration(viewer):
    for dot in CALIBRATION_DOTS:
        viewer.tracker.add_dot(*viewer.look(*viewer.rng.random(2))[:2], *dot)
    with pytest.raises(EyesError, match="did not follow"):
        viewer.tracker.fit_calibration()
    assert viewer.tracker.calibration is None


def test_refusals_say_why(viewer):
    tracker = viewer.tracker
    tracker.feed_sample(1, "the eyes are closed")
    for call, cause in [
        (lambda: tracker.add_dot(0, 2, 0.5, 0.5), "closed in 1 of 1"),
        (lambda: tracker.add_dot(5, 6, 0.5, 0.5), "no frame"),
        (lambda: tracker.add_dot(0, 2, 960, 540), "fractions"),
        (lambda: tracker.add_dot(0, np.nan, 0.5, 0.5), "finite"),
        (lambda: tracker.click(1, 0.5, 0.5), "not calibrated"),
        (tracker.fit_calibration, "5 or more dots"),
        (lambda: WebcamTracker("hog"), "one of"),
        (lambda: WebcamTracker(lag=80), "lag"),
    ]:
        with pytest.raises(EyesError, match=cause):
            call()


def test_a_saved_calibration_gives_the_same_gaze(calibrated, tmp_path):
    calibrated.tracker.click(calibrated.look(0.3, 0.3)[1], 0.35, 0.3)
    calibrated.tracker.lag = 0.07
    calibrated.tracker.calibration.save(tmp_path / "me.json")
    loaded, probe = ScreenCalibration.load(tmp_path / "me.json"), (np.full(4, 0.05), np.ones(6))
    np.testing.assert_allclose(loaded.predict(*probe), calibrated.tracker.calibration.predict(*probe))
    assert WebcamTracker(calibration=loaded).lag == 0.07
    assert (tmp_path / "me.json").stat().st_mode & 0o077 == 0


def test_version_1_opens():
    calibration = ScreenCalibration.load(SAMPLE)
    np.testing.assert_allclose(
        calibration.predict(np.array([0.1, 0.3, 0.1, 0.3]), np.zeros(6)), [0.25, 0.75], atol=0.01
    )


def test_version_1_with_a_head_movement_and_clicks_opens():
    calibration = ScreenCalibration.load(SAMPLE.with_name("calibration-1-taught.json"))
    features, head = np.array([*[0.04, 0.06] * 4, 0.35, 0.35]), np.array([3, 5, 4, 1, 3, 3.75])
    np.testing.assert_allclose(calibration.predict(features, head), [0.380399, 0.789842], atol=1e-6)
    assert (calibration.screen, calibration.lag, len(calibration.looks)) == ((1440, 900), 0.06, 17)
    assert calibration.mismatch("16:9 frames") is None


def test_a_calibration_gives_no_gaze_for_other_frames_and_learns_nothing_from_them(viewer, tmp_path):
    viewer.source = "16:9 frames"
    viewer.show_dots()
    viewer.tracker.fit_calibration().save(tmp_path / "me.json")
    viewer.tracker = WebcamTracker(calibration=ScreenCalibration.load(tmp_path / "me.json"))
    assert viewer.miss(0.3, 0.3) < 0.01
    viewer.source = "4:3 frames"
    assert viewer.tracker.click(viewer.look(0.3, 0.3)[1], 0.3, 0.3).startswith("nothing")
    assert (viewer.gaze, viewer.tracker.why) == (None, "the calibration is for 16:9 frames, not 4:3 frames")


def test_another_screen_scales_the_pixels_or_is_refused(calibrated):
    calibrated.drift[0] = 0.1
    looks, calibrated.tracker.screen = [calibrated.look(0.2, 0.2)], (960, 540)
    assert calibrated.tracker.validate(looks).mean_pixels == pytest.approx(96, rel=0.1)
    calibrated.tracker.screen = (1080, 1920)
    for call in (lambda: calibrated.tracker.validate(looks), lambda: calibrated.tracker.click(*looks[0][1:])):
        with pytest.raises(EyesError, match="1920 x 1080, not 1080 x 1920"):
            call()


def test_a_mirrored_video_gives_the_same_gaze_for_a_rolled_head():
    def gaze(side):
        tracker = WebcamTracker("geometry")
        for t, (x, y) in enumerate(CALIBRATION_DOTS):
            tracker.feed_sample(t, Sample(t, np.array([side * (0.5 - x), y]), np.zeros(6)))
            tracker.add_dot(t, t, x, y)
        return tracker.fit_calibration().predict(np.array([0, 0.8]), np.array([0, 0, side * 10, 0, 0, 0]))

    assert gaze(1)[0] > 0.55
    np.testing.assert_allclose(gaze(-1), gaze(1))


@given(data=st.data())
def test_a_damaged_file_is_refused_or_gives_finite_gaze(damaged, data):
    try:
        calibration = ScreenCalibration.load(damaged(SAMPLE, data))
    except EyesError:
        return
    look = calibration.looks[0]
    assert np.isfinite(calibration.predict(look.features, look.head)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer"),
        ({"looks": [{}]}, "no 'target'"),
        ({"screen": None}, "screen"),
        ({"lag": "x"}, "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, change, cause):
    (tmp_path / "me.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(EyesError, match=rf"me\.json: .*{cause}"):
        ScreenCalibration.load(tmp_path / "me.json")
