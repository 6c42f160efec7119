"""One Markdown table: every feature through every interface, at a usual size and at ten times it.

python -m bench.timing [--cache DIR] [--only PATTERN] [--usual]

The exit status is 1 if a row failed. docs/benchmarks.md explains the columns.
"""

import argparse
import os
import re
import sys
import tempfile
import traceback
from contextlib import chdir, contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from bench.timing import extras, headset
from bench.timing.measure import Inputs, Skip, measure

SCALE = 10
QUICK = 0.5  # seconds; a run as short as this is mostly noise, so it is the best of three
MODULE_OF = {"plot": "matplotlib", "web": "aiohttp", "stream": "pylsl", "webcam": "mediapipe", "mri": "SimpleITK"}
HEADER = """\
| Feature | Interface | Usual size | Wall, s | CPU, s | Peak, MB | Growth: CPU, memory | Yardstick | Its CPU, s | Gap |
|---|---|---|---|---|---|---|---|---|---|"""


@contextmanager
def scratch():
    """An empty working folder, with every FT_EYES_* name inside it, so that no row meets a real tracker."""
    with (
        tempfile.TemporaryDirectory(prefix="eyes-timing-") as folder,
        tempfile.TemporaryDirectory(prefix="eyes-timing-", dir="/dev/shm") as shared,
        chdir(folder),
    ):
        os.environ.update({f"FT_EYES_{name}": f"{shared}/{name}" for name in ("CAMS", "GAZE", "SERVER")})
        os.environ.update({f"FT_EYES_{name}": f"{folder}/{name}" for name in ("STATE", "CAPTURES")})
        os.environ.update(FT_EYES_SOCKET=Path(shared).name, FT_EYES_WANT="")
        yield


def cost_of(interface, job, check, inputs):
    def once():
        with scratch():
            cost, output = measure(interface, job, inputs)
            if check:
                check(inputs, output)
        return cost

    first = once()
    return min([first, once(), once()], key=lambda cost: cost.cpu) if first.wall < QUICK else first


@cache
def yardstick_cpu(yardstick, inputs):
    return cost_of("Python", yardstick.code, None, inputs).cpu


def row(feature, interface, job, folder, scales):
    """The cells from `Wall` on, and the largest gap."""
    if feature.extra and not find_spec(MODULE_OF[feature.extra]):
        raise Skip(f"needs the extra {feature.extra}")
    sizes = [Inputs(folder, feature.size * scale, feature.size) for scale in scales if feature.size or scale == 1]
    costs = [cost_of(interface, job, feature.check, inputs) for inputs in sizes]
    least = [yardstick_cpu(feature.yardstick, inputs) for inputs in sizes]
    gaps = [cost.cpu / cpu for cost, cpu in zip(costs, least, strict=True)]
    wall, cpu, peak = zip(*costs, strict=True)
    growth = f"{cpu[1] / cpu[0]:.1f}, {peak[1] / peak[0]:.1f}" if len(costs) > 1 else ""
    measured = [both(wall, 2), both(cpu, 2), both(peak, 0), growth]
    return [*measured, feature.yardstick.name, both(least, 2), both(gaps, 1)], max(gaps)


def both(values, decimals):
    return " / ".join(f"{value:.{decimals}f}" for value in values)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path("build/timing"), help="keeps the inputs, about 7 GB")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for 'FEATURE, INTERFACE'")
    parser.add_argument("--usual", action="store_true", help="leave out the larger size")
    options = parser.parse_args()
    folder, scales = options.cache.resolve(), [1] if options.usual else [1, SCALE]
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # idle BLAS threads spin, which counts as CPU time
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    gaps, failed = {}, False
    print(HEADER)
    for feature in headset.FEATURES + extras.FEATURES:
        for interface, job in feature.jobs():
            if not re.search(options.only, name := f"{feature.name}, {interface}", re.IGNORECASE):
                continue
            try:
                cells, gaps[name] = row(feature, interface, job, folder, scales)
            except Skip as reason:
                cells = [f"skipped: {reason}"]
            except Exception:
                traceback.print_exc()
                cells, failed = ["**failed**"], True
            size = f"{feature.size:,} {feature.unit}" if feature.size else ""
            print(
                "| " + " | ".join([feature.name, interface, size, *cells, *[""] * (7 - len(cells))]) + " |", flush=True
            )
    worst = sorted(gaps, key=gaps.get, reverse=True)[:3]
    print("\nThe widest gaps: " + ("; ".join(f"{name} ({gaps[name]:.1f})" for name in worst) or "no row ran") + ".")
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
