"""Resampling as one sparse matrix, built once for a run and applied to all its volumes."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import scipy  # its parts load on first use, and take half a second
from nibabel.affines import apply_affine
from numpy.typing import NDArray

from eyes.maths.arrays import Floats
from eyes.mri.block import Mask, Voxels

# The published recipe interpolates twice more on the 2 mm grid, which adds a variance of 2 * 2^2 / 6 along each axis.
# Its decoder was trained on that blur, so each voxel averages the corners of a cube with the same variance.
_BLUR_OFFSETS = np.sqrt(4 / 3) * np.array(list(product((-1, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Sampler:
    """Takes the few voxels of a scan that the block needs to the block's voxels."""

    sources: NDArray[np.intp]  # sorted indices into a volume, flattened in NIfTI's order (x fastest)
    weights: Any  # sparse [mask voxels, sources]; a voxel outside the field of view has none

    @classmethod
    def at(cls, points: Floats, axes: Floats, affine: Floats, shape: tuple[int, ...]) -> Self:
        """`points` are in scan millimetres, and `axes` [3, 3] takes a step in the template to one in the scan."""
        voxel_from_world = np.linalg.inv(affine)
        seen = np.flatnonzero(in_view(points, affine, shape))
        at = apply_affine(voxel_from_world, points[seen, None] + _BLUR_OFFSETS @ axes.T).reshape(-1, 3)
        at = np.clip(at, 0, np.subtract(shape, 1))
        low = np.minimum(at.astype(np.intp), np.subtract(shape, 2))
        shares = np.stack([1 - (at - low), at - low]).astype(np.float32)
        corners = list(product((0, 1), repeat=3))
        values = np.stack([shares[x, :, 0] * shares[y, :, 1] * shares[z, :, 2] for x, y, z in corners], axis=1)
        strides = np.array([1, shape[0], shape[0] * shape[1]])
        sources, columns = np.unique((low @ strides)[:, None] + corners @ strides, return_inverse=True)
        rows = np.repeat(seen, len(_BLUR_OFFSETS) * len(corners))
        entries = (values.ravel() / len(_BLUR_OFFSETS), (rows, columns.ravel()))
        return cls(sources, scipy.sparse.csr_array(entries, shape=(len(points), len(sources))))

    def apply(self, values: Voxels) -> Voxels:
        """[..., sources] to [..., mask voxels]."""
        return np.asarray(self.weights @ values.T).T

    def sample(self, volume: Voxels) -> Voxels:
        return self.apply(volume.ravel("F")[self.sources])


def in_view(points: Floats, affine: Floats, shape: tuple[int, ...]) -> Mask:
    at = apply_affine(np.linalg.inv(affine), points)
    return np.asarray(((at >= -0.5) & (at <= np.subtract(shape, 0.5))).all(axis=-1))
