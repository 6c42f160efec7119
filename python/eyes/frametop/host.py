"""What the programs for the headset's host share. They use only the standard library, of Python 3.8 or later."""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import signal
import sys
from typing import TYPE_CHECKING

from eyes.errors import EyesError

if TYPE_CHECKING:
    from collections.abc import Callable

LONGEST_RECORDING = 86_400  # seconds


def run(parser: argparse.ArgumentParser, work: Callable[[argparse.Namespace, Callable[[], bool]], None]) -> None:
    """Calls `work(arguments, stopping)`, where `stopping()` turns true on SIGINT, SIGTERM or SIGHUP.

    Exits with 2 on bad usage, and with 1 and one line on a failure.
    """
    arguments = parser.parse_args()
    signals: list[int] = []
    on_stop_signals(signals.append)
    try:
        work(arguments, lambda: bool(signals))
    except (EyesError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")


def on_stop_signals(handle: Callable[[int], object]) -> None:
    """Has Ctrl-C, `kill` and a closed terminal call `handle` with the signal's number."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda received, _: handle(received))


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def strict_json(value: object, decimals: int) -> str:
    """With the numbers rounded, and null for one that is not finite."""

    def plain(item: object) -> object:
        if isinstance(item, dict):
            return {key: plain(part) for key, part in item.items()}
        if isinstance(item, (list, tuple)):
            return [plain(part) for part in item]
        if isinstance(item, float):
            return round(item, decimals) if math.isfinite(item) else None
        return item

    return json.dumps(plain(value))


def seconds(text: str) -> float:
    """An argument type."""
    value = float(text)
    if not 0 < value <= LONGEST_RECORDING:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds above 0 and up to {LONGEST_RECORDING}")
    return value


def sudo_user() -> tuple[int, int] | None:
    try:
        return owner(f"{os.environ['SUDO_UID']}:{os.environ['SUDO_GID']}") if os.geteuid() == 0 else None
    except (KeyError, argparse.ArgumentTypeError):
        return None


def owner(text: str) -> tuple[int, int]:
    """An argument type."""
    match = re.fullmatch(r"([0-9]{1,10}):([0-9]{1,10})", text)
    if not match or max(map(int, match.groups())) >= 2**32 - 1:
        raise argparse.ArgumentTypeError(f"{text} is not UID:GID, such as 1000:1000")
    return int(match[1]), int(match[2])
