"""The practice clicks that Frametop's probe logs: a capture's ground truth."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from eyes.errors import EyesError
from eyes.headset.gaze import Pair
from eyes.io.files import replacing
from eyes.io.json_files import read_lines

BEFORE, AFTER = 5.0, 60.0  # seconds around a capture whose lines of the probe's log belong to it
MOST_CLICKS = 20_000
STEAMVR_SOURCES = ("mmap1", "mmap2", "action", "left", "right")


class Click(NamedTuple):
    """A press, dragged to where the wearer had been looking."""

    t: float  # of the press, on the frames' clock
    yaw: float  # the truth
    pitch: float
    steamvr: Pair  # SteamVR's uncorrected gaze at the press
    source: str = "mmap1"  # what drove the pointer: "own", or one of STEAMVR_SOURCES
    pointer_miss: float = math.nan  # degrees from the pointer, as shown, to the target at the press


def read_clicks(path: Path, clocks: tuple[float, float], start: float, end: float) -> list[Click]:
    """A log's usable clicks from `start` to `end`, in order. `clocks` is (Unix time, frames' clock) at one moment."""
    clicks = {}  # by time: a line that is there twice would teach a tracker the very click that it is scored on
    for record in read_lines(path):
        if (click := _click(record, clocks[1] - clocks[0])) and start < click.t <= end:
            clicks[click.t] = click
            if len(clicks) > MOST_CLICKS:
                raise EyesError(f"{path}: has more than {MOST_CLICKS:,} clicks")
    return sorted(clicks.values())


def _click(record: dict[str, Any], frames_minus_wall: float) -> Click | None:
    try:
        steamvr = record["sources"]["mmap1"]
        if record["mode"] != "practice" or not steamvr["off"]:
            return None
        own = record["sources"].get("own")
        truth = own if own and own.get("off") else steamvr
        t = float(record["time"]) - float(record.get("held_s") or 0) + frames_minus_wall
        yaw, pitch = float(truth["hy"]) + float(truth["off"][0]), float(truth["hp"]) + float(truth["off"][1])
        raw, miss = (float(steamvr["hy"]), float(steamvr["hp"])), record.get("press_err_deg")
        if not (math.isfinite(t) and abs(yaw) <= 90 and abs(pitch) <= 90 and all(abs(angle) <= 180 for angle in raw)):
            return None
        # Rounded as on the control socket, so that a window holds the same frames offline as it does live.
        t, yaw, pitch = round(t, 6), round(yaw, 4), round(pitch, 4)
        return Click(t, yaw, pitch, raw, str(record.get("source")), math.nan if miss is None else float(miss))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError):
        return None


def click_line(click: Click, clocks: tuple[float, float], held: float = 0.4) -> str:
    """A click as the probe would have logged it."""
    yaw, pitch = click.steamvr
    record = {
        "mode": "practice",
        "time": click.t + held + clocks[0] - clocks[1],
        "held_s": held,
        "source": click.source,
        "sources": {"mmap1": {"hy": yaw, "hp": pitch, "off": [click.yaw - yaw, click.pitch - pitch]}},
        "press_err_deg": click.pointer_miss if math.isfinite(click.pointer_miss) else None,
    }
    return json.dumps(record)


def copy_lines(log: Path, to: Path, start: float, end: float) -> int:
    """Copies the lines around a span of Unix time and gives their number. With none, `to` is left as it is."""
    lines = list(_lines_between(log, start - BEFORE, end + AFTER))
    if lines:
        with replacing(to) as scratch:
            scratch.write_text("".join(lines))
    return len(lines)


def _lines_between(log: Path, start: float, end: float) -> Iterator[str]:
    for record in read_lines(log):
        if isinstance(when := record.get("time"), int | float) and start <= when <= end:
            yield json.dumps(record) + "\n"
