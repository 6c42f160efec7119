"""`eyes export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eyes.cli.console import say
from eyes.cli.lab import bar, open_capture
from eyes.cli.stopping import unwind_on_stop
from eyes.errors import EyesError

app = typer.Typer()


class Format(StrEnum):
    CSV = "csv"
    BIDS = "bids"
    PUPIL = "pupil"


@app.command()
def export(
    capture: Annotated[str, typer.Argument(metavar="CAPTURE", help="A path, or a name in the captures folder.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT", help="A file for csv, a folder for the others.")],
    kind: Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to write.")] = Format.CSV,
    calibration: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="A calibration file, state folder or other capture; else its own clicks."),
    ] = None,
    subject: Annotated[str | None, typer.Option(metavar="LABEL", help="For bids; by default 01.")] = None,
    session: Annotated[str | None, typer.Option(metavar="LABEL", help="For bids.")] = None,
    task: Annotated[str | None, typer.Option(metavar="LABEL", help="For bids; by default gaze.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")] = False,
) -> None:
    """Write a capture's gaze as CSV, a BIDS dataset or a Pupil Core recording.

    Example: eyes export practice2 --calibration practice1 --format bids --subject 07 -o study
    """
    from eyes.lab.analysis import Analysis
    from eyes.lab.export import export_bids, export_csv, export_pupil

    given = {"subject": subject, "session": session, "task": task}
    labels = {name: label for name, label in given.items() if label is not None}
    if labels and kind is not Format.BIDS:
        raise EyesError(f"--{next(iter(labels))} is only for --format bids")
    unwind_on_stop()
    analysis = Analysis(open_capture(capture), calibration, progress=bar("Tracking"))
    if analysis.own_calibration and not analysis.clicks:
        raise EyesError(f"{analysis.capture.folder}: has no practice clicks to calibrate on; give --calibration")
    if kind is Format.CSV:
        export_csv(analysis, out, overwrite=overwrite)
    elif kind is Format.BIDS:
        export_bids(analysis, out, overwrite=overwrite, **labels)
    else:
        export_pupil(analysis, out, overwrite=overwrite)
    say(f"{out}: {analysis.capture.duration:.0f} s of gaze, with {analysis.calibrated_by}")
