"""ft-eyegrab: copies the eye cameras' frames out of SteamVR's process, which it only ever reads. It needs root."""

from __future__ import annotations

import argparse
import os
import re
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from eyes.errors import EyesError
from eyes.frametop import host
from eyes.frametop.capture_writer import CaptureWriter, record
from eyes.frametop.frames_file import FramesReader, FramesWriter
from eyes.frametop.grab import buffer_tools
from eyes.frametop.grab.loop import Grabber
from eyes.frametop.grab.steamvr_process import EXECUTABLE, borrow

if TYPE_CHECKING:
    from collections.abc import Callable

_EXAMPLES = """With no mode it lists SteamVR's buffers. Numbers may be hexadecimal. Examples:
  sudo ft-eyegrab --share /dev/shm/frametop-eyes-cams --want /dev/shm/frametop-eyes-want
  sudo ft-eyegrab --rec 10 take1
  sudo ft-eyegrab --dump 0 0x2340c0 204800 slot0.raw"""
_MOST_SNAPSHOTS = 100_000
_KEEP_FREE_GB = 1.0


def main() -> None:
    host.run(_parser(), _run)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ft-eyegrab",
        description=__doc__,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--share", type=Path, metavar="PATH", help="keep the newest frames in this file")
    mode("--rec", action=_typed(host.seconds, Path), nargs=2, metavar=("SECONDS", "DIR"), help="record a capture")
    mode("--scan", type=_count, nargs="?", const=40, metavar="N", help="list what changes in N snapshots (40)")
    region = (_number, _number, _number)
    mode(
        "--dump", action=_typed(*region, Path), nargs=4, metavar=("I", "OFF", "LEN", "FILE"), help="copy from buffer I"
    )
    mode(
        "--seq",
        action=_typed(*region, _count, Path),
        nargs=5,
        metavar=("I", "OFF", "LEN", "FRAMES", "DIR"),
        help="save that region each time that it changes",
    )
    option = parser.add_argument
    option("--owner", type=host.owner, metavar="UID:GID", help="who runs SteamVR and gets the files (the sudo user)")
    option("--want", type=Path, metavar="FILE", help="with --share: copy only while the owner keeps touching this")
    option(
        "--exe", type=Path, default=EXECUTABLE, metavar="PATH", help="SteamVR's eye-tracking program, if it has moved"
    )
    option("--after-next", action="store_true", help="hold every frame until the frame after next begins")
    return parser


def _run(arguments: argparse.Namespace, stopping: Callable[[], bool]) -> None:
    if arguments.want and not arguments.share:
        _parser().error("--want goes with --share")
    owner = arguments.owner or host.sudo_user()
    uid = owner[0] if owner else os.getuid()

    def grab(frames: FramesWriter, done: Callable[[], bool]) -> None:
        grabber = Grabber(
            frames, arguments.exe, uid, want=arguments.want, pass_early=not arguments.after_next, log=host.say
        )
        try:
            while not done():
                grabber.step()
        finally:
            grabber.release()

    if arguments.share:
        with FramesWriter(arguments.share, owner) as frames:
            grab(frames, stopping)
        return
    with borrow(arguments.exe, uid) as loan:  # fails at once without SteamVR
        if arguments.dump:
            buffer_tools.dump(loan, arguments.dump[:3], arguments.dump[3], owner)
        elif arguments.seq:
            buffer_tools.sequence(loan, arguments.seq[:3], arguments.seq[3], arguments.seq[4], owner, stopping)
        elif not arguments.rec:
            lines = buffer_tools.scan(loan, arguments.scan, stopping) if arguments.scan else buffer_tools.listing(loan)
            print(*lines, sep="\n")
    if arguments.rec:
        _record(grab, arguments.rec[0], arguments.rec[1], owner, stopping)


def _record(
    grab: Callable[[FramesWriter, Callable[[], bool]], None],
    seconds: float,
    folder: Path,
    owner: tuple[int, int] | None,
    stopping: Callable[[], bool],
) -> None:
    """Grabs into a private frames file on one thread, and records that file on another."""
    done = threading.Event()
    with ExitStack() as stack:
        capture = stack.enter_context(CaptureWriter(folder, owner=owner, with_clocks=False))
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="ft-eyegrab-", dir="/dev/shm"))
        writer = stack.enter_context(FramesWriter(Path(scratch, "frames")))
        reader = FramesReader(writer.path)
        grabbing = stack.enter_context(ThreadPoolExecutor(1)).submit(grab, writer, done.is_set)
        stack.callback(done.set)
        print(record(reader, capture, seconds, _KEEP_FREE_GB, lambda: not (stopping() or grabbing.done())))
    grabbing.result()
    if not capture.frames:
        for name in ("frames.raw", "index.txt"):  # new and empty, and they would refuse another try
            (folder / name).unlink()
        raise EyesError(f"{folder}: no frames came; is the headset on?")


def _number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}|0[xX][0-9a-fA-F]{1,15}", text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number, 0 or more")
    return int(text, 16 if "x" in text.lower() else 10)


def _count(text: str) -> int:
    if not 1 <= _number(text) <= _MOST_SNAPSHOTS:
        raise argparse.ArgumentTypeError(f"{text} is not a count from 1 to {_MOST_SNAPSHOTS}")
    return _number(text)


def _typed(*types: Callable[[str], object]) -> type[argparse.Action]:
    """An action for an option whose values each have a type of their own."""

    class Typed(argparse.Action):
        def __call__(self, parser: object, namespace: object, values: object, option: object = None) -> None:
            assert isinstance(values, list)
            try:
                setattr(namespace, self.dest, tuple(types[i](text) for i, text in enumerate(values)))
            except (ValueError, argparse.ArgumentTypeError) as error:
                raise argparse.ArgumentError(self, str(error)) from error

    return Typed
