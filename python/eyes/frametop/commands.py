"""The control protocol: one request in, one reply out."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from pathlib import Path
from typing import TYPE_CHECKING

from eyes.errors import EyesError
from eyes.frametop import replies
from eyes.frametop.control import LONGEST_REQUEST
from eyes.frametop.journal import log, log_rarely
from eyes.headset.checks import direction
from eyes.headset.gaze import Eye
from eyes.headset.pursuit import PURSUIT_SECONDS
from eyes.headset.reports import NotCalibrated

if TYPE_CHECKING:
    from eyes.frametop.daemon import Daemon

LARGEST_NUMBER = 1e10  # Unix time fits
LONGEST_DOT = 60.0  # seconds
FURTHEST_AHEAD = 1.0  # seconds past the newest frame, for a click or a look
OWN_PREFIX = ("look", "adjusting")  # their replies start with their name, which is how Frametop sorts them

_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


class Commands:
    """Answers requests about one daemon. No request can make it raise."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._keeper = daemon, daemon.keeper
        self._sender: bytes | str | None = None
        self._last_status: tuple[int, str] | None = None  # frames examined, and the reply
        self._handlers: dict[str, tuple[Callable[..., str], Container[int]]] = {  # and how many words may follow
            "status": (self._status, [0]),
            "fit": (self._fit, [0]),
            "calib-start": (self._calib_start, [0]),
            "calib-point": (self._calib_point, [4]),
            "calib-fit": (self._calib_fit, [0]),
            "click": (self._click, [3, 4]),
            "look": (self._look, [3]),
            "adjusting": (self._adjusting, [1]),
            "clicks-clear": (self._clicks_clear, [0]),
            "finds": (self._finds, range(LONGEST_REQUEST)),
            "pursuit-start": (self._pursuit_start, [0]),
            "pursuit-point": (self._pursuit_point, range(3, LONGEST_REQUEST, 3)),
            "pursuit-fit": (self._calib_fit, [0]),
            "health": (lambda: replies.as_json(daemon.health()), [0]),
            "details": (self._details, [0]),
        }

    def answer(self, request: bytes, sender: bytes | str | None = None) -> str:
        if len(request) > LONGEST_REQUEST:
            return f"fail the request is longer than {LONGEST_REQUEST} bytes"
        words = request.decode(errors="replace").split()
        if not words:
            return "fail empty"
        name, *arguments = words
        handler, counts = self._handlers.get(name, (None, ()))
        if handler is None or len(arguments) not in counts:
            return f"fail unknown command {name}"
        self._sender = sender
        if self._keeper.notice_sleep() or name != "status":
            self._last_status = None
        prefix = f"{name} " if name in OWN_PREFIX else ""
        try:
            return prefix + handler(*arguments)
        except Exception as error:
            if not isinstance(error, EyesError):  # our fault, but the wearer still needs the gaze
                log_rarely("fault", f"{name} failed with {type(error).__name__}: {error}")
            return f"{prefix}fail {' '.join(str(error).split())}"

    def _status(self) -> str:
        """Frametop asks once a second, which would be a third of an idle tracker's cost."""
        examined = self._daemon.examined
        if not self._last_status or self._last_status[0] != examined:
            self._last_status = examined, replies.status(self._keeper.tracker.status(), self._keeper.state.info)
        return self._last_status[1]

    def _fit(self) -> str:
        flowing = self._daemon.flowing()
        return replies.fit([self._keeper.tracker.seating(eye) if flowing else None for eye in Eye])

    def _calib_start(self) -> str:
        self._keeper.tracker.start_calibration()
        return "ok"

    def _calib_point(self, *words: str) -> str:
        t0, t1, yaw, pitch = map(_number, words)
        if t1 - t0 > LONGEST_DOT:
            raise EyesError(f"a dot lasts at most {LONGEST_DOT:g} s")
        return replies.dot(self._keeper.tracker.add_dot(t0, t1, yaw, pitch))

    def _calib_fit(self) -> str:
        reply = replies.calibration(self._keeper.fit_calibration())
        log(f"calibrated: {reply.removeprefix('ok ')}")
        return reply

    def _pursuit_start(self) -> str:
        return f"{self._calib_start()} {PURSUIT_SECONDS:g}"

    def _pursuit_point(self, *words: str) -> str:
        numbers = list(map(_number, words))
        places = [(numbers[i], *direction(*numbers[i + 1 : i + 3])) for i in range(0, len(numbers), 3)]
        for place in places:
            self._keeper.tracker.add_target(*place)
        return "ok"

    def _click(self, t: str, yaw: str, pitch: str, kind: str | None = None) -> str:
        if kind not in (None, "glance"):
            return "fail unknown command click"
        return replies.lesson(self._keeper.click(*self._moment(t, yaw, pitch), glance=kind is not None))

    def _look(self, t: str, yaw: str, pitch: str) -> str:
        return replies.lesson(self._keeper.tracker.look(*self._moment(t, yaw, pitch)))

    def _moment(self, *words: str) -> tuple[float, float, float]:
        tracker = self._keeper.tracker
        if tracker.calibration is None:
            raise NotCalibrated
        t, yaw, pitch = map(_number, words)
        if tracker.now is not None and t > tracker.now + FURTHEST_AHEAD:
            raise EyesError(f"the time is {t - tracker.now:.1f} s past the newest frame")
        return t, yaw, pitch

    def _adjusting(self, seconds: str) -> str:
        if not _DECIMAL.fullmatch(seconds):
            raise EyesError("not a number")
        self._keeper.tracker.adjusting(min(max(float(seconds), 0.0), LARGEST_NUMBER))
        return "ok"

    def _clicks_clear(self) -> str:
        self._keeper.tracker.clear_clicks()
        self._keeper.save()
        return "ok"

    def _finds(self, *words: str) -> str:
        match words:
            case ("start", path):
                self._daemon.start_finds(Path(path))
                return "ok"
            case ("stop",):
                return f"ok {self._daemon.stop_finds()}"
        return "fail finds start PATH | finds stop"

    def _details(self) -> str:
        if self._sender is not None:
            self._daemon.subscribe(self._sender)
        return "ok"


def _number(word: str) -> float:
    if not _DECIMAL.fullmatch(word):
        raise EyesError(f"not a number: {word[:40]}")
    if abs(value := float(word)) > LARGEST_NUMBER:
        raise EyesError(f"absurdly large: {word[:40]}")
    return value
