import re
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError, Table
from eyes.io.frames import Frames
from eyes.io.read_table import read_table
from eyes.webcam import CALIBRATION_DOTS, Sample, WebcamTracker, read_targets, track_recording


@pytest.fixture(scope="module")
def sitting(command, photo, face_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sitting")
    small = ["--size", "640x480", "--rate", 10, "--pace", 0.5]
    done = command("eyes", "webcam", "simulate", photo, "-o", folder, "--face-model", face_model, *small)
    assert done.returncode == 0, done.stderr
    return folder


def test_the_command_calibrates_validates_and_saves(command, sitting, face_model, tmp_path):
    gaze, saved = tmp_path / "gaze.csv", tmp_path / "me.json"
    run = ["eyes", "webcam", "track", sitting / "video.avi", "--face-model", face_model, "-o", gaze]
    run += ["--targets", sitting / "targets.csv", "--settle", 0.5, "--features", "geometry"]
    done = command(*run, "--save-calibration", saved)
    assert float(re.search(r"Held-out error: ([\d.]+)%", done.stdout)[1]) < 5, done.stderr
    table = read_table(gaze, ["t", "x", "y"])
    assert table.row_count == 232
    np.testing.assert_allclose([table["x"][-1], table["y"][-1]], 0.85, atol=0.12)
    assert "already exists" in command(*run).stderr
    assert "for the geometry" in command(*run[:-1], "embedding", "--calibration", saved, "--overwrite").stderr
    assert "also an input" in command(*run[:6], "--calibration", saved, "-o", saved, "--overwrite").stderr


def test_the_embedding_path_with_digits_and_a_gap(sitting, face_model, embedding_model):
    targets = read_targets(sitting / "targets.csv")
    targets["digit"], targets["typed"] = np.full(22, 7.0), np.array(["7"] * 12 + ["1"] + ["7"] * 9)
    frames = ((t, 0 * image if 11.25 < t < 12.75 else image) for t, image in Frames(sitting / "video.avi"))
    with WebcamTracker(face_model=face_model, embedding_model=embedding_model()) as tracker:
        result = track_recording(tracker, frames, targets, settle=0.5)
    assert result.refused == ["target 13: its digit was not typed back"]
    assert len(tracker.calibration.targets) == 12
    assert result.validation.missing == 1
    assert result.validation.error < 0.1
    assert np.isnan(result.gaze["x"][result.gaze["why"] == "no face"]).tolist() == [True] * 15


class Scripted(WebcamTracker):
    """Its frames are the places that are looked at."""

    @property
    def reader(self):
        return self

    def read(self, t, frame):
        return Sample(t, np.array(frame), np.zeros(6))


def script(*later):
    rows = [(2.0 * index, *dot, "calibration") for index, dot in enumerate(CALIBRATION_DOTS)] + list(later)
    return Table.from_rows({"start": t, "end": t + 1.9, "x": x, "y": y, "phase": phase} for t, x, y, phase in rows)


def test_a_dropped_dot_is_named_and_a_later_click_flatters_no_earlier_dot():
    targets = script((30, 0.3, 0.3, "validation"), (33, 0.3, 0.3, "click"), (34, 0.3, 0.3, "validation"))
    looks = [(0.9, 0.9), *CALIBRATION_DOTS[1:], *[(0.4, 0.3)] * 5]
    result = track_recording(Scripted("geometry"), ((n / 10, looks[n // 20]) for n in range(360)), targets)
    assert result.refused == ["target 1: the eyes were elsewhere"]
    assert result.validation.dots["gaze_x"][0] == pytest.approx(0.4, abs=0.005)
    assert result.validation.dots["gaze_x"][1] < 0.37


@pytest.mark.parametrize(("step", "cause"), [(0.1, "did not follow"), (np.nan, "no times"), (-1, "go back")])
def test_an_endless_video_fails_as_soon_as_it_can(step, cause):
    rng = np.random.default_rng(0)
    with pytest.raises(EyesError, match=cause):
        track_recording(Scripted("geometry"), ((n * step, rng.random(2)) for n in count()), script())


cells = st.sampled_from(["0", "0.5", "1", "960"] * 4 + ["", "-1", "1e400", "nan", "0,5", "click", '"'])


@given(st.lists(st.lists(cells, min_size=3, max_size=5), max_size=3), st.sampled_from(",;"))
def test_any_table_of_targets_is_refused_or_on_the_screen(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "targets.csv"
    path.write_text("\n".join(map(separator.join, [["start", "end", "x", "y"], *rows])))
    try:
        targets = read_targets(path, (1920, 1080))
    except EyesError:
        return
    assert all(0 <= x <= 1 and 0 <= y <= 1 and start <= end < np.inf for start, end, x, y, _ in targets.rows())


def test_targets_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "targets.csv"
    path.write_text("Monday;;\n\nOnset;End;X;Y;Phase\n0;1,5;480;540;Calibration\n;;;;\n1,5;3;960;270;VALIDATE\n")
    expected = {"start": [0, 1.5], "end": [1.5, 3], "x": [0.25, 0.5], "y": [0.5, 0.25]}
    np.testing.assert_equal(dict(read_targets(path, (1920, 1080))), expected | {"phase": ["calibration", "validation"]})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0,2,480,540,head", "in pixels"),
        ("2,0,0.5,0.5,head", "ends before"),
        ("0,2,,0.5,head", "x is missing"),
        ("0,2,-0.5,0.5,head", "off the screen"),
        ("0,2,0.5,0.5,clip", "phase must be"),
        ("0,2,50,95,head", "percent"),
    ],
)
def test_bad_targets_are_named(tmp_path, row, cause):
    (tmp_path / "t.csv").write_text(f"start,end,x,y,phase\n0,,0.1,0.1,click\n{row}\n")
    with pytest.raises(EyesError, match=rf"t\.csv, target 2: .*{cause}"):
        read_targets(tmp_path / "t.csv")
