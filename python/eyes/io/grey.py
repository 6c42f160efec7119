"""Any image as 8-bit grey."""

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.maths.arrays import Image

MAX_SIDE = 16384
_HOT = 8  # times the brightness that 99.7% of a picture stays under; anything above that becomes white


def as_grey(image: ArrayLike) -> Image:
    """Contiguous 8-bit grey from [H, W] or [H, W, 1, 3 or 4] numbers. Other depths are scaled by their own range."""
    try:
        pixels = np.asarray(image)
    except ValueError as error:
        raise EyesError(f"not an image: {error}") from error
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.dtype.kind not in "buif" or pixels.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise EyesError(
            f"an image is an array of numbers, [H, W] or [H, W, 3], not {type(image).__name__} "
            f"of {pixels.dtype} with shape {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    if not pixels.size:
        return np.zeros(pixels.shape[:2], np.uint8)
    if pixels.dtype != np.uint8:
        pixels = _as_bytes(pixels[..., :3] if channels == 4 else pixels)
    if channels > 1:
        import cv2

        return np.asarray(cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_BGR2GRAY), np.uint8)
    return np.ascontiguousarray(pixels.reshape(pixels.shape[:2]))


def check_size(width: int, height: int, what: str = "the image") -> None:
    if max(width, height) > MAX_SIDE:
        raise EyesError(f"{what} is {width} x {height}; the limit is {MAX_SIDE} a side")


def _as_bytes(pixels: np.ndarray) -> Image:
    with np.errstate(over="ignore"):
        values = pixels.astype(np.float32)
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        values[~np.isfinite(values)] = 0
        low, high = float(values.min()), float(values.max())
    sample = np.sort(values[::8, ::8], axis=None)
    usual = float(sample[(len(sample) - 1) * 997 // 1000])
    if low < usual < low + (high - low) / _HOT:  # a few hot pixels, or a counter that the camera writes in a corner
        high = low + _HOT * (usual - low)
        np.minimum(values, high, out=values)
    # Keeping zero where it is keeps ratios of brightness, but a sensor's offset must not leave only a few grey levels.
    black = max(min(low, 0.0), low - (high - low))
    values -= black
    values *= 255 / max(high - black, 1e-30)
    values += 0.5
    return values.astype(np.uint8)
