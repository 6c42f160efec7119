"""A folder in Columbia Gaze's layout, where each name gives the labels: 0001_2m_-15P_10V_-5H.jpg."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from eyes.errors import EyesError
from eyes.io.files import PathLike, as_path
from eyes.io.frames import IMAGE_SUFFIXES
from eyes.io.table import Table

_NAME = re.compile(r"([^_/\\]+)_\d+m_([-+]?\d{1,3})P_([-+]?\d{1,3})V_([-+]?\d{1,3})H(?=(\.\w+)?$)", re.IGNORECASE)
_EXAMPLE = "0001_2m_-15P_10V_-5H.jpg (person, distance, head pose, vertical and horizontal gaze)"


def image_key(name: PathLike) -> str:
    """What identifies an image, whatever its folder, suffix or letter case."""
    return _parse(name)[0].lower()


def image_labels(names: Iterable[PathLike]) -> Table:
    """Each image's `person`, head `pose` and gaze in degrees, and `contact`: whether both gaze angles are 0."""
    rows = []
    for name in names:
        match = _parse(name)
        pose, vertical, horizontal = map(int, match.group(2, 3, 4))
        gaze = {"gaze_v": vertical, "gaze_h": horizontal, "contact": vertical == horizontal == 0}
        rows.append({"image": match[0], "person": match[1].lower(), "pose": pose} | gaze)
    return Table.from_rows(rows)


def list_dataset(folder: PathLike) -> list[Path]:
    """The images in the folder and below it whose names follow the layout."""
    if not (root := as_path(folder)).is_dir():
        raise EyesError(f"{folder}: no such folder")
    images = (p for p in root.rglob("*") if p.suffix.lower() in IMAGE_SUFFIXES and p.name[0] != ".")
    paths = sorted(path for path in images if _NAME.fullmatch(path.stem))
    if not paths:
        raise EyesError(f"{folder}: no image is named like {_EXAMPLE}")
    return paths


def audit(paths: Sequence[Path]) -> tuple[list[Path], Table]:
    """The images to keep, and those dropped for being byte-identical to another.

    Copies with different names cannot all be labelled truly, so all of them go. Of copies with one name, one stays.
    """
    copies = defaultdict(list)
    try:
        sizes = {path: path.stat().st_size for path in paths}
        counts = Counter(sizes.values())
        for path in paths:
            if counts[sizes[path]] > 1:
                copies[hashlib.sha256(path.read_bytes()).digest()].append(path)
    except OSError as error:
        raise EyesError(f"{error.filename}: {error.strerror}") from error
    dropped = {}
    for group in copies.values():
        conflict = len(set(map(image_key, group))) > 1
        for path in group if conflict else group[1:]:
            twin = group[1] if path == group[0] else group[0]
            dropped[path] = f"identical to {twin.name}" + (", whose labels differ" if conflict else "")
    rows = ({"file": str(path), "why": why} for path, why in dropped.items())
    return [path for path in paths if path not in dropped], Table.from_rows(rows)


def _parse(name: PathLike) -> re.Match[str]:
    if not (match := _NAME.search(str(name)[-200:])):
        raise EyesError(f"{str(name)[:200]!r} is not named like {_EXAMPLE}")
    return match
