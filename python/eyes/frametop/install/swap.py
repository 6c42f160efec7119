"""Replaces files and folders reversibly: what was there is moved aside, and a journal says what is ours."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from eyes.errors import EyesError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    Maker = Callable[[Path], object]  # makes a file, link or folder at the path given

JOURNAL = "journal.json"
_VERSION = 1


def file_of(content: str | bytes, mode: int = 0o644) -> Maker:
    def make(path: Path) -> None:
        path.write_bytes(os.fsencode(content))
        path.chmod(mode)

    return make


class Swap:
    """Changes under `base`, with the journal and the originals in the folder `store`. Paths are relative to `base`.

    owner: the (uid, gid) that gets everything new, when root does the work.
    """

    def __init__(self, base: Path, store: str, owner: tuple[int, int], say: Callable[[str], object]) -> None:
        self._base, self._store, self._owner, self._say = base, base / store, owner, say
        self._ours: dict[str, list[str]] = {}  # for each path, the digests of what we have put there
        self._made: list[str] = []  # folders
        if self.is_in_force():
            self._read_journal()

    def is_in_force(self) -> bool:
        return (self._store / JOURNAL).exists()

    def is_ours(self, name: str) -> bool:
        """Whether we put what is there, and it has not changed since."""
        return _digest(self._base / name) in self._ours.get(name, ())

    def has_placed(self, name: str) -> bool:
        return name in self._ours

    def apply(self, makers: Mapping[str, Maker], dry_run: bool) -> None:
        """Makes everything first, so that a failure, such as a full disk, changes nothing."""
        for name in makers:
            foreign = os.path.lexists(self._base / name) and not self.is_ours(name)
            self._say(f"{'replace' if foreign else 'write'} {self._base / name}{', keeping the original' * foreign}")
        if dry_run:
            return
        staging = self._store / "new"
        _remove(staging)
        try:
            self._make_folders(self._store)
            staging.mkdir(0o700)
            for number, make in enumerate(makers.values()):
                make(staging / str(number))
            self._give_away(staging)
            for number, name in enumerate(makers):
                self._place(staging / str(number), name)
        finally:
            _remove(staging)
            if not self._ours:
                self._tidy()

    def undo(self, dry_run: bool, restore: bool = True) -> None:
        """Without `restore`, ours are removed and the originals stay in the store."""
        for name in reversed(self._ours):
            path, original = self._base / name, self._original(name)
            kept = os.path.lexists(original)
            if os.path.lexists(path) and not self.is_ours(name):
                self._say(f"leave {path}, which has changed since{f'; its original is {original}' * kept}")
                continue
            if kept and not restore:
                self._say(f"remove {path}, which has been uninstalled since; its original is {original}")
            else:
                self._say(f"{'restore' if kept else 'remove'} {path}")
            if not dry_run:
                _remove(path)
                _remove_cache_of(path)
                if kept and restore and path.parent.is_dir():
                    original.rename(path)
        if not dry_run:
            self._tidy()

    def _place(self, new: Path, name: str) -> None:
        path, original = self._base / name, self._original(name)
        foreign = os.path.lexists(path) and not self.is_ours(name)
        self._ours[name] = [*self._ours.get(name, ()), _digest(new)][-8:]
        self._make_folders(path.parent)  # also writes the journal, which so is never behind the files
        if foreign:
            if os.path.lexists(original):  # an update has brought a newer original
                original.rename(next(_free_names(original)))
            path.rename(original)
        elif path.is_dir():
            path.rename(new.with_suffix(".old"))
        new.replace(path)

    def _original(self, name: str) -> Path:
        return self._store / name.replace("/", "--")

    def _make_folders(self, folder: Path) -> None:
        for missing in [path for path in (*reversed(folder.parents), folder) if not path.exists()]:
            missing.mkdir()
            missing.chmod(0o755)
            self._give_away(missing)
            self._made.append(str(missing.relative_to(self._base)))
        scratch = self._store / f"{JOURNAL}.new"
        file_of(json.dumps({"version": _VERSION, "ours": self._ours, "made": self._made}, indent=1))(scratch)
        self._give_away(scratch)
        scratch.replace(self._store / JOURNAL)

    def _give_away(self, top: Path) -> None:
        if os.geteuid() == 0:
            for path in _walk(top):
                os.chown(path, *self._owner, follow_symlinks=False)

    def _tidy(self) -> None:
        _remove(self._store / "new")
        _remove(self._store / JOURNAL)
        for folder in [self._store, *(self._base / name for name in reversed(self._made))]:
            with suppress(OSError):  # others have put things there since
                folder.rmdir()

    def _read_journal(self) -> None:
        path = self._store / JOURNAL
        try:
            journal = json.loads(path.read_bytes())
            if journal["version"] > _VERSION:
                raise EyesError(f"{path}: written by a newer version of eyes; use that one")
            self._ours = {name: list(digests) for name, digests in journal["ours"].items()}
            self._made = list(journal["made"])
            for name in [*self._ours, *self._made]:
                if not Path(name).parts or name.startswith("/") or ".." in name or b"\0" in os.fsencode(name):
                    raise ValueError("it names a path outside the tree")
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise EyesError(f"{path}: damaged ({error}); the originals are beside it") from error


def _walk(top: Path) -> Iterator[Path]:
    yield top
    if top.is_dir() and not top.is_symlink():
        for child in sorted(top.iterdir()):
            yield from _walk(child)


def _digest(top: Path) -> str:
    """Of a file, link or folder, leaving out what Python caches as it runs."""
    digest = hashlib.sha256()
    for path in _walk(top):
        name = path.relative_to(top)
        if "__pycache__" not in name.parts:
            digest.update(os.fsencode(name) + b"\0")
            if path.is_symlink():
                digest.update(os.readlink(bytes(path)))  # noqa: PTH115 - Python 3.8
            elif path.is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _free_names(path: Path) -> Iterator[Path]:
    names = (path.with_name(f"{path.name}.{number}") for number in range(1, 1_000_000))
    return (name for name in names if not os.path.lexists(name))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _remove_cache_of(module: Path) -> None:
    cache = module.with_name("__pycache__")
    compiled = list(cache.glob(f"{module.stem}.*.pyc")) if module.suffix == ".py" else []
    for path in compiled:
        path.unlink()
    if compiled and not any(cache.iterdir()):
        cache.rmdir()
