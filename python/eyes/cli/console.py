"""How commands talk to the user."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from eyes.errors import EyesError

if TYPE_CHECKING:
    from eyes.io.table import Table

Item = TypeVar("Item")
Bar = Callable[[Iterable[Any], str, int | None], Iterable[Any]]  # as `progress`


def run(app: typer.Typer) -> None:
    """Runs a command; a user's error becomes one line and exit status 1."""
    app.pretty_exceptions_enable = False
    try:
        app()
    except EyesError as error:
        say(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        say("error: out of memory")
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        say(f"error: {error.filename}: {error.strerror}")
        sys.exit(1)


def say(message: str) -> None:
    """One plain line on stderr."""
    print(f"{message}\n", end="", file=sys.stderr)  # in one write, so that threads' lines stay apart


def print_table(table: "Table", title: str | None = None) -> None:
    import rich.box
    import rich.console
    import rich.table

    from eyes.io.table import shown

    view = rich.table.Table(title=title, title_justify="left", box=rich.box.SIMPLE_HEAD)
    for name, column in table.items():
        view.add_column(name, justify="left" if column.dtype.kind == "U" else "right", overflow="fold")
    for row in table.rows():
        view.add_row(*map(shown, row))
    width = None if sys.stdout.isatty() else 200
    rich.console.Console(markup=False, emoji=False, highlight=False, width=width).print(view)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """`items`, with a progress bar on stderr if that is a terminal."""
    with progress_bars() as bar:
        yield from bar(items, description, total)


@contextmanager
def progress_bars() -> Iterator[Bar]:
    """Gives a function like `progress` that several threads can use at once."""
    if not sys.stderr.isatty():
        yield lambda items, description, total: items
        return
    import rich.console
    import rich.markup
    import rich.progress

    def bar(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
        task = bars.add_task(rich.markup.escape(description), total=total)
        yield from bars.track(items, total, task)
        bars.remove_task(task)

    console = rich.console.Console(stderr=True, soft_wrap=True)
    with rich.progress.Progress(console=console, transient=True, redirect_stdout=False) as bars:
        yield bar
