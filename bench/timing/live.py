"""Jobs that take several processes: a daemon and its client, or a command behind the stand-in for SteamVR."""

import json
import math
import os
import re
import shutil
import socket
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path
from string import Template

from bench.live_streams import scratch_lsl
from bench.timing.headset_inputs import OPTIONS, SEED
from bench.timing.measure import cost_so_far, measure, run, running

import eyes
from eyes.frametop.client import Client, Refused
from eyes.frametop.frames_file import FramesReader
from eyes.frametop.gaze_file import GazeReader
from eyes.lab.scratch import ScratchTracker
from eyes.sim.steamvr import SteamVR

POSE = eyes.sim.Pose(10, -5)
FRAMES_A_SECOND = 2 * 90
LEAST_SHARE = 0.8  # of those; a program that lost more would look cheap
WORST_MISS = 2.0  # degrees
WAIT = 60  # seconds


def enough(frames, seconds):
    assert frames >= LEAST_SHARE * FRAMES_A_SECOND * seconds, f"{frames} frames in {seconds} s; is the machine busy?"


@contextmanager
def grabbing():
    """The stand-in for SteamVR and the real grabber, from the first frame on."""
    with (
        SteamVR(SEED, OPTIONS) as steamvr,
        FramesReader() as frames,
    ):
        steamvr.show(POSE)
        with running(f"ft-eyegrab --share {frames.path} --exe {steamvr.executable}") as grabber:
            assert steamvr.source_of(frames.read(WAIT).pixels)
            yield grabber, frames


@contextmanager
def tracking(inputs):
    """A calibrated ft-eyes, from its first reply on."""
    shutil.copytree(inputs.kept("state"), os.environ["FT_EYES_STATE"])
    with running("ft-eyes") as tracker:
        assert Client(timeout=WAIT).wait(WAIT)["calibration"]
        yield tracker


@contextmanager
def headset(inputs):
    """Both, from the first gaze on."""
    with grabbing(), tracking(inputs) as tracker, GazeReader() as gaze:
        assert gaze.read(WAIT)
        yield tracker, gaze


def first_status(inputs):
    with tracking(inputs) as tracker:
        return tracker.cost(), ""


def grab(inputs):
    with grabbing() as (grabber, frames):
        time.sleep(inputs.n)
        enough(sum(frames.status().counts), inputs.n)
        return grabber.cost(), ""


def track(inputs):
    with headset(inputs) as (tracker, gaze):
        time.sleep(inputs.n)
        cost, sample = tracker.cost(), gaze.read(WAIT)
        enough(sum(Client(timeout=WAIT).health()["frames"]), inputs.n)
        return cost, str(math.dist((sample.yaw, sample.pitch), POSE[:2]))


def beside_headset(command):
    def job(inputs):
        with headset(inputs):
            return measure("command", command, inputs)

    return job


def watched(interface, job):
    """A job that writes the frames file. Its output is how many frames a reader saw published."""

    def watch(inputs):
        with running([sys.executable, "-c", _COUNT_FRAMES]) as reader:
            reader.stdout.readline()
            cost, _ = measure(interface, job, inputs)
            return cost, reader.stdout.readline()

    return watch


_COUNT_FRAMES = f"""
from eyes.frametop.frames_file import FramesReader
with FramesReader(copy=False) as frames:
    print(flush=True)
    count = 0
    while frames.read(0.5 if count else {WAIT}):
        count += 1
print(count)
"""


def calls_to_daemon(calls, capture):
    """Hands over each frame as soon as the last is dealt with."""

    def job(inputs):
        script = json.loads(Path(Template(calls).substitute(inputs)).read_text())
        numbers, targets = [call[1] for call in script if call[0] == "feed"], []
        frames = eyes.Capture(Template(capture).substitute(inputs)).frames(numbers)
        state, start = shutil.copytree(inputs.kept("state"), "state"), time.perf_counter()
        with ScratchTracker(state) as tracker, GazeReader(tracker.gaze_file) as gaze:
            tracker.client.timeout, refused = WAIT, 0
            for name, *arguments in script[:-1]:
                if name == "feed":
                    tracker.feed(*next(frames))
                elif name == "add_target":
                    targets.append(arguments)
                else:
                    tracker.client.add_targets(targets)
                    targets.clear()
                    try:
                        getattr(tracker.client, name)(*arguments)
                    except Refused:
                        refused += 1
                        assert name in ("add_dot", "click") and refused < inputs.n / 10
            cost, sample = cost_so_far(tracker.process.pid, start), gaze.latest()
        return cost, str(math.dist((sample.yaw, sample.pitch), script[-1][1:]))

    return job


def first_page(command):
    def job(inputs):
        with running(Template(command).substitute(inputs)) as server:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            page = opener.open(server.stdout.readline().strip(), timeout=WAIT).read().decode()
            return server.cost(), page

    return job


def stream(inputs):
    """All three streams are on. OSC is counted; a Pupil client reads along."""
    import zmq

    with ExitStack() as stack:
        scratch_lsl(stack)
        stack.enter_context(headset(inputs))
        vrchat = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        vrchat.bind(("127.0.0.1", 0))
        vrchat.settimeout(WAIT)
        program = stack.enter_context(running(f"eyes stream --osc-to {vrchat.getsockname()[1]} --pupil-on 0 --lsl"))
        port = re.search(r"API on [\d.]+:(\d+)", "".join(program.stdout.readline() for _ in range(3)))[1]
        context = zmq.Context()
        stack.callback(context.destroy, 0)
        control, bus = context.socket(zmq.REQ), context.socket(zmq.SUB)
        control.connect(f"tcp://127.0.0.1:{port}")
        control.send(b"SUB_PORT")
        bus.connect(f"tcp://127.0.0.1:{control.recv_string()}")
        bus.subscribe("gaze.")
        assert bus.poll(1000 * WAIT)
        end, count = time.monotonic() + inputs.n, 0
        while time.monotonic() < end:
            count += b"PitchYaw" in vrchat.recv(1000)
            while bus.poll(0):
                bus.recv_multipart()
        return program.cost(), str(count)


def install(_):
    """Into a tree without an environment, which is the most work. The installed command must then run."""
    Path("tree/gaze/tracker").mkdir(parents=True)
    Path("root").mkdir()
    cost, _ = run(f"eyes install --frametop tree --root root --owner {os.getuid() or 1000}:{os.getgid() or 1000}")
    return cost, run([str(Path("tree/gaze/tracker/build/venv/bin/eyes").absolute()), "--version"])[1]
