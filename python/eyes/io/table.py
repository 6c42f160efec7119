"""Named columns: what the package returns wherever a result has rows."""

import csv
import html
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eyes.extras import MissingExtraError
from eyes.io.files import PathLike, replacing

_SHOWN_ROWS = 30
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Table(dict[str, NDArray[Any]]):
    """A dict of equally long arrays, which `pandas.DataFrame` and `polars.DataFrame` accept. NaN means missing."""

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, Any]]) -> Self:
        """From dicts that share their keys."""
        listed = list(rows)
        return cls({name: np.array([row[name] for row in listed]) for name in (listed[0] if listed else ())})

    @property
    def row_count(self) -> int:
        return len(next(iter(self.values()), ()))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*(np.asarray(column).tolist() for column in self.values()), strict=True)

    def select(self, rows: Any) -> "Table":
        """The rows picked by a slice, a mask or indices."""
        return Table({name: np.asarray(column)[rows] for name, column in self.items()})

    def to_pandas(self) -> Any:
        return _library("pandas").DataFrame(self)

    def to_polars(self) -> Any:
        return _library("polars").DataFrame(self, nan_to_null=True)

    def write_csv(self, path: PathLike) -> None:
        write_csv(path, list(self), self.rows())

    def to_html(self, limit: int | None = None) -> str:
        head = "".join(f"<th>{html.escape(name)}</th>" for name in self)
        body = "".join(
            "<tr>" + "".join(f"<td>{html.escape(shown(cell))}</td>" for cell in row) + "</tr>"
            for row in self.select(slice(limit)).rows()
        )
        cut = f"<p>First {limit} of {self.row_count} rows</p>" if limit and self.row_count > limit else ""
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{cut}"

    def _repr_html_(self) -> str:
        return self.to_html(_SHOWN_ROWS)

    def __repr__(self) -> str:
        lines = [list(self), *([shown(cell) for cell in row] for row in self.select(slice(_SHOWN_ROWS)).rows())]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = ["  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)) for line in lines]
        return "\n".join([*text, f"[{self.row_count} rows]"])


def shown(cell: Any) -> str:
    """A cell as people read it."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.3f}"
    return str(cell)


def write_csv(path: PathLike, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """`write_rows` to an owner-only file, which appears once it is whole."""
    with replacing(path) as scratch:
        write_rows(scratch, names, rows)


def write_rows(path: Path, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Writes CSV as rows come. NaN becomes an empty cell, and text can never run as a spreadsheet formula."""
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(map(_csv_cell, names))
        writer.writerows(map(_csv_cell, row) for row in rows)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"this needs {name}; run: pip install {name}") from error


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else round(cell, 6)
    if isinstance(cell, str):
        return "'" + cell if cell.startswith(_FORMULA_STARTS) else cell
    return int(cell) if isinstance(cell, bool) else cell
