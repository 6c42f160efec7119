import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

from eyes import Analysis, Capture, EyesError
from eyes.frametop.state import StateFolder
from eyes.lab import trials
from eyes.lab.clicks import calibrate
from eyes.lab.report import write_report
from eyes.lab.score import METHODS, score, score_clicks, score_many
from eyes.lab.simulate import simulate


@pytest.fixture(autouse=True)
def no_real_probe_log(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def medians(table):
    return dict(zip(table["method"].tolist(), table["median"].tolist(), strict=True))


def change_clicks(folder, change):
    records = [json.loads(line) for line in (folder / "practice.jsonl").read_text().splitlines()]
    (folder / "practice.jsonl").write_text("".join(json.dumps(record) + "\n" for record in change(records)))


def test_one_capture_leaves_each_click_out(captures):
    table = score(captures[0])
    assert list(medians(table)) == ["SteamVR raw", "SteamVR + fit", "SteamVR + probe", *METHODS]
    assert set(table["clicks"]) == {18} and table["scored"][-1] == 18
    assert max(medians(table)[method] for method in ("pupil", "clicks", "eyes")) < 1 < medians(table)["SteamVR + fit"]


@pytest.mark.parametrize("other", [False, True])
def test_a_click_is_never_used_to_predict_itself(captures, capture_copy, other):
    def move_one(records):
        records[9]["sources"]["mmap1"]["off"][0] += 2
        return records

    def gazes():
        table = score_clicks(capture_copy, captures[1] if other else None, methods=["pupil", "clicks", "eyes"])
        return table["yaw"][table["click"] == 9], table["target_yaw"][9]

    before, target = gazes()
    change_clicks(capture_copy, move_one)
    after, moved = gazes()
    assert moved == pytest.approx(target + 2) and after == pytest.approx(before, nan_ok=True)


def test_a_long_capture_is_left_out_in_parts_that_hide_each_click_too(capture_copy, monkeypatch):
    monkeypatch.setattr(trials, "PARTS", 6)
    monkeypatch.setattr(trials, "ENOUGH_DOTS", 13)
    test_a_click_is_never_used_to_predict_itself(None, capture_copy, False)


def test_a_capture_named_as_its_own_calibration_is_still_held_out(captures):
    first = captures[0]
    assert medians(score(first, first.folder, methods=["pupil"])) == medians(score(first, methods=["pupil"]))


def test_a_click_that_is_logged_twice_counts_once(capture_copy):
    change_clicks(capture_copy, lambda records: records * 2)
    assert len(Capture(capture_copy).clicks) == 18


def test_paths_may_start_at_home_and_wrong_types_are_eyes_errors(captures, tmp_path):
    (tmp_path / "home").symlink_to(captures[0].folder.parent)
    assert score_many(["~/first", captures[1]], "~/first", methods=["pupil"])["scored"].min() > 0
    assert Analysis("~/second", "~/first").calibration.mapped
    first = captures[0]
    for call in (
        lambda: Capture(None),
        lambda: first.span("1"),
        lambda: score(first, 3),
        lambda: score(first, methods=["Eyes"]),
        lambda: score_many(str(first.folder)),
        lambda: simulate(tmp_path / "new", clicks=2.5),
        lambda: write_report(first, tmp_path / "page.html"),
        lambda: score(first, methods=[]).write_csv(None),
    ):
        with pytest.raises(EyesError):
            call()


def test_after_a_reseat_the_pupil_alone_is_lost_and_clicks_recover(captures):
    found = medians(score(captures[1], captures[0]))
    assert found["pupil"] > 5 and found["clicks"] < 2 and found["eyes"] < 2
    assert medians(score(captures[1], calibrate(captures[0]), methods=["eyes"]))["eyes"] == found["eyes"]


def test_a_capture_cut_short_still_scores(capture_copy, command):
    frames = (capture_copy / "frames.raw").read_bytes()
    (capture_copy / "frames.raw").unlink()
    (capture_copy / "frames.raw").write_bytes(frames[: int(0.86 * len(frames)) + 7])
    (capture_copy / "practice.jsonl").write_bytes((capture_copy / "practice.jsonl").read_bytes()[:-30])
    done = command("ft-eyes-score", capture_copy, "--csv", capture_copy / "scores.csv")
    assert done.returncode == 0 and "cut short" in done.stderr and "simulated" in done.stderr
    assert ["eyes", "15", "15"] in [line.split()[:3] for line in done.stdout.splitlines()]
    assert (capture_copy / "scores.csv").read_text().startswith("method,scored,clicks,median,mean,p90")


def test_a_click_with_no_eye_is_left_out_of_every_row(capture_copy):
    lines = (capture_copy / "index.txt").read_text().splitlines()
    (capture_copy / "index.txt").write_text("\n".join("x" if 40 < n < 70 else line for n, line in enumerate(lines)))
    table = score_clicks(capture_copy, methods=["clicks"])
    assert np.isnan(table["error"][table["click"] == 1]).all()
    assert np.isfinite(table["error"][table["click"] == 5]).all()


def test_too_few_clicks_are_named(capture_copy):
    change_clicks(capture_copy, lambda records: records[:5])
    with pytest.raises(EyesError, match=r"copy: cannot calibrate on its clicks: only 5 dots"):
        score(capture_copy)
    (capture_copy / "practice.jsonl").unlink()
    with pytest.raises(EyesError, match="copy: has no practice clicks"):
        score(capture_copy)


def test_a_batch_in_other_processes_equals_a_serial_run_and_survives_a_bad_capture(captures, tmp_path):
    first, second = (capture.folder for capture in captures)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        table = score_many([tmp_path / "missing", second], first, methods=["eyes"], executor=pool)
    assert "no such capture" in table["problem"][0] and set(table["problem"][1:]) == {""}
    assert medians(table.select(slice(1, None))) == medians(score(second, first, methods=["eyes"]))


def test_the_command_scores_several_and_names_what_is_wrong_with_each(captures, capture_copy, command):
    with (capture_copy / "index.txt").open("a") as index:
        index.write("9999 0 0 2000.000000\n")
    done = command("ft-eyes-score", captures[1].folder, capture_copy, "missing")
    assert done.returncode == 1 and "cut short" in done.stderr and "missing: no such capture" in done.stderr
    assert [str(capture_copy), "eyes", "18"] in [line.split()[:3] for line in done.stdout.splitlines()]


def test_clicks_come_from_the_probes_log_and_save_calibrates_the_tracker(capture_copy, command):
    log = Path("~/.local/state/frametop/gaze/practice.jsonl").expanduser()
    log.parent.mkdir(parents=True)
    shutil.move(capture_copy / "practice.jsonl", log)
    assert "18 usable clicks" in command("ft-eyes-score", "--clicks", capture_copy).stderr
    (capture_copy / "practice.jsonl").unlink()
    assert command("ft-eyes-score", "--save", capture_copy).returncode == 0
    state = StateFolder()
    assert len(state.load().calibration.mapped) == 2
    assert state.info.items() >= {"capture": "copy", "clicks": 18, "dots": 18}.items()
