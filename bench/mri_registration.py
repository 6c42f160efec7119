"""The real fMRI scan, changed as other scanners and mistakes would change it: which runs register, which are refused.

python -m bench.mri_registration
"""

import tempfile
import warnings
from pathlib import Path

import nibabel
import numpy as np
from bench.mri_speed import real_folder
from scipy import ndimage
from scipy.spatial.transform import Rotation

from eyes import EyesError, mri

Case = tuple[np.ndarray, np.ndarray]  # a volume and its affine


def move(turn: object = (0, 0, 0), shift: object = (0, 0, 0), scale: float = 1) -> np.ndarray:
    return nibabel.affines.from_matvec(Rotation.from_rotvec(turn, degrees=True).as_matrix() * scale, shift)


def cases(volume: np.ndarray, affine: np.ndarray) -> tuple[dict[str, Case], dict[str, Case]]:
    """Those that should register, and those that should be refused."""
    rng, grid = np.random.default_rng(1), np.indices(volume.shape).astype(float)
    across = grid / np.reshape(volume.shape, (3, 1, 1, 1)) - 0.5
    near_eyes = np.exp(-((((grid[1] - 64) / 16) ** 2 + ((grid[2] - 9) / 11) ** 2) ** 2))

    def slices(first: int, stop: int) -> Case:
        return volume[:, :, first:stop], affine @ move(shift=(0, 0, first))

    def erased(where: object, noise: float) -> Case:
        changed = volume.copy()
        changed[where] = rng.rayleigh(noise, changed[where].shape)
        return changed, affine

    def distorted(voxels: float) -> Case:
        return ndimage.map_coordinates(volume, [grid[0], grid[1] - voxels * near_eyes, grid[2]], order=1), affine

    coarse = ndimage.affine_transform(ndimage.gaussian_filter(volume, 0.6), [1.65] * 3, 0, (51, 51, 37), order=1)
    good = {
        "origin 20 cm off": (volume, move(shift=(-120, 130, -90)) @ affine),
        "chin up 40 degrees": (volume, move((40, 0, 0)) @ affine),
        "chin down 40 degrees": (volume, move((-40, 0, 0)) @ affine),
        "turned and tilted": (volume, move((-10, -20, 20)) @ affine),
        "a child's head": (volume, move(scale=0.8) @ affine),
        "a large head": (volume, move(scale=1.2) @ affine),
        "4 mm voxels": (coarse, affine @ move(scale=1.65)),
        "bright front": (volume * np.exp(2 * across[1]), affine),
        "bright back and side": (volume * np.exp(across[0] - 2.5 * across[1]), affine),
        "heavy noise": (np.hypot(volume + rng.normal(0, 60, volume.shape), rng.normal(0, 60, volume.shape)), affine),
        "background set to zero": (volume * (volume > 30), affine),
        "eyes 12 mm forward": distorted(5),
        "eyes 12 mm back": distorted(-5),
        "72 mm slab": slices(0, 30),
        "46 mm slab": slices(1, 20),
    }
    bad = {
        "eyes half out of view": slices(8, 60),
        "eyes out of view": slices(18, 60),
        "top of the brain only": slices(35, 60),
        "one side only": (volume[:46], affine),
        "defaced": erased(np.s_[:, 56:, :16], 0),
        "one eye missing": erased(np.s_[42:, 54:, :16], 15),
        "back to front": (volume[:, ::-1], affine),
        "upside down": (volume[:, :, ::-1], affine),
        "axes swapped": (volume.transpose(1, 0, 2), affine),
        "a water phantom": (500.0 * ((across**2).sum(axis=0) < 0.12) + rng.rayleigh(10, volume.shape), affine),
        "noise": (rng.rayleigh(10, volume.shape), affine),
    }
    return good, bad


def main() -> None:
    warnings.filterwarnings("ignore", ".*placeholder")  # the real scan states no TR
    folder = real_folder()
    template, image = mri.Template.load(folder), nibabel.load(folder / "test_participant.nii.gz")
    reference = np.load(folder / "reference_block.npz")["block"][template.mask].mean(axis=1)
    groups = cases(image.get_fdata().mean(axis=3), image.affine)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "run.nii")
        for title, group in zip(("should register", "should be refused"), groups, strict=True):
            print(title)
            for name, (volume, affine) in group.items():
                nibabel.save(nibabel.Nifti1Image(np.stack([volume] * 2, axis=3, dtype=np.float32), affine), path)
                try:
                    block = mri.extract_block(path, template=template).data[template.mask][:, 0]
                    outcome = f"r with the reference block {np.corrcoef(block, reference)[0, 1]:.3f}"
                except EyesError as error:
                    outcome = f"refused{str(error).removeprefix(str(path))}"
                print(f"  {name:24} {outcome}", flush=True)


if __name__ == "__main__":
    main()
