"""The covariance of two orbits' voxels, in memory that stops growing."""

import numpy as np
import scipy  # its parts load on first use, and take half a second

from eyes.mri.block import Voxels

_HELD_ROWS = 2048
_OVERSAMPLING, _POWER_ITERATIONS = 32, 4


class OrbitCovariance:
    """Holds rows until there are too many, then folds them into products: a small corpus never pays for those."""

    def __init__(self, left_size: int, right_size: int) -> None:
        self.count = 0
        self._orbits = slice(0, left_size), slice(left_size, left_size + right_size)
        self._sum = np.zeros(left_size + right_size)
        self._rows = np.empty((_HELD_ROWS, left_size + right_size), np.float32)
        self._held = 0
        self._products: dict[tuple[int, int], Voxels] = {}

    def add(self, rows: Voxels) -> None:
        if self._held + len(rows) > _HELD_ROWS:
            self._fold()
        self._rows[self._held : self._held + len(rows)] = rows
        self._held += len(rows)
        self.count += len(rows)
        self._sum += rows.sum(axis=0, dtype=float)

    def mean(self) -> Voxels:
        return (self._sum / self.count).astype(np.float32)

    def times(self, first: int, second: int, matrix: Voxels) -> Voxels:
        """The covariance of orbit `first` with orbit `second` (0 left, 1 right; `first <= second`), times `matrix`."""
        a, b, rows, mean = self._orbits[first], self._orbits[second], self._rows[: self._held], self.mean()
        product = rows[:, a].T @ (rows[:, b] @ matrix)
        if self._products:
            product += self._products[first, second] @ matrix
        return np.asarray(product / self.count - np.outer(mean[a], mean[b] @ matrix), np.float32)

    def principal_components(self, orbit: int, count: int) -> tuple[Voxels, Voxels]:
        """The largest variances and their directions [voxels, count], by seeded subspace iteration."""
        size = len(self._sum[self._orbits[orbit]])
        space = np.random.default_rng(0).standard_normal((size, min(count + _OVERSAMPLING, size)), np.float32)
        for _ in range(_POWER_ITERATIONS + 1):
            space = scipy.linalg.qr(self.times(orbit, orbit, space), mode="economic", check_finite=False)[0]
        variances, turn = np.linalg.eigh(space.T @ self.times(orbit, orbit, space))
        return np.maximum(variances[::-1][:count], 0), space @ turn[:, ::-1][:, :count]

    def _fold(self) -> None:
        rows = self._rows[: self._held]
        for pair in (0, 0), (0, 1), (1, 1):
            product = rows[:, self._orbits[pair[0]]].T @ rows[:, self._orbits[pair[1]]]
            if pair in self._products:
                self._products[pair] += product
            else:
                self._products[pair] = product
        self._held = 0
