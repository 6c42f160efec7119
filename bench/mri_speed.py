"""fMRI: the block of the real scan, and a whole decoding's time and memory beside the published recipe's.

python -m bench.mri_speed [--ants PYTHON_WITH_ANTSPYX] [--volumes 200]
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bench.timing import measure

from eyes import mri
from eyes.io.read_table import read_table
from eyes.mri.template import cut_block
from eyes.sim.fmri import Head, Person, Scanning

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"), "1")


def real_folder() -> Path:
    if not os.environ.get("EYES_TEST_DATA"):
        sys.exit("needs the real scan: set EYES_TEST_DATA to the folder of recordings")
    return Path(os.environ["EYES_TEST_DATA"], "deepmreye")


def cost(*command: object, scratch: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    os.environ.update(ONE_THREAD, TMPDIR=str(scratch))
    return measure.run(list(map(str, command)))[0][1:]


def real_block(folder: Path) -> None:
    template, start = mri.Template.load(folder), time.process_time()
    block = mri.extract_block(folder / "test_participant.nii.gz", template=template).data[template.mask]
    seconds = time.process_time() - start
    reference = np.load(folder / "reference_block.npz")["block"][template.mask]
    average = cut_block(template.image)[template.mask]
    print(f"real scan: {block.all(axis=1).sum()} of {len(block)} voxels filled, in {seconds:.1f} CPU s")
    print(f"  r with the reference block {np.corrcoef(block.ravel(), reference.ravel())[0, 1]:.3f}")
    print(f"  r with the template {np.corrcoef(block.mean(axis=1), average)[0, 1]:.3f}")
    print(f"  the template's own r with the reference block {np.corrcoef(average, reference.mean(axis=1))[0, 1]:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ants", help="a Python that has antspyx; the recipe takes minutes")
    parser.add_argument("--volumes", type=int, default=200)
    arguments, folder = parser.parse_args(), real_folder()
    real_block(folder)

    head = Head.from_scan(folder / "test_participant.nii.gz", folder)
    people = [Person(seed, head=head) for seed in range(24)]
    blocks = [person.block() for person in people]
    decoder = mri.Decoder.fit(mri.fit_basis(blocks), blocks, [person.gaze for person in people])
    person = Person(5000, Scanning(arguments.volumes), head)

    def report(name: str, seconds: float, megabytes: float, gaze: np.ndarray) -> None:
        r = mri.gaze_correlation(gaze, person.gaze, per_volume=True)
        print(f"  {name:18} {seconds:6.1f} CPU s {megabytes:6.0f} MB   r per volume {r:.3f}", flush=True)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run = scratch / "run.nii.gz"
        person.write(run)
        decoder.save(scratch / "decoder.npz")
        print(f"{arguments.volumes} volumes simulated from it ({run.stat().st_size >> 20} MB):")
        options = "-o", scratch, "--model", scratch, "--template", folder
        ours = cost(sys.executable, "-m", "eyes", "mri", "decode", run, *options, scratch=scratch)
        table = read_table(scratch / "run_gaze.csv")
        gaze = np.stack([table["x"], table["y"]], axis=1).reshape(-1, 10, 2)
        report("eyes mri decode", *ours, gaze)
        if arguments.ants:
            recipe = Path(__file__).with_name("mri_recipe.py")
            theirs = cost(arguments.ants, recipe, run, folder, scratch / "block.npy", scratch=scratch)
            their_gaze = decoder.decode(np.load(scratch / "block.npy")).gaze
            report("published recipe", *theirs, their_gaze)
            print(
                f"  {theirs[0] / ours[0]:.0f}x faster; r between the two {mri.gaze_correlation(gaze, their_gaze):.3f}"
            )


if __name__ == "__main__":
    main()
