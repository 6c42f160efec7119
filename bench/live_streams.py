"""Dropped frames, delay and cost with the live page open in Chromium and all three streams being read.

python -m bench.live_streams [--seconds 20] [--rate 90] [--no-page]

A delay runs from the tracker publishing a gaze to another process holding it, decoded by that protocol's own client.
The eyes are simulated. All traffic stays on loopback, on free ports.
"""

import argparse
import bisect
import itertools
import math
import multiprocessing
import os
import re
import socket
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack

import numpy as np
from bench.live_common import command, cpu_seconds, open_page

from eyes import Table, sim
from eyes.cli.console import print_table
from eyes.frametop.clock import raw_clock
from eyes.frametop.details import DetailsReader
from eyes.frametop.frames_file import FramesWriter
from eyes.lab.scratch import ScratchTracker

WARM_UP = 2.0  # seconds


def from_tracker(name):
    reader = DetailsReader(name, stale=60)
    yield
    while True:
        if (detail := reader.read()) and (gaze := detail.gaze) and gaze.right and gaze.left:
            yield detail.sent, gaze.yaw


def from_osc(listener):
    from pythonosc.osc_message import OscMessage

    yield
    while True:
        if len(values := OscMessage(listener.recv(1000)).params) == 4:
            yield raw_clock(), -values[1]


def from_pupil(port):
    from pupil_labs.pupil_core_network_client import Device

    bus = Device(port=port).subscribe("gaze.3d.01.")
    yield
    while True:
        x, _, z = bus.recv_new_message().payload["gaze_point_3d"]
        yield raw_clock(), math.degrees(math.atan2(-x, z))


def from_lsl(name):
    import pylsl

    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=30)[0])
    yaw = inlet.info().get_channel_labels().index("yaw")
    inlet.open_stream()
    yield
    while True:
        values = inlet.pull_sample()[0]
        yield raw_clock(), values[yaw]


def listen(source, argument, pipe):
    """Sends back (time, yaw) for each sample until the time that it is told."""
    samples = source(argument)
    pipe.send(next(samples))
    end = pipe.recv()
    pipe.send(list(itertools.takewhile(lambda sample: sample[0] < end, samples)))


def calibrate(tracker, rig):
    tracker.client.start_calibration()
    for index, (yaw, pitch, _) in enumerate(sim.frametop_dots()):
        for t, eye in itertools.product(index + np.arange(5) / 30, (0, 1)):
            tracker.feed(eye, t, rig.render(eye, sim.Pose(yaw, pitch), t))
        tracker.client.add_dot(index + 0.01, index + 0.2, yaw, pitch)
    tracker.client.fit_calibration()


def play(writer, pictures, rate, until):
    due = raw_clock()
    for pair in itertools.cycle(pictures):
        if (due := max(due + 1 / rate, raw_clock())) > until:
            return
        time.sleep(max(due - raw_clock(), 0))
        for eye, picture in enumerate(pair):
            writer.write(eye, raw_clock(), picture)


def delays(published, received):
    """Each received sample is matched, by its angles, with the last such one published before it."""
    times = defaultdict(list)
    for t, yaw in published:
        for key in {round(yaw - 1e-5, 3), round(yaw + 1e-5, 3)}:
            times[key].append(t)
    for t, yaw in received:
        if math.isfinite(yaw) and (index := bisect.bisect(sent := times[round(yaw, 3)], t)):
            yield 1000 * (t - sent[index - 1])


def scratch_lsl(stack):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    file = stack.enter_context(tempfile.NamedTemporaryFile("w", buffering=1))  # noqa: SIM115
    file.write(f"[ports]\nMulticastPort = {port}\nPortRange = 0\nIPv6 = disable\n")
    file.write("[multicast]\nResolveScope = machine\nMachineAddresses = {127.0.0.1}\n[log]\nlevel = -2\n")
    os.environ["LSLAPICFG"] = file.name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rate", type=float, default=90)
    parser.add_argument("--no-page", action="store_true")
    options = parser.parse_args()
    rig, turns = sim.Rig(0), np.linspace(0, 2 * np.pi, 120, endpoint=False)
    pictures = [
        [rig.render(eye, sim.Pose(15 * np.sin(a), 9 * np.cos(a)), a).tobytes() for eye in (0, 1)] for a in turns
    ]
    with ExitStack() as stack:
        scratch_lsl(stack)
        tracker = stack.enter_context(ScratchTracker())
        calibrate(tracker, rig)
        if (niceness := os.nice(0)) < 0:  # keep the tracker's usual ten steps below its neighbours
            os.setpriority(os.PRIO_PROCESS, tracker.process.pid, niceness + 10)
        vrchat = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        vrchat.bind(("127.0.0.1", 0))
        flags = ["--osc-to", vrchat.getsockname()[1], "--pupil-on", 0, "--lsl"]
        programs = {"ft-eyes": tracker.process}
        stream = programs["eyes stream"] = stack.enter_context(
            command("stream", *flags, environment=tracker.environment)
        )
        port = int(re.search(r"API on [\d.]+:(\d+)", "".join(stream.stdout.readline() for _ in range(3)))[1])
        sources = {from_tracker: tracker.client.name, from_osc: vrchat, from_pupil: port, from_lsl: "eyes"}
        pipes, spawn = [], multiprocessing.get_context("spawn")
        for source, argument in sources.items():
            ours, theirs = spawn.Pipe()
            spawn.Process(target=listen, args=(source, argument, theirs), daemon=True).start()
            pipes.append(ours)
        for pipe in pipes:
            pipe.recv()
        if not options.no_page:
            live = programs["eyes live"] = stack.enter_context(command("live", environment=tracker.environment))
            page = stack.enter_context(
                open_page(live.stdout.readline().strip(), viewport={"width": 1280, "height": 800})
            )
        writer, start = stack.enter_context(FramesWriter(tracker.frames_file)), raw_clock() + WARM_UP
        end = start + options.seconds
        for pipe in pipes:
            pipe.send(end)
        play(writer, pictures, options.rate, start)
        before, spent = tracker.client.health(), {name: cpu_seconds(process) for name, process in programs.items()}
        play(writer, pictures, options.rate, end)
        after, spent = (
            tracker.client.health(),
            {name: cpu_seconds(programs[name]) - then for name, then in spent.items()},
        )
        if not options.no_page:
            print("The page shows:", page.inner_text("#connection"), page.inner_text("#reading"))
        play(writer, pictures, options.rate, end + 1)
        published, *received = ([sample for sample in pipe.recv() if sample[0] > start] for pipe in pipes)

    print(
        f"Tracked {sum(after['frames']) - sum(before['frames'])} frames,",
        f"dropped {after['dropped'] - before['dropped']}.",
    )
    print("Share of a core:", ", ".join(f"{name} {used / options.seconds:.1%}" for name, used in spent.items()))
    rows = []
    for name, samples in zip(["OSC", "Pupil", "LSL"], received, strict=True):
        matched = list(delays(published, samples))
        middle, high = np.quantile(matched, [0.5, 0.99])
        rows.append(
            {"stream": name, "published": len(published), "matched": len(matched), "median ms": middle, "99% ms": high}
        )
    print_table(Table.from_rows(rows))


if __name__ == "__main__":
    main()
