"""Runs in folders: finding them, and what their names and BIDS sidecars say."""

import json
import os
import re
import warnings
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

from eyes.errors import EyesError
from eyes.io.files import PathLike

TR_RANGE = (0.3, 5.0)  # seconds
_MAX_SIDECAR_BYTES = 16 << 20
_RUN_SUFFIX = re.compile(r"\.(nii|nii\.gz|h5)$", re.IGNORECASE)
_NOT_FOR_GAZE = re.compile(r"_(part-(phase|real|imag)|echo-0*([2-9]|[1-9]\d))_")  # later echoes have lost the eyes


def find_runs(source: PathLike) -> list[Path]:
    """A file itself, or the runs below a folder. Of a BIDS dataset, or a part of one, they are the BOLD runs."""
    root = Path(source)
    if not root.is_dir():
        if not root.exists():
            raise EyesError(f"{root}: no such file or folder")
        return [root]
    files = sorted(_run_files(root))
    bids = {dataset_of(path) for path in files if is_bids_run(path)}
    files = [
        path
        for path in files
        if (not _NOT_FOR_GAZE.search(path.name) if is_bids_run(path) else bids.isdisjoint(absolute(path).parents))
    ]
    if not files:
        raise EyesError(f"{root}: holds no runs (.nii, .nii.gz or .h5)")
    return files


def _run_files(root: Path) -> Iterable[Path]:
    visited = set()
    for folder, children, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            children.clear()
            continue
        visited.add(real)
        children[:] = sorted(name for name in children if name[0] != "." and name not in ("derivatives", "sourcedata"))
        yield from (Path(folder, name) for name in names if name[0] != "." and _RUN_SUFFIX.search(name))


def absolute(path: Path) -> Path:
    """Resolving would follow DataLad's links out of the tree."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def stem_of(run: Path) -> str:
    return _RUN_SUFFIX.sub("", run.name)


def is_bids_run(run: Path) -> bool:
    return re.fullmatch(r"sub-[0-9A-Za-z+]+(_[a-z]+-[0-9A-Za-z+]+)*_bold", stem_of(run)) is not None


def bids_prefix(run: Path) -> str:
    """What a BIDS run's name shares with its eye-tracking files."""
    return re.sub(r"_(echo|part)-[^_]+|_bold$", "", stem_of(run))


def dataset_of(run: Path) -> Path:
    """The folder above the run's `sub-` folder, else the run's own folder."""
    folder = absolute(run).parent
    return next((above.parent for above in [folder, *folder.parents][:3] if above.name.startswith("sub-")), folder)


def sidecar_of(path: Path, stem: str) -> dict[str, Any]:
    """The JSON metadata of the file named `stem`, with what BIDS lets it inherit from the folders above."""
    folder, root = absolute(path).parent, dataset_of(path)
    *entities, suffix = stem.split("_")
    merged: dict[str, Any] = {}
    for level in reversed([above for above in (folder, *folder.parents) if above.is_relative_to(root)]):
        for file in sorted(level.glob("*.json"), key=lambda file: len(file.name)):
            *own_entities, own_suffix = file.stem.split("_")
            inherits = stem.startswith("sub-") and own_suffix == suffix and set(own_entities) <= set(entities)
            if inherits or (level, file.stem) == (folder, stem):
                merged |= read_json(file)
    return merged


def repetition_time(run: Path, in_header: float | None, given: float | None, *, is_stated: bool = True) -> float:
    """Seconds a volume: as given, else from the sidecar, else from the header, which is the most often wrong."""
    value: Any = given
    origin = "as given"
    if given is None:
        sidecar = sidecar_of(run, stem_of(run))
        value, origin = sidecar.get("RepetitionTime"), "in its sidecar"
        if value is None and sidecar.get("VolumeTiming"):
            raise EyesError(f"{run}: its sidecar has VolumeTiming; if the volumes are evenly spaced, give --tr")
    if value is None:
        value, origin = in_header, "in its header"
        if not is_stated:
            warnings.warn(f"{run}: its header's TR is 1 without a unit, often a placeholder; see --tr", stacklevel=2)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise EyesError(f"{run}: the TR {origin}, {value!r:.40}, is not a plain number; give it in seconds with --tr")
    if not TR_RANGE[0] <= value <= TR_RANGE[1]:  # type: ignore[operator]
        raise EyesError(
            f"{run}: the TR {origin}, {value!r} s, is implausible (not {TR_RANGE[0]} to {TR_RANGE[1]} s); "
            "give the right one in seconds with --tr"
        )
    return float(value)


def read_json(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_SIDECAR_BYTES:
            raise EyesError(f"{path}: larger than the limit of {_MAX_SIDECAR_BYTES >> 20} MB for a sidecar")
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise EyesError(f"{path}: cannot be read as a JSON object: {error}") from error
