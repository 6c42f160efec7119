"""ft-eyes as a process: starting, stopping, and carrying on through whatever happens around it."""

import json
import os
import resource
import select
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from eyes import sim
from eyes.frametop.details import MOST_SUBSCRIBERS, DetailsReader
from eyes.frametop.state import StateFolder
from eyes.headset.pupil import NoPupil


def test_it_gives_way_asks_for_frames_and_stops_with_its_stdin(headset, tmp_path):
    headset.start("-v", "--a-future-flag", FT_EYES_WANT=str(want := tmp_path / "want"))
    pid = headset.process.pid
    assert os.getpriority(os.PRIO_PROCESS, pid) == max(10, os.nice(0))
    assert os.sched_getscheduler(pid) == os.SCHED_BATCH
    assert len(os.listdir(f"/proc/{pid}/task")) == 1  # noqa: PTH208
    assert "cv2" not in Path(f"/proc/{pid}/maps").read_text()
    os.utime(want, (0, 0))
    headset.until(lambda: want.stat().st_mtime > 0)

    second = headset.launch()
    assert second.wait(30) == 1 and "another tracker is running" in headset.log
    second.stdin.close()
    headset.process.stdin.write(b"data is no stop request\n")
    headset.process.stdin.flush()
    headset.until(lambda: "fps" in headset.log)
    assert headset.stop() == 0 and headset.gaze_file.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_click_outlasts_the_process(calibrated, number):
    calibrated.start().click(0, 0, shift=15)
    calibrated.until(lambda: b"[0.0, 0.0]" not in (calibrated.state / "state.json").read_bytes())
    calibrated.process.send_signal(number)
    assert calibrated.process.wait(30) == {signal.SIGTERM: 0, signal.SIGKILL: -9}[number]
    calibrated.stop()
    right = calibrated.start().json()["eyes"]["right"]
    assert right["reseat"] and right["shift"] == pytest.approx([15, 0], abs=2)
    calibrated.show(7, 4, shift=15)
    assert calibrated.gaze().at == pytest.approx((7, 4), abs=2)


def test_a_calibration_that_is_abandoned_fails_or_cannot_be_saved_keeps_the_old_one(calibrated, saved_state):
    made = calibrated.start().json()["calibration"]
    calibrated.ask("calib-start")
    for yaw, pitch in calibrated.dots:
        calibrated.show(0, 0, then=f"calib-point {{t0}} {{t}} {yaw} {pitch}")
    assert calibrated.ask("calib-fit").startswith("fail ")
    (calibrated.state / "calibration-dots.jsonl").unlink()
    (calibrated.state / "calibration-dots.jsonl").mkdir()
    assert "cannot write" in calibrated.calibrate(shift=15)
    calibrated.show(7, 4)
    assert calibrated.json()["calibration"] == made and calibrated.gaze().at == pytest.approx((7, 4), abs=1.5)
    assert (calibrated.state / "calibration.json").read_bytes() == saved_state["calibration.json"]


@pytest.mark.usefixtures("no_bytecode")
def test_a_full_disk_costs_neither_the_gaze_nor_the_saved_state(calibrated, saved_state, tmp_path):
    def room(size):
        resource.prlimit(calibrated.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    calibrated.start()
    room(150)
    assert calibrated.ask(f"finds start {tmp_path / 'finds'}") == "ok"
    assert "cannot write" in calibrated.calibrate()
    for _ in range(2):
        assert calibrated.click(0, 0, shift=15).startswith("ok ")
    calibrated.show(7, 4, shift=15)
    assert calibrated.gaze().at == pytest.approx((7, 4), abs=2)
    assert {name: (calibrated.state / name).read_bytes() for name in saved_state} == saved_state
    room(resource.RLIM_INFINITY)
    calibrated.click(0, 0, shift=15)
    assert calibrated.stop() == 0 and not list(calibrated.state.glob(".*"))
    assert json.loads((calibrated.state / "clicks.jsonl").read_text().splitlines()[-1])["truth"] == [0, 0]
    assert calibrated.start().json()["eyes"]["right"]["shift"] == pytest.approx([15, 0], abs=2)


def test_a_suspend_is_a_reseat_though_the_frames_show_no_gap(calibrated, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"""if True:
        import os, time
        real = time.clock_gettime
        slept = lambda clock: clock == time.CLOCK_BOOTTIME and os.path.exists("{tmp_path}/slept")
        time.clock_gettime = lambda clock: real(clock) + 3600 * slept(clock)
    """)
    calibrated.start(PYTHONPATH=str(tmp_path)).click(0, 0)
    assert not calibrated.json()["eyes"]["right"]["reseat"]
    (tmp_path / "slept").touch()
    assert calibrated.json()["eyes"]["right"]["reseat"]
    calibrated.click(0, 0, shift=15)
    calibrated.show(7, 4, shift=15)
    assert calibrated.gaze().at == pytest.approx((7, 4), abs=2) and not calibrated.json()["eyes"]["right"]["reseat"]


def test_an_hour_with_the_eyes_shut_leaves_no_mark(calibrated):
    calibrated.start().click(0, 0)
    published, memory = calibrated.gaze().n, calibrated.json("health")["memory_mb"]
    shut = [sim.Rig(seed=3).render(eye, sim.Pose(closure=1), 0.0) for eye in (0, 1)]
    for number in range(1440):
        calibrated.t += 2.5
        calibrated.writer.write(number % 2, calibrated.t, shut[number % 2])
        if number % 12 == 11:
            calibrated.ask("fit")
    assert calibrated.gaze().n == published and calibrated.json("health")["memory_mb"] < memory + 10
    calibrated.show(7, 4)
    assert calibrated.gaze().at == pytest.approx((7, 4), abs=1.5) and calibrated.json()["eyes"]["left"]["clicks"] == 1


def test_damaged_state_is_set_aside_with_a_message(calibrated):
    (calibrated.state / "calibration.json").write_text('{"version": 1, "fi')
    assert calibrated.start().json()["calibration"] is None
    (aside,) = calibrated.state.glob("calibration.json.damaged-*")
    assert aside.read_text() == '{"version": 1, "fi' and aside.name in calibrated.log


def test_tracking_resumes_whatever_happens_to_the_files_or_the_clock(calibrated):
    def tracks():
        for _ in range(3):  # a small step back is waited out
            calibrated.show(7, 4)
        gaze = calibrated.gaze()
        return gaze.t == calibrated.t and gaze.at == pytest.approx((7, 4), abs=1.5)

    calibrated.start()
    for jump in (0, -400, 1e9, -1e9, -0.2, 3600):
        calibrated.t += jump
        assert tracks()
    for damage in (
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, 1000),
        lambda path: path.write_bytes(np.random.default_rng(0).bytes(4 << 20)),
        Path.unlink,
    ):
        damage(calibrated.cams)
        assert calibrated.json()["calibration"]
        calibrated.t -= 50
        calibrated.new_frames_file()
        assert tracks()
    for damage in (lambda path: os.truncate(path, 0), Path.unlink):
        damage(calibrated.gaze_file)
        calibrated.until(
            lambda: calibrated.show(7, 4) and calibrated.gaze_file.is_file() and calibrated.gaze_file.stat().st_size
        )
        assert tracks()


def test_gaze_times_never_run_backwards(calibrated):
    calibrated.start().show(7, 4)
    newest = calibrated.t
    calibrated.t -= 0.25
    calibrated.show(7, 4, frames=2)
    assert calibrated.gaze().t == newest


@pytest.mark.parametrize("logging_finds", [False, True])
def test_each_sample_is_what_a_tracker_in_python_gives(calibrated, logging_finds, tmp_path):
    """The daemon's frames bypass Python, unless something there wants to see them."""
    tracker = StateFolder(calibrated.state).load()
    calibrated.start().new_frames_file()
    if logging_finds:
        assert calibrated.ask(f"finds start {tmp_path / 'finds'}") == "ok"
    samples = 0
    for pause, look, shift, cameras in [(0, (7, 4), 0, (0, 1)), (0, (-7, 4), 0, (1,)), (5, (7, -4), 6, (0, 1))]:
        calibrated.t += pause
        for _ in range(6):
            calibrated.t += 0.05
            for eye in cameras:
                picture = np.roll(calibrated.picture(eye, *look), shift, axis=1)
                calibrated.writer.write(eye, calibrated.t, picture)
                gaze = tracker.feed(eye, calibrated.t, picture)
                samples += 1
                assert calibrated.ask("health") and (sample := calibrated.gaze()).n == samples
                assert (sample.t, sample.flags) == (gaze.t, bool(gaze.right) + 2 * bool(gaze.left))
                assert sample.at == pytest.approx(gaze[1:3], abs=1e-3)
                assert sample.pupils[2 * eye :][:2] == pytest.approx(tracker.pupil(eye)[:2])
        assert sample.shifts == pytest.approx([*tracker.shift(0), *tracker.shift(1)], abs=0.2)


def test_replies_keep_their_order_and_a_flood_stops_nothing(calibrated):
    calibrated.start()
    with calibrated.connect() as endpoint:
        for word in "abcdefgh":
            calibrated.send(endpoint, word)
        assert [endpoint.recv(100).decode()[-1] for _ in range(8)] == list("abcdefgh")

    calibrated.show(7, 4)
    flooding, memory = threading.Event(), calibrated.json("health")["memory_mb"]

    def flood(endpoint):
        while not flooding.is_set():
            calibrated.send(endpoint, "status")

    with calibrated.connect() as deaf, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as nameless:
        deaf.connect(f"\0{calibrated.name}")  # the kernel then queues its replies until the tracker's buffer is full
        for _ in range(3000):
            deaf.send(b"x" * 500)
        thread = threading.Thread(target=flood, args=[nameless])
        thread.start()
        try:
            calibrated.show(7, 4)
            assert calibrated.gaze().t == calibrated.t
        finally:
            flooding.set()
            thread.join()
    assert calibrated.json("health")["memory_mb"] < memory + 5


@pytest.mark.skipif(os.getuid() != 0, reason="only root can be another user")
def test_another_user_may_not_command_it(headset):
    program = """if True:
        import os, socket, sys
        os.setuid(65534)
        endpoint = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        endpoint.bind("")
        for request in (b"calib-start", b"status", b"details"):
            endpoint.sendto(request, "\\0" + sys.argv[1])
            print(endpoint.recv(4096).decode())
    """
    replies = subprocess.check_output([sys.executable, "-c", program, headset.start().name], text=True, timeout=30)
    assert replies.splitlines() == ["fail only the tracker's own user and root may command it"] * 3
    assert not headset.json()["calibrating"] and headset.log.count("another user") == 1


def test_details_come_before_a_calibration_and_after(headset):
    def details_of(**look):
        headset.until(lambda: reader.read(0.6) is None and reader.subscribed)
        headset.show(7, 4, frames=1, **look)
        return reader.read(30), reader.read(30)

    with DetailsReader(headset.name, stale=30) as reader:
        assert reader.read(0) is None and not reader.subscribed
        headset.start()
        right, left = details_of(hidden=[1])
        assert (right.eye, right.sighting.t, right.gaze, left.n) == (0, headset.t, None, 2)
        assert right.sighting.pupil.confidence > 0.5 and right.sighting.pupil.glints and right.sighting.openness > 0.5
        assert left.sighting.pupil is None and isinstance(left.sighting.reason, NoPupil)
        headset.calibrate()
        gaze = details_of()[1].gaze
        assert gaze[1:3] == pytest.approx(headset.gaze().at, abs=1e-4) and gaze.uncertainty > 0

        reader.stale = 0
        headset.show(7, 4)
        assert select.select([reader], [], [], 0)[0] and reader.read(0) is None


def test_subscribers_are_limited_and_those_that_stop_reading_are_dropped(calibrated):
    def open_files():
        return len(list(Path(f"/proc/{calibrated.process.pid}/fd").iterdir()))

    calibrated.start().show(7, 4)
    before, deaf = open_files(), [calibrated.connect() for _ in range(MOST_SUBSCRIBERS + 1)]
    for endpoint in deaf:
        calibrated.send(endpoint, "details")
    assert [endpoint.recv(100) for endpoint in deaf][-2:] == [b"ok", b"fail already 16 subscribers"]
    for _ in range(4):
        calibrated.show(7, 4)
    assert calibrated.gaze().t == calibrated.t
    calibrated.until(lambda: open_files() <= before)
    for endpoint in deaf:
        endpoint.close()


def test_the_whole_chain_survives_each_process_being_killed():
    program = [sys.executable, "-m", "bench.daemon_chain", "--rates", "15", "--dots", "14"]
    done = subprocess.run(program, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("killed and restarted") == 3, done.stdout + done.stderr
