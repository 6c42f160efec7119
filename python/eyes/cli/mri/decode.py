"""`eyes mri decode`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from eyes.cli.console import print_table, say
from eyes.cli.mri.options import PUBLISHED, Jobs, Model, Overwrite, Sources, TemplateFolder, Tr
from eyes.errors import EyesError

_LOW_CONFIDENCE = 0.3


class Format(StrEnum):
    CSV = "csv"
    BIDS = "bids"


def decode(
    sources: Sources,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")],
    model: Model = PUBLISHED,
    qa: Annotated[bool, typer.Option("--qa", help="Draw the eye mask on each run's mean volume.")] = False,
    form: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="By default BIDS for a BIDS folder, else CSV."),
    ] = None,
    template: TemplateFolder = None,
    tr: Tr = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Decode ten gaze samples a volume, with the two orbits' agreement as confidence.

    Example: eyes mri decode sub-01_task-movie_bold.nii.gz -o gaze --qa
    """
    from eyes.cli.mri.inputs import Inputs
    from eyes.cli.mri.results import Results
    from eyes.io.files import make_folder, refuse_existing
    from eyes.io.table import Table
    from eyes.mri import Decoder
    from eyes.mri.study import is_bids_run

    inputs = Inputs(sources, template, tr, jobs)
    as_bids = form is Format.BIDS if form else all(map(Path.is_dir, sources)) and all(map(is_bids_run, inputs.runs))
    results = Results(output, sources, inputs.runs, as_bids, model if model.startswith("hf:") else Path(model).name)
    decoder = Decoder.load(model)
    make_folder(output, private=not as_bids)

    def decode_one(run: Path) -> dict[str, Any]:
        refuse_existing(results.gaze_path(run), overwrite)
        if qa:
            make_folder(results.qa_path(run).parent)
        decoding = decoder.decode(run, template=inputs.template, tr=tr, qa=results.qa_path(run) if qa else None)
        results.write(run, decoding, overwrite)
        facts = {"volumes": len(decoding.gaze), "tr": decoding.tr or float("nan"), "confidence": decoding.confidence}
        return {"gaze": str(results.gaze_path(run)), **facts, "units": decoding.units}

    rows = []
    for run, row in inputs.each(decode_one, inputs.runs, "Decoding"):
        if isinstance(row, EyesError):
            say(f"error: {row}")
            continue
        rows.append(row)
        if not row["confidence"] >= _LOW_CONFIDENCE:
            say(f"warning: {run}: the two eyes hardly agree; either gaze barely moved, or this trace is mostly noise")
    if rows:
        print_table(Table.from_rows(rows))
    if refused := len(inputs.runs) - len(rows):
        if len(inputs.runs) > 1:
            say(f"{refused} of {len(inputs.runs)} runs were not decoded")
        raise typer.Exit(1)
