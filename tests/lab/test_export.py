import json
import os
import resource
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress

import msgpack
import numpy as np
import pandas
import pymovements
import pytest

from eyes import EyesError
from eyes.lab.analysis import Analysis
from eyes.lab.export import export_bids, export_csv, export_pupil


@pytest.fixture(scope="module")
def analysis(captures):
    return Analysis(captures[0])


def median_miss(analysis, t, right, up):
    """Degrees from the clicks to an export's gaze just before them."""
    t, angles = np.asarray(t), np.column_stack([right, up]).astype(float)
    looks = [np.nanmedian(angles[(t > click.t - 0.25) & (t < click.t)], axis=0) for click in analysis.clicks]
    return np.median(np.hypot(*(np.array(looks) - [(-click.yaw, click.pitch) for click in analysis.clicks]).T))


def test_pymovements_reads_the_csv_and_finds_the_looks(analysis, tmp_path):
    export_csv(analysis, tmp_path / "gaze.csv")
    gaze = pymovements.gaze.from_csv(
        tmp_path / "gaze.csv",
        pymovements.Experiment(sampling_rate=15),
        time_column="t",
        time_unit="s",
        position_columns=["left_yaw", "left_pitch", "right_yaw", "right_pitch", "yaw", "pitch"],
    )
    yaw, pitch = np.array(gaze.samples["position"].to_list(), float).T[4:]
    table = pandas.read_csv(tmp_path / "gaze.csv")
    assert median_miss(analysis, table.t, -yaw, pitch) < 1.5
    gaze.pos2vel("preceding")
    gaze.detect("ivt", eye="cyclops", timesteps=np.arange(len(yaw)), minimum_duration=4)
    assert len(gaze.events) == pytest.approx(len(analysis.clicks), abs=6)
    wall, frames = analysis.capture.clocks
    np.testing.assert_allclose(table.unix_time - table.t, wall - frames, atol=1e-5, rtol=0)


def test_bids_is_valid_and_its_x_is_to_the_right(analysis, tmp_path):
    export_bids(analysis, tmp_path, subject="07", session="a")
    for number, eye in enumerate(["left", "right", "cyclopean"], 1):
        stem = tmp_path / f"sub-07/ses-a/beh/sub-07_ses-a_task-gaze_recording-eye{number}_physio"
        sidecar = json.loads(stem.with_suffix(".json").read_text())
        table = pandas.read_csv(stem.with_suffix(".tsv.gz"), sep="\t", names=sidecar["Columns"])
        assert sidecar["RecordedEye"] == eye
        regular = sidecar["StartTime"] + np.arange(len(table)) / sidecar["SamplingFrequency"]
        np.testing.assert_allclose(table.timestamp, regular, atol=0.005)
        t = table.timestamp + analysis.capture.times[0]
        assert median_miss(analysis, t, table.x_coordinate, table.y_coordinate) < 1.5
    gaze = pymovements.gaze.from_pandas(
        table, time_column="timestamp", time_unit="s", position_columns=["x_coordinate", "y_coordinate"]
    )
    assert len(gaze.samples) == len(table)
    events = pandas.read_csv(f"{stem}events.tsv.gz", sep="\t", header=None)
    assert sum(events[2] == "click") == len(analysis.clicks) <= sum(events[2] == "fixation")

    validator = shutil.which("bids-validator-deno", path=f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}")
    if not validator:
        pytest.skip("needs bids-validator-deno")
    quiet = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    verdict = json.loads(
        subprocess.run([validator, "--format", "json", tmp_path], capture_output=True, env=quiet).stdout
    )
    assert verdict["summary"]["subjects"] == ["07"]
    assert [issue for issue in verdict["issues"]["issues"] if issue["severity"] == "error"] == []


def read_pldata(folder, name):
    with (folder / f"{name}.pldata").open("rb") as file:
        records = [(topic, msgpack.unpackb(payload)) for topic, payload in msgpack.Unpacker(file)]
    times = np.load(folder / f"{name}_timestamps.npy")
    assert [(datum["topic"], datum["timestamp"]) for _, datum in records] == [
        (topic, t) for (topic, _), t in zip(records, times, strict=True)
    ]
    assert np.all(np.diff(times) >= 0)
    return times, [datum for _, datum in records]


def test_the_pupil_recording_has_every_frame_and_pupils_axes(analysis, tmp_path):
    folder, capture = tmp_path / "new/recording", analysis.capture
    export_pupil(analysis, folder)
    assert [datum["id"] for datum in read_pldata(folder, "pupil")[1]] == capture.eyes.tolist()
    t, gazes = read_pldata(folder, "gaze")
    x, y, z = np.array([gaze["gaze_point_3d"] for gaze in gazes]).T
    assert median_miss(analysis, t, *np.degrees([np.arctan2(x, z), np.arctan2(-y, np.hypot(x, z))])) < 1.5
    assert all(len(gaze["base_data"]) == len(gaze["topic"].split(".")[2]) for gaze in gazes)
    assert len(read_pldata(folder, "annotation")[1]) == len(analysis.clicks)
    assert len(read_pldata(folder, "blinks")[1]) == 2 * sum(analysis.events["movement"] == "blink")
    info = json.loads((folder / "info.player.json").read_text())
    assert info["start_time_system_s"] - info["start_time_synced_s"] == pytest.approx(
        np.subtract(*capture.clocks), abs=1e-3
    )
    assert info["duration_s"] == pytest.approx(capture.duration)


@pytest.mark.parametrize("export", [export_csv, export_bids, export_pupil])
def test_exports_are_private_and_overwrite_only_when_told(export, analysis, tmp_path):
    export(analysis, tmp_path / "out")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o077 for path in files} == {0}
    for path in files:
        path.write_text("mine")
    with pytest.raises(EyesError, match="--overwrite"):
        export(analysis, tmp_path / "out")
    assert {path.read_text() for path in files} == {"mine"}
    export(analysis, tmp_path / "out", overwrite=True)
    kept = {path.name for path in files if path.read_bytes() == b"mine"}
    assert kept == ({"README", "dataset_description.json"} if export is export_bids else set())


@pytest.mark.parametrize("export", [export_csv, export_bids, export_pupil])
@pytest.mark.usefixtures("no_bytecode")
def test_an_export_that_fails_part_way_leaves_the_last_one_whole(export, analysis, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    export(analysis, "~/out")
    files = {path for path in tmp_path.rglob("*") if path.is_file()}
    for path in files:
        path.write_text("earlier")
    if export is export_bids:  # its first table is the largest
        (last := next(tmp_path.rglob("*events.json"))).unlink()
        last.mkdir()
        files.remove(last)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits if export is export_bids else (20_000, limits[1]))
        with pytest.raises(EyesError, match="cannot write"):
            export(analysis, "~/out", overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == dict.fromkeys(
        files, b"earlier"
    )


def test_a_stopped_export_leaves_no_scratch_files(captures, tmp_path):
    program = [sys.executable, "-m", "eyes", "export", captures[0].folder, "--format", "pupil", "-o", tmp_path / "out"]

    def has_content(path):
        with suppress(FileNotFoundError):
            return path.stat().st_size

    with subprocess.Popen(program) as export:
        while not any(map(has_content, tmp_path.glob("out/.*pupil.pldata"))) and export.poll() is None:
            time.sleep(0.002)
        export.terminate()
    assert not list(tmp_path.glob("out/.*"))


def test_a_dataset_does_not_name_the_capture_that_calibrated_it(captures, tmp_path):
    export_bids(Analysis(captures[1], captures[0]), tmp_path)
    assert not any("clicks of first" in path.read_text() for path in tmp_path.rglob("*.json"))


@pytest.mark.parametrize(
    ("export", "out", "message"),
    [
        (export_csv, ".", "is a folder"),
        (export_csv, "nowhere/gaze.csv", "no folder"),
        (export_bids, "file", "is a file"),
        (export_pupil, "file", "is a file"),
        (export_pupil, "file/below", "is a file"),
    ],
)
def test_the_wrong_kind_of_place_is_refused_even_with_overwrite(export, out, message, analysis, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(EyesError, match=message):
        export(analysis, tmp_path / out, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_says_which_calibration_it_used(command, captures, capture_copy, tmp_path):
    done = command("eyes", "export", captures[0].folder, "--format", "csv", "-o", tmp_path / "gaze.csv")
    assert (done.returncode, "own clicks" in done.stderr) == (0, True)
    assert "only for --format bids" in command("eyes", "export", "any", "--subject", "07", "-o", "study").stderr
    (capture_copy / "practice.jsonl").write_text("")
    arguments = "export", capture_copy, "--format", "pupil", "-o", tmp_path / "out"
    done = command("eyes", *arguments)
    assert (done.returncode, "give --calibration" in done.stderr, (tmp_path / "out").exists()) == (1, True, False)
    done = command("eyes", *arguments, "--calibration", captures[0].folder)
    assert (done.returncode, "the clicks of first" in done.stderr) == (0, True)
