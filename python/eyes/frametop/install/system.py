"""The root half of an install: the grabber, its unit and the keep list. It can run by itself on the host's Python."""

from __future__ import annotations

import argparse
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from eyes.errors import EyesError
from eyes.frametop import host, paths
from eyes.frametop.install import bundle
from eyes.frametop.install.swap import JOURNAL, Swap, file_of

if TYPE_CHECKING:
    from collections.abc import Callable

LIVE_ROOT = Path("/")  # under any other, no service is touched
GRABBER_SCRIPT = bundle.host_script("eyes.frametop.ft_eyegrab", "main")

_BUNDLE = paths.INSTALLED_GRABBER.with_name(bundle.FOLDER)
_STORE = paths.INSTALLED_GRABBER.with_name("eyes-originals")
# Frametop's installer writes its own keep list over ours, and may keep our script, which is useless without the rest.
_SECOND_KEEP_LIST = paths.KEEP_LIST.with_name("frametop-eyes-host.conf")
_SERVICE = paths.INSTALLED_UNIT.name
_ENABLING_LINK = paths.INSTALLED_UNIT.with_name("multi-user.target.wants") / _SERVICE

_UNIT = """\
[Unit]
Description=Eye-camera frames for Frametop's tracker, read from SteamVR
Documentation=file://{tree}/gaze/README.md

[Service]
ExecStart={grabber} --share {frames} --owner {uid}:{gid} --want {want}
Restart=on-failure
RestartSec=5
Nice=5
# To borrow SteamVR's buffer, to list its descriptors, and to give the frames file to the user.
CapabilityBoundingSet=CAP_SYS_PTRACE CAP_DAC_READ_SEARCH CAP_CHOWN
AmbientCapabilities=
ProtectSystem=strict
ReadWritePaths=/dev/shm
RestrictAddressFamilies=AF_UNIX
SystemCallArchitectures=native
LockPersonality=yes
MemoryDenyWriteExecute=yes
NoNewPrivileges=yes
PrivateNetwork=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHome=yes
ProtectHostname=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
RestrictNamespaces=yes
RestrictRealtime=yes

[Install]
WantedBy=multi-user.target
"""


def changes(root: Path, say: Callable[[str], object]) -> Swap:
    return Swap(root, _relative(_STORE), (0, 0), say)


def install(root: Path, tree: Path, owner: tuple[int, int], dry_run: bool, say: Callable[[str], object]) -> None:
    """Installs under `root`, and if that is this system's, starts the service."""
    unit = _UNIT.format(
        tree=quote(bytes(tree)).replace("%", "%%"),
        grabber=paths.INSTALLED_GRABBER,
        frames=paths.DEFAULT_FRAMES,
        want=paths.DEFAULT_WANT,
        uid=owner[0],
        gid=owner[1],
    )
    # A SteamOS update deletes whatever in /etc is not on such a list.
    kept = [paths.INSTALLED_GRABBER, *(_BUNDLE / name for name in bundle.contents())]
    kept += [paths.INSTALLED_UNIT, _ENABLING_LINK, paths.KEEP_LIST, _SECOND_KEEP_LIST, _STORE / JOURNAL, _STORE / "**"]
    keep_list = file_of("".join(f"{path}\n" for path in kept))
    makers = {
        _BUNDLE: bundle.make,
        paths.INSTALLED_GRABBER: file_of(GRABBER_SCRIPT, 0o755),
        paths.INSTALLED_UNIT: file_of(unit),
        _ENABLING_LINK: lambda link: link.symlink_to(paths.INSTALLED_UNIT),
        paths.KEEP_LIST: keep_list,
        _SECOND_KEEP_LIST: keep_list,
    }
    changes(root, say).apply({_relative(path): make for path, make in makers.items()}, dry_run)
    if root == LIVE_ROOT:
        _systemctl([["daemon-reload"], ["restart", _SERVICE]], dry_run, say)


def undo(root: Path, dry_run: bool, say: Callable[[str], object]) -> None:
    swap, live = changes(root, say), root == LIVE_ROOT
    if not swap.is_in_force():
        return
    has_unit = (root / _relative(paths.INSTALLED_UNIT)).exists()
    if live and has_unit:
        _systemctl([["stop", _SERVICE]], dry_run, say)
    swap.undo(dry_run, restore=has_unit)  # a root service that Frametop's uninstaller has removed must not come back
    if live:
        original_was_enabled = not dry_run and (root / _relative(_ENABLING_LINK)).exists()
        _systemctl([["daemon-reload"], *[["start", _SERVICE]] * original_was_enabled], dry_run, say)


def main() -> None:
    parser = argparse.ArgumentParser("eyes install", description=__doc__)
    parser.add_argument("--frametop", type=Path, required=True)
    parser.add_argument("--owner", type=host.owner, required=True)
    parser.add_argument("--root", type=Path, default=LIVE_ROOT)
    parser.add_argument("--undo", action="store_true")

    def work(given: argparse.Namespace, _: object) -> None:
        if given.undo:
            undo(given.root, False, print)
        else:
            install(given.root, given.frametop, given.owner, False, print)

    host.run(parser, work)


def _systemctl(commands: list[list[str]], dry_run: bool, say: Callable[[str], object]) -> None:
    for command in commands:
        line = " ".join(["systemctl", *command])
        say(f"run {line}")
        if not dry_run and subprocess.run(["systemctl", *command]).returncode:
            raise EyesError(f"`{line}` failed; see `journalctl -u {_SERVICE}`")


def _relative(path: Path) -> str:
    return str(path.relative_to("/"))
