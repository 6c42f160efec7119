"""What the stand-in for SteamVR writes. Its parent can make any frame again, to check a copy against."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyes.maths.arrays import Image
from eyes.sim.options import check_range

SHAPE = (400, 512)
BUFFER_BYTES = 16 << 20
USUAL_RING = 0x2340C0
ORDERS = ((3, 0, 1, 2), (7, 5, 4, 6, 5, 7, 6, 4))
STAMP_BYTES = 8
SENT = struct.Struct("<BQBIdQ?")

_PIXELS = SHAPE[0] * SHAPE[1]
_NOISE, _NOISE_LIMIT = 1.5, 4  # grey levels
_NOISE_STARTS = 100_003  # a prime


def slot_offset(slot: int) -> int:
    """From the start of the ring."""
    return slot * 0x40040 + (0x40 if slot >= 4 else 0)


@dataclass(frozen=True, kw_only=True)
class Bursts:
    """How frames land: in `count` bursts over 6 ms, and then the timestamp. The rest are shares of the frames."""

    count: int = 5
    late: float = 0.05  # the last burst follows the next frame's first
    reordered: float = 0.25  # the bursts are not in the order of their rows
    dropped: float = 0.01  # a burst never comes, so the frame is never whole

    def __post_init__(self) -> None:
        check_range("count", self.count, 2, 100)
        for name in ("late", "reordered", "dropped"):
            check_range(name, getattr(self, name), 0, 1)


class Sent(NamedTuple):
    """One frame that the stand-in began."""

    camera: int
    n: int
    slot: int
    picture: int  # which of the rendered ones
    began: float  # just before its first burst, on the raw clock
    stamp: int  # its first eight bytes, as a number
    complete: bool  # no burst was dropped


class Film:
    """Frames made of a rendered picture and fresh noise. Padding and saturated pixels get none, as on a sensor."""

    def __init__(self, folder: Path, seed: int, noisy: bool) -> None:
        self._folder = folder
        noise = np.random.default_rng(seed).normal(0, _NOISE * noisy, _NOISE_STARTS + _PIXELS)
        self._noise = np.clip(noise.round(), -_NOISE_LIMIT, _NOISE_LIMIT).astype(np.int8).view(np.uint8)
        self._loaded: tuple[int, Image, Image] | None = None

    def save(self, picture: int, pair: Image) -> None:
        """`pair` is both cameras' pictures, without noise."""
        pair.tofile(self._folder / f"{picture}.raw")

    def frame(self, sent: Sent) -> Image:
        """Flat, [400 * 512] bytes."""
        if not self._loaded or self._loaded[0] != sent.picture:
            pair = np.fromfile(self._folder / f"{sent.picture}.raw", np.uint8).reshape(2, -1)
            noisy = (pair > 0) & (pair < 255)
            safe = np.where(noisy, np.clip(pair, 1 + _NOISE_LIMIT, 255 - _NOISE_LIMIT), pair)  # noise cannot wrap it
            self._loaded = sent.picture, safe, noisy * np.uint8(255)
        _, levels, masks = self._loaded
        start = (2 * sent.n + sent.camera) * 7919 % _NOISE_STARTS
        frame = self._noise[start : start + _PIXELS] & masks[sent.camera]
        frame += levels[sent.camera]
        frame[:STAMP_BYTES] = np.frombuffer(sent.stamp.to_bytes(STAMP_BYTES, "little"), np.uint8)
        return frame
