"""`ft-eyes-e2e`."""

from pathlib import Path
from typing import Annotated

import typer

from eyes.cli.console import print_table, say
from eyes.cli.lab import bar, open_capture, run
from eyes.io.files import check_file


def e2e(
    calib: Annotated[str, typer.Argument(help="The capture whose clicks calibrate.")],
    test: Annotated[str, typer.Argument(help="The capture whose clicks are scored.")],
    seconds: Annotated[float | None, typer.Option("--for", metavar="S", help="Play only this much of TEST.")] = None,
    dump: Annotated[Path | None, typer.Option(metavar="FILE", help="Write samples and clicks as msgpack.")] = None,
    real_time: Annotated[bool, typer.Option("--real-time", help="Keep the recorded pace.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Calibrate and score a scratch ft-eyes through its files and socket. A running tracker is left alone.

    Example: ft-eyes-e2e practice1 practice2 --dump run.msgpack
    """
    from eyes.lab.e2e import end_to_end

    if dump:
        check_file(dump, overwrite)
    first, second = open_capture(calib), open_capture(test)
    result = end_to_end(first, second, seconds=seconds, real_time=real_time, progress=bar("Playing"))
    say(f"{first.name}: {result.fit}")
    print_table(result.summary, f"{second.name} through ft-eyes, in degrees")
    if dump:
        result.dump(dump)


def main() -> None:
    run(e2e)
