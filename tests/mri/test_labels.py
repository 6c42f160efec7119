import gzip

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError, mri
from eyes.interop.bids import EyeRecording, write_physio
from eyes.mri.labels import find_labels

BLOCK = mri.EyeBlock(np.zeros((47, 29, 18, 4)), tr=2.0)


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "labels.csv").write_text(text)
        return mri.read_labels(tmp_path / "labels.csv", BLOCK, **options)

    return read_text


def test_rows_without_times_must_fit_the_run(read):
    assert read("X;Y\n1,5;2\n3;4\n5;6\n7;8\n")[:, 9, 0].tolist() == [1.5, 3, 5, 7]
    assert read("x,y\n" + "".join(f"{row},0\n" for row in range(40)))[2, 3, 0] == 23
    assert read("pos_x,pos_y\n1,2\n3,4\n", volumes_per_row=2)[:, 0, 1].tolist() == [2, 2, 4, 4]
    with pytest.raises(EyesError, match="2 rows do not fit the run's 4 volumes"):
        read("x,y\n1,2\n3,4\n")


def test_targets_last_their_duration(read):
    x = read("onset\tduration\tx\ty\n5\t9\t2\t0\n-1\t4\t1\t0\n")[..., 0].ravel()
    np.testing.assert_array_equal(x, [1] * 15 + [np.nan] * 10 + [2] * 15)


def test_a_gap_in_the_tracking_stays_unknown(read):
    times = [time for time in np.arange(0, 8, 0.05) if not 2 <= time < 4]
    x = read("time,x,y\n" + "".join(f"{time:.2f},1,1\n" for time in times))[..., 0]
    assert np.isnan(x).sum(axis=1).tolist() == [0, 10, 0, 0]


@given(st.floats(0.5, 300), st.floats(-3, 0))
def test_any_rate_lands_on_the_right_sample(read, rate, start):
    times = np.arange(start, 10, 1 / rate)
    x = read("time,x,y\n" + "".join(f"{time:.6f},{time:.6f},0\n" for time in times))[..., 0].ravel()
    np.testing.assert_allclose(x, np.arange(40) * 0.2 + 0.1, atol=1 / rate + 1e-4)


@pytest.mark.parametrize("times", [np.arange(0, 8000, 100), np.arange(0, 8, 0.1) + 1e6, np.arange(0, 8, 0.1) / 60])
def test_another_unit_or_clock_is_refused(read, times):
    with pytest.raises(EyesError, match="in seconds from the start of the first volume"):
        read("time,x,y\n" + "".join(f"{time},1,1\n" for time in times))


def test_bids_eye_tracking_beside_the_run_is_found_and_aligned(tmp_path):
    run = tmp_path / "sub-01_task-a_echo-1_bold.nii.gz"
    assert find_labels(run) is None
    clock = np.arange(1000) / 100
    samples = {"timestamp": clock + 777, "x_coordinate": np.where(clock < 9, clock - 2, np.nan), "y_coordinate": clock}
    left = EyeRecording("left", {**samples, "x_coordinate": clock * 0}, 100)
    write_physio(tmp_path / "sub-01_task-a", [left, EyeRecording("cyclopean", samples, 100, start_time=-2)])
    x = mri.read_labels(find_labels(run), BLOCK)[..., 0].ravel()
    np.testing.assert_allclose(x, [*np.arange(35) * 0.2 + 0.095, *[np.nan] * 5], atol=1e-6)


@pytest.mark.parametrize(("column", "cell"), [("", ""), ("\tduration", "\t0"), ("\tduration", "\tn/a")])
def test_a_target_without_a_duration_lasts_until_the_next(tmp_path, column, cell):
    rows = [f"{onset}\t{x}\t0{cell}\n" for x, onset in enumerate([0, 1, 2, 9])]
    (tmp_path / "targets.tsv").write_text(f"onset\tx\ty{column}\n" + "".join(rows))
    labels = mri.read_labels(tmp_path / "targets.tsv", mri.EyeBlock(np.zeros((47, 29, 18, 10)), tr=1.0))
    assert labels[:, 5, 0].tolist() == [0, 1, *[2] * 7, 3]


def test_a_table_that_labels_nothing_is_refused(tmp_path):
    (tmp_path / "gaze.csv").write_text("time,x,y\n0,1,\n5,2,\n")
    with pytest.raises(EyesError, match="no row within the run has both x and y"):
        mri.read_labels(tmp_path / "gaze.csv", mri.EyeBlock(np.zeros((47, 29, 18, 10)), tr=1.0))


def test_names_may_carry_their_unit_but_another_unit_of_time_is_not_passed_over(read):
    rows = "".join(f"{2 * row + 1},{row},0\n" for row in range(4))
    assert read("Time (s),X [deg],gaze_y_deg\n" + rows)[1, [0, 9], 0].tolist() == [0, 1]
    with pytest.raises(EyesError, match="cannot place its rows by time_ms"):
        read("time_ms,x,y\n" + rows)


@pytest.mark.parametrize("rate", [60, 2000])
def test_a_pause_in_bids_eye_tracking_shifts_nothing(tmp_path, rate):
    clock = np.arange(8 * rate) / rate
    clock = clock[(clock < 2) | (clock >= 4)]
    samples = {"timestamp": np.floor(1000 * clock), "x_coordinate": clock, "y_coordinate": clock}
    x = mri.read_labels(write_physio(tmp_path / "a", [EyeRecording("left", samples, rate)])[0], BLOCK)[..., 0]
    np.testing.assert_allclose(x[:, 5], [1.1, np.nan, 5.1, 7.1], atol=0.02)


def test_small_files_that_unpack_to_much_are_refused(tmp_path, monkeypatch, decoder):
    with h5py.File(tmp_path / "run.h5", "w") as file:
        file.create_dataset("eye_block", (47, 29, 18, 20), "S1000000", chunks=(1, 1, 1, 1))
        file.create_dataset("labels", (10**10, 10, 2), "f4", chunks=True)
    with pytest.raises(EyesError, match="not numbers"):
        decoder.decode(tmp_path / "run.h5")
    with pytest.raises(EyesError, match=r"no labels of shape \[4, 10, 2\]"):
        mri.read_labels(tmp_path / "run.h5", BLOCK)
    monkeypatch.setattr("eyes.mri.labels.MAX_BYTES", 1 << 20)
    (tmp_path / "a_physio.tsv.gz").write_bytes(gzip.compress(bytes(2 << 20)))
    with pytest.raises(EyesError, match="limit of 1 MB"):
        mri.read_labels(tmp_path / "a_physio.tsv.gz", BLOCK)
