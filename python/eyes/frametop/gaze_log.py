"""A capture's gaze.jsonl: the lines of Frametop's ft-gaze, or without it the same lines less head and screens."""

from __future__ import annotations

import math
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import unquote

from eyes.frametop import host, paths
from eyes.frametop.clock import raw_clock
from eyes.frametop.eye_server import EyeServer, SteamSample, angles
from eyes.frametop.gaze_file import GazeReader, GazeSample
from eyes.frametop.private_files import create_file, write_all

if TYPE_CHECKING:
    from collections.abc import Iterator

_POLL = 0.004  # seconds
_OLDEST_OWN = 0.1


@contextmanager
def logging_gaze(folder: Path) -> Iterator[None]:
    """Writes gaze.jsonl and gaze.log in `folder` while the block runs."""
    with create_file(folder / "gaze.jsonl") as lines, create_file(folder / "gaze.log") as log:
        command = _reader_command()
        with _running(command, lines, log) if command else _reading_directly(lines, log):
            yield
        if not lines.tell():
            host.say(f"{folder / 'gaze.jsonl'} is empty: SteamVR gave no gaze; see gaze.log")


def _reader_command() -> list[str] | None:
    """FT_GAZE if set, else the reader in the Frametop tree that the grabber's unit names."""
    if os.environ.get("FT_GAZE"):
        return [os.environ["FT_GAZE"]]
    try:
        named = re.search(r"^Documentation=file://(.+)/gaze/README\.md$", paths.INSTALLED_UNIT.read_text(), re.M)
    except OSError:
        return None
    if not named:
        return None
    tree = Path(unquote(named[1].replace("%%", "%")))
    reader, in_box = tree / "gaze/build/ft-gaze", tree / "scripts/in-box"
    return [str(program) for program in (in_box, reader) if program.exists()] if reader.exists() else None


@contextmanager
def _running(command: list[str], lines: BinaryIO, log: BinaryIO) -> Iterator[None]:
    # Signals do not pass into the container, so the end of its input is what stops the reader.
    reader = subprocess.Popen(
        [*command, "--watch-stdin"], stdin=subprocess.PIPE, stdout=lines, stderr=log, start_new_session=True
    )
    try:
        yield
    finally:
        try:
            reader.communicate(timeout=3)
        except subprocess.TimeoutExpired:
            reader.kill()
            reader.wait()


@contextmanager
def _reading_directly(lines: BinaryIO, log: BinaryIO) -> Iterator[None]:
    steam, done = EyeServer(), threading.Event()
    write_all(log, os.fsencode(f"Frametop's ft-gaze was not found, so {steam.path} is read directly\n"))

    def follow() -> None:
        tracker, last = GazeReader(), None
        while not done.wait(_POLL):
            sample = steam.latest()
            if sample and sample.n != last:
                last = sample.n
                write_all(lines, host.strict_json(_line(sample, tracker.latest()), 6).encode() + b"\n")

    with ThreadPoolExecutor(1) as thread:
        following = thread.submit(follow)
        try:
            yield
        finally:
            done.set()
    following.result()


def _line(steam: SteamSample, own: GazeSample | None) -> dict[str, Any]:
    now, eyes = raw_clock(), (steam.left, steam.right)  # the reader puts the left eye first

    def source(gaze: tuple[float, float], **more: object) -> dict[str, Any]:
        return {"hy": gaze[0], "hp": gaze[1], "hit": None, **more}

    def both(directions: list[tuple[float, float, float]], **more: object) -> dict[str, Any]:
        between = math.degrees(2 * math.asin(min(math.dist(*directions) / 2, 1)))
        return source(angles(*directions), eyes=[angles(direction) for direction in directions], lr=between, **more)

    sources = {
        "action": {"ok": 0},
        "mmap1": both(
            [eye.filtered for eye in eyes],
            unc=[eye.variance for eye in eyes],
            open=[eye.openness for eye in eyes],
            dist=math.hypot(*steam.fixation),
        ),
        "mmap2": both([eye.own for eye in eyes], unc=[eye.own_variance for eye in eyes]),
        "left": source(angles(steam.left.own)),
        "right": source(angles(steam.right.own)),
        "own": {"ok": 0},
    }
    if own and abs(now - own.t) < _OLDEST_OWN:
        sources["own"] = source(
            (own.yaw, own.pitch),
            age=1e3 * (now - own.t),
            eyes=[own.left.gaze, own.right.gaze],
            slip=[eye.shift if eye.taught else None for eye in (own.left, own.right)],
        )
    return {"t": steam.t, "age": 1e3 * (now - steam.t), "n": steam.n, "src": sources, "eye": None}
