"""An install has two halves: the user's, in the Frametop tree, and root's, in the host's /etc."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eyes.errors import EyesError
from eyes.frametop import host
from eyes.frametop.install import bundle, environment, system
from eyes.frametop.install.swap import Swap, file_of

_TRACKER = "gaze/tracker"
_TRACKER_SCRIPT = """\
#!/usr/bin/env python3
# Written by `eyes install`; `eyes install --undo` brings the original back.
import sys
from pathlib import Path

try:
    from eyes.frametop.ft_eyes import main
except ImportError as error:  # Frametop makes build/venv anew when it updates
    print(f"ft-eyes: {error}; run `eyes install` again. Trying Frametop's own tracker.", file=sys.stderr, flush=True)
    original = Path(__file__).with_name(".eyes-originals") / "gaze--tracker--ft-eyes"
    if not original.is_file():
        sys.exit(1)
    exec(compile(original.read_bytes(), __file__, "exec"))
else:
    if __name__ == "__main__":
        main()
"""
_CONTAINER_MARK = Path("/run/.containerenv")
_HOST_ROOT_IN_CONTAINER = Path("/run/host")


@dataclass
class Installer:
    tree: Path  # Frametop's
    root: Path = Path("/")  # another folder stands in for the system, and no service is started
    owner: tuple[int, int] | None = None  # the (uid, gid) that runs Frametop; by default the caller or the tree's owner
    dry_run: bool = False
    say: Callable[[str], object] = print  # is given a line for each change

    def __post_init__(self) -> None:
        self.tree, self.root = self.tree.expanduser().resolve(), self.root.expanduser().resolve()
        if not (self.tree / _TRACKER).is_dir():
            raise EyesError(f"{self.tree}: not a Frametop tree, as it has no folder {_TRACKER}")
        if not self.root.is_dir():
            raise EyesError(f"{self.root}: no such folder")
        folder = self.tree.stat()
        self._tree_owner = (folder.st_uid, folder.st_gid)
        caller = (os.getuid(), os.getgid()) if os.getuid() else host.sudo_user()
        self._user = self.owner or caller or self._tree_owner
        self._in_container = self.root == Path("/") and _CONTAINER_MARK.exists()
        self._visible_root = _HOST_ROOT_IN_CONTAINER if self._in_container else self.root
        self._said: set[str] = set()
        self._swap = Swap(self.tree, f"{_TRACKER}/.eyes-originals", self._tree_owner, self._say_briefly)

    def install(self) -> None:
        """Also updates an earlier install."""
        if self._user[0] == 0 and self.root == system.LIVE_ROOT and not self.owner:
            raise EyesError(f"{self.tree}: belongs to root, so say who runs SteamVR with --owner, such as 1000:1000")
        bundle.contents()  # refuses a library that the host cannot load, before anything changes
        system.changes(self._visible_root, self.say)  # and a journal that we cannot read
        build = f"{_TRACKER}/build"
        makers = environment.makers(self.tree, self._swap, self._tree_owner) | {
            f"{build}/{bundle.FOLDER}": bundle.make,
            f"{build}/ft-eyegrab": file_of(system.GRABBER_SCRIPT, 0o755),
            f"{build}/ft-eyes-record": file_of(bundle.host_script("eyes.frametop.record", "record_main"), 0o755),
            f"{build}/ft-eyes-session": file_of(bundle.host_script("eyes.frametop.record", "session_main"), 0o755),
            f"{_TRACKER}/ft-eyes": file_of(_TRACKER_SCRIPT, 0o755),
        }
        self._swap.apply(makers, self.dry_run)
        if self.dry_run or self._can_write_root():
            system.install(self._visible_root, self.tree, self._user, self.dry_run, self.say)
        else:
            self._have_root_do([])

    def undo(self) -> None:
        """Puts back what was there before the first install. Anything changed since is left, and named."""
        system_half = system.changes(self._visible_root, self.say).is_in_force()
        if not (system_half or self._swap.is_in_force()):
            raise EyesError(f"{self.tree}: nothing is installed there")
        if self.dry_run or self._can_write_root():
            system.undo(self._visible_root, self.dry_run, self.say)
        elif system_half:
            self._have_root_do(["--undo"])
        self._swap.undo(self.dry_run)

    def _say_briefly(self, line: str) -> None:
        """The dozens of plain additions to the environment get one line between them."""
        verb, _, path = line.partition(" ")
        folder = self.tree / environment.VENV
        if verb in ("write", "remove") and path.startswith(f"{folder}/"):
            line = f"{verb} the package, its commands and what it needs, in {folder}"
        if line not in self._said:
            self._said.add(line)
            self.say(line)

    def _can_write_root(self) -> bool:
        return not self._in_container and os.access(self.root, os.W_OK)

    def _have_root_do(self, more: list[str]) -> None:
        def command(folder: str | Path) -> list[str]:
            given = ["--frametop", str(self.tree), "--root", str(self.root), "--owner", "{}:{}".format(*self._user)]
            return ["sudo", "python3", "-I", "-S", "-B", str(folder), *given, *more]

        with tempfile.TemporaryDirectory(prefix=".eyes-", dir=self.tree / _TRACKER) as folder:  # the host sees the tree
            bundle.make(Path(folder))
            try:
                subprocess.run(["distrobox-host-exec"] * self._in_container + command(folder), check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                by_hand = shlex.join(command(self.tree / _TRACKER / "build" / bundle.FOLDER))
                then = ", and then this command again" if more else ""
                raise EyesError(f"the part that needs root failed. Run this on the host{then}:\n  {by_hand}") from error
