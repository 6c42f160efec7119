"""`eyes report`."""

from pathlib import Path
from typing import Annotated

import typer

from eyes.cli.console import say
from eyes.cli.lab import bar, open_capture, tune_process
from eyes.cli.stopping import unwind_on_stop

app = typer.Typer()


@app.command()
def report(
    first: Annotated[str, typer.Argument(metavar="CAPTURE", help="A path, or a name in the captures folder.")],
    second: Annotated[
        str | None, typer.Argument(metavar="[CAPTURE]", help="Report on this one, calibrated on the first.")
    ] = None,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The page to write.")] = Path("report.html"),
    calibration: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="A calibration file or state folder, for one capture.")
    ] = None,
    images: Annotated[
        bool, typer.Option("--images", help="Include pictures of the eyes, which are biometric.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Write one self-contained page on a capture: errors by method, data quality, gaze, slip and lost frames.

    Example: eyes report practice1 practice2 -o report.html
    """
    if second and calibration:
        raise typer.BadParameter("the first of two captures is the calibration; leave it or --calibration out")
    tune_process()
    from eyes.lab.analysis import Analysis
    from eyes.lab.report import write_report

    unwind_on_stop()
    source = open_capture(first) if second else calibration
    analysis = Analysis(open_capture(second or first), source, progress=bar("Tracking"), second_core=True)
    write_report(analysis, out, images=images, overwrite=overwrite)
    if analysis.problem:
        say(analysis.problem)
    contents = "pupils and lost frames only" if analysis.problem else f"with {analysis.calibrated_by}"
    say(f"{out}: {analysis.capture.name}, {contents}")
