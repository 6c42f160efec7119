"""`eyes mri train`, `evaluate` and `calibrate`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from eyes.cli.console import print_table, say
from eyes.cli.mri.options import PUBLISHED, Jobs, Model, Overwrite, Pairs, Sources, TemplateFolder, Tr, VolumesPerRow
from eyes.cli.stopping import unwind_on_stop
from eyes.errors import EyesError
from eyes.io.files import make_folder, refuse_existing

_BASIS_HELP = "A basis.npz, its folder, or hf:OWNER/MODEL on the Hugging Face hub."


def train(
    sources: Sources,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for basis.npz and decoder.npz.")],
    basis: Annotated[str | None, typer.Option(help=f"{_BASIS_HELP} By default, one is fitted on all the runs.")] = None,
    pairs: Pairs = 32,
    units: Annotated[str, typer.Option(help="The labels' unit, if they are of one data set.")] = "arbitrary",
    volumes_per_row: VolumesPerRow = None,
    template: TemplateFolder = None,
    tr: Tr = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a basis on all the runs, without their labels, and a decoder on those that have labels.

    Labels are RUN_labels.csv (time, x, y) or BIDS eye tracking beside the run. Each study is a folder of its own.

    Example: eyes mri train unlabelled/ study-a/ study-b/ -o model
    """
    from eyes.cli.mri.inputs import NO_LABELS, Inputs
    from eyes.mri import Basis, Decoder, fit_basis

    inputs = Inputs(sources, template, tr, jobs, volumes_per_row)
    basis_path, decoder_path = output / "basis.npz", output / "decoder.npz"
    if basis and not inputs.labels:
        raise EyesError(NO_LABELS)
    for path, is_written in (basis_path, not basis), (decoder_path, bool(inputs.labels)):
        refuse_existing(path, overwrite or not is_written)
    make_folder(output)
    unwind_on_stop()
    with nullcontext() if basis else inputs.registering_once(output):
        if basis:
            fitted = Basis.load(basis)
        else:
            fitted = fit_basis((block for _, block in inputs.blocks(inputs.runs, "Fitting the basis")), on_skip=say)
            fitted.save(basis_path)
            print(f"{basis_path}: {fitted.pairs} pairs")
        if not inputs.labels:
            say(f"only the basis was fitted, because {NO_LABELS}")
            return
        decoder = Decoder.fit(fitted, *inputs.labelled("Fitting the readout"), pairs=pairs, units=units)
    decoder.save(decoder_path)
    print(f"{decoder_path}: {decoder.basis.pairs} pairs, units {decoder.units}")


def evaluate(
    sources: Sources,
    basis: Annotated[str, typer.Option(help=_BASIS_HELP)] = PUBLISHED,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A CSV file for every run's scores.")] = None,
    pairs: Pairs = 32,
    voxel_volumes: Annotated[
        int, typer.Option(min=0, max=10_000, help="Volumes that the voxel ridge learns from; 0 leaves it out.")
    ] = 3000,
    volumes_per_row: VolumesPerRow = None,
    template: TemplateFolder = None,
    tr: Tr = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Leave one data set out: Pearson r per sample and per volume, beside a plain voxel ridge.

    Example: eyes mri evaluate study-a/ study-b/ study-c/ --basis model -o scores.csv
    """
    from eyes import mri
    from eyes.cli.mri.inputs import Inputs
    from eyes.io.table import Table
    from eyes.mri.study import dataset_of

    inputs = Inputs(sources, template, tr, jobs, volumes_per_row)
    labelled = inputs.labelled("Reading")
    if len(set(map(dataset_of, inputs.labels))) < 2:
        raise EyesError("leaving one data set out needs labelled runs in at least two folders, one for each study")
    if output:
        refuse_existing(output, overwrite)
        make_folder(output.parent)
    result = mri.evaluate(mri.Basis.load(basis), *labelled, pairs=pairs, voxel_volumes=voxel_volumes)
    if output:
        result.runs.write_csv(output)
    scores = result.datasets
    print_table(
        Table({name.replace("_", " "): column for name, column in scores.items()}), "Pearson r of the median run"
    )


def calibrate(
    sources: Sources,
    output: Annotated[Path, typer.Option("--output", "-o", help="The calibrated decoder's .npz file, or its folder.")],
    model: Model = PUBLISHED,
    labels: Annotated[
        Path | None, typer.Option(help="One table of targets for all the runs, in place of their own.")
    ] = None,
    units: Annotated[str, typer.Option(help="The labels' unit.")] = "deg",
    volumes_per_row: VolumesPerRow = None,
    template: TemplateFolder = None,
    tr: Tr = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a gain and an offset per axis, so that the decoder gives degrees.

    Use runs of the task that you will decode: the gain holds only where gaze spreads as widely as in these.

    Example: eyes mri calibrate tracked/ -o calibrated.npz
    """
    from eyes.cli.mri.inputs import Inputs
    from eyes.io.table import Table
    from eyes.mri import Decoder

    inputs = Inputs(sources, template, tr, jobs, volumes_per_row)
    if labels:
        inputs.labels = dict.fromkeys(inputs.runs, labels)
    blocks, gazes, _ = inputs.labelled("Calibrating")
    output = output / "decoder.npz" if output.is_dir() else output
    refuse_existing(output, overwrite)
    make_folder(output.parent)
    decoder = Decoder.load(model).calibrate(blocks, gazes, units=units)
    decoder.save(output)
    lines = zip("xy", decoder.gain, decoder.offset, strict=True)  # type: ignore[arg-type]
    print_table(Table.from_rows({"axis": a, "gain": gain, f"offset ({units})": offset} for a, gain, offset in lines))
