"""Reading captures, from files written here by Frametop's description of them."""

import json
import math
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.frametop import capture_index
from eyes.frametop.capture import Capture

FRAME = 512 * 400
LINES = [f"{n} {n % 2 * 4 + n // 2} {n % 2} {100 + n // 2 * 0.5 + n % 2 * 0.001:.6f}" for n in range(6)]
MMAP1 = {"hy": 3, "hp": 4, "off": [1, -1]}
CLICK = {"mode": "practice", "time": 1_800_000_001.0, "held_s": 0.25, "source": "mmap2", "sources": {"mmap1": MMAP1}}


def write(folder, index=None, frames=6, **logs):
    (folder / "frames.raw").write_bytes(b"".join(bytes([n]) * FRAME for n in range(6))[: round(frames * FRAME)])
    (folder / "index.txt").write_bytes(("\n".join(LINES) + "\n" if index is None else index).encode())
    (folder / "clocks.txt").write_text("1800000000.000000 100.000000\n")
    for name, records in logs.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return Capture(folder)


def contents(capture):
    """Each frame's number in frames.raw, checked against its camera and time."""
    numbers = [int(frame.pixels[399, 511]) for frame in capture]
    assert [f"{frame.eye} {frame.t:.6f}" for frame in capture] == [LINES[n].split(" ", 2)[2] for n in numbers]
    return numbers


def test_frames_by_name_number_and_span(tmp_path, monkeypatch):
    write(tmp_path)
    monkeypatch.setenv("FT_EYES_CAPTURES", str(tmp_path.parent))
    capture = Capture(tmp_path.name)
    assert contents(capture) == list(range(6)) and not capture.notes
    assert (capture[-1].pixels.shape, capture[3].t, capture.slots[3]) == ((400, 512), 100.501, 5)
    assert capture.span(0.5, 0.5) == [2, 3] and capture.rates == pytest.approx((2, 2))
    assert capture.clicks == [] and capture.steamvr.row_count == 0


@pytest.mark.parametrize(
    "index",
    ["\r\n".join(LINES), "\r".join(LINES), "\ufeff" + "\n\n".join(LINES), "\n".join(LINES).replace(" ", "\t ") + " \n"],
)
def test_an_index_saved_by_an_editor_reads_the_same(tmp_path, index):
    assert contents(write(tmp_path, index)) == list(range(6))


@pytest.mark.parametrize(
    ("index", "frames", "kept"),
    [
        (None, 3.5, [0, 1, 2]),
        ("\n".join(LINES)[:-3], 6, [0, 1, 2, 3, 4]),
        ("\n".join(LINES)[:-12], 6, [0, 1, 2, 3, 4]),
        ("\n".join(LINES[:4]) + "\n" + "\0" * 5000, 6, [0, 1, 2, 3]),
        ("\n".join([*LINES[:2], "2 1", *LINES[3:]]), 6, [0, 1, 3, 4, 5]),
        ("\n".join([*LINES[:2], "2 1 0 nan", "3 5 7 100.6", *LINES[4:]]), 6, [0, 1, 4, 5]),
        ("\n".join([LINES[0], "1 4" + "\0" * 40 + "1 100.501000", *LINES[4:]]), 6, [0, 4, 5]),
        ("\n".join([LINES[0], LINES[1] + LINES[2], "3 5 1 x", *LINES[4:]]), 5, [0, 4]),
        ("\n".join(["a remark", *LINES]), 6, [0, 1, 2, 3, 4, 5]),
        ("\n".join(["N SLOT CAMERA TIME", *LINES]), 6, [0, 1, 2, 3, 4, 5]),
    ],
)
def test_a_damaged_capture_gives_its_whole_frames_at_their_own_times(tmp_path, index, frames, kept):
    capture = write(tmp_path, index, frames)
    assert contents(capture) == kept and capture.notes


def test_lines_deleted_by_hand_take_their_own_frames_with_them(tmp_path):
    assert contents(write(tmp_path, "\n".join([LINES[1], *LINES[3:]]))) == [1, 3, 4, 5]


def test_frames_numbered_for_each_camera_go_by_their_lines(tmp_path):
    index = "".join(f"{700 + n // 2} {line.split(' ', 1)[1]}\n" for n, line in enumerate(LINES))
    assert contents(write(tmp_path, index)) == list(range(6))


def test_what_cannot_be_read_is_named(tmp_path, monkeypatch):
    with pytest.raises(EyesError, match="nowhere: no such capture"):
        Capture(tmp_path / "nowhere")
    with pytest.raises(EyesError, match=r"frames\.raw: cannot read"):
        Capture(tmp_path)
    with pytest.raises(EyesError, match="holds no frames"):
        write(tmp_path, "")
    capture = write(tmp_path, practice=[CLICK])
    (tmp_path / "clocks.txt").unlink()
    with pytest.raises(EyesError, match=r"clocks\.txt: is missing"):
        _ = capture.clicks
    os.truncate(tmp_path / "frames.raw", FRAME)
    with pytest.raises(EyesError, match="cut short while"):
        list(capture)
    os.truncate(tmp_path / "index.txt", 50 << 30)
    with pytest.raises(EyesError, match=r"index\.txt: larger than"):
        Capture(tmp_path)
    monkeypatch.setattr(capture_index, "MOST_LINES", 5)
    with pytest.raises(EyesError, match="more than 5 lines"):
        write(tmp_path)


def test_clicks(tmp_path):
    own = CLICK | {"time": 1_800_000_000.5, "sources": {"mmap1": MMAP1, "own": {"hy": -1, "hp": 0, "off": [0, 2]}}}
    unusable = [
        CLICK | {"mode": "test"},
        CLICK | {"sources": {"mmap1": {"hy": 3, "hp": 4}}},
        CLICK | {"sources": {"mmap1": MMAP1 | {"hy": math.nan}}},
        CLICK | {"time": 1_800_000_030.0},
        {"event": "start"},
        [1],
    ]
    first, second = write(tmp_path, practice=[CLICK | {"press_err_deg": 1.5}, *unusable, own]).clicks
    assert first[:4] == (100.25, -1, 2, (3, 4)) and math.isnan(first.pointer_miss)
    assert second == (100.75, 4, 3, (3, 4), "mmap2", 1.5)


def test_a_press_on_a_frames_time_is_not_moved_off_it_by_unix_times_rounding(tmp_path):
    capture = write(tmp_path, practice=[CLICK | {"time": 1_800_000_000.901, "held_s": 0.4}])
    assert capture.clicks[0].t == capture.times[3]


def test_clicks_are_copied_from_the_probes_log(tmp_path):
    capture = write(tmp_path, log=[CLICK | {"time": 1_800_000_000.0 + after} for after in (-6, -4, 1, 60, 62)])
    assert capture.clicks == [] and capture.import_clicks(tmp_path / "log.jsonl") == 3
    (tmp_path / "log.jsonl").write_text("")
    assert capture.import_clicks(tmp_path / "log.jsonl") == 0 and len(capture.clicks) == 1


def test_steamvr_has_its_left_eye_first(tmp_path):
    sources = {"mmap1": {"hy": 1, "hp": 2, "open": [0.3, 0.9]}, "mmap2": {"eyes": [[5, 6], [7, 8]]}}
    table = write(tmp_path, gaze=[{"t": 100.1, "src": sources}, {"t": 100.2, "src": {"mmap1": {"ok": 0}}}, {}]).steamvr
    seen, lost = (dict(zip(table, row, strict=True)) for row in table.rows())
    assert (seen["yaw"], seen["left_pitch"], seen["right_yaw"], seen["right_openness"]) == (1, 6, 7, 0.9)
    assert lost["t"] == 100.2 and math.isnan(lost["yaw"])


def test_too_many_clicks_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("eyes.frametop.practice.MOST_CLICKS", 2)
    with pytest.raises(EyesError, match=r"practice\.jsonl: has more than 2 clicks"):
        _ = write(tmp_path, practice=[CLICK | {"held_s": held} for held in (0.1, 0.2, 0.3)]).clicks


@given(st.sampled_from(["frames.raw", "index.txt", "clocks.txt", "practice.jsonl"]), st.floats(0, 1), st.booleans())
def test_a_file_cut_anywhere_loses_things_but_changes_none(name, share, zeros_follow):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        whole = write(path.parent, practice=[CLICK | {"held_s": held} for held in (0.125, 0.375)]).clicks
        size = path.stat().st_size
        os.truncate(path, round(share * size))
        if zeros_follow and name != "frames.raw":  # as after a power cut
            os.truncate(path, size)
        with suppress(EyesError):
            capture = Capture(folder)
            assert contents(capture) == list(range(len(capture))) and (len(capture) == 6 or capture.notes)
            assert {click[:4] for click in capture.clicks} <= {click[:4] for click in whole}


WORDS = st.sampled_from(["0", "1", "5", "-1", "1e400", "nan", "9" * 30, "100.5", "x", "\n", "\n"]) | st.text(max_size=3)
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.just(10**400) | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*MMAP1, "own", "mmap1"]), inner),
    max_leaves=5,
)


@given(st.lists(WORDS, max_size=25), st.sampled_from([*CLICK, "press_err_deg", "t", "src"]), VALUES)
def test_any_text_gives_sound_values_or_a_clear_error(words, key, value):
    records = [CLICK | {"t": 1, key: value}, CLICK | {"sources": {"mmap1": MMAP1, "own": value}}]
    with tempfile.TemporaryDirectory() as folder, suppress(EyesError):
        capture = write(Path(folder), "\n".join([*LINES[::5], " ".join(words)]), practice=records, gaze=records)
        assert all(math.isfinite(frame.t) and frame.eye in (0, 1) for frame in capture)
        assert all(math.isfinite(sum(click[:3])) for click in capture.clicks)
        assert all(map(math.isfinite, capture.steamvr["t"]))
