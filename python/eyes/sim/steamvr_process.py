"""The stand-in's own process. It takes its settings as JSON, then changes to them on its input, and ends with that."""

import ctypes
import heapq
import itertools
import json
import mmap
import os
import random
import select
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eyes.frametop.clock import raw_clock
from eyes.frametop.eye_server import COUNTER_AT, RECORD, RECORD_AT
from eyes.maths.angles import direction_from_angles
from eyes.maths.arrays import Image
from eyes.sim.steamvr_frames import BUFFER_BYTES, ORDERS, SENT, STAMP_BYTES, Bursts, Film, Sent, slot_offset

# Seconds.
_WRITING, _STAMP_DELAY, _LEFT_DELAY = 0.006, 0.0065, 0.0005
_STEAMVR_AGE = 0.017
_SLACK = 0.002  # later than this, the whole schedule slips: a camera never hurries to catch up

_SERVER_BYTES = {4: 324_122, 5: 324_127}
_PR_SET_PTRACER = 0x59616D61


def _buffer(size: int) -> Image:
    """Held by three descriptors, as SteamVR's are."""
    descriptor = ctypes.CDLL(None).memfd_create(b"udmabuf", 0)  # conda's Python has no os.memfd_create
    os.ftruncate(descriptor, size)
    os.dup(descriptor)
    return np.frombuffer(mmap.mmap(descriptor, size), np.uint8)  # which keeps the third


class Cameras:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        folder = Path(settings["folder"])
        self._film, self._random = Film(folder, settings["seed"], settings["noisy"]), random.Random(settings["seed"])
        self._bursts = Bursts(**settings["bursts"])
        self._frames, self._other = _buffer(BUFFER_BYTES), _buffer(2 * BUFFER_BYTES)
        self._log = (folder / "sent").open("ab", buffering=0)
        self._server = os.open(folder / "eye-server.mmap", os.O_RDWR | os.O_CREAT, 0o600)
        os.ftruncate(self._server, _SERVER_BYTES[settings["layout"]])
        os.pwrite(self._server, settings["layout"].to_bytes(4, "little"), 0)
        self._server_values = (None, [0.0])
        self._events: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()

    def run(self) -> None:
        period, origin = 1 / self.settings["rate"], raw_clock()
        for n in itertools.count():
            if not self._take_orders():
                return
            if self.settings["worn"]:
                for camera in (0, 1):
                    self._plan(camera, n, n * period + camera * _LEFT_DELAY, period, origin)
                self._at(n * period + _STAMP_DELAY, partial(self._publish_gaze, n))
            self._at((n + 1) * period - _LEFT_DELAY, lambda: None)
            while self._events and self._events[0][0] < (n + 1) * period:
                due, _, action = heapq.heappop(self._events)
                time.sleep(max(origin + due - raw_clock(), 0))
                lateness = raw_clock() - origin - due
                origin += lateness if lateness > _SLACK else 0
                action()

    def _take_orders(self) -> bool:
        while select.select([0], [], [], 0)[0]:
            line = os.read(0, 4096)  # one order at a time: the parent awaits each answer
            if not line:
                return False
            self.settings |= json.loads(line)
            print(flush=True)
        return True

    def _at(self, due: float, action: Callable[[], object]) -> None:
        heapq.heappush(self._events, (due, next(self._order), action))

    def _plan(self, camera: int, n: int, start: float, period: float, origin: float) -> None:
        chance, bursts = self._random.random, self._bursts
        slot, stamp = ORDERS[camera][n % len(ORDERS[camera])], round((origin + start + _STAMP_DELAY) * 1e9)
        sent = Sent(camera, n, slot, self.settings["picture"], 0.0, stamp, chance() >= bursts.dropped)
        frame = self._film.frame(sent)
        target = self._frames[self.settings["ring"] + slot_offset(slot) :][: frame.size]
        cuts = [round((i + 0.4 * chance()) * frame.size / bursts.count) for i in range(1, bursts.count)]
        pieces = [slice(*ends) for ends in itertools.pairwise([STAMP_BYTES, *cuts, frame.size])]
        if chance() < bursts.reordered:
            self._random.shuffle(pieces)
        times = [start + _WRITING * i / (bursts.count - 1) for i in range(bursts.count)]
        if chance() < bursts.late:
            times[-1] = start + period + self._random.uniform(0.0002, 0.003)
        if not sent.complete:
            pieces[self._random.randrange(1, bursts.count)] = slice(0)
        self._at(start, lambda: self._log.write(SENT.pack(*sent._replace(began=raw_clock()))))
        for due, piece in zip([*times, start + _STAMP_DELAY], [*pieces, slice(STAMP_BYTES)], strict=True):
            self._at(due, partial(np.copyto, target[piece], frame[piece]))

    def _publish_gaze(self, n: int) -> None:
        self._other[0x1522000:0x152E000] = n % 251  # where SteamVR seems to keep its network's input
        gaze = self.settings["gaze"]
        if self._server_values[0] != gaze:
            ahead, steady = direction_from_angles(gaze).tolist(), [0.001] * 6
            self._server_values = gaze, [*ahead * 2, *steady, *ahead, *ahead * 2, *steady, 1, 1, *[0] * 4, *[2e-5] * 4]
        record = RECORD.pack(raw_clock() - _STEAMVR_AGE, *self._server_values[1])
        os.pwrite(self._server, record, RECORD_AT[self.settings["layout"]])
        os.pwrite(self._server, (n + 1).to_bytes(4, "little"), COUNTER_AT)


if __name__ == "__main__":
    # Where only root may borrow a stranger's descriptors, this lets our parent's other children do so too.
    ctypes.CDLL(None).prctl(_PR_SET_PTRACER, os.getppid(), 0, 0, 0)
    cameras = Cameras(json.loads(sys.argv[1]))
    print(flush=True)
    cameras.run()
