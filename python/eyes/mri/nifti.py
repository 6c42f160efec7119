"""Reads NIfTI files a volume at a time, so that a run is never whole in memory."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from gzip import BadGzipFile
from pathlib import Path

import nibabel
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.maths.arrays import Floats
from eyes.mri.block import Voxels

MAX_VOXELS = 40_000_000  # in a volume: a whole head at 0.7 mm
MAX_RUN_VOXELS = 20_000_000_000  # in all volumes: 3,000 of a whole head at 1 mm
_MAX_OFFSET = 1 << 28  # bytes of extensions before the voxels
_SECONDS = {8: 1, 16: 1e-3, 24: 1e-6}  # by NIfTI's unit codes
_MILLIMETRES = {1: 1e3, 3: 1e-3}


class Scan:
    """A NIfTI file whose header has been checked."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        with _reading(self.path):
            header = _header(self.path)
            shape, dtype, scaling = header.get_data_shape(), header.get_data_dtype(), header.get_slope_inter()
            offset = max(header.get_data_offset(), header.single_vox_offset)
            self.affine = _affine(header, self.path)
        if len(shape) < 3 or math.prod(shape[4:]) != 1 or min(shape) < 1 or dtype.kind not in "iuf":
            raise EyesError(f"{path}: holds {dtype} of shape {list(shape)}, not volumes of real numbers")
        self.shape: tuple[int, ...] = shape[:3]
        self.volume_count = math.prod(shape[3:])
        if math.prod(self.shape) > MAX_VOXELS:
            raise EyesError(f"{path}: a volume has more than the limit of {MAX_VOXELS:,} voxels")
        if math.prod(shape) > MAX_RUN_VOXELS:
            raise EyesError(f"{path}: its volumes together have more than the limit of {MAX_RUN_VOXELS:,} voxels")
        if offset > _MAX_OFFSET:
            raise EyesError(f"{path}: its header is longer than the limit of {_MAX_OFFSET >> 20} MB")
        seconds = _SECONDS.get(int(header["xyzt_units"]) & 56)
        self.header_tr = round(float(header["pixdim"][4]) * (seconds or 1), 6)
        self.states_tr = bool(seconds) or self.header_tr != 1  # writers leave a 1 without a unit where they know none
        self._layout = ((*self.shape, self.volume_count), dtype, offset, scaling[0] or 1.0, scaling[1] or 0.0)

    def volumes(self, count: int | None = None) -> Iterator[Voxels]:
        """Each volume in turn, or the first `count`, with zero for whatever is not a number."""
        with _reading(self.path), ImageOpener(str(self.path)) as file:
            data = ArrayProxy(file.fobj, self._layout, mmap=False)
            for index in range(count or self.volume_count):
                volume = np.asarray(data[..., index], np.float32)
                yield volume if np.isfinite(volume).all() else np.nan_to_num(volume, nan=0, posinf=0, neginf=0)
            file.read(1)  # gzip checks its checksum only on reaching the end


def read_volume(path: PathLike) -> tuple[Voxels, Floats]:
    """The first volume and its affine."""
    scan = Scan(path)
    return next(scan.volumes()), scan.affine


def _header(path: Path) -> nibabel.Nifti1Header:
    """Without the extensions, which `nibabel.load` would read whole, whatever size they claim."""
    start = b""
    with suppress(BadGzipFile), ImageOpener(str(path)) as file:
        start = file.read(nibabel.Nifti2Header.sizeof_hdr)
    for kind in nibabel.Nifti1Header, nibabel.Nifti2Header:
        if kind.may_contain_header(start) and (header := kind(start[: kind.sizeof_hdr]))["magic"] == kind.single_magic:
            return header
    raise HeaderDataError


def _affine(header: nibabel.Nifti1Header, path: Path) -> Floats:
    """From voxels to millimetres: the sform, else the qform."""
    if not (header["sform_code"] or header["qform_code"]):
        raise EyesError(f"{path}: the header has no orientation, so left cannot be told from right")
    affine = np.array(header.get_best_affine(), float)
    affine[:3] *= _MILLIMETRES.get(int(header["xyzt_units"]) & 7, 1)
    if not np.isfinite(affine).all() or not np.linalg.det(affine):
        raise EyesError(f"{path}: the header's orientation is damaged")
    if header["qform_code"] and np.linalg.det(affine) * header["pixdim"][0] < 0:  # that is the qform's handedness
        raise EyesError(f"{path}: the header's qform and sform disagree on which side is left; correct the wrong one")
    return affine


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise EyesError(f"{path}: no such file") from error
    except HeaderDataError as error:
        raise EyesError(f"{path}: not a NIfTI file (.nii or .nii.gz)") from error
    except (OSError, EOFError, ValueError, OverflowError, zlib.error) as error:
        raise EyesError(f"{path}: {getattr(error, 'strerror', None) or 'the file is cut short or damaged'}") from error
