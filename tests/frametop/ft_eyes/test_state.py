"""The state folder, in Frametop's formats and ours."""

import json
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyes import EyesError, Pupil, Tracker
from eyes.frametop import finds
from eyes.frametop import state as state_module
from eyes.frametop.state import DOTS, StateFolder

SAMPLE = Path(__file__).parent / "samples" / "state-1"
MADE = "2026-11-20 18:00:00"
PUPIL = {"m": [340, 220], "s": [20, 15], "w": [[0.5, -1], [14, -4], [-3.5, -10], [0.3, 0.1], [-0.2, 0.4], [0.1, -0.3]]}
WHERE = {"m": [0, 0], "s": [10, 10], "w": [[340, 220], [13, -5], [-4, -13], [0, 0], [0, 0], [0, 0]]}
FRAMETOP = {
    "version": 1,
    "info": {"made": MADE, "dots": 27, "from": "probe calibration"},
    "fits": [{"name": "pupil", "eye": 0, **PUPIL}, {"name": "where", "eye": 0, **WHERE}],
}
DEGREES = np.linalg.solve([[1.3, -0.4], [-0.5, -1.3]], [2, -1.5])
SHIFT_FORMS = {
    "A and B": {"shift": {"0": {"base": [2, -1.5], "ref": None, "meas": []}}},
    "early C": {"slip": {"0": {"x": [2, -1.5, 9, 9, 9, 9], "P": [], "clicks": 3}}},
    "C": {"slip": {"x": [*(DEGREES - 1), 1, 1, *[9] * 10], "P": [], "clicks": [3, 3]}, "learn": {"0": {"refit": None}}},
}


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return StateFolder(folder)


def gaze_of(tracker, x=352, y=211):
    gaze = tracker.feed_pupil(0, (tracker.now or 0) + 0.01, Pupil(x, y, 15, 14, 0, 1.0))
    return gaze and gaze.right


@pytest.mark.parametrize("form", SHIFT_FORMS)
def test_frametops_calibration_and_shift_work_at_once(tmp_path, form):
    state = write(tmp_path, {"calibration.json": FRAMETOP, "state.json": {"calibration": MADE, **SHIFT_FORMS[form]}})
    tracker = state.load()
    assert not state.problems and state.info == FRAMETOP["info"]
    assert gaze_of(tracker) == pytest.approx((9.25, 2.2), abs=0.01)
    state.save_learnt(tracker.to_dict())
    saved = json.loads((tmp_path / "state.json").read_text())
    assert saved["shift"]["0"]["base"] == pytest.approx([2, -1.5]) and saved.get("learn") == SHIFT_FORMS[form].get(
        "learn"
    )


def test_another_calibrations_files_are_ignored(tmp_path, saved_state):
    other = {"calibration": "2020-01-01 00:00:00", **SHIFT_FORMS["A and B"]}
    state = write(tmp_path, saved_state | {"calibration.json": FRAMETOP, "state.json": other})
    tracker = state.load(repair=True)
    assert not state.problems and tracker.shift(0) == (0, 0) and tracker.calibration.dots == ()
    assert gaze_of(tracker, 350, 212.5) == pytest.approx((9.25, 2.2), abs=0.01)


def test_a_shift_that_frametops_tracker_saved_since_wins(tmp_path, saved_state):
    made = json.loads(saved_state["calibration.json"])["info"]["made"]
    state = write(tmp_path, saved_state | {"state.json": {"calibration": made, **SHIFT_FORMS["A and B"]}})
    assert state.load().shift(0) == pytest.approx((2, -1.5))


def test_what_we_save_means_the_same_by_frametops_formula(saved_state):
    saved = json.loads(saved_state["calibration.json"])
    dots = list(map(json.loads, saved_state["calibration-dots.jsonl"].splitlines()))
    assert len(dots) == 16 and {dot["made"] for dot in dots} == {saved["info"]["made"]}
    assert saved["info"]["eye_dots"] == {"right": 16, "left": 16} and saved["box"]["1"] == [-20, 20, -12, 12]
    assert json.loads(saved_state["state.json"])["calibration"] == saved["info"]["made"]
    for fit in saved["fits"]:
        pupils, truths = (np.array([dot["eye"][str(fit["eye"])]["pupil"] for dot in dots]), [d["truth"] for d in dots])
        if fit["name"] != "glint":
            inputs, outputs = (pupils, truths) if fit["name"] == "pupil" else (truths, pupils)
            u, v = ((inputs - np.array(fit["m"])) / fit["s"]).T
            assert np.abs(np.column_stack([u**0, u, v, u * u, v * v, u * v]) @ fit["w"] - outputs).max() < 1


def test_version_1_still_opens():
    state = StateFolder(SAMPLE)
    tracker = state.load()
    assert not state.problems and state.info["dots"] == 16
    assert tracker.calibration.dots[0].looks[0].radius > 5  # which only our own file holds
    assert tracker.shift(0) == pytest.approx((15, 0), abs=2)


@pytest.mark.parametrize("name", ["calibration.json", "state.json", "eyes-state.json"])
@pytest.mark.parametrize("kind", ["cut", "empty", "nested", "huge", "pipe", "other"])
def test_a_damaged_file_is_set_aside_and_the_rest_is_used(tmp_path, saved_state, name, kind):
    content = {"cut": saved_state[name][:100], "nested": b"[" * 100_000, "other": b"[1, 2]"}.get(kind, b"")
    state = write(tmp_path, saved_state | {name: content})
    if kind == "huge":
        os.truncate(tmp_path / name, 50 << 30)
    elif kind == "pipe":
        (tmp_path / name).unlink()
        os.mkfifo(tmp_path / name)
    state.load()
    assert len(state.problems) == 1 and (tmp_path / name).exists()
    tracker = state.load(repair=True)
    (aside,) = tmp_path.glob("*.damaged-*")
    assert aside.name.startswith(name) and aside.name in state.problems[0]
    assert (tracker.calibration is None) if name == "calibration.json" else len(tracker.calibration.dots) == 16
    aside.unlink()


def test_newer_and_neural_files_are_refused_clearly(tmp_path, saved_state):
    state = write(tmp_path, saved_state | {"eyes-state.json": {"version": 2}})
    assert state.load().calibration and "newer release" in state.problems[0]
    for change, word in [({"info": {"feature": "net:big"}}, "neural"), ({"version": 2}, "newer release")]:
        write(tmp_path, {"calibration.json": FRAMETOP | change})
        assert state.load(repair=True).calibration is None and word in state.problems[0]
        assert (tmp_path / "calibration.json").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_calibration_saved_by_an_editor_loads(tmp_path, encoding):
    text = json.dumps(FRAMETOP, indent=2).replace("\n", "\r\n") + "\r\n\r\n"
    assert write(tmp_path, {"calibration.json": text.encode(encoding)}).load().calibration


def test_a_save_that_stops_at_any_step_leaves_a_whole_calibration(tmp_path, saved_state, monkeypatch):
    new = write(tmp_path / "new", saved_state).load()
    state = write(tmp_path / "state", {"calibration.json": FRAMETOP, "calibration-dots.jsonl": b'{"made": "cut sho'})
    state.load()
    moments = []

    def step(real, *arguments):
        moments.append(shutil.copytree(state.folder, tmp_path / str(len(moments))))
        return real(*arguments)

    for name in ("fsync", "replace"):
        monkeypatch.setattr(os, name, partial(step, getattr(os, name)))
    state.save_calibration(new)
    monkeypatch.undo()
    found = []
    for moment in map(StateFolder, [*moments, state.folder]):
        found.append(len(moment.load(repair=True).calibration.dots))
        assert not moment.problems and not list(moment.folder.glob(".*"))
    assert found == sorted(found) and set(found) == {0, 16}


def test_ten_backups_are_kept_even_when_the_clock_has_gone_back(tmp_path, saved_state):
    future = {f"calibration-209901{day:02}-000000.json": FRAMETOP for day in range(1, 13)}
    state = write(tmp_path, saved_state | future | {"calibration-mine.json": FRAMETOP})
    state.save_calibration(state.load())
    newest, *others, mine = sorted(tmp_path.glob("calibration-*.json"))
    assert newest.read_bytes() == saved_state["calibration.json"]
    assert [path.name for path in others] == list(future)[3:] and mine.name == "calibration-mine.json"


def test_calibrations_within_a_second_get_different_names(tmp_path, saved_state):
    state = write(tmp_path, saved_state)
    tracker = state.load()
    assert len({state.save_calibration(tracker) or state.info["made"] for _ in range(4)}) == 4


def test_the_click_log_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(state_module, "LARGEST_CLICKS", 100)
    for number in range(30):
        StateFolder(tmp_path).log_click({"time": number})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clicks.jsonl", "clicks.old.jsonl"]
    assert all(path.stat().st_size < 120 for path in tmp_path.iterdir())


def test_a_forgotten_finds_log_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(finds, "MOST_ROWS", 3)
    log, tracker = finds.FindsLog(tmp_path / "finds"), Tracker()
    tracker.feed_pupil(0, 1.0, None)
    with pytest.raises(EyesError, match="has reached 3 rows"):
        for _ in range(5):
            log.add(0, tracker.last(0))
            log.flush()
    assert len(log.path.read_text().splitlines()) == 3


def places(value):
    """Every (container, key) in a JSON value."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["calibration.json", "state.json", "eyes-state.json", DOTS])
@settings(max_examples=settings().max_examples // 2)  # each loads a tracker
@given(data=st.data())
def test_no_value_in_a_file_can_stop_the_tracker(saved_state, name, data):
    record = list(map(json.loads, saved_state[name].splitlines())) if name == DOTS else json.loads(saved_state[name])
    container, key = data.draw(st.sampled_from(list(places(record))))
    container[key] = data.draw(st.sampled_from([None, "x", [], {}, [[]], True, 0, -1, 1e9, 10**400]) | st.floats())
    with tempfile.TemporaryDirectory() as folder:
        files = saved_state | {name: record}
        if name == DOTS:  # they are read only without our own file
            files[name] = "\n".join(map(json.dumps, record)).encode()
            del files["eyes-state.json"]
        state = write(Path(folder), files)
        tracker = state.load(repair=True)
        assert (tracker.calibration is None) == (state.info is None)
        assert np.isfinite([gaze_of(tracker, 330, 200) or (0, 0) for _ in range(8)]).all()
        tracker.status()
        if tracker.calibration:
            tracker.click(tracker.now, 0, 0)
