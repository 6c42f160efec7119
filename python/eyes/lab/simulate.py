"""Captures of a simulated wearer."""

import json
import math
import random
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

from eyes import sim
from eyes.errors import EyesError
from eyes.frametop.capture import SIMULATED, Capture
from eyes.frametop.capture_writer import CaptureWriter
from eyes.frametop.frames_file import FRAME_BYTES, HEIGHT, WIDTH
from eyes.frametop.practice import Click, click_line
from eyes.headset.gaze import Pair
from eyes.io.files import PathLike, as_path
from eyes.io.json_files import append_lines, write_json

MOST_CLICKS = 3000
MOST_LOOKS = 60
MOST_SEATINGS = 20
START = 1000.0  # seconds on the frames' clock


def simulate(
    folder: PathLike,
    *,
    seed: int = 0,
    clicks: int = 30,
    looks: int = 0,
    rate: float = 90,
    seating: int = 0,
    nudge: bool = False,
    options: sim.Options | None = None,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Capture:
    """Writes a capture of a wearer who makes one practice click a second. At 90 frames a second, each takes 36 MB.

    seed: draws the wearer and the cameras.
    looks: of a second each, made before each click. Frametop's own captures have a click every two or three seconds.
    seating: how often the headset has been put on again since seating 0. Each seating has other targets.
    nudge: the headset is pushed half way through.
    options: by default `Options.device()`, with the device's faults and stray clicks.
    """
    folder, options = as_path(folder), options or sim.Options.device()
    counts = {
        "clicks": (clicks, 1, MOST_CLICKS),
        "looks": (looks, 0, MOST_LOOKS),
        "seating": (seating, 0, MOST_SEATINGS),
    }
    for name, (count, least, most) in counts.items():
        if not (isinstance(count, Integral) and least <= count <= most):
            raise EyesError(f"{name} must be a whole number from {least} to {most}, not {count!r}")
    session = sim.Session(seed, options, rate=rate, start=START)
    if tuple(options.size) != (WIDTH, HEIGHT):
        raise EyesError(f"a capture's frames are {WIDTH} x {HEIGHT}")
    _check_place(folder, round((clicks * (looks + 1) + 1) * rate * len(options.eyes) * FRAME_BYTES))
    for _ in range(seating):
        deque(chain(session.looks(clicks * (looks + 1)), session.reseat()), maxlen=0)

    def script() -> Iterator[sim.Event]:
        for number in progress(range(clicks)):
            if nudge and number == clicks // 2:
                yield from session.nudge()
            yield from session.looks(looks)
            yield from session.clicks(1)
        yield from session.wait(0.1)

    _write(folder, script(), _MadeUpSteamVR(seed, seating), (round(time.time(), 3), round(session.wearer.t, 3)))
    write_json(folder / SIMULATED, {"version": 1, "seed": seed, "seating": seating})
    return Capture(folder)


class _MadeUpSteamVR:
    """Fills the fields that hold SteamVR's gaze with the truth, bent and noisy. It is no model of SteamVR."""

    def __init__(self, seed: int, seating: int) -> None:
        self._rng = random.Random(f"{seed} {seating} steamvr")
        self._axes = [(self._rng.gauss(0, 3), self._rng.gauss(1, 0.08)) for _ in range(2)]
        self._samples = 0

    def gaze(self, true: Pair, noise: float) -> Pair:
        bent = (bias + gain * angle for (bias, gain), angle in zip(self._axes, true, strict=True))
        yaw, pitch = (round(self._rng.gauss(angle, noise), 4) for angle in bent)
        return yaw, pitch

    def line(self, frame: sim.Frame) -> str:
        self._samples += 1
        yaw, pitch = gaze = self.gaze((frame.pose.yaw, frame.pose.pitch), 0.3)
        source: dict[str, Any] = {"hy": yaw, "hp": pitch, "hit": None, "eyes": [gaze, gaze]}
        sources = {"mmap1": source | {"open": [round(1 - frame.pose.closure, 3)] * 2}, "mmap2": source}
        return json.dumps({"t": round(frame.t, 6), "n": self._samples, "src": sources})


def _write(folder: Path, events: Iterable[sim.Event], steamvr: _MadeUpSteamVR, clocks: tuple[float, float]) -> None:
    samples = []
    with CaptureWriter(folder, clocks) as writer:
        for event in events:
            if isinstance(event, sim.Frame):
                writer.write(event.eye, event.t, event.image, 4 * event.eye + writer.frames // 2 % 4)
                if event.eye == event.rig.options.eyes[0]:
                    samples.append(steamvr.line(event))
            elif isinstance(event, sim.Click):
                click = Click(event.t, event.yaw, event.pitch, steamvr.gaze(event.gaze, 1.0))
                click = click._replace(pointer_miss=math.dist(click.steamvr, (click.yaw, click.pitch)))
                append_lines(folder / "practice.jsonl", [click_line(click, clocks)])
                append_lines(folder / "gaze.jsonl", samples)
                samples.clear()


def _check_place(folder: Path, size: int) -> None:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise EyesError(f"{folder}: already holds files; choose a new or empty folder")
        free = shutil.disk_usage(next(path for path in (folder, *folder.absolute().parents) if path.exists())).free
    except OSError as error:
        raise EyesError(f"{folder}: {error.strerror}") from error
    if size > free:
        raise EyesError(f"{folder}: the capture needs {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free")
