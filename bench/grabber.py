"""The grabber against the stand-in for SteamVR, as real processes. Run as `python -m bench.grabber PART`.

  torn  compares frames with their source, beside the rule "take a slot when it stops changing"
  age   from a slot's first change to the frames file and the gaze file, beside the frame-after-next rule
  cost  of the grabber and of a reader, at work and idle

The exit status is 1 if a target is missed. Everything is simulated.
"""

import argparse
import mmap
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from eyes import Table
from eyes.cli.console import print_table
from eyes.frametop.client import Client
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import FRAME_BYTES, FramesReader
from eyes.frametop.gaze_file import GazeReader
from eyes.frametop.grab.steamvr_process import borrow
from eyes.frametop.want import Want
from eyes.sim import Options, Pose, frametop_dots
from eyes.sim.steamvr import Bursts, SteamVR
from eyes.sim.steamvr_frames import USUAL_RING, slot_offset

RULES = {"as soon as whole": [], "frame after next": ["--after-next"]}


@contextmanager
def running(program: str, *arguments: object, **variables: object) -> Iterator[subprocess.Popen]:
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def taken_when_still(steamvr: SteamVR, quiet: float = 0.003) -> Iterator[bytes]:
    with borrow(steamvr.executable, os.getuid()) as loan:
        buffer = loan.frame_buffers()[0]
        content = np.frombuffer(mmap.mmap(buffer.descriptor, buffer.size, prot=mmap.PROT_READ), np.uint8)
    slots = [content[USUAL_RING + slot_offset(slot) :][:FRAME_BYTES] for slot in range(8)]
    seen, changed_at = [b""] * 8, {}
    while True:
        time.sleep(0.001)
        for index, slot in enumerate(slots):
            sample = slot[:8].tobytes() + slot[::499].tobytes()
            if sample != seen[index]:
                seen[index], changed_at[index] = sample, raw_clock()
            elif raw_clock() - changed_at.get(index, np.inf) > quiet:
                del changed_at[index]
                yield slot.tobytes()


def torn(folder: Path, given: argparse.Namespace) -> bool:
    def check(steamvr: SteamVR, rule: str, frames: Iterator, count: int) -> dict:
        began, bad = raw_clock(), 0
        for _ in range(count):
            bad += steamvr.source_of(next(frames)) is None
        whole = sum(sent.complete and sent.began > began for sent in steamvr.sent())
        return {"rule": rule, "frames": count, "torn": bad, "whole frames delivered, %": 100 * (count - bad) / whole}

    bursts = Bursts(late=0.1, reordered=0.3, dropped=0.02)
    with (
        SteamVR(given.seed, Options.device(), rate=120, bursts=bursts) as steamvr,
        running("ft-eyegrab", "--share", folder / "cams", "--exe", steamvr.executable),
    ):
        naive = check(steamvr, "when it stops changing", taken_when_still(steamvr), 2000)
        reader = FramesReader(folder / "cams")
        ours = check(
            steamvr, "ft-eyegrab", (frame.pixels for frame in iter(lambda: reader.read(30), None)), given.frames
        )
    print_table(
        Table.from_rows([ours, naive]),
        "2 x 120 frames a second; 10% with a late burst, 30% reordered, 2% with one dropped",
    )
    return ours["torn"] == 0 < naive["torn"]


def calibrate(steamvr: SteamVR, trackers: list[Client]) -> None:
    for tracker in trackers:
        tracker.wait()
        tracker.start_calibration()
    for yaw, pitch, _ in frametop_dots()[:18]:
        steamvr.show(Pose(yaw, pitch))
        began = raw_clock() + 0.03
        time.sleep(0.5)
        for tracker in trackers:
            tracker.ask(f"calib-point {began:.6f} {raw_clock() - 0.04:.6f} {yaw} {pitch}")
    for tracker in trackers:
        tracker.fit_calibration()


def arrivals(read: Callable, seconds: float) -> np.ndarray:
    """Rows of the time that an item carries and the time at which it came."""
    rows, deadline = [], raw_clock() + seconds
    while raw_clock() < deadline:
        if item := read():
            rows.append((item.t, raw_clock()))
    return np.array(rows)


def age(folder: Path, given: argparse.Namespace) -> bool:
    """Two whole pipelines follow one stand-in at the same time."""
    with ExitStack() as stack:
        steamvr = stack.enter_context(SteamVR(given.seed, rate=given.rate))
        trackers, readers = [], {}
        for number, (rule, flags) in enumerate(RULES.items()):
            names = {f"FT_EYES_{name}": folder / f"{name}{number}" for name in ("CAMS", "GAZE", "STATE", "SOCKET")}
            stack.enter_context(
                running("ft-eyegrab", "--share", names["FT_EYES_CAMS"], "--exe", steamvr.executable, *flags)
            )
            tracker = stack.enter_context(running("ft-eyes", **names))
            trackers.append(Client(str(names["FT_EYES_SOCKET"]), timeout=10))
            trackers[-1].wait()
            if os.nice(0) < 0:  # on a busy machine the tracker would otherwise wait its turn, at nice 10
                os.sched_setscheduler(tracker.pid, os.SCHED_OTHER, os.sched_param(0))
                os.setpriority(os.PRIO_PROCESS, tracker.pid, os.nice(0))
            readers[rule, "frames file"] = lambda names=names: FramesReader(names["FT_EYES_CAMS"], copy=False)
            readers[rule, "gaze file"] = lambda names=names: GazeReader(names["FT_EYES_GAZE"])
        calibrate(steamvr, trackers)
        with ThreadPoolExecutor(len(readers)) as threads:
            results = list(threads.map(lambda opened: arrivals(opened().read, given.seconds), readers.values()))
        starts = np.sort([sent.began for sent in steamvr.sent()])

    rows = []
    for (rule, place), (carried, came) in zip(readers, (result.T for result in results), strict=True):
        # The true first change is the stand-in's own record of it, nearest to the time that the grabber gave.
        began = starts[np.searchsorted((starts[1:] + starts[:-1]) / 2, carried)]
        median, late = 1e3 * np.quantile(came - began, [0.5, 0.95])
        rows.append({"rule": rule, "to the": place, "samples": len(came), "median, ms": median, "95%, ms": late})
    kept_up = np.sum(starts > starts[-1] - given.seconds) / given.seconds / 2  # a busy machine slows the stand-in
    print_table(Table.from_rows(rows), f"Age at 2 x {given.rate:g} frames a second; the stand-in managed {kept_up:.0f}")
    ratio = rows[1]["median, ms"] / rows[3]["median, ms"]
    print(f"ratio of the medians at the gaze file: {ratio:.2f} (target 0.5)")
    return ratio <= 0.5


def share_of_a_core(pid: int, seconds: float, meanwhile: Callable[[], object]) -> float:
    def used() -> float:
        return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9

    for _ in range(10):  # to settle
        meanwhile()
        time.sleep(0.1)
    before, began = used(), time.monotonic()
    while time.monotonic() - began < seconds:
        meanwhile()
        time.sleep(0.2)
    return 100 * (used() - before) / (time.monotonic() - began)


def cost(folder: Path, given: argparse.Namespace) -> bool:
    rows, want = [], Want(folder / "want")
    follow = "from eyes.frametop.frames_file import *\nframes = FramesReader(copy=False)\nwhile True: frames.read()"

    with (
        SteamVR(given.seed, Options.device(), rate=given.rate) as steamvr,
        running("ft-eyegrab", "--share", folder / "cams", "--exe", steamvr.executable, "--want", want.path) as grabber,
        running("python", "-c", follow, FT_EYES_CAMS=folder / "cams") as reader,
    ):

        def measure(case: str, target: float, meanwhile: Callable[[], object] = want.renew) -> None:
            with ThreadPoolExecutor(2) as threads:
                shares = list(
                    threads.map(lambda p: share_of_a_core(p.pid, given.seconds / 3, meanwhile), [grabber, reader])
                )
            rows.append(
                {"case": case, "ft-eyegrab, %": shares[0], "target, %": target, "a frames reader, %": shares[1]}
            )

        time.sleep(1)
        measure("not wanted", 0.3, lambda: None)
        measure(f"2 x {given.rate:g} frames a second", 2.0)
        peak = Path(f"/proc/{grabber.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        steamvr.wear(False)
        measure("headset off", 0.3)
        steamvr.kill()
        measure("no SteamVR", 0.3)
    print_table(
        Table.from_rows(rows),
        f"Share of one core; the grabber's peak memory is {int(peak) / 1e3:.0f} MB, SteamVR's buffer included",
    )
    return all(row["ft-eyegrab, %"] <= row["target, %"] for row in rows)


def main() -> None:
    parts = {part.__name__: part for part in (torn, age, cost)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--frames", type=int, default=100_000, help="for torn; these take 7 minutes")
    parser.add_argument("--seconds", type=float, default=12)
    parser.add_argument("--rate", type=float, default=90)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="eyes-bench-", dir="/dev/shm") as folder:
        sys.exit(not parts[given.part](Path(folder), given))


if __name__ == "__main__":
    main()
