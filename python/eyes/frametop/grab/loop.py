"""The grabber's loop: follows SteamVR through restarts, and copies its frames while they are wanted."""

from __future__ import annotations

import ctypes
import os
import struct
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eyes.errors import EyesError
from eyes.frametop.grab.steamvr_process import Buffer, Loan, borrow
from eyes.frametop.native import Handle, library
from eyes.frametop.want import is_wanted

if TYPE_CHECKING:
    from collections.abc import Callable

    from eyes.frametop.frames_file import FramesWriter

STEP = 0.25  # seconds between looks at the want file
RETRY = 2.0  # and between searches for SteamVR

_STATUS = struct.Struct("<6Q")


class GrabberStatus(NamedTuple):
    early: int  # frames passed on as soon as they were whole
    waited: int  # passed on when the camera was done with them
    partial: int  # withheld, because a burst never came
    missed: int  # withheld, because the grabber was not looking or the slot held no picture
    ring: int  # its offset in the buffer
    pictures: int  # how many of the ring's eight slots hold one


class Grabber:
    """Copies frames from the process that runs `executable` as user `uid` to `frames`. Call `step` until done.

    want: copy only while that user keeps touching this file.
    pass_early: with False, every frame waits for the frame after next.
    log: is given a line whenever the situation changes.
    """

    def __init__(
        self,
        frames: FramesWriter,
        executable: Path,
        uid: int,
        *,
        want: Path | None = None,
        pass_early: bool = True,
        log: Callable[[str], object] = print,
    ) -> None:
        self._frames, self._executable, self._uid = frames, executable, uid
        self._want, self._pass_early, self._log = want, pass_early, log
        self._loan: Loan | None = None
        self._core: Handle | None = None
        self._inode = 0
        self._search_due = 0.0
        self._said = ""

    def step(self) -> None:
        """Works or sleeps for about a quarter of a second."""
        self._frames.ensure_file()
        if self._want and not is_wanted(self._want, self._uid):
            self.release()
            self._search_due = 0.0
            self._say("idle: nobody wants frames")
        elif self._loan and self._loan.has_ended():
            self.release()
        elif time.monotonic() >= self._search_due:
            self._search()
        if self._core is None:
            time.sleep(STEP)
            return
        frames = library.eyes_grabber_run(self._core, STEP)
        if frames < 0:
            self.release()
        elif frames:
            self._search_due = time.monotonic() + RETRY
            self._say_where_from()

    def status(self) -> GrabberStatus | None:
        """Since the present buffer was borrowed; None if there is none."""
        if self._core is None:
            return None
        fields = ctypes.create_string_buffer(_STATUS.size)
        library.eyes_grabber_status(self._core, fields)
        return GrabberStatus(*_STATUS.unpack(fields))

    def release(self) -> None:
        """Lets go of everything of SteamVR's."""
        status = self.status()
        if status and any(status[:4]):
            self._say(
                f"passed on {status.early} frames at once and {status.waited} after a wait; "
                f"withheld {status.partial} that lacked a burst and {status.missed} others"
            )
        self._core, self._inode = None, 0
        if self._loan:
            self._loan.close()
            self._loan = None
            self._frames.set_source_pid(0)

    def _search(self) -> None:
        """Runs while no frames come: the process may have appeared, or may have made itself new buffers."""
        self._search_due = time.monotonic() + RETRY
        try:
            if self._loan:
                self._loan.renew()
            else:
                self._loan = borrow(self._executable, self._uid)
            self._choose(self._loan.frame_buffers(), self._loan.pid)
        except EyesError as error:
            self.release()
            self._say(f"waiting: {error}")

    def _choose(self, buffers: list[Buffer], pid: int) -> None:
        if not buffers:
            raise EyesError(f"SteamVR's eye tracking (process {pid}) has no buffer of 16 MiB")
        inodes = [buffer.inode for buffer in buffers]
        status = self.status()
        if status and not status.pictures:
            self._say(f"waiting: no pictures in the buffer of process {pid}; is the headset on?")
        turn = (inodes.index(self._inode) + 1) % len(inodes) if self._inode in inodes else 0
        if inodes[turn] == self._inode:
            return
        self._core, self._inode = Handle("grabber", self._frames.handle, self._pass_early), inodes[turn]
        error = library.eyes_grabber_attach(self._core, buffers[turn].descriptor)
        if error:
            raise EyesError(f"cannot map the buffer of process {pid}: {os.strerror(error)}")
        self._frames.set_source_pid(pid)

    def _say_where_from(self) -> None:
        status = self.status()
        if status and self._loan:
            self._say(f"copying frames from process {self._loan.pid}, ring at {status.ring:#x}")

    def _say(self, line: str) -> None:
        if line != self._said:
            self._said = line
            self._log(line)
