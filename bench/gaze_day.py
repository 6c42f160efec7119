"""Eight hours through one `Tracker`: does memory grow, or accuracy decay? Run as `python -m bench.gaze_day`.

A simulated wearer as on the device, with the noisy truth in place of pictures. Each hour has a re-seat, five nudges and
a click a minute, except for the fifth, in which the eyes are shut. Errors are degrees from the true gaze.
"""

import argparse
import resource
import sys
import time
from itertools import chain

import numpy as np

from eyes import Table, Tracker, sim
from eyes.cli.console import print_table, progress

SHUT_HOUR = 5


def hour_of_use(session):
    start = session.wearer.t
    for sixth in range(6):
        yield from session.nudge() if sixth else session.reseat()
        while session.wearer.t < start + 600 * (sixth + 1):
            yield from chain(session.looks(54), session.clicks(1))


def hour_shut(session):
    session.wearer.blink(3600)
    yield from session.wait(3600.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=8)
    parser.add_argument("--seed", type=int, default=5000)
    parser.add_argument("--rate", type=float, default=15)
    settings = parser.parse_args()
    session, tracker, rows = sim.Session(settings.seed, sim.Options.device(), rate=settings.rate), Tracker(), []
    sim.play(session.calibration(), tracker, pixels=False)
    for hour in progress(range(1, settings.hours + 1), "Hours"):
        started = time.process_time()
        errors = sim.play((hour_shut if hour == SHUT_HOUR else hour_of_use)(session), tracker, pixels=False)[:, 0]
        row = {"hour": hour, "looks": len(errors), "CPU s": time.process_time() - started}
        row["peak MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        median, high = np.percentile(errors, [50, 90]) if len(errors) else (np.nan, np.nan)
        rows.append(row | {"median": median, "90th percentile": high, "over 2": int(np.sum(errors > 2))})
    print_table(Table.from_rows(rows))
    first, last = rows[0], rows[-1]
    sys.exit(int(last["peak MB"] > first["peak MB"] + 5 or last["median"] > 1.5 * first["median"]))


if __name__ == "__main__":
    main()
