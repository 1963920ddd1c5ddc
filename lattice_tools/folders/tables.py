"""Reading a table whose rows name image files, however it was saved."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

from . import headings
from .files import is_image
from .layout import part_in
from .names import Names

Rows = list[list[str]]

_SEPARATORS = ",", ";", "\t", "|", " "
_ENCODINGS = {"utf_16": "UTF-16", "cp1252": "Windows-1252"}
_GUARD = re.compile(r"^'(?=[-+=@])")  # it keeps a spreadsheet from taking the cell for a formula


class NamesNoImage(ValueError):
    """A file says nothing of these images."""


@dataclass(eq=False)
class Table:
    """The rows of a table, or the objects of some annotations, that name an image."""

    path: Path
    #: What messages call it.
    name: str
    #: The image of each row.
    images: list[Path]
    #: The cells of every other column, under its heading or else its number from 1.
    columns: dict[str, list[str]] = field(default_factory=dict)
    #: The number from 1 of each of those columns.
    numbers: dict[str, int] = field(default_factory=dict)
    #: The names in the other rows.
    absent: list[str] = field(default_factory=list)
    #: The part of a split that it lists, if it is named for one.
    part: str = ""
    #: The specification that it follows, such as COCO. Each row is then an object.
    standard: str = ""

    def find(self, column: str) -> str | None:
        """Return the heading of the column with this name, in any case, or with this number."""
        by_name = {name.casefold(): name for name in self.columns}
        by_number = {str(n): name for name, n in self.numbers.items() if name in self.columns}
        return (by_number | by_name).get(column.strip().casefold())

    def without(self, column: str) -> "Table":
        """Return the table less a column, if it has that."""
        gone = self.find(column)
        return replace(self, columns={x: cells for x, cells in self.columns.items() if x != gone})


def read_text(path: Path) -> tuple[str, str]:
    """Return a file's text, and the name of its encoding unless that is UTF-8."""
    content = path.read_bytes()
    if b"\0" not in content:  # UTF-16 is full of them
        with suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig"), ""
    from charset_normalizer import from_bytes  # slow to import

    if (best := from_bytes(content, cp_isolation=[*_ENCODINGS], threshold=1).best()) is None:
        raise ValueError("its encoding is not UTF-8, UTF-16 or Windows-1252, so save it as UTF-8")
    return str(best), _ENCODINGS[best.encoding]


def rows_in(text: str, names: Names) -> Rows:
    """Cut a text into cells, at the separator under which a column names the most images."""

    def merit(separator: str) -> tuple[int, bool]:
        rows = readings[separator]
        counts = [_count(x, names) * (1 + _has_files(x)) for x in _columns(rows)]
        return max(counts, default=0), separator != " " and len(counts) > 1

    readings = {x: _rows(text, x) for x in _SEPARATORS if x in text or x == ","}
    return readings[max(readings, key=merit) if len(readings) > 1 else ","]


def as_table(path: Path, rows: Rows, names: Names) -> Table:
    """Find the column that names the images. Raise ValueError unless exactly one can.

    Words count before bare numbers, and then a heading such as ``file`` before any other.
    """
    columns = _columns(rows)
    counts = [_count(cells, names) for cells in columns]
    has_files = any(map(_has_files, columns))
    ranks = {}
    for n in filter(counts.__getitem__, range(len(columns))):
        header = _header(rows, n, names)
        heading = None if header is None else rows[header][n]
        is_headed = bool(headings.FILE.fullmatch(heading or ""))
        named = [cell for cell in columns[n] if names.fitting(cell)]
        is_text = not all(map(str.isdecimal, named))
        # A counter, a class or a width can equal the number in a file's name by accident.
        is_most = 2 * counts[n] >= min(len(set(columns[n])) - 1, len(names.images))
        may_name = not has_files and is_most and headings.may_number_images(heading, len(columns))
        if (is_text or may_name) and (
            is_headed or _has_files(named) or 2 * counts[n] > max(counts)
        ):
            ranks[n] = is_text, is_headed, _has_files(named)
    if not ranks:
        raise NamesNoImage("no column of it names these images (head that column 'file')")
    best = [n for n in ranks if ranks[n] == max(ranks.values())]
    first, *others = (_table(path, rows, n, names) for n in best)
    if any(other.images != first.images for other in others):
        listed = " and ".join(f"{n + 1} ({', '.join(columns[n][:3])})" for n in best)
        raise ValueError(
            f"its columns {listed} could each name the images, so head the right one 'file' and "
            "give that table with --labels"
        )
    return first


def _rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        rows = [[cell.strip() for cell in row] for row in reader]
    except csv.Error:  # a line is too long for one cell, so this is not its separator
        return []
    return [row for row in rows if any(row) and not row[0].startswith("# ")]


def _columns(rows: Rows) -> list[tuple[str, ...]]:
    return list(zip_longest(*rows, fillvalue=""))


def _count(cells: Iterable[str], names: Names) -> int:
    """Count the different cells that name an image."""
    return sum(bool(names.fitting(cell)) for cell in set(cells))


def _has_files(cells: Iterable[str]) -> bool:
    return any(map(is_image, cells))


def _header(rows: Rows, column: int, names: Names) -> int | None:
    """Return the row of headings, which a title may precede and a row of units may follow."""
    merits = {}
    for n, row in enumerate(rows):
        if len(row) <= column:
            continue
        if names.fitting(row[column]):
            break
        filled = sum(map(bool, row))
        if _is_heading(row[column]) and (filled > 1 or not row[column]):
            is_usual = headings.FILE.fullmatch(row[column]) or headings.NAME.fullmatch(row[column])
            merits[n] = bool(is_usual), filled
    return max(merits, key=merits.__getitem__, default=None)


def _is_heading(cell: str) -> bool:
    """Say whether a cell in the column of names is no name, not even that of a missing file."""
    is_name = is_image(cell) or re.search(r"\d", cell)
    return not is_name or bool(headings.COUNTER.fullmatch(cell))


def _table(path: Path, rows: Rows, column: int, names: Names) -> Table:
    header = _header(rows, column, names)
    body = [row for row in rows[0 if header is None else header + 1 :] if len(row) > column]
    found = names.find_all([row[column] for row in body], path)
    images = [image for row in body for image in found[row[column]]]
    absent = [cell for cell, files in found.items() if not files and not _is_heading(cell)]
    table = Table(path, names.shown(path), images, absent=absent, part=part_in(path.stem))
    titles = {} if header is None else dict(enumerate(map(_tidy, rows[header])))
    for n, cells in enumerate(_columns([row for row in body for _ in found[row[column]]])):
        if n != column:
            heading = titles[n] if titles.get(n) and titles[n] not in table.columns else str(n + 1)
            table.columns[heading], table.numbers[heading] = list(map(_tidy, cells)), n + 1
    return table


def _tidy(cell: str) -> str:
    """Give text that looks the same one spelling, with single plain spaces."""
    return _GUARD.sub("", " ".join(unicodedata.normalize("NFC", cell).split()))
