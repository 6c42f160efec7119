"""JSON files and logs of JSON lines, as a crash or an editor may have left them, and checks on what they hold."""

import json
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from eyes.errors import EyesError
from eyes.io.files import PathLike, as_path, replacing
from eyes.maths.arrays import Floats

LARGEST_FILE = 8 << 20  # bytes of one JSON value
LARGEST_LOG = 4 << 30
LONGEST_LINE = 1 << 20
LARGEST_NUMBER = 1e9  # no pixel, degree or variance comes near it, and its square is still finite


class Unreadable(EyesError):
    """The system would not give the file, which says nothing about what it holds."""


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """A plain file to read. A pipe or a device is refused, not waited for."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise EyesError(f"{path}: not a plain file")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise Unreadable(f"{path}: cannot read: {error.strerror}") from error


def read_json(path: PathLike, largest: int = LARGEST_FILE) -> Any:
    with opened(as_path(path)) as file:
        text = file.read(largest + 1)
    if len(text) > largest:
        raise EyesError(f"{path}: larger than {largest >> 20} MB")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise EyesError(f"{path}: not JSON ({error})") from error


def write_json(path: PathLike, value: Any) -> None:
    """Atomic and owner-only. Arrays become lists."""
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(value, default=lambda array: array.tolist()) + "\n")


@contextmanager
def reading(what: str, stored: Any = None, version: int | None = None) -> Iterator[None]:
    """Refuses a `stored` dict newer than `version`, and turns whatever the block trips over into an EyesError."""
    try:
        if version is not None and number(stored["version"]) > version:
            raise EyesError(f"the {what} is version {stored['version']}, from a newer release; this reads {version}")
        yield
    except KeyError as error:
        raise EyesError(f"the {what} is damaged: it has no {error}") from error
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError, RecursionError) as error:
        raise EyesError(f"the {what} is damaged: {error}") from error


@contextmanager
def loading(path: PathLike, what: str, version: int, largest: int = LARGEST_FILE) -> Iterator[dict[str, Any]]:
    """Yields a file's object, which need not state its version. As `reading`, and each EyesError names the file."""
    content = read_json(path, largest)
    try:
        if not isinstance(content, dict):
            raise EyesError(f"the {what} is damaged: it is not a JSON object")
        with reading(what, {"version": version} | content, version):
            yield content
    except EyesError as error:
        raise EyesError(f"{path}: {error}") from error


def numbers(stored: Any, *shape: int) -> Floats:
    """A stored array of that shape (-1: any length), or a ValueError."""
    array = np.array(stored, float)
    if array.shape == (0,) and shape[:1] == (-1,):
        return array.reshape(0, *shape[1:])
    if array.ndim != len(shape) or any(want not in (-1, got) for want, got in zip(shape, array.shape, strict=True)):
        raise ValueError(f"expected numbers of shape {list(shape)}, found {list(array.shape)}")
    if not np.all(np.abs(array) <= LARGEST_NUMBER):
        raise ValueError("a number is not finite, or is absurdly large")
    return array


def number(stored: Any) -> float:
    return float(numbers(stored))


def pair(stored: Any) -> tuple[float, float]:
    first, second = numbers(stored, 2).tolist()
    return first, second


def read_lines(path: Path, last_bytes: int | None = None) -> Iterator[dict[str, Any]]:
    """Each line's object, from the whole file or its end. Other lines, such as one cut short, are passed over."""
    with opened(path) as file:
        size = file.seek(0, os.SEEK_END)
        if last_bytes is None and size > LARGEST_LOG:
            raise EyesError(f"{path}: larger than {LARGEST_LOG >> 30} GB")
        file.seek(0 if last_bytes is None else max(0, size - last_bytes))
        while line := file.readline(LONGEST_LINE):
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(value, dict):
                yield value


def append_lines(path: Path, lines: Sequence[str], *, durable: bool = False) -> None:
    """Adds to an owner-only log, never through a link, and on a new line even if its last was cut short."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
        with os.fdopen(descriptor, "ab") as file:
            found = os.fstat(descriptor)
            if not stat.S_ISREG(found.st_mode):
                raise EyesError(f"{path}: not a plain file")
            cut = lines and found.st_size and os.pread(descriptor, 1, found.st_size - 1) != b"\n"
            file.write((b"\n" if cut else b"") + "".join(f"{line}\n" for line in lines).encode())
            file.flush()
            if durable:
                os.fsync(descriptor)
    except (OSError, ValueError) as error:
        raise EyesError(f"{path}: cannot write: {getattr(error, 'strerror', error)}") from error
