"""The Pupil Core Network API: Pupil Remote's control socket, and the data bus."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgpack

import eyes
from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.interop.pupil_data import Datum, blink_datum, datums_of
from eyes.interop.streams import LOOPBACK, Sample, joined, resolve

with needs_extra("stream"):
    import zmq

PORT = 50020
LONGEST_MESSAGE = 16 << 20  # bytes in one frame from a client
# ZeroMQ drops the newest message when a queue is full, so ours are short: whoever catches up is soon at the present.
QUEUED_MESSAGES = 100
QUEUED_BYTES = 16 << 10
MOST_HELD = 64 << 20  # bytes of clients' messages kept for stalled subscribers; more are not passed on
PASSED_PER_SECOND = 1000  # clients' messages; a faster burst waits at its sender, as it would overrun those queues

_REQUESTS = {
    "R": "recording.should_start",
    "r": "recording.should_stop",
    "C": "calibration.should_start",
    "c": "calibration.should_stop",
}
_INSTEAD = {"recording": "record with ft-eyes-record", "calibration": "calibrate with Frametop or eyes live"}


class PupilServer:
    """Publishes `pupil.*`, `gaze.3d.*` and `blinks`, and passes on what clients publish. It has no password.

    address: of the control socket; port 0 takes a free one, which is then in `port`.
    report: is told, on another thread, of a request that cannot be met.
    """

    def __init__(self, address: str | int = LOOPBACK, report: Callable[[str], object] = lambda line: None) -> None:
        self._host, port = resolve(address, PORT)
        self._report, self._context = report, zmq.Context()
        self._epoch = 0.0  # Pupil time is the monotonic clock's, until a client sets it
        self._blinking = False
        self._held: list[tuple[zmq.MessageTracker, int]] = []
        self._pack, self._lock = msgpack.Packer().pack, threading.Lock()
        try:
            self._remote, self.port = self._bind(zmq.REP, port)
            self._bus, self._sub_port = self._bind(zmq.PUB, 0, SNDHWM=QUEUED_MESSAGES, SNDBUF=QUEUED_BYTES)
            self._inbox, self._pub_port = self._bind(zmq.SUB, 0, SUBSCRIBE=b"")
        except zmq.ZMQError as error:
            self._context.destroy(linger=0)
            raise EyesError(
                f"cannot serve Pupil on {joined(self._host, port)}: {zmq.strerror(error.errno or 0)}"
            ) from error
        self.description = f"Pupil Network API on {joined(self._host, self.port)}"
        self._thread = threading.Thread(target=self._serve, name="pupil remote", daemon=True)
        self._thread.start()

    def now(self) -> float:
        """Pupil time."""
        return time.monotonic() - self._epoch

    def send(self, sample: Sample) -> None:
        t = sample.taken - self._epoch
        for datum in (datums := list(datums_of(sample, t))):
            self._publish(datum)
        known = [openness for openness in sample.openness if not math.isnan(openness)]
        if known and self._blinking == any(known):
            self._blinking = not self._blinking
            self._publish(blink_datum(self._blinking, t, datums[-1:]))

    def close(self) -> None:
        with self._lock:
            self._bus.close()
        self._context.term()
        self._thread.join()

    def _bind(self, kind: int, port: int, **options: Any) -> tuple[zmq.Socket[bytes], int]:
        endpoint = self._context.socket(kind)
        options |= {"LINGER": 0, "MAXMSGSIZE": LONGEST_MESSAGE, "RCVHWM": 4, "IPV6": ":" in self._host}
        for name, value in options.items():
            endpoint.setsockopt(zmq.SocketOption[name], value)
        endpoint.bind(f"tcp://{joined(self._host, port or '*')}")
        return endpoint, int(endpoint.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])

    def _publish(self, datum: Datum) -> None:
        with self._lock:  # two sends cost a third of send_multipart
            self._bus.send(datum["topic"].encode(), zmq.SNDMORE)
            self._bus.send(self._pack(datum))

    def _forward(self, frames: list[bytes]) -> bool:
        """Puts a client's message on the bus, unless too much of the earlier ones is still waiting there."""
        self._held = [(sent, size) for sent, size in self._held if not sent.done]
        large = sum(len(frame) for frame in frames if len(frame) >= zmq.COPY_THRESHOLD)
        if large + sum(size for _, size in self._held) > MOST_HELD:
            return False
        parts = [zmq.Frame(frame, track=True) for frame in frames]
        self._held.append((zmq.MessageTracker(*parts), large))
        with self._lock:
            if not self._bus.closed:
                self._bus.send_multipart(parts, copy=False)
        time.sleep(1 / PASSED_PER_SECOND)
        return True

    def _serve(self) -> None:
        with self._remote, self._inbox, suppress(zmq.ContextTerminated):
            while True:
                ready = zmq.select([self._remote, self._inbox], [], [])[0]
                if self._remote in ready:
                    with suppress(zmq.Again):  # a malformed request wakes us and is then thrown away
                        self._remote.send_string(self._answer(self._remote.recv_multipart(zmq.NOBLOCK)))
                if self._inbox in ready:
                    self._forward(self._inbox.recv_multipart())

    def _answer(self, frames: list[bytes]) -> str:
        if len(frames) > 1:
            return "Message forwarded." if self._forward(frames) else "Message dropped: too much is waiting."
        match frames[0].decode(errors="replace").split(maxsplit=1):
            case ["SUB_PORT"]:
                return str(self._sub_port)
            case ["PUB_PORT"]:
                return str(self._pub_port)
            case ["t"]:
                return repr(self.now())
            case ["v"]:
                return eyes.__version__
            case ["T", seconds]:
                return self._set_time(seconds)
            case [letter, *_] if letter in _REQUESTS:
                return self._decline(_REQUESTS[letter])
        return "Unknown command."

    def _set_time(self, text: str) -> str:
        with suppress(ValueError):
            if math.isfinite(seconds := float(text)):
                self._epoch = time.monotonic() - seconds
                return "Timesync successful."
        return "Timesync failed: not a number."

    def _decline(self, subject: str) -> str:
        """Another client may act on the notification. "OK" would promise a recording that nobody here makes."""
        self._forward([f"notify.{subject}".encode(), msgpack.packb({"topic": f"notify.{subject}", "subject": subject})])
        reply = f"Not supported: {_INSTEAD[subject.partition('.')[0]]}."
        self._report(f"a Pupil client sent {subject}. {reply}")
        return reply
