"""From a run on disk to its eye block, in one pass over the file."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import scipy  # its parts load on first use, and take half a second
from nibabel.affines import apply_affine
from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.io.files import PathLike, replacing
from eyes.maths.arrays import Floats
from eyes.mri.block import EyeBlock, Voxels, check_volumes, orbit_indices, unmask
from eyes.mri.metrics import pearson
from eyes.mri.nifti import Scan
from eyes.mri.sampling import Sampler, in_view
from eyes.mri.study import repetition_time
from eyes.mri.template import GRID, WORLD_FROM_GRID, Template, as_template, cut_block

if TYPE_CHECKING:
    from eyes.mri.register import Registration

MIN_EYE_MATCH = 0.5  # before the warp, which could make much look like an eye
MIN_EYEBALL_SEEN = 0.9
_STRETCH_RANGE = (0.4, 1.8)
_MAX_TURN = 60  # degrees; a header that is further off may have left and right swapped too, which no fit can see
_MIN_VOXELS_ACROSS = 8
_FIRST_VOLUMES = 5  # for a rough registration
_MARGIN = 10.0  # millimetres that the final one may differ from it
_MAX_KEPT = 1 << 27  # values; a run with more around its eyes is read twice instead
_NOTHING = np.empty(0, np.intp)


def extract_block(
    path: PathLike,
    *,
    template: Template | PathLike | None = None,
    tr: float | None = None,
    qa: PathLike | None = None,
    min_volumes: int = 2,
) -> EyeBlock:
    """Registers a 4-D NIfTI run and cuts out its raw eye block, or says why its eyes cannot be used.

    `tr` (seconds) overrides the BIDS sidecar and the header. `qa` names a picture of the mask on the mean volume, which
    is drawn for a refused registration too.
    """
    scan = Scan(path)
    if scan.volume_count == 1:
        raise EyesError(f"{path}: a 3-D image; gaze needs a 4-D run")
    check_volumes(scan.volume_count, str(path), min_volumes)
    if min(scan.shape) < _MIN_VOXELS_ACROSS:
        raise EyesError(f"{path}: only {min(scan.shape)} slices, which cannot hold the eyes")
    tr = repetition_time(scan.path, scan.header_tr, tr, is_stated=scan.states_tr)
    template = as_template(template)
    with needs_extra("mri"):
        from eyes.mri.register import register

    # The first volumes say roughly where the eyes are, so only their surroundings need to be kept of the others.
    mean, values = _read(scan, kept := _NOTHING, min(_FIRST_VOLUMES, scan.volume_count))
    found = register(mean, scan.affine, template, warp=False)
    if found and found.fits_head:
        mean, values = _read(scan, kept := _surroundings(found, scan), scan.volume_count)
        found = register(mean, scan.affine, template)
    if found is None:
        raise EyesError(f"{path}: registration failed: the image shows no head")
    sampler = Sampler.at(found.points, found.eyes[:3, :3], scan.affine, scan.shape)
    if qa is not None:
        _draw(Path(qa), scan, mean, found, unmask(sampler.sample(mean)[None], template.mask)[..., 0], template)
    if problem := _problem(scan, mean, found, template):
        raise EyesError(f"{path}: {problem}")
    if np.isin(sampler.sources, kept).all():
        columns = np.searchsorted(kept, sampler.sources)
        rows = (sampler.apply(volume[columns]) for volume in values)
    else:
        rows = (sampler.sample(volume) for volume in scan.volumes())
    mask = template.mask
    return EyeBlock(unmask(np.fromiter(rows, (np.float32, mask.sum()), scan.volume_count), mask), tr, str(path))


def _surroundings(found: "Registration", scan: Scan) -> NDArray[np.intp]:
    near = np.zeros(scan.shape, bool)
    points = found.points[in_view(found.points, scan.affine, scan.shape)]
    at = np.rint(apply_affine(np.linalg.inv(scan.affine), points)).astype(int)
    near[tuple(np.clip(at, 0, np.subtract(scan.shape, 1)).T)] = True
    reach = np.minimum(np.ceil(_MARGIN / np.linalg.norm(scan.affine[:3, :3], axis=0)) + 1, scan.shape)
    kept = np.flatnonzero(scipy.ndimage.maximum_filter(near, 2 * reach.astype(int) + 1).ravel("F"))
    return kept if len(kept) * scan.volume_count <= _MAX_KEPT else _NOTHING


def _read(scan: Scan, kept: NDArray[np.intp], count: int) -> tuple[Voxels, Voxels]:
    """The mean of the first `count` volumes, and their [count, kept voxels]."""
    mean = np.zeros(scan.shape, np.float32, order="F")
    values = np.empty((count, len(kept)), np.float32)
    for index, volume in enumerate(scan.volumes(count)):
        mean += volume
        values[index] = volume.ravel("F")[kept]
    mean /= count
    return mean, values


def _problem(scan: Scan, mean: Voxels, found: "Registration", template: Template) -> str | None:
    if not found.fits_head:
        return f"registration failed: the image does not match the template's head (r = {found.head_match:.2f})"
    if not _is_plausible(found.eyes):
        return "registration failed: the eyes fit only when far turned or stretched; check the header's orientation"
    points = apply_affine(found.eyes, template.points())
    seen = Sampler.at(points, found.eyes[:3, :3], scan.affine, scan.shape).sample(mean)
    expected, eyeballs = cut_block(template.image)[template.mask], template.eyeballs()
    orbits = dict(zip(("left", "right"), orbit_indices(template.mask), strict=True))
    for side, orbit in orbits.items():
        eyeball = orbit[eyeballs[orbit]]
        if (share := in_view(points[eyeball], scan.affine, scan.shape).mean()) < MIN_EYEBALL_SEEN:
            return f"{1 - share:.0%} of the {side} eye is outside the field of view; --qa shows where it should be"
        if (share := np.mean(seen[eyeball] != 0)) < MIN_EYEBALL_SEEN:
            return f"{1 - share:.0%} of the {side} eye is blank; use the run from before skull stripping or defacing"
    for side, orbit in orbits.items():
        if not (match := pearson(seen[orbit], expected[orbit])) >= MIN_EYE_MATCH:
            return (
                f"registration failed: the {side} eye does not match the template (r = {match:.2f}, below "
                f"{MIN_EYE_MATCH}); check that the eyes have signal and that the header's orientation is right"
            )
    return None


def _is_plausible(affine: Floats) -> bool:
    u, stretches, vt = np.linalg.svd(affine[:3, :3])
    is_upright = np.trace(u @ vt) > 1 + 2 * np.cos(np.radians(_MAX_TURN))  # a mirror image's trace is at most 1
    return bool(is_upright and _STRETCH_RANGE[0] < stretches[-1] and stretches[0] < _STRETCH_RANGE[1])


def _draw(path: Path, scan: Scan, mean: Voxels, found: "Registration", block: Voxels, template: Template) -> None:
    from eyes.plots.mri import registration_figure

    scan_from_grid = np.linalg.inv(scan.affine) @ found.eyes @ WORLD_FROM_GRID
    aligned = scipy.ndimage.affine_transform(mean, scan_from_grid, output_shape=GRID, order=1, cval=np.nan)
    figure = registration_figure(aligned, template.small_mask, block, scan.path.name)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100)
