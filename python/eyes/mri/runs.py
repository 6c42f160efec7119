"""Whatever stands for a run (an array, an `EyeBlock`, a NIfTI file or DeepMReye's HDF5 file) as an `EyeBlock`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.io.files import PathLike
from eyes.mri.block import MIN_VOLUMES, SHAPE, EyeBlock, as_block, check_volumes
from eyes.mri.extract import extract_block
from eyes.mri.study import TR_RANGE, repetition_time
from eyes.mri.template import Template

Run = EyeBlock | ArrayLike | PathLike


def load_run(
    run: Run,
    name: str = "the eye block",
    *,
    template: Template | PathLike | None = None,
    tr: float | None = None,
    qa: PathLike | None = None,
) -> EyeBlock:
    """`name` is for a bare array; the other options are those of `extract_block`."""
    if isinstance(run, str | os.PathLike):
        try:
            if not is_hdf5(run):
                return extract_block(run, template=template, tr=tr, qa=qa, min_volumes=MIN_VOLUMES)
            block = _read_hdf5(Path(run).expanduser())
        except MemoryError as error:
            raise EyesError(f"{run}: there is not enough memory to read it") from error
    else:
        block = as_block(run, name)
    if tr is None:
        return block
    return EyeBlock(block.data, repetition_time(Path(block.name), None, tr), block.name, block.is_normalised)


def is_hdf5(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".h5"


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    with needs_extra("mri"):
        import h5py

    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError, AttributeError, TypeError, ValueError) as error:
        cause = "not an HDF5 file with an eye_block" if path.exists() else "no such file"
        raise EyesError(f"{path}: {cause}") from error


def _read_hdf5(path: Path) -> EyeBlock:
    """DeepMReye publishes its blocks already normalised."""
    with open_hdf5(path) as file:
        data, tr = file["eye_block"], float(file.attrs.get("repetition_time", 0))
        if data.shape[:-1] != SHAPE or data.dtype.kind not in "iuf":
            raise EyesError(f"{path}: eye_block is {data.dtype} {list(data.shape)}, not numbers [47, 29, 18, volumes]")
        check_volumes(data.shape[-1], str(path))
        values = data.astype("f4")[...]
    is_normalised = bool((values < 0).sum() > 0.25 * (values != 0).sum())  # a raw image has few negative values, if any
    return EyeBlock(values, tr if TR_RANGE[0] <= tr <= TR_RANGE[1] else None, str(path), is_normalised)
