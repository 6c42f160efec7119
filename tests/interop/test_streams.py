"""Each stream, read by other people's clients. Everything stays on loopback, on ports that the tests hold."""

import itertools
import math
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError, Gaze, NoPupil, Pupil, sim
from eyes.headset.gaze import Movement
from eyes.headset.reports import Sighting
from eyes.lab.scratch import ScratchTracker
from eyes.maths.angles import angles_from_direction

pylsl, zmq = pytest.importorskip("pylsl"), pytest.importorskip("zmq")
pupil_client = pytest.importorskip("pupil_labs.pupil_core_network_client")

from pythonosc.osc_message import OscMessage  # noqa: E402
from pythonosc.osc_message_builder import build_msg  # noqa: E402

from eyes.interop.lsl import LslStream  # noqa: E402
from eyes.interop.osc import OscStream  # noqa: E402
from eyes.interop.pupil_data import datums_of  # noqa: E402
from eyes.interop.pupil_server import PupilServer  # noqa: E402
from eyes.interop.streams import Sampler, resolve  # noqa: E402

PUPIL = Pupil(128.0, 100.0, 20.0, 15.0, 30.0, 0.9)


def sample(right=(10.0, 5.0), left=(12.0, 6.0), openness=(1.0, 1.0), reason=NoPupil.SHUT, eye=1, age=0.0):
    seen = [angles for angles in (right, left) if angles]
    both = tuple(np.mean(seen or [(0, 0)], axis=0).tolist())
    # As the tracker's: each eye has the fused gaze, and a lost one is held for a moment.
    gaze = Gaze(7.0, *both, both, both, 0.5, both, Movement.FIXATION)
    sampler = Sampler()
    for each in (1 - eye, eye):
        own = (right, left)[each]
        sighting = Sighting(7.0, PUPIL, None, openness[each], own) if own else Sighting(7.0, None, reason, 0.0, None)
        made = sampler(each, sighting, gaze, time.monotonic() - age)
    return made


def keep_trying(send, receive):
    """A subscriber misses what is sent before its subscription arrives."""
    deadline = time.monotonic() + 60
    while not (received := receive()):
        assert time.monotonic() < deadline
        send()
    return received


@pytest.fixture
def vrchat():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(60)
        yield listener


def heard(listener):
    message = OscMessage(listener.recv(1000))
    assert message.dgram == build_msg(message.address, message.params).dgram
    return message.address.removeprefix("/tracking/eye/"), message.params


@pytest.fixture
def pupil_server():
    with closing(PupilServer(0)) as server:
        device = pupil_client.Device(port=server.port)
        yield server, device
        device.disconnect()


@pytest.fixture(scope="module")
def lsl_settings(tmp_path_factory):
    """Puts LSL on ports of its own, and this process's searches on this machine."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    path = tmp_path_factory.mktemp("lsl") / "lsl_api.cfg"
    path.write_text(
        f"[ports]\n  MulticastPort = {port}\n  PortRange = 0\n  IPv6 = disable\n"
        "[multicast]\nResolveScope = machine\nMachineAddresses = {127.0.0.1}\n[log]\nlevel = -2\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LSLAPICFG", str(path))
        yield path


def lsl_inlet(name):
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=60)[0], recover=False)
    inlet.open_stream(60)
    return inlet, inlet.info(60).get_channel_labels()


def test_osc_matches_vrchats_own_examples(vrchat):
    left, right = (
        tuple(angles_from_direction([x, y, -z])) for x, y, z in [(0.332, 0.263, 0.905), (0.387, 0.257, 0.886)]
    )
    with closing(OscStream(vrchat.getsockname()[1])) as stream:
        seen = sample(right, left, openness=(0.75, 0.5))
        stream.send(seen._replace(gaze=seen.gaze._replace(right=right, left=left)))
    assert heard(vrchat) == ("LeftRightPitchYaw", pytest.approx([-15.252, 20.128, -14.903, 23.592], abs=0.05))
    assert heard(vrchat) == ("EyesClosedAmount", [0.25])


def test_osc_covers_for_a_lost_eye_and_shuts_the_lids_only_for_a_blink(vrchat):
    with closing(OscStream(vrchat.getsockname()[1])) as stream:
        stream.send(sample(left=None))
        stream.send(sample(None, None, reason=NoPupil.HIDDEN))
        stream.send(sample(None, None))
    assert [heard(vrchat) for _ in range(3)] == [
        ("LeftRightPitchYaw", [-5, -10, -5, -10]),
        ("EyesClosedAmount", [0]),
        ("EyesClosedAmount", [1]),
    ]


def test_pupils_client_reads_gaze_pupils_and_blinks_on_its_clock(pupil_server):
    server, device = pupil_server
    assert device._send_recv_command("T 1000") == "Timesync successful."
    with device.subscribe("") as bus:
        keep_trying(lambda: device.send_annotation("ready"), lambda: bus.recv_new_message(20))
        before = device.request_current_pupil_time()
        for frame in [sample(eye=0, age=0.25), sample(age=0.25), sample(None, None), sample(right=None)]:
            server.send(frame)
        after = device.request_current_pupil_time()
        ours = (message for message in iter(bus.recv_new_message, None) if message.topic[0] in "gpb")
        topics, data = zip(*itertools.islice(ours, 9), strict=True)
    assert " ".join(topics) == (
        "gaze.3d.01. pupil.0.2d gaze.3d.01. pupil.1.2d pupil.1.2d blinks gaze.3d.1. pupil.1.2d blinks"
    )
    assert [datum["topic"] for datum in data] == list(topics)
    gaze, pupil = data[2:4]
    assert 1000 <= before <= gaze["timestamp"] + 0.25 <= after
    assert [datum["id"] for datum in gaze["base_data"]] == [0, 1]
    x, y, z = gaze["gaze_normals_3d"]["0"]
    assert angles_from_direction([x, -y, -z]) == pytest.approx([10, 5])
    assert gaze["norm_pos"][0] < 0.5 < gaze["norm_pos"][1]  # left and up
    assert (pupil["norm_pos"], pupil["diameter"], pupil["confidence"]) == ([0.25, 0.75], 40, 0.9)
    assert pupil["ellipse"] == {"center": [128, 100], "axes": [30, 40], "angle": -60}
    assert (data[4]["confidence"], data[5]["type"], data[8]["type"]) == (0, "onset", "offset")


def test_a_pupil_gaze_is_sent_once_and_made_of_current_frames():
    assert [datum["topic"] for datum in datums_of(sample(left=None, eye=1), 50.0)] == ["pupil.1.2d"]
    seen = sample(eye=1)
    seen = seen._replace(sightings=(seen.sightings[0]._replace(t=6.99), seen.sightings[1]))
    gaze, pupil = datums_of(seen, 50.0)
    assert (gaze["timestamp"], pupil["timestamp"]) == pytest.approx((49.995, 50), abs=1e-9)


def test_a_burst_of_annotations_is_passed_on(pupil_server):
    _, device = pupil_server
    with device.subscribe("annotation") as bus, device.high_frequency_message_sending():
        keep_trying(lambda: device.send_annotation("ready"), lambda: bus.recv_new_message(20))
        for number in range(300):
            device.send_annotation(str(number))
        labels = (message.payload["label"] for message in iter(lambda: bus.recv_new_message(30_000), None))
        assert list(itertools.islice(filter(str.isdecimal, labels), 300)) == list(map(str, range(300)))


def test_large_messages_do_not_pile_up_for_a_stalled_pupil_subscriber(pupil_server):
    _, device = pupil_server

    def send(size):
        device._req_socket.send_multipart([b"frame", bytes(size)])
        return device._req_socket.recv_string()

    with zmq.Context() as context, context.socket(zmq.SUB) as slow:
        slow.rcvhwm, slow.linger = 1, 0
        slow.connect(f"tcp://127.0.0.1:{device.ipc_sub_port}")
        slow.subscribe("frame")
        keep_trying(lambda: send(1), lambda: slow.poll(20))
        assert any("dropped" in send(15 << 20) for _ in range(12))
        assert send(100) == "Message forwarded."
    keep_trying(lambda: None, lambda: send(15 << 20) == "Message forwarded.")


def test_pupil_passes_on_messages_and_promises_no_recording(pupil_server):
    _, device = pupil_server
    with device.subscribe(["annotation", "notify.recording"]) as bus:
        with device.high_frequency_message_sending():
            message = keep_trying(lambda: device.send_annotation("hello"), lambda: bus.recv_new_message(20))
        assert message.payload["label"] == "hello"
        assert device.request_recording_start("take").startswith("Not supported")
        while (message := bus.recv_new_message(60_000)).topic == "annotation":
            pass
        assert message.payload["subject"] == "recording.should_start"


def test_every_pupil_request_gets_one_reply(pupil_server):
    server, device = pupil_server

    words = st.sampled_from(["T", "t", "R", "c", "SUB_PORT", "nan", "1e999", "-1", "\0"]) | st.text(max_size=5)

    @given(st.lists(st.binary(max_size=8) | st.lists(words, max_size=3).map(" ".join).map(str.encode), min_size=1))
    def ask(frames):
        device._req_socket.send_multipart(frames)
        assert device._req_socket.poll(60_000)
        assert device._req_socket.recv_string()

    ask()
    assert math.isfinite(device.request_current_pupil_time())
    with pytest.raises(EyesError, match="Address already in use"):
        PupilServer(server.port)


def test_a_stalled_pupil_subscriber_holds_nobody_up_and_soon_has_the_newest(pupil_server):
    server, device = pupil_server
    with zmq.Context() as context, context.socket(zmq.SUB) as slow:
        slow.rcvhwm, slow.rcvbuf, slow.linger = 1, 4096, 0
        slow.connect(f"tcp://127.0.0.1:{device.ipc_sub_port}")
        slow.subscribe("gaze.")
        old, new = sample(), sample((-20.0, 0.0), (-20.0, 0.0))
        keep_trying(lambda: server.send(old), lambda: slow.poll(20))
        for _ in range(3000):
            server.send(old)
        backlog = 0
        while (
            msgpack.unpackb(keep_trying(lambda: server.send(new), lambda: slow.poll(20) and slow.recv_multipart())[1])[
                "norm_pos"
            ][0]
            < 0.5
        ):
            backlog += 1
        assert backlog < 300


def test_pylsl_reads_described_channels_on_its_own_clock(lsl_settings):
    with closing(LslStream("<eyes> & more")) as stream:
        inlet, labels = lsl_inlet("<eyes> & more")
        before = pylsl.local_clock()
        stream.send(sample(left=None, age=0.25))
        stream.send(sample())
        stream.send(sample(None, None))
        (values, t), (both, _), (blink, _) = (inlet.pull_sample(60) for _ in range(3))
        assert (inlet.info().type(), inlet.info().get_channel_units()[0]) == ("Gaze", "degree")
        inlet.close_stream()
    assert before - 0.001 <= t + 0.25 <= pylsl.local_clock()
    assert [both[labels.index(name)] for name in ("right_yaw", "yaw", "left_yaw")] == [10, 11, 12]
    assert np.isnan(blink[:8]).all()
    values = dict(zip(labels, values, strict=True))
    assert [values[name] for name in ("yaw", "right_pitch", "right_diameter", "frame_time")] == [10, 5, 40, 7]
    assert angles_from_direction([values[f"direction_{axis}"] for axis in "xyz"]) == pytest.approx([10, 5])
    assert math.isnan(values["left_yaw"])
    assert values["left_confidence"] == values["left_openness"] == 0


def test_by_default_no_stream_listens_beyond_this_machine(lsl_settings):
    def listeners():
        found = set()
        for entry in Path("/proc/self/fd").iterdir():
            with suppress(OSError):
                if str(entry.readlink()).startswith("socket:"):
                    with socket.socket(fileno=os.dup(int(entry.name))) as held:
                        if held.family in (socket.AF_INET, socket.AF_INET6):
                            device = held.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
                            found.add((held.type, *held.getsockname()[:2], device))
        return found

    before = listeners()
    with closing(LslStream()), closing(PupilServer(0)):
        opened = listeners() - before
    assert len(opened) >= 6
    assert all(host == "127.0.0.1" or device == b"lo\0" for _, host, _, device in opened)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", ("127.0.0.1", 9)), ("81", ("127.0.0.1", 81)), (":81", ("127.0.0.1", 81)), ("[::1]:81", ("::1", 81))],
)
def test_an_address_may_leave_out_its_host_or_port(text, expected):
    assert resolve(text, 9) == expected


@pytest.mark.parametrize("text", ["70000", "127.0.0.1:x", "udp://127.0.0.1:9", "[::1", "127.0.0.1:-1"])
def test_a_wrong_address_is_named(text):
    with pytest.raises(EyesError, match="not an address"):
        resolve(text, 9)


def test_the_command_sends_a_trackers_gaze_to_all_three(vrchat, lsl_settings):
    rig, ticks = sim.Rig(2), itertools.count(1)

    def look(yaw, pitch):
        t = next(ticks) / 30  # a recording's times, far from the clock's
        for eye in (0, 1):
            tracker.feed(eye, t, rig.render(eye, sim.Pose(yaw, pitch), t))
        return t

    with ScratchTracker() as tracker:
        tracker.client.start_calibration()
        for dot in itertools.product((-24, -8, 8, 24), (-15, -5, 5, 15)):
            times = [look(*dot) for _ in range(4)]
            tracker.client.add_dot(times[1] - 0.01, times[-1] + 0.01, *dot)
        tracker.client.fit_calibration()
        options = ["--osc-to", str(vrchat.getsockname()[1]), "--pupil-on", "0", "--lsl-name", "command"]
        program = [sys.executable, "-m", "eyes", "stream", *options]
        with subprocess.Popen(program, env=os.environ | tracker.environment, stdout=subprocess.PIPE, text=True) as run:
            try:
                announced = "".join(run.stdout.readline() for _ in range(3))
                device = pupil_client.Device(port=int(re.search(r"API on 127.0.0.1:(\d+)", announced)[1]))
                inlet, _ = lsl_inlet("command")
                with device.subscribe("gaze.3d.01.") as bus:
                    gaze = keep_trying(lambda: look(14, -9), lambda: bus.recv_new_message(20)).payload
                assert gaze["timestamp"] == pytest.approx(device.request_current_pupil_time(), abs=60)
                values, t = inlet.pull_sample(60)
                inlet.close_stream()
                device.disconnect()
            finally:
                run.terminate()
    assert run.returncode == 0
    assert heard(vrchat) == ("LeftRightPitchYaw", pytest.approx([9, -14, 9, -14], abs=1.5))
    assert angles_from_direction(np.multiply(gaze["gaze_point_3d"], [1, -1, -1])) == pytest.approx([14, -9], abs=1.5)
    assert values[:2] == pytest.approx([14, -9], abs=1.5)
    assert t == pytest.approx(pylsl.local_clock(), abs=60)


def test_the_command_needs_a_stream(command):
    assert "choose one or more of --osc" in command("eyes", "stream").stderr
