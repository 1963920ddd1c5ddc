"""Reading a table whose rows name image files, however it was saved."""

import csv
import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .files import is_image
from .layout import part_named

_SEPARATORS = ",", ";", "\t", "|", " "
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FILE_HEADING = re.compile("file|image|img|path|name|id", re.IGNORECASE)
_TRIED = 2000  # so many rows choose the separator and the column of names


class Table(NamedTuple):
    """The rows of a table that name one of some images."""

    #: The table's file.
    path: Path
    #: The image of each row.
    images: list[Path]
    #: The cells of every other column, under its heading or else its number from 1.
    columns: dict[str, list[str]]
    #: The number from 1 of each of those columns.
    numbers: dict[str, int]
    #: Whether the table has headings.
    has_header: bool
    #: The names in the other rows.
    absent: list[str]

    def find(self, column: str) -> str | None:
        """Return the heading of the column with this name, in any case, or with this number."""
        by_name = {name.casefold(): name for name in self.columns}
        by_number = {str(number): name for name, number in self.numbers.items()}
        return (by_number | by_name).get(column.strip().casefold())

    def without(self, column: str) -> "Table":
        """Return the table less a column, if it has that."""
        gone = self.find(column)
        kept = [heading for heading in self.columns if heading != gone]
        cells, numbers = {x: self.columns[x] for x in kept}, {x: self.numbers[x] for x in kept}
        return self._replace(columns=cells, numbers=numbers)


class Names:
    """Finds the image that a cell names: by its path, its name or its stem, on any system."""

    def __init__(self, images: Sequence[Path]) -> None:
        self._files: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for image in images:
            *folders, name = _steps(os.fsencode(image.absolute()).decode(errors="replace"))
            for last in {name, _stem(name)}:
                for start in range(len(folders) + 1):
                    self._files[(*folders[start:], last)].append(image)

    def find(self, cell: str, table: Path) -> list[Path]:
        """Return the images that fit a cell best. Of namesakes, those near the table win."""
        *folders, name = _steps(cell)
        for last in name, _stem(name):
            for start in range(len(folders) + 1):
                if found := self._files.get((*folders[start:], last)):
                    return _preferred(found, table) if len(found) > 1 else found
        return []


def read_table(path: Path, names: Names) -> Table | None:
    """Read a table in plain text. Return None if no column names any of the images.

    The separator and the column of names are those under which the most images are named.
    """
    from charset_normalizer import from_path

    text = str(from_path(path, cp_isolation=_ENCODINGS, threshold=1).best() or "")
    readings = []
    for separator in _SEPARATORS:
        rows = _rows(text, separator, path)
        for column in range(max(map(len, rows[:_TRIED]), default=0)):
            cells = [row[column] for row in rows[:_TRIED] if len(row) > max(column, 1)]
            named = {found[0] for cell in cells if (found := names.find(cell, path))}
            with_suffix = any(is_image(Path(cell)) for cell in cells[:20])
            readings.append((len(named) * (1 + with_suffix), column, rows))
    count, column, rows = max(readings, key=lambda x: x[0], default=(0, 0, []))
    return _table(path, rows, column, names) if count else None


def _rows(text: str, separator: str, path: Path) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        rows = [list(map(_tidy, row)) for row in reader]
    except csv.Error as error:
        raise ValueError(f"{path}: line {reader.line_num} cannot be read ({error})") from None
    return [row for row in rows if any(row) and not row[0].startswith("# ")]


def _table(path: Path, rows: list[list[str]], column: int, names: Names) -> Table:
    rows = [row for row in rows if len(row) > column]
    found = [names.find(row[column], path) for row in rows]
    for row, files in zip(rows, found):
        if len({file.with_suffix("") for file in files}) > 1:
            raise ValueError(
                f"{path}: {row[column]!r} could be {files[0]} or {files[1]}; "
                "put the folders into the table"
            )
    first = next(n for n, files in enumerate(found) if files)
    above = [n for n in range(first) if _is_header(rows[n], column)]
    width = max(len(row) for row, files in zip(rows, found) if files)
    titled = [n for n in above if _FILE_HEADING.search(rows[n][column])]  # not a row of units
    header = (rows[(titled or above)[-1]] if above else []) + [""] * width
    body = range(above[-1] + 1 if above else 0, len(rows))
    named = [(file, rows[n] + [""] * width) for n in body for file in found[n]]

    columns, numbers = {}, {}
    for n in range(width):
        if n != column:
            heading = header[n] if header[n] and header[n] not in columns else str(n + 1)
            columns[heading], numbers[heading] = [row[n] for _, row in named], n + 1
    absent = [rows[n][column] for n in body if not found[n] and not _is_heading(rows[n][column])]
    return Table(path, [file for file, _ in named], columns, numbers, bool(above), absent)


def _is_header(row: list[str], column: int) -> bool:
    return sum(map(bool, row)) > 1 and _is_heading(row[column]) or not row[column] and len(row) > 1


def _is_heading(cell: str) -> bool:
    """Say whether a cell in the column of names is no name, not even that of a missing file."""
    return not is_image(Path(cell)) and not re.search(r"\d", cell)


def _tidy(text: str) -> str:
    """Give text that looks the same one spelling, with single plain spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _steps(path: str) -> list[str]:
    steps = re.split(r"[\\/]+", _tidy(path).casefold())
    return [step for step in steps[:-1] if step not in ("", ".", "..")] + steps[-1:]


def _stem(name: str) -> str:
    """Drop an image's extension, and the leading zeros that a spreadsheet drops from a number."""
    stem = name.rpartition(".")[0] if is_image(Path(name)) else name
    return stem.lstrip("0") or "0" if stem.isdecimal() else stem


def _preferred(namesakes: list[Path], table: Path) -> list[Path]:
    home = table.absolute().parent
    beside = [x for x in namesakes if x.absolute().is_relative_to(home)] or namesakes
    parts = {part_named(word) for word in re.split(r"[-_. ]", table.stem)} - {""}
    return [x for x in beside if parts & set(map(part_named, x.parent.parts[-3:]))] or beside
