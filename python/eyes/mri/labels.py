"""Known gaze for a run, from an eye tracker or a list of targets, as [volumes, 10, 2]."""

import glob
import gzip
import re
import warnings
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.io.read_table import MAX_BYTES, read_table
from eyes.maths.arrays import Floats
from eyes.mri.block import SAMPLES, EyeBlock
from eyes.mri.runs import is_hdf5, open_hdf5
from eyes.mri.study import bids_prefix, is_bids_run, sidecar_of, stem_of

_NAMES = {
    form.format(axis): axis for axis in "xy" for form in ("{}", "pos_{}", "gaze_{}", "target_{}", "{}_coordinate")
}
_TIMES = {"t": "time", "timestamp": "time", "time": "time", "onset": "onset", "duration": "duration"}
_ALIASES = {
    form.format(cell, unit): name
    for names, units in ((_NAMES, ("deg", "px")), (_TIMES, ("s", "sec", "seconds")))
    for cell, name in names.items()
    for unit in units
    for form in ("{}", "{}_{}", "{}_({})", "{}_[{}]")
}
_TIMING = ("time", "onset", "duration")
_MIN_OVERLAP = 0.2  # of the run; below it, the labels are in another unit or on another clock
_MAX_LENGTH = 20  # run lengths
_PAUSE = 4  # mean steps between two timestamps


def as_labels(labels: ArrayLike, block: EyeBlock) -> Floats:
    """Takes [volumes, 10, 2], or [volumes, 2] for one position a volume. NaN means unknown."""
    try:
        gaze = np.array(labels, float)
    except (TypeError, ValueError) as error:
        raise EyesError(f"{block.name}: its labels are not an array of numbers") from error
    if gaze.shape == (block.volumes, 2):
        gaze = np.repeat(gaze[:, None], SAMPLES, axis=1)
    if gaze.shape != (block.volumes, SAMPLES, 2):
        raise EyesError(f"{block.name}: its labels have shape {list(gaze.shape)}, not [{block.volumes}, 10, 2]")
    return np.where(np.isfinite(gaze), gaze, np.nan)


def find_labels(run: Path) -> Path | None:
    """`RUN_labels.csv` or `.tsv`, else BIDS eye tracking beside the run, else an HDF5 run's own labels."""
    stems = [stem_of(run), bids_prefix(run)]
    for table in (run.with_name(f"{stem}_labels.{kind}") for stem in stems for kind in ("csv", "tsv")):
        if table.exists():
            return table
    if is_bids_run(run):
        recordings = sorted(run.parent.glob(f"{glob.escape(bids_prefix(run))}_recording-*_physio.tsv.gz"))
        sidecars = {path: sidecar_of(path, path.name.removesuffix(".tsv.gz")) for path in recordings}
        if tracked := [path for path in recordings if sidecars[path].get("PhysioType") == "eyetrack"]:
            return max(tracked, key=lambda path: sidecars[path].get("RecordedEye") == "cyclopean")
    if is_hdf5(run):
        with open_hdf5(run) as file:
            return run if "labels" in file else None
    return None


def read_labels(path: PathLike, block: EyeBlock, *, volumes_per_row: int | None = None) -> Floats:
    """The gaze in a file, on the run's ten samples a volume.

    A table has columns x and y. With `time` (seconds from the first volume) its rows are an eye tracker's samples.
    With `onset`, or `time` and `duration`, they are targets, and one without a duration lasts until the next. Without
    times, it has one row a volume, ten, or one every `volumes_per_row` volumes.
    """
    file = Path(path).expanduser()
    if is_hdf5(file):
        with open_hdf5(file) as stored:
            labels = stored.get("labels")
            if labels is None or labels.size > 2 * SAMPLES * block.volumes or labels.dtype.kind not in "iuf":
                raise EyesError(f"{file}: has no labels of shape [{block.volumes}, 10, 2]")
            return as_labels(labels[...], block)
    if file.name.endswith("_physio.tsv.gz"):
        return _on_grid(*_read_physio(file), None, block, file)
    table = read_table(file, ("x", "y", *_TIMING), optional=_TIMING, aliases=_ALIASES)
    gaze = np.stack([table["x"], table["y"]], axis=1)
    if "time" in table:
        return _on_grid(table["time"], gaze, table.get("duration"), block, file)
    if "onset" in table:
        return _on_grid(table["onset"], gaze, table.get("duration", np.zeros(len(gaze))), block, file)
    if timing := next((name for name in table if re.match("(time|onset|duration)", name)), None):
        raise EyesError(f"{file}: cannot place its rows by {timing}; name the column time or onset, in seconds")
    if volumes_per_row and len(gaze) * volumes_per_row == block.volumes:
        return as_labels(np.repeat(gaze, volumes_per_row, axis=0), block)
    if not volumes_per_row and len(gaze) in (block.volumes, block.volumes * SAMPLES):
        return as_labels(gaze if len(gaze) == block.volumes else gaze.reshape(-1, SAMPLES, 2), block)
    raise EyesError(
        f"{file}: {len(gaze)} rows do not fit the run's {block.volumes} volumes; give one or ten rows a volume, "
        "a column named time, or the right --volumes-per-row"
    )


def _read_physio(path: Path) -> tuple[Floats, Floats]:
    sidecar = sidecar_of(path, path.name.removesuffix(".tsv.gz"))
    try:
        with gzip.open(path) as file:
            if file.seek(MAX_BYTES + 1) > MAX_BYTES:
                raise EyesError(f"{path}: unpacks to more than the limit of {MAX_BYTES >> 20} MB for a table")
        start, rate = float(sidecar["StartTime"]), float(sidecar["SamplingFrequency"])
        if not rate > 0:
            raise ValueError("its SamplingFrequency is not positive")
        names = sidecar["Columns"]
        stamped = ["timestamp"] * ("timestamp" in names)
        columns = [names.index(name) for name in (*stamped, "x_coordinate", "y_coordinate")]
        with warnings.catch_warnings(action="error"):  # numpy only warns of an empty file
            rows = np.loadtxt(
                path, delimiter="\t", usecols=columns, ndmin=2, converters=_number_or_missing, encoding="utf-8"
            )
    except KeyError as error:
        raise EyesError(f"{path}: its sidecar has no {error.args[0]}") from error
    except (OSError, EOFError, ValueError, TypeError, AttributeError, Warning, zlib.error) as error:
        raise EyesError(f"{path}: not BIDS eye tracking: {error}") from error
    return start + (_sample_numbers(rows[:, 0]) if stamped else np.arange(len(rows))) / rate, rows[:, -2:]


def _sample_numbers(stamps: Floats) -> Floats:
    """0, 1, 2 and so on, but for a leap where the tracker paused. The stamps may have any unit, and be rounded."""
    steps, lengths = np.ones(len(stamps)), np.diff(stamps, prepend=np.nan)
    if (known := lengths >= 0).any():
        paused = lengths > _PAUSE * lengths[known].mean()
        if (usual := lengths[known & ~paused].mean()) > 0:
            steps[paused] = lengths[paused] / usual
    return np.cumsum(steps) - 1


def _number_or_missing(cell: str) -> float:
    return np.nan if cell == "n/a" else float(cell)


def _on_grid(times: Floats, gaze: Floats, durations: Floats | None, block: EyeBlock, path: Path) -> Floats:
    if block.tr is None:
        raise EyesError(f"{block.name}: does not state its TR, which {path} needs; give it in seconds with --tr")
    timed = np.flatnonzero(np.isfinite(times))
    order = timed[np.argsort(times[timed], kind="stable")]
    times, gaze = times[order], np.where(np.isfinite(gaze[order]), gaze[order], np.nan)
    step, count = block.tr / SAMPLES, block.volumes * SAMPLES
    if len(times) < 2:
        raise EyesError(f"{path}: fewer than two rows have a time")
    # A sample holds until the next one, but not across a gap in the recording.
    usual = np.median(np.diff(times))
    ends = times + 1.5 * usual
    if durations is not None:
        ends = np.where(durations[order] > 0, times + durations[order], np.append(times[1:], times[-1] + usual))
    middles = (np.arange(count) + 0.5) * step
    latest = np.searchsorted(times, middles, side="right") - 1
    covered = (latest >= 0) & (middles < ends[latest])
    overlap = (min(np.fmax(ends[-1], times[-1]), count * step) - max(times[0], 0)) / (count * step)
    if overlap < _MIN_OVERLAP or times[-1] - times[0] > _MAX_LENGTH * count * step:
        raise EyesError(
            f"{path}: its times run from {times[0]:g} to {times[-1]:g}, and the run from 0 to {count * step:g} s; "
            "give them in seconds from the start of the first volume"
        )
    labels = np.where(covered[:, None], gaze[latest], np.nan)
    if durations is None:  # where the tracker has samples within a step, their mean is better than any one
        slots = np.floor(times / step + 1e-6)
        usable = (slots >= 0) & (slots < count) & np.isfinite(gaze).all(axis=1)
        counts = np.bincount(slots[usable].astype(int), minlength=count)
        for axis in (0, 1):
            sums = np.bincount(slots[usable].astype(int), gaze[usable, axis], count)
            labels[counts > 0, axis] = sums[counts > 0] / counts[counts > 0]
    if not np.isfinite(labels).all(axis=1).any():
        raise EyesError(f"{path}: no row within the run has both x and y")
    return labels.reshape(-1, SAMPLES, 2)
