"""Leave one data set out: the basis and its readout, beside a plain ridge on the voxels."""

import tempfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.io.table import Table
from eyes.maths.arrays import Floats
from eyes.maths.bootstrap import bootstrap_interval
from eyes.maths.ridge import fit_ridge
from eyes.mri.basis import Basis
from eyes.mri.block import Voxels
from eyes.mri.metrics import gaze_correlation
from eyes.mri.readout import PAIRS, fit_readout, labelled_runs, read_out, standard_targets, with_context
from eyes.mri.runs import Run
from eyes.mri.template import Template

VOXEL_VOLUMES = 3000  # the voxel ridge's time grows with the cube of this
_VOXEL_PENALTIES = np.logspace(0, 6, 13)
_SCORES = ("r_sample", "r_volume", "voxel_r_sample", "voxel_r_volume", "confidence")


@dataclass(frozen=True)
class Evaluation:
    """Pearson's r with the labels, averaged over x and y, per sample and per volume."""

    runs: Table  # a row for each run, scored by readouts that never saw its data set

    @property
    def datasets(self) -> Table:
        """Each data set's median run, with a 95 % interval for `r_volume`; last, the median of the data sets."""
        groups = {name: self.runs.select(self.runs["dataset"] == name) for name in dict.fromkeys(self.runs["dataset"])}
        rows = [_summary(name, group.row_count, group) for name, group in groups.items()]
        return Table.from_rows([*rows, _summary("median", self.runs.row_count, Table.from_rows(rows))])


def evaluate(
    basis: Basis,
    blocks: Iterable[Run],
    labels: Iterable[ArrayLike],
    datasets: Iterable[Hashable],
    *,
    pairs: int = PAIRS,
    voxel_volumes: int = VOXEL_VOLUMES,
    template: Template | PathLike | None = None,
) -> Evaluation:
    """Refits the readout without each data set in turn, and scores every run of that one.

    The voxel ridge learns from at most `voxel_volumes` evenly spread volumes; 0 leaves it out. Runs are read once,
    and their voxels wait in a temporary file, not in memory.
    """
    basis = basis.first(pairs)
    features, gazes, names, rows = [], [], [], []
    with tempfile.TemporaryFile() as spool:
        for block, gaze, name in labelled_runs(blocks, labels, datasets, template):
            voxels = block.voxels(basis.mask)
            if voxel_volumes > 0:
                _spool(spool, voxels)
            features.append(with_context(basis.project(voxels)))
            gazes.append(gaze)
            names.append(name)
            rows.append({"dataset": name, "run": block.name, **dict.fromkeys(_SCORES, np.nan)})
        if len(set(names)) < 2:
            raise EyesError(f"leaving one data set out needs at least two of them, not {len(set(names))}")
        targets = standard_targets(gazes, names)[0]
        for held_out in dict.fromkeys(names):
            train = [index for index, name in enumerate(names) if name != held_out]
            test = [index for index, name in enumerate(names) if name == held_out]
            readout = fit_readout(
                [features[i].mean(axis=0) for i in train], [gazes[i] for i in train], [names[i] for i in train]
            )
            for index in test:
                orbits = read_out(features[index], *readout)
                rows[index] |= _scores("r", orbits.mean(axis=0), gazes[index])
                rows[index]["confidence"] = gaze_correlation(*orbits)
            if voxel_volumes > 0:
                sizes = list(map(len, gazes))
                usable = np.flatnonzero((np.repeat(names, sizes) != held_out) & ~np.isnan(targets[:, 0]))
                chosen = usable[np.linspace(0, len(usable) - 1, min(voxel_volumes, len(usable))).astype(int)]
                readout = _fit_voxel_ridge(_picked(_replay(spool, len(rows)), chosen), targets[chosen])
                for index, voxels in enumerate(_replay(spool, len(rows))):
                    if index in test:
                        rows[index] |= _scores("voxel_r", read_out(voxels, *readout), gazes[index])
    return Evaluation(Table.from_rows(rows))


def _spool(spool: IO[bytes], voxels: Voxels) -> None:
    try:
        np.save(spool, voxels.astype(np.float16))
    except OSError as error:
        raise EyesError(f"{tempfile.gettempdir()}: no room for the runs' voxels; name a folder in TMPDIR") from error


def _replay(spool: IO[bytes], runs: int) -> Iterator[Voxels]:
    spool.seek(0)
    return (np.load(spool) for _ in range(runs))


def _picked(runs: Iterable[Voxels], chosen: Sequence[int] | np.ndarray) -> Voxels:
    """The volumes at the sorted positions `chosen`, counting through all runs."""
    picked, start, positions = [], 0, np.asarray(chosen)
    for voxels in runs:
        picked.append(voxels[positions[(positions >= start) & (positions < start + len(voxels))] - start])
        start += len(voxels)
    return np.concatenate(picked, dtype=np.float32)


def _fit_voxel_ridge(voxels: Voxels, targets: Floats) -> tuple[Floats, Floats]:
    """Ridge sees its rows only through their inner products, so a square matrix with the same ones can stand in."""
    products = (voxels @ voxels.T).astype(float)
    square = np.linalg.cholesky(products + 1e-4 * products.diagonal().mean() * np.eye(len(products)))
    ridge = fit_ridge(square, targets, _VOXEL_PENALTIES)
    return ((targets - ridge.predict(square)) / ridge.penalty).T @ voxels.astype(float), ridge.intercept


def _scores(prefix: str, decoded: Floats, measured: Floats) -> dict[str, float]:
    return {
        f"{prefix}_sample": gaze_correlation(decoded, measured),
        f"{prefix}_volume": gaze_correlation(decoded, measured, per_volume=True),
    }


def _summary(name: str, runs: int, scores: Table) -> dict[str, object]:
    known = {score: scores[score][np.isfinite(scores[score])] for score in _SCORES}
    medians = {score: np.median(values) if len(values) else np.nan for score, values in known.items()}
    low, high = bootstrap_interval(known["r_volume"])
    return {"dataset": name, "runs": runs, **medians, "r_volume_low": low, "r_volume_high": high}
