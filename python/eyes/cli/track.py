"""`eyes track`: pupils from recordings, as CSV."""

import filecmp
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Annotated, Any

import typer

from eyes.cli.console import progress_bars, say
from eyes.cli.stopping import unwind_on_stop
from eyes.errors import EyesError
from eyes.io.batch import core_count, run_batch
from eyes.io.files import make_folder, refuse_existing, replacing

app = typer.Typer()

_NOT_CSV = (".avi", ".h5", ".json", ".mat", ".mkv", ".mov", ".mp4", ".npy", ".parquet", ".xls", ".xlsx")


@app.command()
def track(
    inputs: Annotated[list[Path], typer.Argument(help="Videos, images, folders of images, captures.", readable=False)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file, or a folder for one each.")],
    overlay: Annotated[Path | None, typer.Option(help="Also write a video of the finds (.mp4 or .avi).")] = None,
    rate: Annotated[float | None, typer.Option(help="Frames a second, for images or a mislabelled video.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")] = False,
) -> None:
    """Outcome the pupil in every frame, and write one row for each.

    Example: eyes track eye.mp4 -o pupils.csv --overlay check.mp4

    Example: eyes track videos/*.avi -o tracks
    """
    from eyes.io.grey import MAX_SIDE

    # Read as OpenCV loads. It then refuses a huge picture by its header; a library must leave that to its host.
    os.environ.update(OPENCV_IO_MAX_IMAGE_WIDTH=str(MAX_SIDE), OPENCV_IO_MAX_IMAGE_HEIGHT=str(MAX_SIDE))
    from eyes.lab.overlay import with_overlay
    from eyes.lab.track import Recording, search
    from eyes.maths.shapes import as_rate

    unwind_on_stop()
    rate, abandoned = as_rate(rate), Event()
    tables = _tables(inputs, output, overlay)
    numbers = {source: number for number, source in enumerate(tables, 1)}
    if overlay:
        refuse_existing(overlay, overwrite)

    def track_one(source: Path) -> None:
        recording, table, outcomes = Recording(source, rate), tables[source], Counter[str]()
        refuse_existing(table, overwrite or _is_earlier_track(table, recording.columns))
        title = source.name if len(tables) == 1 else f"{numbers[source]}/{len(tables)} {source.name}"
        searched = search(bar(recording, title, recording.count))

        def finds() -> Iterator[Any]:
            for find, _ in with_overlay(searched, overlay, recording.rate) if overlay else searched:
                if abandoned.is_set():
                    raise KeyboardInterrupt
                outcomes[find[2] if isinstance(find[2], str) else "pupil"] += 1
                yield find

        _write(table, recording.columns, recording.rows(finds()), may_differ=overwrite or table == output)
        for note in recording.notes:
            say(f"warning: {note}")
        counts = ", ".join(f"{name} {count}" for name, count in outcomes.most_common())
        untimed = "; t is empty without --rate" if recording.rate is None and outcomes.total() > 1 else ""
        say(f"{table}: {outcomes.total()} frames; {counts}{untimed}")

    with progress_bars() as bar, ThreadPoolExecutor(core_count()) as pool:
        try:
            failures = list(filter(None, run_batch(track_one, tables, pool)))
        finally:
            abandoned.set()  # Ctrl-C reaches only this thread
    if failures:
        raise EyesError("\nerror: ".join(map(str, failures)))


def _tables(inputs: list[Path], output: Path, overlay: Path | None) -> dict[Path, Path]:
    """Each input's CSV file, in a folder that exists."""
    read = {path.resolve() for path in inputs}
    for written in filter(None, [output, overlay]):
        if written.resolve() in read:
            raise EyesError(f"{written}: is an input; choose another name for the output")
    if output.suffix.lower() != ".csv" and output.is_file() and output.resolve().parent in read:
        raise EyesError(f"{output}: is part of an input; choose another name for the output")
    if output.name == "-" or (output.suffix.lower() in _NOT_CSV and not output.is_dir()):
        raise EyesError(f"{output}: the output is a CSV file or a folder; name one, such as pupils.csv")
    if overlay and len(inputs) > 1:
        raise EyesError("--overlay takes one input at a time")
    if overlay and overlay.resolve() == output.resolve():
        raise EyesError(f"{overlay}: cannot be both the table and the overlay")
    if not output.is_dir() and (output.suffix or output.exists()):
        if len(inputs) == 1:
            return {inputs[0]: output}
        if output.suffix.lower() == ".csv":
            raise EyesError(f"{output}: several inputs give a CSV file each; name a folder for them")
    names = _names(inputs)
    make_folder(output)
    return {path: output / name for path, name in names.items()}


def _names(inputs: list[Path]) -> dict[Path, str]:
    """Each input's CSV name, with as many of its folders as it takes to tell it from the others."""
    whole = {path: Path(os.path.abspath(path)) for path in inputs}  # noqa: PTH100 (a link keeps its own name)
    choices = [{path: f"{full.name if full.is_dir() else full.stem}.csv" for path, full in whole.items()}]
    choices += [{path: "-".join(full.parts[1:][-n:]) + ".csv" for path, full in whole.items()} for n in range(1, 10)]
    for names in choices:
        if len({name.lower() for name in names.values()}) == len(names):  # some disks ignore case
            return names
    raise EyesError("the same input is named twice")


def _write(table: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]], may_differ: bool) -> None:
    from eyes.io.table import write_rows

    with replacing(table) as scratch:
        write_rows(scratch, columns, rows)
        # Two recordings can have one name, as day1/eye.mp4 and day2/eye.mp4 do.
        if not may_differ and table.exists() and not filecmp.cmp(scratch, table, shallow=False):
            raise EyesError(f"{table}: holds a different track; choose another folder or use --overwrite")


def _is_earlier_track(path: Path, columns: Sequence[str]) -> bool:
    """One to which the user has added a column is not."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            header = file.readline(1000).strip().decode(errors="replace")
    except OSError:
        return False
    return header in (",".join(columns), ",".join(columns).removesuffix(",file")) or not path.stat().st_size
