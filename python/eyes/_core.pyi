from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Point = tuple[float, float]

PATCH_REACHES: list[float]

class Finder:
    def __init__(self, max_side: int) -> None: ...
    def find(self, image: object, t: object, /) -> tuple[Any, ...] | int | None:
        """A Pupil's fields, or the number of the reason for none.

        None unless `image` is rows of adjacent bytes, up to `max_side` either way, and `t` is a float or None.
        """
    def searcher(self) -> Any:
        """A capsule for `_gaze.Unattended`."""
    def find_all(self, images: NDArray[Any], times: Sequence[float]) -> list[tuple[Any, ...] | int] | None:
        """The same for [N, H, W] images."""

def looks(image: NDArray[np.uint8]) -> list[tuple[float, float, float, float, float, float]]:
    """Every guess (x, y, a, b, angle, log odds) that the network read in a search of the whole image."""

def ring_patch(
    image: NDArray[np.uint8], x: float, y: float, a: float, b: float, angle: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The network's input [channels, rays] for a guess, and the rays [2, rays] from its centre to its outline."""

def fit_ellipse(
    points: ArrayLike, tolerance: float, seed: int = 1
) -> tuple[float, float, float, float, float, NDArray[np.bool_]] | None:
    """The robust (x, y, a, b, angle in degrees, inliers) through [N, 2] points; inliers are within `tolerance`."""

def glint_pair(glints: Sequence[_Point]) -> tuple[_Point, _Point] | None:
    """Of the first four glints, the first two that stand one above the other, or else the first two."""
