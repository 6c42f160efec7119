"""Reads CSV and TSV files as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.io.files import PathLike, as_path
from eyes.io.table import Table

MAX_BYTES = 1 << 30
MAX_COLUMNS = 50_000
MAX_ROWS = 10_000_000
MAX_CELLS = 100_000_000
LONGEST_LINE = 4 << 20  # bytes
_HEADER_SEARCH_ROWS = 50
_BLOCK_CELLS = 100_000
_JOINT = "\0"  # a column waits as one joined string, a fifth of the memory of its cells
_MISSING = ("", "-", ".", "na", "n/a", "#n/a", "<na>", "null", "none")
_WORDS = dict.fromkeys(_MISSING, "nan") | {"true": "1", "false": "0", "yes": "1", "no": "0"}
_DECIMAL_COMMA = re.compile(r"\s*[-+\N{MINUS SIGN}]?\d*,\d+(e[-+]?\d+)?\s*", re.IGNORECASE)
_COULD_BE_THOUSANDS = re.compile(r"\s*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}\s*")
_UNIT = re.compile(r"\s*+([-`]*|\(\D*\)|\[\D*\])\s*")
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")

Row = tuple[int, list[str]]  # line number, cells


class _BadCellError(Exception):
    """Arguments: the row's index and what is wrong."""


def read_table(
    path: PathLike,
    numbers: Collection[str] = (),
    text: Collection[str] = (),
    *,
    optional: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Table:
    """The table in a UTF-8 file whose cells are separated by commas, semicolons or tabs.

    The columns named in `numbers` and `text` must exist, unless they are also `optional`, and get that type. Any other
    column is numbers if all its cells are, else text. A missing number is NaN.
    Names come back in lower case with underscores ("Start Time" is "start_time"), then renamed by `aliases`.
    Titles above the header, empty rows and unnamed columns are skipped, and decimal commas are understood.
    """

    def name_of(cell: str) -> str:
        name = re.sub(r"[\s_-]+", "_", cell.strip().lstrip("#'").strip().lower())
        return (aliases or {}).get(name, name)

    try:
        required = [name for name in (*text, *numbers) if name not in optional]
        rows = _count_lines(path := as_path(path))
        delimiter, header_line, names = _find_header(path, required, name_of)
        if rows * len(names) > MAX_CELLS:
            raise EyesError(f"{path}: more than the limit of {MAX_CELLS:,} cells")
        lines, columns = _read_columns(path, delimiter, header_line, names)
    except OSError as error:
        raise EyesError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise EyesError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from error

    # Semicolons are what spreadsheets write where the comma is the decimal mark. Elsewhere 1,234 needs a witness.
    commas = [cell for name, column in columns.items() if name not in text for cell in _comma_number(column)]
    comma_is_decimal = bool(commas) and (delimiter == ";" or not all(map(_COULD_BE_THOUSANDS.fullmatch, commas)))
    table = Table()
    for name, column in columns.items():
        try:
            table[name] = _as_text(column) if name in text else _as_numbers(column, comma_is_decimal)
        except _BadCellError as error:
            if name in numbers:
                row, cause = error.args
                raise EyesError(f"{path}, line {lines[row]}, column {name}: {cause}") from None
            table[name] = _as_text(column)
    return table


def _count_lines(path: Path) -> int:
    """Refuses a file that is past a limit, before any of it is parsed."""
    if path.exists() and not path.is_file():
        raise EyesError(f"{path}: not a plain file")
    if path.stat().st_size > MAX_BYTES:
        raise EyesError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for a table")
    lines = 0
    with path.open("rb") as file:
        while part := file.read(LONGEST_LINE):
            ends = max(part.count(b"\n"), part.count(b"\r"))
            if len(part) == LONGEST_LINE and not ends:
                raise EyesError(f"{path}: has a line of more than {LONGEST_LINE >> 20} MB")
            if (lines := lines + ends) > MAX_ROWS:
                raise EyesError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
    return lines


def _rows(path: Path, delimiter: str) -> Iterator[Row]:
    """The rows that hold anything."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if _JOINT in (content := "".join(cells)):
                    raise UnicodeError
                if content.strip():
                    yield reader.line_num, cells
        except csv.Error as error:
            raise EyesError(f"{path}, line {reader.line_num}: {error}; is a quote left open?") from error


def _find_header(path: Path, required: list[str], name_of: Callable[[str], str]) -> tuple[str, int, list[str]]:
    """The delimiter, line and names of the first row that has the required names and, failing those, the most."""
    candidates, errors = [], []
    for delimiter in "\t;,":
        try:
            for line, cells in islice(_rows(path, delimiter), _HEADER_SEARCH_ROWS):
                # A row of decimal commas splits into many cells, but not into many words.
                words = [cell for cell in cells[:_HEADER_SEARCH_ROWS] if cell.strip()[:1].isalpha()]
                found = len(set(required) & set(map(name_of, cells))) if required and words else 0
                width = sum(map(bool, cells)) if words and not re.search(r"[;\t]", "".join(cells)) else 0
                candidates.append(((found, width, -line), delimiter, line, cells))
                if required and found == len(required):
                    break
        except EyesError as error:
            errors.append(error)  # with the wrong delimiter, a wide row is one overlong cell
    if not candidates:
        raise errors[0] if errors else EyesError(f"{path}: the file is empty")
    _, delimiter, line, cells = max(candidates, key=lambda candidate: candidate[0])
    if len(cells) > MAX_COLUMNS:
        raise EyesError(f"{path}: more than the limit of {MAX_COLUMNS} columns")
    names = list(map(name_of, cells))
    if missing := [name for name in required if name not in names]:
        seen = ", ".join(repr(cell[:30]) for cell in cells[:12])
        raise EyesError(f"{path}: no column named {' or '.join(missing)}; line {line} has {seen}")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise EyesError(f"{path}, line {line}: more than one column is named {twice[0]}")
    return delimiter, line, names


def _read_columns(path: Path, delimiter: str, header_line: int, names: list[str]) -> tuple[list[int], dict[str, str]]:
    """Each row's line number, and each named column's joined cells."""
    width, lines = len(names), []

    def body() -> Iterator[list[str]]:
        header = None
        for line, cells in _rows(path, delimiter):
            if line == header_line:
                header = cells
            elif header and cells != header and not _is_remark(cells):
                if "".join(cells[width:]).strip():
                    raise EyesError(
                        f"{path}, line {line}: {len(cells)} cells under a header of {width}; "
                        f"put quotes around a cell that holds {delimiter!r}"
                    )
                lines.append(line)
                yield cells[:width] + [""] * (width - len(cells))

    rows, blocks = body(), []
    while block := list(islice(rows, max(_BLOCK_CELLS // width, 100))):
        blocks.append([_JOINT.join(column) for column in zip(*block, strict=True)])
    if not blocks:
        raise EyesError(f"{path}: no rows below the header on line {header_line}")
    return lines, {name: _JOINT.join(parts) for name, *parts in zip(names, *blocks, strict=True) if name}


def _is_remark(cells: list[str]) -> bool:
    """A comment, or a row of units, dashes or backticks."""
    return (cells[0].startswith("# ") and not any(cells[1:])) or all(map(_UNIT.fullmatch, cells))


def _comma_number(column: str) -> list[str]:
    """The column's best evidence of decimal commas: no cell, or one that is a number with a comma."""
    cells = list(filter(_DECIMAL_COMMA.fullmatch, column.split(_JOINT))) if "," in column else []
    return [next((cell for cell in cells if not _COULD_BE_THOUSANDS.fullmatch(cell)), cells[0])] if cells else []


def _as_text(column: str) -> NDArray[Any]:
    cells = [_FORMULA_GUARD.sub("", cell.strip()) for cell in column.split(_JOINT)]
    # Fixed-width strings would give every row the room of one long remark.
    return np.array(cells, dtype=str if max(map(len, cells)) <= min(256, 32 + 1e7 / len(cells)) else object)


def _as_numbers(column: str, comma_is_decimal: bool) -> NDArray[np.float64]:
    other_mark = "." if comma_is_decimal else ","
    if other_mark not in column and "_" not in column:
        try:
            return np.array(column.replace(",", ".").split(_JOINT), float)
        except ValueError:
            pass
    return np.array([_number(row, cell, other_mark) for row, cell in enumerate(column.split(_JOINT))])


def _number(row: int, cell: str, other_mark: str) -> float:
    if other_mark in cell and _COULD_BE_THOUSANDS.fullmatch(cell):
        raise _BadCellError(row, f"{cell!r} could be a decimal or thousands; use one decimal mark and no grouping")
    plain = cell.strip().lstrip("'").lower().replace("\N{MINUS SIGN}", "-").replace(",", ".").replace("_", "?")
    try:
        return float(_WORDS.get(plain, plain))
    except ValueError:
        raise _BadCellError(row, f"{cell[:40]!r} is not a plain number") from None
