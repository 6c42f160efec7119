"""Where Frametop expects things, and the FT_EYES_* variables that move them. An empty variable counts as unset."""

from __future__ import annotations

import os
from pathlib import Path

DEFAULT_FRAMES = Path("/dev/shm/frametop-eyes-cams")
DEFAULT_GAZE = Path("/dev/shm/frametop-eyes-gaze")
DEFAULT_WANT = Path("/dev/shm/frametop-eyes-want")
REPLAY_FRAMES = Path("/dev/shm/frametop-eyes-cams-replay")

INSTALLED_GRABBER = Path("/etc/frametop/ft-eyegrab")
INSTALLED_UNIT = Path("/etc/systemd/system/frametop-eyegrab.service")
KEEP_LIST = Path("/etc/atomic-update.conf.d/frametop-eyegrab.conf")


def frames_file() -> Path:
    return _setting("FT_EYES_CAMS", DEFAULT_FRAMES)


def gaze_file() -> Path:
    return _setting("FT_EYES_GAZE", DEFAULT_GAZE)


def want_file() -> Path | None:
    """FT_EYES_WANT if set. Otherwise None when FT_EYES_CAMS is, as those frames are not the installed grabber's."""
    if os.environ.get("FT_EYES_CAMS") and not os.environ.get("FT_EYES_WANT"):
        return None
    return _setting("FT_EYES_WANT", DEFAULT_WANT)


def state_folder() -> Path:
    return _setting("FT_EYES_STATE", "~/.local/state/frametop/gaze/eyes")


def socket_name() -> str:
    """The control socket's abstract name, without the leading NUL."""
    return os.environ.get("FT_EYES_SOCKET") or "ft_eyes"


def captures_folder() -> Path:
    return _setting("FT_EYES_CAPTURES", "~/.local/share/frametop/eyes/captures")


def capture_folder(name: str | os.PathLike[str]) -> Path:
    """A command's capture argument: a path if it exists or has a slash, otherwise a name in the captures folder."""
    return Path(name) if "/" in os.fspath(name) or Path(name).exists() else captures_folder() / name


def practice_log() -> Path:
    """Where Frametop's probe logs its practice clicks."""
    return Path("~/.local/state/frametop/gaze/practice.jsonl").expanduser()


def settings_file() -> Path:
    return Path("~/.config/frametop.conf").expanduser()


def eye_server_file() -> Path:
    """SteamVR's own gaze."""
    return _setting("FT_EYES_SERVER", "/dev/shm/eye-server.mmap")


def _setting(variable: str, default: str | Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
