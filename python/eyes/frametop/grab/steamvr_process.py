"""Finds SteamVR's eye-tracking process and borrows its buffers. It never writes to, stops or signals the process."""

from __future__ import annotations

import errno
import os
import select
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eyes.errors import EyesError
from eyes.frametop.native import library

if TYPE_CHECKING:
    from typing import Self

EXECUTABLE = Path("/opt/steamvr/tools/eyetracking/bin/linuxarm64/eyetracking")
FRAME_BUFFER_BYTES = 16 << 20

# How /proc names a buffer: the device's kind, then the kind that a process without that hardware can make.
_KINDS = ("/dmabuf:", "/memfd:")


class Buffer(NamedTuple):
    descriptor: int  # ours
    their_descriptor: int
    size: int
    inode: int


class Loan:
    """A process and its buffers, each one once, until `close`."""

    def __init__(self, pid: int, pidfd: int) -> None:
        self.pid = pid
        self.buffers: list[Buffer] = []
        self._pidfd = pidfd
        self._exit = select.poll()
        self._exit.register(pidfd)

    def frame_buffers(self) -> list[Buffer]:
        return [buffer for buffer in self.buffers if buffer.size == FRAME_BUFFER_BYTES]

    def has_ended(self) -> bool:
        return bool(self._exit.poll(0))

    def renew(self) -> None:
        """Borrows the buffers that the process has now, in place of those that it had."""
        self._return_buffers()
        folder = f"/proc/{self.pid}/fd"
        try:
            names = {int(number): _link(f"{folder}/{number}") for number in os.listdir(folder)}  # noqa: PTH208
            kind = next((kind for kind in _KINDS if any(name.startswith(kind) for name in names.values())), None)
            for number in sorted(names):
                if kind and names[number].startswith(kind):
                    self._borrow(number, kind)
        except (FileNotFoundError, ProcessLookupError):
            pass  # it has just ended
        except OSError as error:
            advice = "; run as root" if isinstance(error, PermissionError) else ""
            raise EyesError(f"cannot borrow the buffers of process {self.pid}: {error.strerror}{advice}") from error

    def close(self) -> None:
        self._return_buffers()
        os.close(self._pidfd)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _borrow(self, number: int, kind: str) -> None:
        descriptor = library.eyes_pidfd_getfd(self._pidfd, number)
        if descriptor == -errno.EBADF:
            return
        if descriptor < 0:
            raise OSError(-descriptor, os.strerror(-descriptor))
        file = os.fstat(descriptor)
        # The number may have come to name something else since it was listed.
        if not _link(f"/proc/self/fd/{descriptor}").startswith(kind) or file.st_ino in [b.inode for b in self.buffers]:
            os.close(descriptor)
            return
        # Seeking moves the owner's position too, except in a dma-buf, which has none.
        size = os.lseek(descriptor, 0, os.SEEK_END) if kind == _KINDS[0] else file.st_size
        self.buffers.append(Buffer(descriptor, number, size, file.st_ino))

    def _return_buffers(self) -> None:
        while self.buffers:
            os.close(self.buffers.pop().descriptor)


def borrow(executable: Path, uid: int) -> Loan:
    """The process that runs `executable` as user `uid`; of several, one with a frame buffer.

    A process chooses its own arguments and name, so those count for nothing. Raises EyesError if there is none.
    """
    program = os.path.realpath(executable)
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit() and _runs(name, program, uid)]  # noqa: PTH208
    for pid in pids:
        pidfd = library.eyes_pidfd_open(pid)
        if pidfd == -errno.ESRCH:
            continue
        if pidfd < 0:
            raise EyesError(f"cannot open process {pid}: {os.strerror(-pidfd)}")
        loan = Loan(pid, pidfd)
        try:
            if _runs(str(pid), program, uid):  # again, now that the number cannot come to mean another process
                loan.renew()
        except EyesError:
            loan.close()
            raise
        if loan.frame_buffers() or (loan.buffers and pid == pids[-1]):
            return loan
        loan.close()
    if pids:
        raise EyesError(f"SteamVR's eye tracking (process {pids[0]}) has no buffers yet")
    advice = "; name the user who runs it with --owner" if uid == 0 else ""
    raise EyesError(f"SteamVR's eye tracking is not running: user {uid} has no process of {executable}{advice}")


def _runs(pid: str, program: str, uid: int) -> bool:
    if _link(f"/proc/{pid}/exe") not in (program, f"{program} (deleted)"):  # an update replaces a running program
        return False
    try:
        status = Path(f"/proc/{pid}/status").read_bytes().split(b"\n")
    except OSError:
        return False
    return any(line.split() == [b"Uid:", *[b"%d" % uid] * 4] for line in status)


def _link(path: str) -> str:
    try:
        return os.readlink(path)  # noqa: PTH115 - several times cheaper, and this runs for every process
    except OSError:
        return ""
