"""The state folder: Frametop's files, and one of our own beside them."""

import json
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from eyes.errors import EyesError
from eyes.frametop import paths
from eyes.frametop import state_formats as formats
from eyes.headset.calibration import Calibration
from eyes.headset.tracker import Tracker
from eyes.io.files import PathLike, make_folder, replacing
from eyes.io.json_files import Unreadable, append_lines, read_json, read_lines, reading, write_json

CALIBRATION = "calibration.json"
DOTS = "calibration-dots.jsonl"
SHIFTS = "state.json"
CLICKS = "clicks.jsonl"
LEARNT = "eyes-state.json"  # ours: all that the tracker knows, which Frametop's files have no place for

LEARNT_VERSION = 1
BACKUPS_KEPT = 10
DOTS_READ = 2 << 20  # bytes at the end of their log, which hold the last 300 calibrations or so
LARGEST_CLICKS = 20 << 20  # bytes; the log then becomes clicks.old.jsonl

_BACKUP = re.compile(r"calibration-\d{8}-\d{6}\.json")


class _Unsuited(Unreadable):
    """Sound, but not for this tracker; it stays where it is."""


class StateFolder:
    """Loads and saves a tracker. Whenever the program is killed, the old calibration or the new one is there.

    calibration.json decides which calibration is in use, and the other files count only if they belong to it. So
    Frametop's own tracker can be run in between, and a backup can be copied into place.

        tracker = StateFolder().load()  # as ft-eyes would start; changes no file

    folder: by default FT_EYES_STATE, or Frametop's.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = paths.state_folder() if folder is None else Path(folder)
        self.info: dict[str, Any] | None = None  # of the calibration last loaded or saved
        self.problems: list[str] = []  # with the files, at the last `load`
        self._fingerprint = 0
        self._kept: dict[str, Any] = {}  # what Frametop's tracker has learnt, in case the user goes back to it
        self._repair = False

    def load(self, *, repair: bool = False) -> Tracker:
        """A tracker that carries on from the files, as far as they are sound. It raises nothing; see `problems`.

        With `repair`, the folder is made, damaged files are set aside and the scraps of a killed save are removed.
        """
        self.info, self.problems, self._repair = None, [], repair
        if repair:
            self._prepare()
        tracker, calibration = Tracker(), self._load_calibration()
        if calibration is None or self.info is None:
            return tracker
        made, shifts, learnt = self.info.get("made"), None, None
        with self._checking(SHIFTS) as path:
            record = read_json(path)
            shifts = formats.shifts_from_record(record, calibration, made)
            self._kept = {"learn": record["learn"]} if shifts and "learn" in record else {}
        with self._checking(LEARNT) as path, reading("learnt state", record := read_json(path), LEARNT_VERSION):
            belongs = record["fingerprint"] == self._fingerprint
            tracker.restore(record["tracker"])  # even another calibration's: some of it is about the wearer
            if belongs and tracker.calibration:
                calibration, learnt = tracker.calibration, [tuple(shift) for shift in record["tracker"]["shifts"]]
        if learnt and shifts in (None, learnt):
            return tracker
        if not learnt:
            with self._checking(DOTS) as path:
                calibration = replace(calibration, dots=formats.dots_from_records(read_lines(path, DOTS_READ), made))
        with self._checking(CALIBRATION):
            tracker.use_calibration(calibration, shifts or formats.NO_SHIFTS)
            return tracker
        self.info = None
        return Tracker()

    def save_calibration(self, tracker: Tracker, **info: Any) -> None:
        """Makes the tracker's calibration the saved one, keeping the old as a backup. `info` adds to its record."""
        calibration = tracker.calibration
        if calibration is None:
            raise EyesError("there is no calibration to save")
        make_folder(self.folder)
        made, (right, left) = self._new_name(), calibration.eye_dots
        usual = {"made": made, "dots": len(calibration.dots), "from": "probe calibration", "feature": "pupil"}
        record = formats.calibration_record(calibration, {**usual, "eye_dots": {"right": right, "left": left}, **info})
        backup = self._back_up()
        with replacing(self.folder / CALIBRATION) as scratch:
            scratch.write_text(json.dumps(record, indent=1) + "\n")
            dots = [json.dumps(formats.dot_record(dot, made)) for dot in calibration.dots]
            append_lines(self.folder / DOTS, dots, durable=True)
        self.info, self._fingerprint, self._kept = record["info"], _fingerprint(record), {}
        with suppress(EyesError, OSError):  # the calibration is in place, and works without the rest
            self.save_learnt(tracker.to_dict())
            backups = sorted(path for path in self.folder.iterdir() if _BACKUP.fullmatch(path.name) and path != backup)
            for path in backups[: 1 - BACKUPS_KEPT]:
                path.unlink()

    def save_learnt(self, stored: dict[str, Any]) -> None:
        """Saves `Tracker.to_dict()` for the calibration last loaded or saved."""
        if self.info is not None:
            made = self.info.get("made")
            write_json(self.folder / SHIFTS, formats.shifts_record(stored["shifts"], made) | self._kept)
            learnt = {"version": LEARNT_VERSION, "fingerprint": self._fingerprint, "tracker": stored}
            write_json(self.folder / LEARNT, learnt)

    def log_click(self, record: dict[str, Any]) -> None:
        path = self.folder / CLICKS
        with suppress(OSError):
            if path.stat().st_size > LARGEST_CLICKS:
                path.replace(path.with_suffix(".old.jsonl"))
        append_lines(path, [json.dumps(record)])

    def _load_calibration(self) -> Calibration | None:
        with self._checking(CALIBRATION) as path:
            record = read_json(path)
            if isinstance(record, dict) and record.get("version") in range(formats.VERSION + 1, 1000):
                raise _Unsuited(f"{path}: is version {record['version']}, from a newer release; calibrate again")
            calibration, info = formats.calibration_from_record(record)
            if info.get("feature", "pupil") != "pupil":
                raise _Unsuited(f"{path}: made for a neural model, not for pupils; calibrate again")
            self.info, self._fingerprint = info, _fingerprint(record)
            return calibration
        return None

    @contextmanager
    def _checking(self, name: str) -> Iterator[Path]:
        """Ends the block quietly if the file is missing, and with a note if it is of no use."""
        path = self.folder / name
        try:
            yield path
        except Unreadable as error:
            if not isinstance(error.__cause__, FileNotFoundError | NotADirectoryError):
                self.problems.append(str(error))
        except (EyesError, ArithmeticError, ValueError, RecursionError) as error:  # sound numbers can still be absurd
            problem = f"{path}: {str(error).removeprefix(f'{path}: ')}"
            if self._repair:
                with suppress(OSError):
                    aside = path.rename(self._unused(f"{name}.damaged-%Y%m%d-%H%M%S"))
                    problem += f"; set aside as {aside.name}"
            self.problems.append(problem)

    def _prepare(self) -> None:
        try:
            make_folder(self.folder)
        except EyesError as error:
            self.problems.append(str(error))
        with suppress(OSError):
            for pattern in ("calibration*.json", SHIFTS, LEARNT):
                for scrap in self.folder.glob(f".????????-{pattern}"):
                    scrap.unlink()

    def _new_name(self) -> str:
        """The local time, or the next second that names no calibration yet, since Frametop tells them apart by it."""
        taken = [self.info and self.info.get("made")]
        with suppress(EyesError):
            taken += [record.get("made") for record in read_lines(self.folder / DOTS, DOTS_READ // 8)]
        return next(made for made in _seconds_from_now("%Y-%m-%d %H:%M:%S") if made not in taken)

    def _back_up(self) -> Path | None:
        """Copies the calibration; renaming it would leave a moment without one."""
        current = self.folder / CALIBRATION
        if not current.is_file():
            return None
        backup = self._unused("calibration-%Y%m%d-%H%M%S.json")
        with replacing(backup) as scratch:
            scratch.write_bytes(current.read_bytes())
        return backup

    def _unused(self, pattern: str) -> Path:
        return next(path for name in _seconds_from_now(pattern) if not os.path.lexists(path := self.folder / name))


def _seconds_from_now(pattern: str) -> Iterator[str]:
    return (time.strftime(pattern, time.localtime(second)) for second in count(int(time.time())))


def _fingerprint(record: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(record["fits"], sort_keys=True).encode())
