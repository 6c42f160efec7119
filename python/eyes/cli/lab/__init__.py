"""The lab commands, under Frametop's names."""

import atexit
import gc
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import typer

from eyes.cli import console
from eyes.cli.stopping import unwind_on_stop

if TYPE_CHECKING:
    from eyes.frametop.capture import Capture


def run(command: Callable[..., None]) -> None:
    """Runs a function as a program."""
    unwind_on_stop()
    tune_process()
    program = typer.Typer(add_completion=False)
    program.command(no_args_is_help=True)(command)
    console.run(program)


def tune_process() -> None:
    """For a command that holds a capture's finds and shares its work with a fork. Call it before numpy loads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would spin on the fork's core
    gc.set_threshold(100_000)  # finds hold no cycles, and a collection walks, and in a fork copies, them all
    atexit.register(gc.freeze)  # nor need they be walked at the end


def open_capture(name: str) -> "Capture":
    """Opens a capture, and tells the user what is wrong with its files."""
    from eyes.frametop.capture import Capture

    capture = Capture(name)
    for note in capture.notes:
        console.say(note)
    return capture


def bar(description: str) -> Callable[[range], Iterable[int]]:
    return lambda steps: console.progress(steps, description, len(steps))
