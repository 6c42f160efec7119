"""Watches the live files for a while and measures them. It keeps numbers, never a picture."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop.client import Client
from eyes.frametop.clock import raw_clock
from eyes.frametop.eye_server import EyeServer
from eyes.frametop.frames_file import Frame, FramesReader, FramesStatus
from eyes.frametop.gaze_file import GazeReader
from eyes.frametop.want import Want
from eyes.headset.pupil import Pupil, PupilFinder

LONGEST = 600.0  # seconds
WAKE_UP = 3.0  # seconds that an idle grabber may need to send its first frame


@dataclass
class CameraSurvey:
    times: list[float] = field(default_factory=list)
    ages: list[float] = field(default_factory=list)  # seconds from a frame's time to its being read
    pupils: list[Pupil | None] = field(default_factory=list)
    reasons: Counter[str] = field(default_factory=Counter)  # for the frames without one
    search_seconds: float = 0.0  # of CPU
    picture: dict[str, Any] = field(default_factory=dict)  # about the first frame

    @property
    def rate(self) -> float:
        """The camera's usual frames a second; frames that this program missed do not lower it."""
        gaps = np.diff(np.unique(self.times))
        return 1 / float(np.median(gaps)) if len(gaps) else 0.0

    @property
    def at_once(self) -> float:
        """The share of frames that the grabber passed on before the next began; NaN for a recording's times."""
        live = self.rate and abs(np.median(self.ages)) < 1
        return float(np.mean(np.array(self.ages) * self.rate < 1)) if live else math.nan

    @property
    def found(self) -> float:
        """The share of frames with a pupil."""
        return 1 - self.reasons.total() / len(self.times) if self.times else 0.0


@dataclass
class GazeSurvey:
    ages: list[float] = field(default_factory=list)  # seconds from a sample's time to its being read
    steamvr_samples: int = 0  # read ten times a second
    apart: list[float] = field(default_factory=list)  # degrees between SteamVR's gaze and ours


@dataclass
class Survey:
    cameras: tuple[CameraSurvey, CameraSurvey]  # right, left
    frames: FramesStatus  # at the end
    want_problem: str | None
    gaze: GazeSurvey
    status: dict[str, Any] | None  # the tracker's, if one answers
    health: dict[str, Any] | None  # the same, if it is ours
    tracker_load: float  # share of one core; NaN if unknown
    grabber_load: float


def survey(seconds: float = 2.0) -> Survey:
    """Asks for frames, searches each for its pupil, and times the gaze file and both programs."""
    if not 0 < seconds <= LONGEST:
        raise EyesError(f"watch for more than 0 and at most {LONGEST:g} seconds, not {seconds:g}")
    cameras, done, client = (CameraSurvey(), CameraSurvey()), Event(), Client(timeout=1.0)
    with ThreadPoolExecutor(1) as pool, FramesReader(wrap=np.asarray) as frames:
        gaze = pool.submit(_watch_gaze, done)
        before, grabber, started = _ask(client.health), _grabber_seconds(), time.monotonic()
        try:
            want_problem = _watch(frames, cameras, seconds)
        finally:
            done.set()
        grabber_load = (_grabber_seconds() - grabber) / (time.monotonic() - started)
        health, load = _ask(client.health), math.nan
        if before and health and before["pid"] == health["pid"]:
            load = (health["cpu_seconds"] - before["cpu_seconds"]) / max(health["seconds"] - before["seconds"], 1e-3)
        status = _ask(client.status)
        return Survey(cameras, frames.status(), want_problem, gaze.result(), status, health, load, grabber_load)


def _watch(frames: FramesReader, cameras: tuple[CameraSurvey, CameraSurvey], seconds: float) -> str | None:
    want, finders, problem = Want(paths.want_file()), (PupilFinder(), PupilFinder()), None
    end, waiting = time.monotonic() + (WAKE_UP if want.path else min(seconds, WAKE_UP)), True
    while (left := end - time.monotonic()) > 0:
        try:
            want.renew()
        except EyesError as error:
            problem = str(error)
        if frame := frames.read(min(left, 0.5)):
            _examine(frame, cameras[frame.camera], finders[frame.camera])
            if waiting:
                end, waiting = time.monotonic() + seconds, False
    return problem


def _examine(frame: Frame, camera: CameraSurvey, finder: PupilFinder) -> None:
    camera.ages.append(raw_clock() - frame.t)
    camera.times.append(frame.t)
    started = time.thread_time()
    camera.pupils.append(finder.find(frame.pixels, frame.t))
    camera.search_seconds += time.thread_time() - started
    if finder.reason:
        camera.reasons[finder.reason.value] += 1
    if not camera.picture:
        height, width = frame.pixels.shape
        lit = np.flatnonzero(frame.pixels[1:].any(axis=0))  # the first row may start with the camera's timestamp
        stamp = int.from_bytes(frame.pixels[0, :8].tobytes(), "little") / 1e9 - frame.t
        camera.picture = {
            "size": f"{width} x {height}",
            "columns": f"{lit[0]}-{lit[-1]}" if len(lit) else "none",
            "grey": float(frame.pixels[:, lit].mean()) if len(lit) else 0.0,
            "stamp": stamp if abs(stamp) < 1 else math.nan,
        }


def _watch_gaze(done: Event) -> GazeSurvey:
    seen, steamvr, due = GazeSurvey(), EyeServer(), 0.0
    with GazeReader() as reader:
        while not done.is_set():
            if sample := reader.read(0.1):
                seen.ages.append(raw_clock() - sample.t)
            if (now := time.monotonic()) >= due:
                due = now + 0.1
                if theirs := steamvr.latest():
                    seen.steamvr_samples += 1
                    if sample and theirs.right.seen and theirs.left.seen:
                        seen.apart.append(math.dist(sample[1:3], theirs.gaze))
    return seen


def _ask(question: Callable[[], dict[str, Any]]) -> dict[str, Any] | None:
    with suppress(EyesError):
        return question()
    return None


def _grabber_seconds() -> float:
    """The CPU time of the grabber that shares our frames file; NaN if there is none."""
    found, words = [], os.fsencode(f"ft-eyegrab\0--share\0{paths.frames_file()}\0")
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if words in (process / "cmdline").read_bytes():
                fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
                found.append((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"))
    return sum(found) if found else math.nan
