import subprocess
import sys
from pathlib import Path

PROGRAM = """
from bench.timing import __main__ as timing, extras, headset, measure, yardsticks

def without_data(inputs):
    raise measure.Skip("no data")

jobs = {"right": "print(3 * $n)", "wrong": "print(1)", "absent": without_data}
check, extras.FEATURES, timing.QUICK = measure.says("6"), [], 0
headset.FEATURES = [measure.Feature(name, yardsticks.PYTHON, 2, python=job, check=check) for name, job in jobs.items()]
timing.main()
"""


def test_only_a_row_with_the_right_result_gets_a_time(tmp_path):
    command = [sys.executable, "-c", PROGRAM, "--cache", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    right, wrong, absent = ([cell.strip() for cell in line.split("|")[4:-1]] for line in done.stdout.splitlines()[2:5])
    assert done.returncode == 1 and all(right) and right[0].count("/") == 1
    assert (wrong, absent) == (["**failed**", *[""] * 6], ["skipped: no data", *[""] * 6])
    assert "gaps: right, Python" in done.stdout
