import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import replace

import numpy as np
import pandas
import pytest

from eyes import EyesError
from eyes.interop.bids import EyeRecording, physio_path, run_prefix, write_dataset, write_physio

LEFT = EyeRecording(
    "left",
    {
        "pupil_size": [30, 31, 32],
        "timestamp": [0.0, 0.01, 0.02],
        "x_coordinate": [1.5, np.nan, -2.0],
        "y_coordinate": np.float32([0.25, np.nan, 4.0]),
    },
    rate=100,
    sidecar={
        "pupil_size": {"Description": "Pupil diameter", "Units": "pixel"},
        "x_coordinate": {"Description": "Yaw"},
        "CalibrationCount": np.int64(1),
    },
    events={"onset": [0.01, 0.02], "duration": [0.01, 0], "message": ['a "quoted"\ttab\n', ""]},
)
ALL = [LEFT, replace(LEFT, eye="right", events=None), replace(LEFT, eye="cyclopean", events={"onset": []})]


def read(path):
    sidecar = json.loads(path.with_name(path.name.replace(".tsv.gz", ".json")).read_text())
    return pandas.read_csv(path, sep="\t", names=sidecar["Columns"]), sidecar


def bids_errors(root):
    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts") + ":" + os.environ["PATH"])
    if not validator:
        pytest.skip("needs bids-validator-deno")
    program = [validator, "--format", "json", root]
    report = subprocess.run(program, capture_output=True, env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"}).stdout
    return [issue["code"] for issue in json.loads(report)["issues"]["issues"] if issue["severity"] == "error"]


def test_samples_and_events_read_back(tmp_path):
    files = write_physio(run_prefix(tmp_path, "01", "look", session="a"), [LEFT])
    assert files[0] == tmp_path / "sub-01/ses-a/beh/sub-01_ses-a_task-look_recording-eye1_physio.tsv.gz"
    samples, sidecar = read(files[0])
    assert list(samples) == ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"]
    np.testing.assert_array_equal(samples.x_coordinate, [1.5, np.nan, -2.0])
    assert sidecar["x_coordinate"] == {"Units": "deg", "Description": "Yaw"}
    assert read(files[2])[0].message.fillna("none").tolist() == ['a "quoted" tab', "none"]


def test_the_bids_validator_accepts_three_eyes(tmp_path):
    write_dataset(tmp_path, "Gaze", "Three eyes.")
    files = write_physio(run_prefix(tmp_path, "01", "look"), ALL)
    assert len(files) == 8
    assert bids_errors(tmp_path) == []
    files[1].write_text(files[1].read_text().replace("RecordedEye", "Eye"))
    assert "SIDECAR_KEY_REQUIRED" in bids_errors(tmp_path)


def test_nothing_is_overwritten_unasked_and_nothing_stale_stays(tmp_path):
    prefix = run_prefix(tmp_path, "01", "look")
    (tmp_path / "README.md").write_text("mine")
    write_dataset(tmp_path, "First", "text")
    write_dataset(tmp_path, "Second", "text")
    assert json.loads((tmp_path / "dataset_description.json").read_text())["Name"] == "First"
    assert not (tmp_path / "README").exists()
    write_physio(prefix, ALL)
    with pytest.raises(EyesError, match="already exists"):
        write_physio(prefix, ALL[1:2])
    assert read(physio_path(prefix))[1]["RecordedEye"] == "left"
    files = write_physio(prefix, ALL[1:2], overwrite=True)
    assert set(prefix.parent.iterdir()) == set(files)


@pytest.mark.parametrize(
    ("recordings", "cause"),
    [
        ([], "at most once"),
        ([LEFT, LEFT], "at most once"),
        ([ALL[1], replace(LEFT, rate=np.nan)], "rate"),
        ([replace(LEFT, samples={"timestamp": [0]})], "x_coordinate"),
        ([replace(LEFT, samples={**LEFT.samples, "timestamp": [0]})], "equally long"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, recordings, cause):
    with pytest.raises(EyesError, match=cause):
        write_physio(tmp_path / "sub-01_task-look", recordings)
    assert not list(tmp_path.iterdir())


def test_a_dataset_named_with_a_tilde_keeps_its_own_files(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("README", "dataset_description.json"):
        (tmp_path / name).write_text("mine")
    write_dataset("~", "Gaze", "text")
    assert {path.read_text() for path in tmp_path.iterdir()} == {"mine"}
    write_physio("~/run", ALL)
    assert len(write_physio("~/run", ALL[1:2], overwrite=True)) == len(list(tmp_path.glob("run*")))


def test_labels_are_letters_and_digits(tmp_path):
    with pytest.raises(EyesError, match="letters and digits"):
        run_prefix(tmp_path, "../01", "look")
