import math
from unittest.mock import patch

import ETDQualitizer as etdq
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.maths import quality


@patch("numpy.linalg.eig", np.linalg.eigh)  # ETDQualitizer fails on the complex vectors that newer numpy gives
@given(st.integers(0, 10**6), st.floats(-60, 60), st.floats(-50, 50), st.floats(0.01, 5), st.floats(0, 0.4))
def test_every_measure_agrees_with_etdqualitizer(seed, yaw, pitch, noise, lost):
    rng = np.random.default_rng(seed)
    gaze = rng.normal(0, noise, (90, 2)) @ rng.normal(size=(2, 2)) + rng.normal((yaw, pitch), 2)
    gaze[rng.random(90) < lost] = np.nan
    azimuth, elevation = -gaze[:, 0], gaze[:, 1]  # its azimuth is positive to the right
    look = quality.measure_looks(np.arange(90) / 90, gaze, [(0, 1, yaw, pitch)])
    theirs = {
        "accuracy": etdq.accuracy(azimuth, elevation, -yaw, pitch)[0],
        "rms_s2s": etdq.rms_s2s(azimuth, elevation)[0],
        "std": etdq.std(azimuth, elevation)[0],
        "bcea": etdq.bcea(azimuth, elevation)[0],
        "data_loss": etdq.data_loss_from_invalid(azimuth, elevation),
    }
    assert {name: look[name][0] for name in theirs} == pytest.approx(theirs, rel=1e-9, abs=1e-9)
    assert quality.data_loss(gaze, 120) == pytest.approx(etdq.data_loss_from_expected(azimuth, elevation, 1, 120))
    assert quality.bcea(gaze, 0.95) == pytest.approx(etdq.bcea(azimuth, elevation, 0.95)[0])


def test_samples_that_never_arrived_are_lost_and_no_step_crosses_them():
    t = np.delete(np.arange(100) / 100, np.s_[40:60])
    gaze = np.where(t[:, None] < 0.5, [0.0, 0.0], [3.0, 4.0])
    look = quality.measure_looks(t[::-1], gaze[::-1], [(0, 1, 0, 0)])
    assert (look["data_loss"][0], look["rms_s2s"][0], look["std"][0]) == pytest.approx((20, 0, 2.5))


def test_two_cameras_by_turns_lose_nothing():
    t = np.sort(np.r_[np.arange(90) / 90, np.arange(90) / 90 + 0.001])
    look = quality.measure_looks(t, np.c_[np.arange(180) // 2, np.zeros(180)], [(0.105, 0.905, 0, 0)])
    assert look["data_loss"][0] == 0
    assert look["rms_s2s"][0] == pytest.approx(math.sqrt(0.5), abs=0.01)


@pytest.mark.filterwarnings("error")
def test_too_few_samples_give_nan_not_perfection():
    looks = quality.measure_looks([0, 1], [(1, 1), (np.inf, 0)], [(0, 1, 1, 0), (5, 6, 0, 0)])
    np.testing.assert_allclose(looks["accuracy"], [1, np.nan])
    assert np.isnan([looks["rms_s2s"], looks["std"], looks["bcea"]]).all()
    assert looks["data_loss"].tolist() == [50, 100]
    assert quality.summarise_looks(looks)["looks"].tolist() == [1, 0, 0, 0, 2]
    assert np.isnan(quality.summarise_looks(quality.measure_looks([], [], []))["value"]).all()


def test_intervals_hold_the_true_values_and_narrow_with_more_looks():
    t = np.arange(20_000) / 100
    gaze = np.random.default_rng(1).normal((0.6, 0.8), 0.1, (len(t), 2))
    looks = quality.measure_looks(t, gaze, [(start, start + 1.99, 0, 0) for start in range(0, 200, 2)])
    many, few = quality.summarise_looks(looks, level=0.999), quality.summarise_looks(looks.select(slice(10)))
    true = np.array([1, 0.2, 0.1 * math.sqrt(2), -2 * math.pi * math.log(0.32) * 0.01, 0])
    assert np.all((many["low"] <= true) & (true <= many["high"]))
    assert np.all((many["high"] - many["low"] < few["high"] - few["low"])[:4])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: quality.std(np.zeros((2, 5))), r"gaze must have the shape \[N, 2\], not \[2, 5\]"),
        (lambda: quality.std([["a", "b"]]), "numbers"),
        (lambda: quality.bcea(np.zeros((5, 2)), 68), "above 0 and below 1"),
        (lambda: quality.measure_looks([0, 1], [(0, 0)], []), r"\[2, 2\]"),
        (lambda: quality.measure_looks([np.nan], [(0, 0)], []), "finite"),
        (lambda: quality.measure_looks([0], [(0, 0)], [(1, 0, 0, 0)]), "start to its end"),
        (lambda: quality.measure_looks([0], [(0, 0)], [], rate=0), "above 0"),
    ],
)
def test_nonsense_is_refused(call, message):
    with pytest.raises(EyesError, match=message):
        call()
