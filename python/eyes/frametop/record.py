"""ft-eyes-record and ft-eyes-session: record the frames file as a capture, without root."""

from __future__ import annotations

import argparse
import math
import os
import shutil
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from eyes.errors import EyesError
from eyes.frametop import host, paths
from eyes.frametop.capture_writer import CaptureWriter, record
from eyes.frametop.frames_file import FramesReader
from eyes.frametop.gaze_log import logging_gaze
from eyes.frametop.want import Want

if TYPE_CHECKING:
    from collections.abc import Callable

_FILE_WAIT = 10.0  # seconds


def record_main() -> None:
    parser = _parser("ft-eyes-record", "Record the eye cameras, at 2.2 GB a minute.", 900)
    host.run(parser, lambda arguments, stopping: _record(arguments, stopping, with_gaze=False))


def session_main() -> None:
    parser = _parser("ft-eyes-session", "Record the eye cameras, with SteamVR's and the tracker's gaze.", 10)
    host.run(parser, lambda arguments, stopping: _record(arguments, stopping, with_gaze=True))


def _parser(program: str, description: str, seconds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(program, description=description, epilog=f"Example: {program} practice1 60")
    option = parser.add_argument
    option("name", metavar="NAME", help="a new name in the captures folder, or a path with a slash in it")
    option("seconds", metavar="SECONDS", type=host.seconds, nargs="?", default=seconds, help=f"({seconds})")
    option("--keep-free", metavar="GB", type=_gigabytes, default=20.0, help="stop with this much of the disk free (20)")
    return parser


def _gigabytes(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number of gigabytes")
    return float(text)


def _record(arguments: argparse.Namespace, stopping: Callable[[], bool], with_gaze: bool) -> None:
    folder = paths.capture_folder(arguments.name)
    if os.path.lexists(folder):
        raise EyesError(f"{folder}: already exists; choose another name")
    _check_room(folder, arguments.keep_free)
    want = Want(paths.want_file())

    def carry_on() -> bool:
        want.renew()
        return not stopping()

    with FramesReader() as frames:
        deadline = time.monotonic() + _FILE_WAIT
        while carry_on() and (problem := frames.status().problem):
            if time.monotonic() > deadline:
                raise EyesError(f"{problem}; is ft-eyegrab running?")
            time.sleep(0.02)
        host.say(f"recording {folder} for {arguments.seconds:g} s; Ctrl-C stops sooner")
        capture = CaptureWriter(folder)
        try:
            with capture, logging_gaze(folder) if with_gaze else nullcontext():
                summary = record(frames, capture, arguments.seconds, arguments.keep_free, carry_on)
        finally:
            if not capture.frames:
                shutil.rmtree(folder)  # new, and empty of frames: the name stays free for another try
    if not capture.frames:
        raise EyesError("no frames came, so nothing was kept; is the headset on, and SteamVR running?")
    print(summary)


def _check_room(folder: Path, keep_free_gb: float) -> None:
    nearest = next(parent for parent in folder.absolute().parents if parent.exists())
    free = shutil.disk_usage(nearest).free / 1e9
    if free < keep_free_gb:
        raise EyesError(f"{nearest}: only {free:.1f} GB are free; make room for {keep_free_gb:g}, or lower --keep-free")
