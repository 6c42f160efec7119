"""Writes frames in Frametop's capture format, one by one or straight from the frames file."""

from __future__ import annotations

import os
import queue
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eyes.errors import EyesError
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import FRAME_BYTES, frame_bytes
from eyes.frametop.private_files import create_file, create_folder, save_file, write_all

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Self

    from eyes.frametop.frames_file import Frame, FramesReader

_BACKLOG = 500  # frames, or 100 MB: the disk may pause for nearly 3 s, where the frames file allows it 0.08


class CaptureWriter:
    """Writes frames.raw, index.txt and clocks.txt, owner-only, in `folder`, which is made if missing.

    A folder that holds any of them is refused. Nothing is buffered, so a crash loses at most the frame being written.

    clocks: (Unix time, raw clock) at one moment; now by default.
    with_clocks: False leaves clocks.txt out.
    owner: the (uid, gid) to give the files to; that takes root.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        clocks: tuple[float, float] | None = None,
        owner: tuple[int, int] | None = None,
        with_clocks: bool = True,
    ) -> None:
        self.folder = Path(folder)
        self.frames = 0
        self._index_bytes = 0
        create_folder(self.folder, owner)
        if any(os.path.lexists(self.folder / name) for name in ("frames.raw", "index.txt", "clocks.txt")):
            raise EyesError(f"{self.folder}: already holds a capture; choose another name")
        if with_clocks:
            wall, raw = clocks or (time.time(), raw_clock())
            save_file(self.folder / "clocks.txt", f"{wall:.6f} {raw:.6f}\n".encode(), owner)
        self._pixels = create_file(self.folder / "frames.raw", owner)
        self._index = create_file(self.folder / "index.txt", owner)

    def write(self, camera: int, t: float, pixels: Any, slot: int = 0) -> None:
        """Appends a frame, as bytes or any 8-bit [400, 512] array.

        If the disk is full it raises EyesError and leaves both files ending at the last whole frame.
        """
        line = f"{self.frames} {slot:d} {camera:d} {t:.6f}\n".encode()
        try:
            write_all(self._pixels, frame_bytes(pixels))
            write_all(self._index, line)
        except OSError as error:
            for file, size in ((self._pixels, self.frames * FRAME_BYTES), (self._index, self._index_bytes)):
                file.truncate(size)
                file.seek(size)
            raise EyesError(f"{self.folder}: {error.strerror}; the first {self.frames} frames are kept") from error
        self.frames += 1
        self._index_bytes += len(line)

    def close(self) -> None:
        self._pixels.close()
        self._index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def record(
    frames: FramesReader, capture: CaptureWriter, seconds: float, keep_free_gb: float, carry_on: Callable[[], bool]
) -> str:
    """Records for `seconds` or while `carry_on()`, which is called for every frame and ten times a second without any.

    Returns a line that says what was recorded. A failure of the disk is raised, and leaves a capture that reads.
    """
    backlog: queue.Queue[Frame | None] = queue.Queue()
    began, dropped = time.monotonic(), 0
    with ThreadPoolExecutor(1) as thread:
        saving = thread.submit(_save, backlog, capture, keep_free_gb)
        try:
            while time.monotonic() - began < seconds and not saving.done() and carry_on():
                frame = frames.read(0.1)
                if frame and backlog.qsize() >= _BACKLOG:
                    dropped += 1
                elif frame:
                    backlog.put(frame)
        finally:
            backlog.put(None)
        elapsed = time.monotonic() - began
        (right, left), stopped_by = saving.result()
    dropped += frames.status().dropped
    return f"{capture.folder}: {right} right and {left} left frames in {elapsed:.1f} s, {dropped} dropped{stopped_by}"


def _save(backlog: queue.Queue[Frame | None], capture: CaptureWriter, keep_free_gb: float) -> tuple[list[int], str]:
    counts = [0, 0]
    for frame in iter(backlog.get, None):
        capture.write(frame.camera, frame.t, frame.pixels, frame.slot)
        counts[frame.camera] += 1
        if capture.frames % 100 == 0 and shutil.disk_usage(capture.folder).free < keep_free_gb * 1e9:
            return counts, f"; stopped with under {keep_free_gb:g} GB free"
    return counts, ""
