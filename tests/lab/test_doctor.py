import threading
from contextlib import contextmanager

import numpy as np
import pytest

from eyes.frametop import paths
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import FramesWriter
from eyes.lab import doctor
from eyes.lab.clicks import save_calibration
from eyes.lab.doctor import diagnose
from eyes.lab.scratch import ScratchTracker
from eyes.lab.survey import survey


@contextmanager
def cameras(pictures, rate, age=0.0):
    """Publishes the pictures for as long as the block runs, with times that are exactly `rate` a second apart."""

    def publish():
        while not done.wait(1 / rate):
            for eye, pixels in enumerate(pictures):
                writer.write(eye, raw_clock() * rate // 1 / rate - age, pixels)

    done, thread = threading.Event(), threading.Thread(target=publish)
    with FramesWriter(paths.frames_file()) as writer:
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def wrong(seen):
    return {finding.topic: finding.text for finding in diagnose(seen) if finding.advice}


def test_no_grabber_and_no_calibration(command, tmp_path):
    done = command("eyes", "doctor", "--seconds", 0.1, "--figures")
    assert done.returncode == 1 and "no grabber" in done.stdout and "no calibration" in done.stdout
    assert not (tmp_path / "state").exists()


def test_an_installation_is_told_from_none_and_its_keep_list_is_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "ROOTS", [tmp_path])
    monkeypatch.setattr(paths, "DEFAULT_FRAMES", paths.frames_file())
    seen = survey(0.05)
    for path, expected in [
        (paths.INSTALLED_UNIT, "no grabber is installed"),
        (paths.INSTALLED_GRABBER, "a SteamOS update will delete it"),
        (paths.KEEP_LIST, "no grabber is running"),
    ]:
        (tmp_path / path.relative_to("/")).mkdir(parents=True)
        assert expected in wrong(seen)["grabber"]

    monkeypatch.setenv("HOME", str(tmp_path))
    paths.settings_file().parent.mkdir()
    for text, steam in [
        ("# GAZE_TRACKER=steam\n", False),
        ("GAZE_TRACKER=own\r\n GAZE_TRACKER = Steam # mine\r\n", True),
        ("GAZE_TRACKER=steam\nGAZE_TRACKER=auto", False),
    ]:
        paths.settings_file().write_text(text)
        assert ("settings" in wrong(seen)) == steam


def test_it_tells_how_many_frames_the_grabber_passed_on_at_once():
    seen = survey(0.05)
    camera = seen.cameras[0]
    camera.times, camera.ages = [n / 90 for n in range(4)], [0.007, 0.008, 0.023, 0.007]
    assert ("frames", "90 fps; 75% passed on at once", None) in diagnose(seen)
    camera.ages = [5000.0] * 4
    assert ("frames", "90 fps", None) in diagnose(seen)


def test_no_frames_and_why():
    with FramesWriter(paths.frames_file()) as writer:
        assert "has not found SteamVR" in wrong(survey(0.05))["frames"]
        writer.set_source_pid(1234)
        assert "cameras are stopped" in wrong(survey(0.05))["frames"]


def test_slow_cameras_a_lost_eye_and_damaged_state(captures, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "calibration.json").write_text("{")
    with cameras([captures[0][0].pixels, np.zeros((400, 512), np.uint8)], 15):
        found = wrong(survey(1.5))
    assert found.keys() == {"frames", "left eye", "state", "calibration"}
    assert "15 fps" in found["frames"] and found["left eye"].startswith("lost")
    assert [path.name for path in (tmp_path / "state").iterdir()] == ["calibration.json"]


@pytest.mark.filterwarnings("error")
def test_figures_of_a_running_tracker_whose_gaze_is_too_old(captures, command, tmp_path, monkeypatch):
    save_calibration(captures[0])
    with ScratchTracker(tmp_path / "state") as tracker:
        for name, value in tracker.environment.items():
            monkeypatch.setenv(name, value)
        with cameras([captures[0][0].pixels, captures[0][1].pixels], 90, age=2):
            lines = command("eyes", "doctor", "--figures", "--seconds", 1.5).stdout.splitlines()
    (problem,) = [line for line in lines if line.startswith("WRONG")]
    assert "ms old, so Frametop ignores it" in problem
    rows = [" ".join(line.split()) for line in lines]
    assert {"columns with a picture 64-463 64-463", "pupil found, % 100 100"} <= set(rows)
    assert any(row.startswith("tracker's peak memory, MB ") for row in rows)
