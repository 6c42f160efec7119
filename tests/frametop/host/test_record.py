import json
import resource
import signal
import sys
import time

import pytest

from eyes.frametop.capture_writer import CaptureWriter
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import FRAME_BYTES, FramesWriter
from eyes.frametop.gaze_file import GazeWriter
from eyes.sim import Pose


@pytest.fixture
def feed(tmp_path):
    """Publishes numbered frames until a condition holds."""
    with FramesWriter(tmp_path / "cams") as writer:

        def until(condition):
            for n in range(6000):
                if condition():
                    return
                writer.write(n % 2, n, bytes([n % 256]) * FRAME_BYTES, slot=n % 8)
                time.sleep(0.01)
            raise AssertionError("it never happened")

        yield until


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def assert_whole(folder):
    index, pixels = lines(folder / "index.txt"), (folder / "frames.raw").read_bytes()
    assert len(pixels) == len(index) * FRAME_BYTES > 0
    for i, line in enumerate(index):
        n = round(float(line.split()[3]))
        assert line == f"{i} {n % 8} {n % 2} {n}.000000"
        assert pixels[i * FRAME_BYTES : (i + 1) * FRAME_BYTES] == bytes([n % 256]) * FRAME_BYTES


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_private_whole_capture(launch, command, feed, tmp_path, stop):
    recorder, folder = launch("ft-eyes-record", "take", "--keep-free", 0), tmp_path / "captures/take"
    feed(lambda: len(lines(folder / "index.txt")) > 10)
    recorder.send_signal(stop)
    assert "left frames" in recorder.communicate(timeout=60)[0] and recorder.returncode == 0
    assert_whole(folder)
    wall, raw = map(float, (folder / "clocks.txt").read_text().split())
    assert wall - raw == pytest.approx(time.time() - raw_clock(), abs=1) and (tmp_path / "want").exists()
    assert [path.stat().st_mode & 0o777 for path in (folder.parent, folder, *folder.iterdir())] == [0o700] * 2 + [
        0o600
    ] * 3
    again = command("ft-eyes-record", "take", "--keep-free", 0)
    assert again.returncode == 1 and "already exists" in again.stderr


@pytest.mark.usefixtures("no_bytecode")
def test_a_full_disk_leaves_whole_frames(launch, feed, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5 * FRAME_BYTES + 1000,) * 2)

    recorder = launch("ft-eyes-record", tmp_path / "take", "--keep-free", 0, preexec_fn=small_disk)
    feed(lambda: recorder.poll() is not None)
    assert recorder.returncode == 1 and "the first 5 frames are kept" in recorder.stderr.read()
    assert_whole(tmp_path / "take")


def test_no_room_or_no_frames_leaves_nothing(command, feed, tmp_path):
    assert "GB are free" in command("ft-eyes-record", "take", "--keep-free", 1e9).stderr
    result = command("ft-eyes-record", "take", 0.1, "--keep-free", 0)
    assert result.returncode == 1 and "no frames came" in result.stderr and not (tmp_path / "captures/take").exists()


def test_a_session_that_cannot_start_leaves_its_name_free(command, feed, tmp_path, monkeypatch):
    monkeypatch.setenv("FT_GAZE", str(tmp_path / "absent"))
    result = command("ft-eyes-session", "take", "--keep-free", 0)
    assert result.returncode == 1 and "absent" in result.stderr and not (tmp_path / "captures/take").exists()


def test_a_session_keeps_the_lines_of_frametops_reader(launch, feed, tmp_path, monkeypatch):
    reader, folder = tmp_path / "ft-gaze", tmp_path / "take"
    reader.write_text('#!/bin/sh\necho "{\\"n\\": 1}"; echo "$1" >&2; cat; echo "{\\"n\\": 2}"\n')
    reader.chmod(0o755)
    monkeypatch.setenv("FT_GAZE", str(reader))
    session = launch("ft-eyes-session", folder, 1, "--keep-free", 0)
    feed(lambda: session.poll() is not None)
    assert session.returncode == 0 and lines(folder / "gaze.log") == ["--watch-stdin"]
    assert lines(folder / "gaze.jsonl") == ['{"n": 1}', '{"n": 2}']
    assert_whole(folder)


def test_without_that_reader_a_session_reads_both_gazes_itself(launch, feed, steamvr, tmp_path, monkeypatch):
    monkeypatch.setenv("FT_EYES_SERVER", str(steamvr.eye_server))
    steamvr.show(Pose(yaw=12, pitch=-4))
    session, tracker, folder = (
        launch("ft-eyes-session", "s", 200, "--keep-free", 0),
        GazeWriter(),
        tmp_path / "captures/s",
    )

    def logged():
        tracker.write(raw_clock(), 11, -5, (10, -5), None)
        return lines(folder / "index.txt") and any('"own": {"hy' in line for line in lines(folder / "gaze.jsonl"))

    feed(logged)
    session.terminate()
    assert session.wait(60) == 0
    sources = next(row["src"] for row in map(json.loads, lines(folder / "gaze.jsonl")) if "hy" in row["src"]["own"])
    assert [sources["mmap1"]["hy"], sources["mmap2"]["hp"]] == pytest.approx([12, -4], abs=1e-3)
    assert (sources["own"]["hy"], sources["own"]["eyes"]) == (11, [None, [10, -5]])


def test_the_capture_writer_takes_a_recordings_clocks(tmp_path):
    with CaptureWriter(tmp_path, clocks=(1.8e9, 12.5)) as capture:
        capture.write(1, 1.0, bytes([1]) * FRAME_BYTES, slot=1)
    assert lines(tmp_path / "clocks.txt") == ["1800000000.000000 12.500000"]
    assert_whole(tmp_path)


def test_the_host_programs_load_no_numpy(command):
    check = "import sys, eyes.frametop.record, eyes.frametop.ft_eyegrab; sys.exit('numpy' in sys.modules)"
    assert command(sys.executable, "-c", check).returncode == 0
