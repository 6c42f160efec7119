"""Time and memory of `eyes report` and `eyes export` on a five-minute capture, beside the report's own median error.

    python -m bench.report [FOLDER]

The capture takes 11 GB. It is half a minute of a simulated wearer, played ten times over. It is made in a temporary
folder and removed, unless FOLDER names a place to keep it for the next run. Memory is the sum over the processes.
Since every click comes ten times, the median error only shows that the report is sound; it is no measure of accuracy.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from eyes.cli.console import print_table
from eyes.frametop.capture import SIMULATED, Capture
from eyes.frametop.capture_writer import CaptureWriter
from eyes.frametop.practice import click_line
from eyes.io.table import Table
from eyes.lab.features import CACHE
from eyes.lab.simulate import simulate

SECONDS = 300
CLICKS = 32  # about half a minute


def make_captures(folder: Path) -> None:
    short = simulate(folder / "short", seed=2, clicks=CLICKS)
    lap, lines = short.duration + 1 / 90, []
    with CaptureWriter(folder / "long", short.clocks) as writer:
        for offset in (lap * number for number in range(round(SECONDS / lap))):
            for eye, t, pixels in short:
                writer.write(eye, t + offset, pixels)
            lines += [click_line(click._replace(t=click.t + offset), short.clocks) for click in short.clicks]
    (folder / "long/practice.jsonl").write_text("\n".join(lines) + "\n")
    (folder / "long" / SIMULATED).write_bytes((short.folder / SIMULATED).read_bytes())


def run(folder: Path, arguments: str, *, cached: bool) -> dict[str, object]:
    if not cached:
        (folder / "long" / CACHE).unlink(missing_ok=True)
    start, spent = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "eyes", *arguments.split(), "--overwrite"]
    process, most, own = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL), 0, 0.0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            own = sum(process.cpu_times()[:2])
            most = max(most, sum(one.memory_info().rss for one in [process, *process.children()]))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"eyes {arguments} failed")
    wall, page = time.perf_counter() - start, arguments.startswith("report") and (folder / "report.html").read_text()
    error = re.search("Median error</dt><dd>([^<]*)", page or "")
    return {
        "eyes": arguments,
        "pupils": "cached" if cached else "to find",
        "wall s": wall,
        "CPU s": sum(os.times()[2:4]) - spent,
        "in the main process": own,
        "MB": most >> 20,
        "median error": error[1] if error else "",
    }


def main() -> None:
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        if not (folder / "long").exists():
            make_captures(folder)
        runs = [run(folder, "report long", cached=False)]
        runs += [run(folder, "report short long", cached=cached) for cached in (False, True)]
        for kind in ("csv", "bids", "pupil"):
            runs.append(run(folder, f"export long --format {kind} -o out.{kind}", cached=True))
        capture = Capture(folder / "long")
        print_table(
            Table.from_rows(runs), f"{capture.duration:.0f} s, {len(capture)} frames, {len(capture.clicks)} clicks"
        )


if __name__ == "__main__":
    main()
