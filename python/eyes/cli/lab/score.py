"""`ft-eyes-score`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from eyes.cli.console import print_table, say
from eyes.cli.lab import bar, open_capture, run
from eyes.errors import EyesError
from eyes.io.files import check_file


def score(
    names: Annotated[list[str], typer.Argument(metavar="A [B]...", help="Paths, or names in the captures folder.")],
    save: Annotated[bool, typer.Option("--save", help="Make A's calibration the one that ft-eyes uses.")] = False,
    clicks: Annotated[bool, typer.Option("--clicks", help="Only copy each one's clicks from the probe's log.")] = False,
    each: Annotated[bool, typer.Option("--each", help="Score each capture by itself, leaving one out.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Leave out one click at a time in every row; slow.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table there too.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Score SteamVR, Frametop's four methods and this tracker on the same practice clicks.

    With one capture, each click is left out of the calibration in turn. With more, A calibrates for the rest.

    Example: ft-eyes-score practice1 practice2

    Example: ft-eyes-score --each practice1 practice2 --csv scores.csv
    """
    if save + clicks + each > 1 or (save and len(names) > 1):
        raise typer.BadParameter("--save takes one capture, and --save, --clicks and --each exclude each other")
    if save:
        _save(names[0])
    elif clicks:
        _copy_clicks(names)
    else:
        if csv:
            check_file(csv, overwrite)
        calibration, tests = (None, names) if each or len(names) == 1 else (names[0], names[1:])
        _score(calibration, tests, exact, csv)


def _score(calibration: str | None, tests: list[str], exact: bool, csv: Path | None) -> None:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from eyes.io.batch import core_count
    from eyes.lab.clicks import summarise
    from eyes.lab.score import score_clicks, score_many

    source = None if calibration is None else open_capture(calibration)
    title = f"calibrated on {source.name}" if source else "calibrated on its other clicks"
    if len(tests) > 1:
        for name in tests:
            with suppress(EyesError):  # it gets a row that says why
                open_capture(name)
        with ProcessPoolExecutor(min(core_count(), len(tests)), get_context("fork")) as pool:
            table = score_many(tests, source, exact=exact, executor=pool)
    else:
        capture = open_capture(tests[0])
        table = summarise(score_clicks(capture, source, exact=exact, progress=bar("Scoring"), second_core=True))
        title = f"{capture.name}, {title}"
        if capture.simulated:
            say(f"{capture.name} is simulated, and its SteamVR rows are made up")
    if csv:
        table.write_csv(csv)
    problems = table.pop("problem", None)
    print_table(table if problems is None else table.select(problems == ""), f"{title}: error in degrees")
    if problems is not None and (failures := [problem for problem in problems.tolist() if problem]):
        raise EyesError("\nerror: ".join(failures))


def _save(name: str) -> None:
    from eyes.lab.clicks import save_calibration

    state = save_calibration(open_capture(name))
    say(f"saved in {state.folder}; ft-eyes uses it from its next start")


def _copy_clicks(names: list[str]) -> None:
    for name in names:
        capture = open_capture(name)
        lines = capture.import_clicks()
        say(f"{capture.name}: copied {lines} lines of the probe's log; {len(capture.clicks)} usable clicks")


def main() -> None:
    run(score)
