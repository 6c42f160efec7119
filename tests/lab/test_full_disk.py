import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from eyes.frametop import paths
from eyes.frametop.frames_file import FRAME_BYTES, FramesWriter


@pytest.mark.usefixtures("no_bytecode")
def test_what_was_recorded_before_the_disk_filled_scores(captures, command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    source, take = captures[0], tmp_path / "take"
    room = int(0.86 * len(source)) * FRAME_BYTES + 1000
    program = [Path(sys.executable).with_name("ft-eyes-record"), take, "60", "--keep-free", "0"]
    with FramesWriter(paths.frames_file()) as writer, subprocess.Popen(program, stderr=-1, text=True) as recorder:
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (room, room))
        for number, frame in enumerate(source):
            while recorder.poll() is None and _frames_in(take) < max(number - 4, 0):
                time.sleep(0.002)
            writer.write(frame.eye, frame.t, frame.pixels)
        assert "frames are kept" in recorder.stderr.read()
    shutil.copy(source.folder / "clocks.txt", take)
    paths.practice_log().parent.mkdir(parents=True, exist_ok=True)
    paths.practice_log().write_text(3 * (source.folder / "practice.jsonl").read_text())  # too much to copy
    done = command("ft-eyes-score", take, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert not (take / "practice.jsonl").exists()
    assert ["eyes", "15", "15"] in [line.split()[:3] for line in done.stdout.splitlines()], done.stderr


def _frames_in(take):
    pixels = take / "frames.raw"
    return pixels.stat().st_size // FRAME_BYTES if pixels.exists() else -1
