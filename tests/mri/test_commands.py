import json
import sys
from types import SimpleNamespace

import h5py
import numpy as np
import pandas
import pytest

from eyes import EyesError, Table, cli, mri


@pytest.fixture
def mri_command(template, tmp_path, monkeypatch, capfd):
    """Runs `eyes mri ...` in this process, as a new one would spend longer on imports than on the work."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["eyes", "mri", *map(str, arguments), "--template", str(template)])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # typer replaces it
        with pytest.raises(SystemExit) as ending:
            cli.main()
        stdout, stderr = capfd.readouterr()
        return SimpleNamespace(returncode=ending.value.code, stdout=stdout, stderr=stderr)

    return run


@pytest.fixture
def decode(mri_command, decoder, tmp_path):
    decoder.save(tmp_path / "decoder.npz")
    return lambda *arguments: mri_command("decode", *arguments, "--model", tmp_path)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_decode_writes_gaze_facts_and_a_picture_and_keeps_them(decode, run, tmp_path):
    result = decode(run[0], "-o", tmp_path / "out", "--qa")
    assert (result.returncode, result.stderr) == (0, "")
    table = pandas.read_csv(tmp_path / "out/run_gaze.csv")
    assert table.time[11] == 1.65
    assert mri.gaze_correlation(table[["x", "y"]].to_numpy().reshape(-1, 10, 2), run[1], per_volume=True) > 0.8
    facts = json.loads((tmp_path / "out/run_gaze.json").read_text())
    assert facts["units"] == "deg"
    assert f"{facts['confidence']:.2f}"[:3] in result.stdout
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "out").iterdir()} == {0}
    assert (tmp_path / "out/run_qa.png").exists()
    again = decode(run[0], "-o", "out")
    assert again.returncode == 1
    assert "already exists" in again.stderr


def test_a_bids_folder_becomes_a_derivative_and_a_bad_run_stops_no_other(decode, run, tmp_path):
    study = tmp_path / "study"
    link(study / "sub-01/func/sub-01_task-a_bold.nii", tmp_path / "not-fetched")
    link(study / "sub-02/func/sub-02_task-a_bold.nii", run[0])
    (study / "task-a_bold.json").write_text('{"RepetitionTime": 2}')
    result = decode(study, "-o", study / "derivatives/gaze")
    assert result.returncode == 1
    assert "sub-01_task-a_bold.nii: no such file" in result.stderr
    [physio] = (study / "derivatives/gaze").glob("sub-02/func/sub-02_task-a_recording-eye1_physio.tsv.gz")
    gaze = mri.read_labels(physio, mri.EyeBlock(np.zeros((47, 29, 18, 32)), tr=2.0))
    assert mri.gaze_correlation(gaze, run[1], per_volume=True) > 0.8
    assert "holds another dataset" in decode(study, "-o", study, "--overwrite").stderr


def test_decode_takes_several_runs_and_keeps_those_of_one_name_apart(decode, people, tmp_path):
    for name, (block, _) in zip("ab", people, strict=False):
        (tmp_path / name).mkdir()
        with h5py.File(tmp_path / name / "run.h5", "w") as file:
            file["eye_block"] = block
    assert decode("a/run.h5", tmp_path / "b", "-o", "out", "--format", "CSV").returncode == 0
    for name, (_, gaze) in zip("ab", people, strict=False):
        assert (
            pandas.read_csv(tmp_path / "out" / name / "run_gaze.csv").x.corr(pandas.Series(gaze[..., 0].ravel())) > 0.6
        )


def test_train_evaluate_and_calibrate(mri_command, people, run, tmp_path):
    for index, (block, gaze) in enumerate(people[:6]):
        folder = tmp_path / "corpus" / ("one", "two", "unlabelled")[index // 2]
        folder.mkdir(parents=True, exist_ok=True)
        with h5py.File(folder / f"{index}.h5", "w") as file:
            file["eye_block"] = mri.normalise(block)
            if index < 4:
                file["labels"] = gaze
    (tmp_path / "corpus/unlabelled/broken.nii").write_text("not an image")

    def succeeding(*arguments):
        result = mri_command(*arguments)
        assert result.returncode == 0, result.stderr
        return result

    assert "left out: corpus/unlabelled/broken.nii" in succeeding("train", "corpus", "-o", "model").stderr
    assert "median" in succeeding("evaluate", "corpus", "--basis", "model", "-o", "scores.csv").stdout
    scores = pandas.read_csv(tmp_path / "scores.csv")
    assert scores.dataset.tolist() == ["one", "one", "two", "two"]
    assert scores[["r_volume", "voxel_r_volume"]].mean().min() > 0.7

    link(tmp_path / "tracked/run.nii", run[0])
    x, y = run[1].reshape(-1, 2).T
    Table(time=np.arange(320) * 0.15, x=x, y=y).write_csv(tmp_path / "tracked/run_labels.csv")
    succeeding("calibrate", "tracked", "--model", "model", "-o", "tracked")
    decoding = mri.Decoder.load(tmp_path / "tracked").decode(people[6][0])
    assert decoding.units == "deg"
    assert decoding.gaze[..., 0].std() == pytest.approx(people[6][1][..., 0].std(), rel=0.35)


def test_train_registers_a_run_once_and_meets_bad_labels_first(mri_command, people, tmp_path, monkeypatch):
    registered = []

    def extract(path, **_):
        registered.append(path.name)
        if path.name == "refused.nii":
            raise EyesError(f"{path}: no eyes")
        return mri.EyeBlock(people[0][0], 1.5, str(path))

    monkeypatch.setattr("eyes.mri.runs.extract_block", extract)
    for name in "a", "labelled", "refused":
        (tmp_path / f"{name}.nii").touch()
    for name in "labelled", "refused":
        (tmp_path / f"{name}_labels.csv").write_text("x\n1\n")
    assert "no column named y" in mri_command("train", ".", "-o", "model", "--jobs", 1).stderr
    assert registered == ["labelled.nii"] and not any((tmp_path / "model").iterdir())

    registered.clear()
    Table(x=people[0][1][..., 0].ravel(), y=people[0][1][..., 1].ravel()).write_csv(tmp_path / "labelled_labels.csv")
    assert mri_command("train", ".", "-o", "model").stderr.count("no eyes") == 1
    assert sorted(registered) == ["a.nii", "labelled.nii", "refused.nii"]
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == ["basis.npz", "decoder.npz"]
    decoded = mri.Decoder.load(tmp_path / "model").decode(people[0][0]).gaze
    assert mri.gaze_correlation(decoded, people[0][1], per_volume=True) > 0.8
