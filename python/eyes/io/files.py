"""Writing files so that a crash loses nothing and other users read nothing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eyes.errors import EyesError

PathLike = str | os.PathLike[str]

_NAME_END = 40  # characters that a scratch file keeps of a name, which may be as long as names can be


def as_path(path: PathLike) -> Path:
    """A user's path, in which ~ is the home folder."""
    if not isinstance(path, str | os.PathLike):
        raise EyesError(f"expected a path, not {type(path).__name__}")
    if "\0" in (name := os.fsdecode(path)) or not name:
        raise EyesError(f"{name!r:.200} is not a path")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (this one leaves a name such as ~draft.csv alone)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields an owner-only scratch file, with the same suffix, that takes the place of `path` if the block succeeds."""
    target = as_path(path)
    scratch = None
    try:
        if target.exists() and not target.is_file():
            raise EyesError(f"{target}: cannot write: it is a folder or a device")
        descriptor, name = tempfile.mkstemp(prefix=".", suffix=f"-{target.name[-_NAME_END:]}", dir=target.parent)
        scratch = Path(name)
        with os.fdopen(descriptor, "wb") as file:
            yield scratch
            os.fsync(file)
        scratch.replace(target)
    except OSError as error:
        raise EyesError(f"{target}: cannot write: {error.strerror or error}") from error
    finally:
        if scratch:
            scratch.unlink(missing_ok=True)


def make_folder(path: PathLike, *, private: bool = True) -> None:
    """Makes a folder, owner-only if `private`, and any missing parents. One that exists is left as it is."""
    try:
        as_path(path).mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise EyesError(f"{path}: cannot make the folder: {cause}") from error


def refuse_existing(path: PathLike, overwrite: bool) -> None:
    """Raises if writing to `path` would destroy something that the user has not given up."""
    if not overwrite and os.path.lexists(as_path(path)):
        raise EyesError(f"{path}: already exists; choose another name or use --overwrite")


def check_file(path: PathLike, overwrite: bool) -> None:
    """Refuses, before any slow work, a file that could not or should not be written."""
    target = as_path(path)
    if os.path.isdir(target):  # noqa: PTH112 (this one never raises)
        raise EyesError(f"{path}: is a folder; name a file")
    if not os.path.isdir(target.parent):  # noqa: PTH112
        raise EyesError(f"{path}: there is no folder {target.parent}")
    refuse_existing(path, overwrite)
    check_folder(target.parent)


def check_folder(folder: PathLike) -> None:
    """Refuses a folder that could not be made or written in."""
    target = as_path(folder).absolute()
    nearest = next(filter(os.path.exists, [target, *target.parents]))
    if not nearest.is_dir():
        raise EyesError(f"{nearest}: is a file; this format is written to a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise EyesError(f"{nearest}: no permission to write there")
