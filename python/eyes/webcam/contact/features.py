"""Tables of features for each image, from files or from Python, brought into one order."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eyes.errors import EyesError
from eyes.io.files import PathLike
from eyes.io.read_table import read_table
from eyes.io.table import Table
from eyes.maths.arrays import Floats
from eyes.webcam.contact.columbia import image_key, image_labels

MAX_SETS = 500
_FILE_ALIASES = dict.fromkeys(["image", "filename", "file_name", "path", "name", "photo"], "file")
_LABELS = ("person", "subject", "pose", "head_pose", "gaze_v", "gaze_h", "contact", "label", "fold")
_ROW_NUMBERS = re.compile(r"index|id|row|unnamed:_?\d+|\.\.\.\d+")  # as pandas and R name them
_NUMBER = re.compile(r"[^a-z]*\d[^a-z]*(e[-+]?\d+)?", re.IGNORECASE)
_LARGEST = 1e100  # its square is still finite


def read_features(path: PathLike) -> dict[str, Table]:
    """A table with a `file` column and a column for each feature, named after its file; or one for each `layer`."""
    text = ["file", "layer", "why", *_LABELS]
    read = partial(read_table, path, text=text, optional=text[1:], aliases=_FILE_ALIASES)
    table = read()
    for name in [name for name, column in table.items() if name not in text and column.dtype.kind != "f"]:
        if any(map(_NUMBER.fullmatch, table.pop(name).tolist())):  # and otherwise remarks
            read(numbers=[name])  # raises, and names the cell
    layers, stem = table.pop("layer", None), Path(path).stem
    if layers is None:
        return {stem: _without_empty(table)}
    if len(names := dict.fromkeys(layers.tolist())) > MAX_SETS:
        raise EyesError(f"{path}: {len(names)} layers are more than the limit of {MAX_SETS}")
    return {f"{stem} {layer}": _without_empty(table.select(layers == layer)) for layer in names}


def feature_names(table: Mapping[str, Any]) -> list[str]:
    return [name for name in table if name not in ("file", "why", *_LABELS) and not _ROW_NUMBERS.fullmatch(str(name))]


def align(features: Mapping[str, Mapping[str, Any]]) -> tuple[Table, dict[str, Floats], Table]:
    """The labels of the images that every table has whole rows for; each table's rows for them; the other images."""
    if not 1 <= len(features) <= MAX_SETS:
        raise EyesError(f"a study takes from 1 to {MAX_SETS} sets of features, not {len(features)}")
    places: dict[str, dict[str, int]] = {}
    files: dict[str, Any] = {}
    for name, table in features.items():
        try:
            keys, whole = _keys(table), np.all(np.abs(_matrix(table)) < _LARGEST, axis=1)
            places[name] = {key: row for row, (key, ok) in enumerate(zip(keys, whole, strict=True)) if ok}
        except EyesError as error:
            raise EyesError(f"{name}: {error}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise EyesError(f"{name}: a table of features needs a file column and columns of numbers") from error
        files |= dict(zip(keys, table["file"], strict=True))
    lacking = {key: next((name for name in features if key not in places[name]), None) for key in sorted(files)}
    shared = [key for key, name in lacking.items() if name is None]
    if not shared:
        raise EyesError(f"no image has a whole row of features in each of: {', '.join(features)}")
    images, matrices = image_labels(files[key] for key in shared), {}
    for name, table in features.items():
        matrices[name] = _matrix(table)[[places[name][key] for key in shared]]
        _refuse_labels(name, feature_names(table), matrices[name], images)
    left_out = ({"file": str(files[key]), "why": f"no features in {by}"} for key, by in lacking.items() if by)
    return images, matrices, Table.from_rows(left_out)


def _without_empty(table: Table) -> Table:
    """A narrow layer leaves the wider ones' columns empty."""
    return Table({name: cells for name, cells in table.items() if cells.dtype.kind != "f" or not np.isnan(cells).all()})


def _keys(table: Mapping[str, Any]) -> list[str]:
    keys = [image_key(file) for file in table["file"]]
    if twice := [key for key, count in Counter(keys).items() if count > 1]:
        raise EyesError(f"more than one row is for the image {twice[0]}")
    return keys


def _matrix(table: Mapping[str, Any]) -> Floats:
    return np.column_stack([np.asarray(table[column], float) for column in feature_names(table)])


def _refuse_labels(name: str, columns: list[str], rows: Floats, images: Table) -> None:
    """A label left in under a name of the user's own would score perfectly."""
    for label in ("contact", "gaze_h", "gaze_v"):
        copies = (rows == images[label][:, None]).all(axis=0)
        if copies.any() and len(np.unique(images[label])) > 1:
            raise EyesError(f"{name}: the column {columns[copies.argmax()]} repeats the label {label}; remove it")
