"""Writes gaze as BIDS eye tracking: a table and a sidecar for each recorded eye."""

import csv
import gzip
import io
import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

import eyes
from eyes.errors import EyesError
from eyes.io.files import PathLike, as_path, make_folder, refuse_existing, replacing
from eyes.io.table import Table

BIDS_VERSION = "1.11.1"
_SAMPLE_COLUMNS = ("timestamp", "x_coordinate", "y_coordinate")
_MISSING = "n/a"


@dataclass(frozen=True)
class EyeRecording:
    """One eye's samples, or the combined ("cyclopean") signal. NaN means missing."""

    eye: Literal["left", "right", "cyclopean"]
    samples: Mapping[str, ArrayLike]  # timestamp (seconds), x_coordinate, y_coordinate, then any others
    rate: float  # samples a second
    units: str = "deg"  # of both coordinates
    coordinate_system: Literal["eye-in-head", "gaze-in-world", "gaze-on-screen", "custom"] = "eye-in-head"
    start_time: float = 0.0  # seconds from the start of the recording that this one accompanies
    # More sidecar keys. A column's name maps to its {"Description": ..., "Units": ...}.
    sidecar: Mapping[str, Any] = field(default_factory=dict)
    events: Mapping[str, ArrayLike] | None = None  # onset (a timestamp), then duration, trial_type, message or others


def run_prefix(root: PathLike, subject: str, task: str, *, session: str | None = None, datatype: str = "beh") -> Path:
    """Where a run's files go in a dataset, up to the `_recording` part of their names."""
    labels = {"sub": subject, "ses": session, "task": task}
    for entity, label in labels.items():
        if label is not None and not re.fullmatch("[0-9A-Za-z]+", label):
            raise EyesError(f"{label!r} cannot be a BIDS {entity} label: use only letters and digits")
    parts = [f"{entity}-{label}" for entity, label in labels.items() if label is not None]
    return as_path(root).joinpath(*parts[:-1], datatype, "_".join(parts))


def physio_path(prefix: PathLike, number: int = 1) -> Path:
    """The table of a run's first, second or third recording."""
    return Path(f"{prefix}_recording-eye{number}_physio.tsv.gz")


def write_physio(prefix: PathLike, recordings: Sequence[EyeRecording], *, overwrite: bool = False) -> list[Path]:
    """Writes one to three recordings, as eye1, eye2 and eye3, and returns the files. A failure writes none.

    Overwriting replaces all of the run's eye-tracking files, so that no older eye or event stays beside the new ones.
    """
    prefix, recorded = as_path(prefix), [recording.eye for recording in recordings]
    if not recorded or len(set(recorded) & {"left", "right", "cyclopean"}) != len(recorded):
        raise EyesError(f"{prefix}: BIDS takes left, right and cyclopean, each at most once, not {recorded}")
    contents: dict[Path, bytes] = {}
    for number, recording in enumerate(recordings, 1):
        contents |= _files_of(recording, f"{prefix}_recording-eye{number}")
    names = [
        Path(f"{prefix}_recording-eye{number}_{suffix}{extension}")
        for number in (1, 2, 3)
        for suffix in ("physio", "physioevents")
        for extension in (".tsv.gz", ".json")
    ]
    for path in names:
        refuse_existing(path, overwrite)
    _write(contents)
    for path in set(names) - set(contents):
        path.unlink(missing_ok=True)
    return list(contents)


def write_dataset(root: PathLike, name: str, readme: str, *, derivative: bool = False) -> None:
    """Adds the dataset's own files. Any that exist are the user's, and stay as they are."""
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "derivative" if derivative else "raw",
        "GeneratedBy": [{"Name": "eyes", "Version": eyes.__version__}],
    }
    root = as_path(root)
    if not (root / "dataset_description.json").exists():
        _write({root / "dataset_description.json": _json(description)})
    if not any(root.glob("README*")):
        _write({root / "README": f"{readme}\n".encode()})


def _files_of(recording: EyeRecording, stem: str) -> dict[Path, bytes]:
    if not 0 < recording.rate < math.inf:
        raise EyesError(f"{stem}: the sampling rate must be positive, not {recording.rate}")
    samples = _ordered(recording.samples, _SAMPLE_COLUMNS, stem)
    sidecar: dict[str, Any] = {
        "PhysioType": "eyetrack",
        "SamplingFrequency": float(recording.rate),
        "StartTime": float(recording.start_time),
        "Columns": list(samples),
        "RecordedEye": recording.eye,
        "SampleCoordinateSystem": recording.coordinate_system,
        "SoftwareVersions": f"eyes {eyes.__version__}",
        **recording.sidecar,
    }
    for column, units in zip(_SAMPLE_COLUMNS, ("s", recording.units, recording.units), strict=True):
        sidecar[column] = {"Units": units, **sidecar.get(column, {})}
    files = {Path(f"{stem}_physio.tsv.gz"): _tsv(samples), Path(f"{stem}_physio.json"): _json(sidecar)}
    if recording.events and (events := _ordered(recording.events, ("onset",), stem)).row_count:
        files[Path(f"{stem}_physioevents.tsv.gz")] = _tsv(events)
        files[Path(f"{stem}_physioevents.json")] = _json(
            {"Columns": list(events), "OnsetSource": "timestamp", "Description": "Events during the eye recording"}
        )
    return files


def _ordered(columns: Mapping[str, ArrayLike], first: Sequence[str], stem: str) -> Table:
    if absent := [name for name in first if name not in columns]:
        raise EyesError(f"{stem}: BIDS needs a column named {absent[0]}")
    table = Table({name: np.asarray(columns[name]) for name in dict.fromkeys([*first, *columns])})
    if any(column.shape != (table.row_count,) for column in table.values()):
        raise EyesError(f"{stem}: the columns {', '.join(table)} must be equally long")
    return table


def _tsv(table: Table) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_NONE, quotechar=None)
    writer.writerows(map(_cell, row) for row in table.rows())
    return gzip.compress(text.getvalue().encode(), compresslevel=6, mtime=0)  # the validator wants no time stamp


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else _MISSING
    if isinstance(value, int):
        return int(value)
    return " ".join(str(value or "").split()) or _MISSING


def _json(content: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(content, indent=2, allow_nan=False, default=lambda array: array.tolist())}\n".encode()


def _write(contents: Mapping[Path, bytes]) -> None:
    """No file takes its place until all are written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            make_folder(path.parent, private=False)
            with stack.enter_context(replacing(path)).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file)
