"""What the live streams share: the sample that each is sent, and network addresses."""

import math
import socket
import time
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from eyes.errors import EyesError
from eyes.headset.gaze import Gaze, Pair
from eyes.headset.pupil import NoPupil
from eyes.headset.reports import Sighting

LOOPBACK = "127.0.0.1"
FRESH = 0.15  # seconds for which a camera's frame speaks for its eye; two frames at the slowest rate


class Sample(NamedTuple):
    """Both eyes, just after one camera's frame. Pairs are (right, left)."""

    eye: int  # whose frame it was
    t: float  # when that frame was taken
    taken: float  # the same moment on `time.monotonic()`, from which each stream works out its own clock's
    sightings: tuple[Sighting | None, Sighting | None]  # each camera's newest frame; None if it has stopped
    gaze: Gaze | None  # None while uncalibrated or neither of those frames gave one

    @property
    def own_gazes(self) -> tuple[Pair | None, Pair | None]:
        """From each eye alone; None for one that has no part in `gaze`."""
        used = (self.gaze.right, self.gaze.left) if self.gaze else (None, None)
        right, left = (seen.gaze if seen and part else None for seen, part in zip(self.sightings, used, strict=True))
        return right, left

    @property
    def openness(self) -> tuple[float, float]:
        """0 shut to 1 open. NaN where the pupil is lost for some other cause than the lids."""
        right, left = (
            seen.openness if seen and (seen.pupil or seen.reason is NoPupil.SHUT) else math.nan
            for seen in self.sightings
        )
        return right, left


class Stream(Protocol):
    """Sending never waits for a receiver."""

    description: str  # where it can be found, for the user

    def send(self, sample: Sample) -> None: ...

    def close(self) -> None: ...


class Sampler:
    """Makes samples from frames: `stream.send(sampler(eye, tracker.last(eye), gaze))` after each `tracker.feed`."""

    def __init__(self) -> None:
        self._newest: list[Sighting | None] = [None, None]

    def __call__(self, eye: int, sighting: Sighting, gaze: Gaze | None, taken: float | None = None) -> Sample:
        """`taken` is when, on `time.monotonic()`; by default, now."""
        self._newest[eye] = sighting
        right, left = (seen if seen and abs(sighting.t - seen.t) <= FRESH else None for seen in self._newest)
        sample = Sample(int(eye), sighting.t, time.monotonic() if taken is None else taken, (right, left), gaze)
        # The tracker holds a lost gaze for a moment, for a pointer's sake. Here it would pass for a measurement.
        return sample if any(sample.own_gazes) else sample._replace(gaze=None)


def resolve(address: str | int, port: int) -> tuple[str, int]:
    """The IP address and port of `HOST:PORT`, `HOST` or `PORT`. What is left out is loopback, or `port`."""
    text = str(address).strip()
    try:
        parts = urlsplit(f"//:{text}" if text.isdecimal() else f"//{text}")
        host, port = parts.hostname or LOOPBACK, port if parts.port is None else parts.port
        if parts.path or parts.query or parts.fragment or "@" in text:
            raise ValueError
        found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    except ValueError:
        raise EyesError(f"{text}: not an address; write HOST:PORT, HOST or PORT, with a port up to 65535") from None
    except OSError as error:
        raise EyesError(f"{text}: {error.strerror}") from error
    return str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0]), port  # VRChat listens on IPv4 only


def joined(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
