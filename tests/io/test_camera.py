import itertools
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest

from eyes import EyesError
from eyes.io import camera as cameras
from eyes.io.camera import Camera


def picture(level):
    return np.full((48, 64, 3), level, np.uint8)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.login = self.headers["Authorization"]
        if self.path == "/missing" or server.mode == "down":
            return self.send_error(404)
        self.send_response(200)
        kinds = {"/page": "text/html", "/snapshot": "image/jpeg"}
        self.send_header("Content-Type", kinds.get(self.path, "multipart/x-mixed-replace;boundary=x"))
        if self.path in kinds:
            self.send_header("Content-Length", "0")
        self.end_headers()
        with suppress(OSError):
            while server.mode != "down" and self.path.startswith("/stream"):
                if server.mode == "empty":
                    self.wfile.write(b"--x\r\n\r\n")
                if server.mode in ("up", "damaged"):
                    self.wfile.write(b"--x\r\n\r\n\xff\xd8\xff\xd9")  # a picture that cannot be decoded
                    time.sleep(0.005)
                if server.mode == "up":
                    self.wfile.write(b"--x\r\n\r\n" + cv2.imencode(".jpg", picture(server.level))[1].tobytes())
                time.sleep(0.01)
        return None

    def log_message(self, *words):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.mode, running.level, running.address = "up", 50, f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield running
        running.mode = "down"
        running.shutdown()


@pytest.fixture
def video(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "ramp.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 50, (64, 48))
    for index in range(10):
        writer.write(picture(20 * index))
    writer.release()
    return tmp_path / "ramp.avi"


def test_a_video_plays_at_its_own_pace_on_the_given_clock(video):
    start = time.monotonic() + 1000.2
    with Camera(video, grey=True, clock=lambda: time.monotonic() + 1000, start=start) as camera:
        frames = list(camera)
    assert time.monotonic() + 1000 >= frames[-1][0] >= start + 0.179
    assert (camera.count, frames[-1][1].shape, round(frames[-1][1].mean() / 20)) == (10, (48, 64), 9)


def test_a_slow_reader_gets_the_newest_frame(video):
    with Camera(video, rate=500) as camera:
        wait_until(lambda: camera.ended)
        assert [round(image.mean() / 20) for _, image in camera] == [9]


def test_time_runs_on_when_a_video_loops(video):
    with Camera(video, rate=200, loop=True) as camera:
        times = [t for t, _ in itertools.islice(camera, 25)]
    assert np.diff(times).min() > 0.0049


@pytest.mark.parametrize("trouble", ["down", "silent", "empty"])
def test_a_stream_is_reopened_after_it_drops_or_stalls(server, monkeypatch, trouble):
    lines = []
    monkeypatch.setattr(cameras, "STALLED_AFTER", 1.0)
    with Camera(server.address.replace("//", "//me:s%40cret@") + "/stream", wait=True, report=lines.append) as camera:
        assert camera.read(60)[1].shape == (48, 64, 3)
        server.mode = trouble
        wait_until(lambda: camera.problem)
        server.level, server.mode = 200, "up"
        wait_until(lambda: camera.read(60)[1].mean() > 190)
    assert server.login == "Basic bWU6c0BjcmV0"
    assert "trying again" in lines[-2]
    assert lines[-1] == f"{server.address}/stream: connected"
    assert "cret" not in "".join(lines)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{}/missing", "answered 404"),
        ("{}/page", "this is a web page"),
        ("{}/empty", "sent no JPEG picture"),
        ("{}/snapshot", "one picture or a file"),
        ("{}/a b?pwd=secret \N{DEGREE SIGN}", "sent no JPEG picture"),
        ("http://", "not an address"),
        ("http://me:secret#1@127.0.0.1:port/", "not an address"),
        ("me:secret@127.0.0.1/stream", "starts with http://"),
        ("rtsp://camera.example/1", "only http and https"),
        ("4096", "there is no /dev/video4096"),
        ("/dev/null", "not a camera"),
        ("missing.mp4", "missing.mp4: No such file"),
    ],
)
def test_a_wrong_source_is_refused_at_once(server, source, message):
    with pytest.raises(EyesError, match=message) as refusal:
        Camera(source.format(server.address))
    assert "secret" not in str(refusal.value)


def test_a_password_can_stay_out_of_the_command_line(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".netrc").touch(0o600)
    for host, login in [("default", None), ("machine 127.0.0.1", "Basic bWU6c0BjcmV0")]:
        (tmp_path / ".netrc").write_text(f"{host} login me password s@cret\n")
        with Camera(f"{server.address}/stream"):
            assert server.login == login


def test_pictures_that_cannot_be_decoded_are_reported(server):
    server.mode, lines = "damaged", []
    with Camera(f"{server.address}/stream", report=lines.append) as camera:
        wait_until(lambda: camera.read(0.05) is None and lines)
    assert lines[0].endswith("cannot be decoded")


def test_a_path_with_a_number_for_a_name_is_not_a_camera(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("4096").mkdir()
    cv2.imwrite("4096/1.png", picture(9))
    with Camera(Path("4096")) as camera:
        assert camera.read(60)[1].max() == 9


def test_closing_ends_a_read_on_another_thread(server):
    server.mode = "down"
    camera = Camera(f"{server.address}/stream", wait=True)
    assert camera.read(0.01) is None
    threading.Timer(0.05, camera.close).start()
    assert list(camera) == []


def test_a_usb_camera_is_stamped_by_its_driver_and_reopened(monkeypatch):
    opened = []

    class Unplugged:
        """OpenCV's capture, for a device that gives three frames each time it is opened."""

        def __init__(self, *arguments):
            self.settings, self.left = {}, 3
            self.set = self.settings.__setitem__
            opened.append(self)

        def read(self):
            self.left -= 1
            return (True, picture(len(opened))) if self.left >= 0 else (False, None)

        def get(self, name):
            return 1000 * (time.monotonic() - 0.04)

        def release(self):
            self.left = None

    monkeypatch.setattr(cv2, "VideoCapture", Unplugged)
    with Camera("/dev/null", size=(64, 48), clock=lambda: 100.0) as camera:
        t = next(t for t, image in camera if image.max() > 1)
    assert 99.5 < t < 99.99
    assert opened[1].settings[cv2.CAP_PROP_FRAME_WIDTH] == 64
    assert all(capture.left is None for capture in opened)
