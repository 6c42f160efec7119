"""Looks into SteamVR's buffers, for finding out where a new version keeps its frames."""

from __future__ import annotations

import mmap
import time
import zlib
from collections import Counter
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING

from eyes.errors import EyesError
from eyes.frametop.clock import raw_clock
from eyes.frametop.private_files import create_file, create_folder, save_file, write_all

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path

    from eyes.frametop.grab.steamvr_process import Buffer, Loan

_PAGE = 4096
_SNAPSHOT_GAP = 0.011  # seconds: about a frame
_PATIENCE = 10.0  # for a region to change


def listing(loan: Loan) -> Iterator[str]:
    yield f"process {loan.pid}"
    for index, buffer in enumerate(loan.buffers):
        yield f"buffer {index}: descriptor {buffer.their_descriptor}, {buffer.size} bytes, inode {buffer.inode}"


def scan(loan: Loan, snapshots: int, stopping: Callable[[], bool]) -> Iterator[str]:
    """A line for each run of pages that changed between any two of the snapshots."""
    for index, buffer in enumerate(loan.buffers):
        with _mapped(buffer) as view:
            changes: Counter[int] = Counter()
            pages = _page_sums(view)
            for _ in range(snapshots - 1):
                if stopping():
                    raise EyesError("interrupted")
                time.sleep(_SNAPSHOT_GAP)
                before, pages = pages, _page_sums(view)
                changes.update(page for page in range(len(pages)) if pages[page] != before[page])
        yield f"buffer {index}: {len(changes)} of {len(pages)} pages change"
        for _, numbered in groupby(enumerate(sorted(changes)), lambda pair: pair[1] - pair[0]):
            run = [page for _, page in numbered]
            start, size, most = run[0] * _PAGE, len(run) * _PAGE, max(changes[page] for page in run)
            yield f"  {start:#09x} to {start + size:#09x}: {size} bytes, changed {most} times of {snapshots - 1}"


def dump(loan: Loan, region: tuple[int, int, int], path: Path, owner: tuple[int, int] | None) -> None:
    """Copies `region`, which is (buffer, offset, length), to a new file."""
    with _region(loan, *region) as view:
        save_file(path, bytes(view), owner)


def sequence(
    loan: Loan,
    region: tuple[int, int, int],
    count: int,
    folder: Path,
    owner: tuple[int, int] | None,
    stopping: Callable[[], bool],
) -> None:
    """Saves `region` each time that it changes, as NNNN.raw, with a line `N TIME` each in times.txt."""
    with _region(loan, *region) as view:
        create_folder(folder, owner)
        with create_file(folder / "times.txt", owner) as times:
            content = bytes(view)
            for number in range(count):
                before, t = content, raw_clock()
                deadline = t + _PATIENCE
                while content == before:
                    if stopping() or loan.has_ended() or t > deadline:
                        raise EyesError(f"{folder}: stopped, or saw no more changes, after {number} of {count}")
                    time.sleep(0.0005)
                    t, content = raw_clock(), bytes(view)
                save_file(folder / f"{number:04d}.raw", content, owner)
                write_all(times, f"{number} {t:.6f}\n".encode())


def _page_sums(view: memoryview) -> list[int]:
    return [zlib.crc32(view[start : start + _PAGE]) for start in range(0, len(view), _PAGE)]


@contextmanager
def _mapped(buffer: Buffer) -> Iterator[memoryview]:
    if not buffer.size:
        yield memoryview(b"")
        return
    with mmap.mmap(buffer.descriptor, buffer.size, prot=mmap.PROT_READ) as mapping, memoryview(mapping) as view:
        yield view


@contextmanager
def _region(loan: Loan, index: int, offset: int, length: int) -> Iterator[memoryview]:
    if index >= len(loan.buffers):
        raise EyesError(f"there is no buffer {index}: process {loan.pid} has {len(loan.buffers)}, counted from 0")
    buffer = loan.buffers[index]
    if not length or offset + length > buffer.size:
        raise EyesError(f"{length} bytes at {offset:#x} are not a part of buffer {index}, which has {buffer.size}")
    with _mapped(buffer) as whole, whole[offset : offset + length] as view:
        yield view
