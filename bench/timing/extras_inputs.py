"""The inputs of the webcam and fMRI extras. Their libraries are imported only when an input is made."""

import os
import shutil
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from bench.timing.measure import Skip, made, run

import eyes

LAST_DOT = (0.85, 0.85)
LAG = 0.085  # seconds
VOLUMES, LAP = 60, 150  # of a study's runs, and of the whole-head run that a longer one repeats


@made(".task", sized=False)
def face_model(path, _):
    model = Path(os.environ.get("EYES_TEST_DATA", ""), "face-landmarker/face_landmarker.task")
    if not model.is_file():
        raise Skip("needs face-landmarker in EYES_TEST_DATA")
    shutil.copyfile(model, path)


@made(".png", sized=False)
def photo(path, _):
    try:
        import skimage.data
    except ImportError:
        raise Skip("needs scikit-image's astronaut") from None
    cv2.imwrite(str(path), skimage.data.astronaut()[..., ::-1])


@made(sized=False)
def sitting(path, inputs):
    """A calibration's video and targets, and the calibration as me.json."""
    model = f"--face-model {inputs['face_model']}"
    run(f"eyes webcam simulate {inputs['photo']} -o {path} --rate 8 {model}")
    options = f"--targets {path}/targets.csv --features geometry --smoothing 1 --save-calibration {path}/me.json"
    run(f"eyes webcam track {path}/video.avi {options} {model}")


def _film(path, inputs, point, frames):
    """Half a second of the face looking at `point`, again and again."""
    from eyes.sim.face_video import puppet_from, write_video

    puppet = puppet_from(inputs["photo"], inputs["face_model"])
    lap = [puppet.render(point) for _ in range(15)]
    write_video(path, ((number / 30, lap[number % 15]) for number in range(frames)), 30, puppet.size)


@made(".avi")
def face_video(path, inputs):
    _film(path, inputs, LAST_DOT, inputs.n)


@made(".avi", sized=False)
def lens_video(path, inputs):
    _film(path, inputs, (0.5, 0.0), 15)


@made(".json", sized=False)
def classifier(path, inputs):
    videos = f"--contact {inputs['lens_video']} --away {inputs['usual_face_video']}"
    run(f"eyes contact train {videos} -o {path} --face-model {inputs['face_model']}")


@made(".csv")
def people(path, inputs):
    """Nine features of each of Columbia Gaze's 105 pictures a person."""
    grid = np.array(list(product(range(inputs.n), range(-30, 31, 15), (-10, 0, 10), range(-15, 16, 5))))
    values = np.random.default_rng(0).normal(0, 2, (9, len(grid)))
    values[:2] += np.abs(grid[:, 2:].T)
    files = [f"{person:04d}_2m_{pose}P_{v}V_{h}H.jpg" for person, pose, v, h in grid]
    eyes.Table({"file": np.array(files)} | {f"f{number}": row for number, row in enumerate(values)}).write_csv(path)


@made(".npz")
def flashes(path, inputs):
    from eyes.sim.face_light import film_flips

    flips = eyes.webcam.flip_schedule(inputs.n, seed=0)
    np.savez(path, *flips, *film_flips(*flips, LAG))


@made()
def crops(path, inputs):
    from eyes.sim.mirror import MirrorEye

    path.mkdir()
    eye = MirrorEye(seed=1)
    for number, point in enumerate(np.random.default_rng(0).uniform(0.1, 0.9, (inputs.n, 2))):
        cv2.imwrite(str(path / f"{number}.png"), eye.render(point).image)


def person(seed, volumes):
    from eyes.sim.fmri import Person, Scanning

    return Person(seed, Scanning(volumes))


@made(sized=False)
def template(path, _):
    """The drawn head's, under DeepMReye's names."""
    import nibabel

    drawn, grid = person(0, 1).head.template, nibabel.affines.from_matvec(np.diag([-2, 2, 2]), (90, -126, -72))
    path.mkdir()
    for name, image in {
        "dme_template": drawn.image,
        "eyemask_big": drawn.big_mask,
        "eyemask_small": drawn.small_mask,
    }.items():
        nibabel.save(nibabel.Nifti1Image(image.astype(np.float32), grid.astype(float)), path / f"{name}.nii")


@made(sized=False)
def model(path, _):
    blocks, labels = zip(*((one.block(), one.gaze) for one in (person(seed, 96) for seed in range(6))), strict=True)
    path.mkdir()
    (basis := eyes.mri.fit_basis(blocks)).save(path / "basis.npz")
    eyes.mri.Decoder.fit(basis, blocks, labels).save(path / "decoder.npz")


@made(".nii.gz")
def bold(path, inputs):
    import nibabel

    if inputs.n == LAP:
        person(100, LAP).write(path)
        return
    lap = nibabel.load(inputs.kept("usual_bold"))
    nibabel.save(nibabel.Nifti1Image(np.tile(lap.dataobj, inputs.n // LAP), lap.affine, lap.header), path)


@made()
def studies(path, inputs):
    """Two studies of labelled blocks, in DeepMReye's HDF5 files."""
    import h5py

    for number in range(inputs.n):
        one, folder = person(200 + number, VOLUMES), path / "ab"[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        with h5py.File(folder / f"{number}.h5", "w") as file:
            file["eye_block"], file["labels"] = one.block(), one.gaze
