"""Where the webcam's and eye contact's commands put their results."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from eyes.cli.console import print_table, say
from eyes.errors import EyesError
from eyes.io.files import refuse_existing

if TYPE_CHECKING:
    from eyes.io.table import Table


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None], overwrite: bool) -> None:
    """Refuses, before any work, what could not be written afterwards or would destroy something."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise EyesError(f"{path}: is also an input or another output; choose another name")
        if not path.parent.is_dir():
            raise EyesError(f"{path}: there is no folder {path.parent}")
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise EyesError(f"{path}: cannot write: " + ("it is a folder" if path.is_dir() else "Permission denied"))
        refuse_existing(path, overwrite)
        taken.add(path.resolve())


def tally(reasons: list[str], things: str, success: str) -> str:
    counts = Counter(reason or success for reason in reasons).most_common()
    return f"{len(reasons)} {things}: " + ", ".join(f"{reason} ({count})" for reason, count in counts)


def report(table: "Table", output: Path | None, success: str) -> None:
    """Writes or prints a row for each picture, and fails if every one has a `why`."""
    table.write_csv(output) if output else print_table(table)
    say(tally(table["why"].tolist(), "pictures", success))
    if all(table["why"]):
        raise typer.Exit(1)
