import csv
import os
import resource
import signal
import stat
import subprocess
import sys
import time
from contextlib import suppress

import cv2
import numpy as np
import pandas
import polars
import pytest

import eyes
from eyes import sim
from eyes.lab.simulate import simulate

SHUT = range(10, 14)


@pytest.fixture(scope="module")
def film():
    """30 frames of a moving eye with a blink, and the true centres."""
    rig = sim.Rig(5, sim.Options(size=(256, 200), padding=False))
    poses = [sim.Pose(yaw=n - 15, closure=float(n in SHUT)) for n in range(30)]
    return np.array([rig.render(1, pose) for pose in poses]), np.array([rig.truth(1, pose).pupil[:2] for pose in poses])


@pytest.fixture
def video(film, tmp_path):
    writer = cv2.VideoWriter(str(path := tmp_path / "eye é.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 50, (256, 200))
    for frame in film[0]:
        writer.write(np.dstack([frame] * 3))
    writer.release()
    return path


@pytest.fixture
def folder(film, tmp_path):
    (path := tmp_path / "stills").mkdir()
    for n, frame in enumerate(film[0]):
        cv2.imwrite(str(path / f"eye{n}.{'PNG' if n % 2 else 'png'}"), frame)
    (path / "notes.txt").write_text("not a picture")
    (path / "._eye0.png").write_text("left by a Mac")
    return path


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_kind_of_source_gives_the_same_track(film, video, folder):
    frames, centres = film
    for source in (frames, frames / 255, np.stack([frames] * 3, -1), list(frames), iter(frames), video, str(folder)):
        table = eyes.track(source, rate=50)
        assert table["t"] == pytest.approx(np.arange(30) / 50)
        assert np.flatnonzero(table["blink"]).tolist() == np.flatnonzero(np.isnan(table["x"])).tolist() == list(SHUT)
        assert np.nanmax(np.abs(np.c_[table["x"], table["y"]] - centres)) < 0.5
    assert pandas.DataFrame(table)["reason"][10] == polars.DataFrame(table)["reason"][10] == "eye shut"


def test_a_long_stack_is_split_without_a_seam(film):
    frames = np.concatenate([film[0], film[0][::-1]] * 15)
    whole, serial = eyes.track(frames), eyes.track(iter(frames))
    assert whole["frame"].tolist() == list(range(900))
    assert whole["x"] == pytest.approx(serial["x"], abs=0.1, nan_ok=True)


def test_one_image_and_none(film):
    assert eyes.track(film[0][0]).row_count == 1
    assert eyes.track(film[0][:0]).row_count == eyes.track([]).row_count == 0


def test_one_bad_file_keeps_the_others(video, folder, tmp_path):
    first, missing, last = eyes.track([video, tmp_path / "gone.mp4", folder])
    assert first.row_count == last.row_count == 30
    assert isinstance(missing, eyes.EyesError) and "gone.mp4" in str(missing)


def test_a_damaged_image_keeps_its_row(folder):
    (folder / "eye20.png").write_bytes(b"\x89PNG broken")
    with pytest.warns(UserWarning, match="eye20.png"):
        table = eyes.track(folder)
    assert table["reason"][19:22].tolist() == ["", "blank picture", ""]


def test_command_writes_rows_and_a_private_overlay(command, video, tmp_path):
    done = command("eyes", "track", video, "-o", tmp_path / "p.csv", "--overlay", tmp_path / "o.mp4")
    assert done.returncode == 0, done.stderr
    rows = rows_of(tmp_path / "p.csv")
    assert [float(row["t"]) for row in rows] == pytest.approx(np.arange(30) / 50)
    assert [n for n, row in enumerate(rows) if row["x"] == ""] == list(SHUT)
    assert cv2.VideoCapture(str(tmp_path / "o.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 30
    assert stat.S_IMODE((tmp_path / "o.mp4").stat().st_mode) == 0o600


@pytest.mark.usefixtures("no_bytecode")
def test_an_overlay_that_does_not_fit_on_the_disk_is_an_error(command, video, tmp_path):
    arguments = "eyes", "track", video, "-o", tmp_path / "p.csv", "--overlay", tmp_path / "o.mkv"
    done = command(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert "disk full" in done.stderr and list(tmp_path.iterdir()) == [video]


def test_a_capture_has_both_eyes(command, tmp_path):
    simulate(tmp_path / "capture", rate=15, clicks=2)
    table = eyes.track(tmp_path / "capture")
    assert np.isfinite(table["x"][table["eye"] == 0]).mean() > 0.7 < np.isfinite(table["x"][table["eye"] == 1]).mean()
    command("eyes", "track", tmp_path / "capture", "-o", tmp_path / "p.csv", "--overlay", tmp_path / "o.avi")
    assert [int(row["eye"]) for row in rows_of(tmp_path / "p.csv")] == table["eye"].tolist()


def test_a_cut_video_keeps_its_frames_and_says_so(command, video, tmp_path):
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    done = command("eyes", "track", video, "-o", tmp_path / "p.csv")
    assert done.returncode == 0 and "cut short" in done.stderr
    assert 10 < len(rows_of(tmp_path / "p.csv")) < 30


@pytest.mark.parametrize("content", [None, b"", b"not a video" * 99])
def test_bad_input_gets_one_line(command, tmp_path, content):
    if content is not None:
        (tmp_path / "[bad].mp4").write_bytes(content)
    done = command("eyes", "track", tmp_path / "[bad].mp4", "-o", tmp_path / "p.csv")
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "[bad].mp4" in done.stderr
    assert not (tmp_path / "p.csv").exists()


def test_a_huge_picture_is_refused_by_its_header(command, tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 30000 30000 255 ")
    assert "the limit is 16384" in command("eyes", "track", tmp_path / "huge.pgm", "-o", tmp_path / "p.csv").stderr


def test_an_output_is_no_part_of_the_input_nor_named_as_another_format(command, folder, tmp_path):
    assert "part of an input" in command("eyes", "track", folder, "-o", folder / "eye0.png", "--overwrite").stderr
    assert "is a CSV file" in command("eyes", "track", folder, "-o", tmp_path / "p.xlsx").stderr


def test_only_an_earlier_track_is_replaced_unasked(command, video, tmp_path):
    (output := tmp_path / "p.csv").write_text("my results")
    assert "--overwrite" in command("eyes", "track", video, "-o", output).stderr
    assert "is an input" in command("eyes", "track", video, "-o", video, "--overwrite").stderr
    assert output.read_text() == "my results"
    assert command("eyes", "track", video, "-o", output, "--overwrite").returncode == 0
    assert command("eyes", "track", video, "-o", output, "--rate", 9).returncode == 0
    output.write_text(annotated := output.read_text().replace("reason", "reason,trial"))
    assert "--overwrite" in command("eyes", "track", video, "-o", output).stderr and output.read_text() == annotated


def test_several_inputs_go_to_a_folder(command, video, folder, tmp_path):
    done = command("eyes", "track", video, tmp_path / "gone.avi", folder, "-o", tmp_path / "out")
    assert done.returncode == 1 and "gone.avi" in done.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["eye é.csv", "stills.csv"]


def test_one_input_may_go_to_a_folder_but_not_over_its_namesakes_track(command, video, tmp_path):
    for _ in range(2):
        assert command("eyes", "track", video, "-o", tmp_path / "new/out").returncode == 0
    (namesake := tmp_path / "new" / video.name).write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert "a different track" in command("eyes", "track", namesake, "-o", tmp_path / "new/out").stderr
    assert len(rows_of(tmp_path / "new/out/eye é.csv")) == 30


def test_several_inputs_get_a_bar_each_on_a_terminal(video, folder, tmp_path):
    screen, terminal = os.openpty()
    arguments, shown = [sys.executable, "-m", "eyes", "track", video, folder, "-o", tmp_path / "out"], b""
    with subprocess.Popen(arguments, stderr=terminal, env=os.environ | {"TERM": "xterm"}), suppress(OSError):
        os.close(terminal)
        while part := os.read(screen, 9999):
            shown += part
    os.close(screen)
    assert b"1/2 eye" in shown and b"2/2 stills" in shown and b"t is empty without --rate" in shown


def test_a_folders_rows_name_their_files_and_a_stray_picture_moves_none(folder, film):
    cv2.imwrite(str(folder / "a plot.png"), np.zeros((60, 80, 3), np.uint8))
    (folder / "old.png").mkdir()
    table = eyes.track(folder, rate=10)
    assert table["file"][[0, 11, 30]].tolist() == ["eye0.png", "eye11.PNG", "a plot.png"]
    assert table["x"][:5] == pytest.approx(film[1][:5, 0], abs=0.5)


def test_a_sensors_offset_or_hot_pixels_do_not_hide_the_pupil(film):
    hot = film[0][:5].astype(np.uint16)
    hot[:, 0, :4] = 65535
    assert eyes.track(hot)["x"] == pytest.approx(film[1][:5, 0], abs=0.5)
    assert eyes.track(film[0][:5] + np.uint16(32768))["x"] == pytest.approx(film[1][:5, 0], abs=0.5)
    assert eyes.track(np.full((50, 50), 900, np.uint16))["reason"][0] == "blank picture"


@pytest.mark.parametrize(
    ("source", "options"),
    [(None, {}), (b"eye.mp4", {}), ("", {}), ("a\0", {}), ([], {"rate": "30"}), (["a"], {"executor": 4})],
)
def test_a_wrong_type_is_an_eyes_error(source, options):
    with pytest.raises(eyes.EyesError):
        eyes.track(source, **options)


def test_every_page_of_a_tiff_stack_is_a_frame(film, tmp_path, monkeypatch):
    monkeypatch.setattr("eyes.io.frames._BYTES_AT_ONCE", 7 * 2 * film[0][0].size)
    for part, frames in enumerate(np.split(film[0], [20])):
        cv2.imwritemulti(str(tmp_path / f"part{part}.tif"), list(frames.astype(np.uint16) * 16))
    assert eyes.track(tmp_path / "part0.tif").row_count == 20
    assert eyes.track(tmp_path)["x"] == pytest.approx(eyes.track(film[0])["x"], abs=0.3, nan_ok=True)


@pytest.mark.parametrize(
    "names", [["9.9", "10.0", "10.25", "10.5"], ["1.1", "1.2", "1.10", "2.1"], ["c1_9.85s", "c1_9.9s", "c1_10s", "z"]]
)
def test_images_named_by_time_or_by_two_counters_keep_their_order(film, tmp_path, names):
    for name, frame in zip(names, film[0][::8], strict=True):
        cv2.imwrite(str(tmp_path / f"{name}.png"), frame)
    assert eyes.track(tmp_path)["x"] == pytest.approx(film[1][::8, 0], abs=0.5)


def test_paths_may_come_from_a_glob_or_start_at_home(video, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    [table] = eyes.track(tmp_path.glob("*.avi"))
    table.write_csv("~/p.csv")
    assert eyes.track(f"~/{video.name}").row_count == len(rows_of(tmp_path / "p.csv")) == 30


def test_text_is_no_video(tmp_path):
    (tmp_path / "index.txt").write_text("0 3 0 12.000000\n" * 999)
    with pytest.raises(eyes.EyesError, match=r"index\.txt: not a video"):
        eyes.track(tmp_path / "index.txt")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_batch_stops_when_told_and_leaves_no_part_files(film, tmp_path, ending):
    cv2.imwrite(str(tmp_path / "eye.png"), film[0][0])
    (long := tmp_path / "long").mkdir()
    for n in range(4000):
        (long / f"{n}.png").symlink_to(tmp_path / "eye.png")
    out = tmp_path / "out"
    arguments = [sys.executable, "-m", "eyes", "track", long, tmp_path / "gone.mp4", "-o", out]
    with subprocess.Popen(arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while process.poll() is None and not list(out.glob(".*")):
            time.sleep(0.01)
        process.send_signal(ending)
    assert process.returncode != 0 and not list(out.iterdir())


@pytest.mark.skipif(tuple(map(int, cv2.__version__.split(".")[:2])) < (4, 12), reason="OpenCV takes no such name")
def test_a_name_that_is_not_utf8(command, video, tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    done = command("eyes", "track", video.rename(folder / "eye.avi"), "-o", folder, "--overlay", folder / "o.mp4")
    assert done.returncode == 0 and len(rows_of(folder / "eye.csv")) == 30
