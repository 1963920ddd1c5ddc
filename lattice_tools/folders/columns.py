"""Which columns of a table hold the classes, the subjects and the parts of a split."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import headings
from .layout import means_unlabelled, part_named
from .tables import Table

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
_YES = re.compile(r"true|yes|x|1([.,]0*)?(e\+0+)?")
_NO = re.compile(r"false|no|0([.,]0*)?(e\+0+)?")
_FEW = 5  # so many rows may all differ by chance, and still be classes


class LabelsInDoubt(ValueError):
    """The labels can be read in several ways. The message says which, and how to choose."""


class Labelling(NamedTuple):
    """The classes that a table gives."""

    #: The class of each image that has one.
    labels: dict[Path, str]
    #: Where they come from, in words.
    source: str
    #: Whether a heading, a file's name or a specification says that these are classes.
    stated: bool
    #: The images that show objects of several classes, and so have no label.
    mixed: frozenset[Path] = frozenset()


def labels_in(table: Table, column: str | None = None) -> Labelling | None:
    """Take the classes from a given column, or else from the only one that can hold them."""
    if column is not None:
        if (heading := table.find(column)) is None:
            listed = _listed(table, table.columns)
            raise ValueError(f"{table.name} has no column {column!r}; it has {listed}")
        if _all_differ(table.columns[heading]):
            raise ValueError(f"{table.name}: column {heading} gives each image a class of its own")
        return _from_column(table, heading, stated=True)
    if table.standard:
        return (
            _from_column(table, "label", stated=True)
            if any(table.columns.get("label", []))
            else None
        )

    possible = _may_be_classes(table)
    named = _without_synonyms(table, filter(headings.LABEL.fullmatch, possible))
    marks = [x for x in possible if all(map(is_mark, table.columns[x]))]
    if len(marks) > 1 and (len(named) != 1 or named[0] in marks and _one_each(table, marks)):
        return _from_marks(table, marks)
    named = named or [x for x in possible if x.lower() == "y"]
    most = max(len(table.images) // 2, _FEW if len(possible) == 1 else 2)
    varied = [x for x in possible if 1 < len(set(map(str.casefold, table.columns[x]))) <= most]
    likely = named or _without_synonyms(table, varied)
    if not likely:
        return None
    if len(likely) > 1:
        raise LabelsInDoubt(
            f"{table.name} does not say which column holds the classes. It has "
            f"{_listed(table, likely)}. Choose one with --label-column"
        )
    if several := _combination(table.columns[likely[0]]):
        raise LabelsInDoubt(
            f"{table.name} gives some images several labels, such as {several!r}. Keep one "
            f"each, or give --label-column {likely[0]!r} to make each combination a class"
        )
    return _from_column(table, likely[0], stated=bool(named) or "label" in table.path.stem.lower())


def group_column(table: Table) -> str | None:
    """Return the heading of the column that names patients or other subjects, if there is one."""
    found = filter(headings.GROUP.fullmatch, table.columns)
    return min(found, key=lambda x: len(set(table.columns[x])), default=None)


def part_columns(table: Table) -> list[str]:
    """Return the headings of the columns that hold nothing but names such as train and test."""
    found = []
    for heading, cells in table.columns.items():
        values = {cell for cell in set(cells) if cell.casefold() not in _MISSING}
        least = 1 if headings.SPLIT.fullmatch(heading) else 2
        if len(values) >= least and all(map(part_named, values)):
            found.append(heading)
    return found


def values_in(table: Table, heading: str) -> dict[Path, str]:
    """Return each image's cell in a column, unless that is empty."""
    cells = zip(table.images, table.columns[heading])
    return {image: cell for image, cell in cells if cell.casefold() not in _MISSING}


def _may_be_classes(table: Table) -> list[str]:
    """Return the headings of the columns that hold no subjects, parts, sizes or places."""
    measures = {*filter(headings.SIZE.fullmatch, table.columns), *_box_columns(table)}
    others = {x for x in measures if not _marks_some(table.columns[x])}  # W and X can be classes
    others.update(part_columns(table))
    for pattern in headings.GROUP, headings.SPLIT:
        others.update(filter(pattern.fullmatch, table.columns))
    return [
        heading
        for heading, cells in table.columns.items()
        if heading not in others and any(cells) and not _all_differ(cells)
    ]


def _marks_some(cells: list[str]) -> bool:
    """Say whether some cells mean yes, and all the others no."""
    return all(map(is_mark, cells)) and any(map(is_yes, cells)) and not all(map(is_yes, cells))


def _box_columns(table: Table) -> list[str]:
    found = list(filter(headings.BOX.fullmatch, table.columns))
    return [] if found in (["y"], ["Y"]) else found  # without an x, that is the usual target


def _all_differ(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) > _FEW


def _from_column(table: Table, heading: str, stated: bool) -> Labelling:
    cells = table.columns[heading]
    spellings = {x.casefold(): x for x, _ in reversed(Counter(cells).most_common())}
    missing = _MISSING - {"-"} if any(x.startswith("+") for x in spellings) else _MISSING
    classes = {x for x in spellings if x not in missing and not means_unlabelled(x)}
    found = defaultdict(set)
    for image, cell in zip(table.images, cells):
        if cell.casefold() in classes:
            found[image].add(spellings[cell.casefold()])
    source = f"{table.name}, {table.standard or f'column {heading}'}"
    if table.standard or _box_columns(table):
        labels = {image: min(own) for image, own in found.items() if len(own) == 1}
        return Labelling(labels, source, stated, frozenset(found.keys() - labels.keys()))
    return Labelling(_single(table, found, "Keep one row for each image"), source, stated)


def is_mark(cell: str) -> bool:
    """Say whether a cell means yes or no. An empty one means no."""
    return is_yes(cell) or cell.casefold() in _MISSING or bool(_NO.fullmatch(cell.casefold()))


def is_yes(cell: str) -> bool:
    """Say whether a cell means yes."""
    return bool(_YES.fullmatch(cell.casefold()))


def _from_marks(table: Table, marks: list[str]) -> Labelling:
    found = defaultdict(set)
    for heading in marks:
        for image, cell in zip(table.images, table.columns[heading]):
            if is_yes(cell):
                found[image].add(heading)
    advice = f"Choose one question with --label-column, such as {marks[0]!r}"
    has_headings = marks[0] != str(table.numbers[marks[0]])
    source = f"{table.name}, a column for each class"
    return Labelling(_single(table, found, advice), source, stated=has_headings)


def _single(table: Table, labels: dict[Path, set[str]], advice: str) -> dict[Path, str]:
    if several := [image for image, own in labels.items() if len(own) > 1]:
        example = f"{several[0].name} ({' and '.join(sorted(labels[several[0]]))})"
        raise LabelsInDoubt(
            f"{table.name} gives several labels to {len(several):,} of the images, such as "
            f"{example}. {advice}"
        )
    return {image: own.pop() for image, own in labels.items()}


def _one_each(table: Table, marks: list[str]) -> bool:
    rows = zip(*(table.columns[x] for x in marks))
    return all(sum(map(is_yes, row)) == 1 for row in rows)


def _without_synonyms(table: Table, columns: Iterable[str]) -> list[str]:
    """Of columns that sort the rows alike, such as a class's number and its name, keep the name."""
    kept: dict[tuple, str] = {}
    for heading in sorted(columns, key=lambda x: table.columns[x][0].isdecimal()):
        numbers: dict[str, int] = {}
        pattern = tuple(numbers.setdefault(x, len(numbers)) for x in table.columns[heading])
        kept.setdefault(pattern, heading)
    return list(kept.values())


def _combination(cells: list[str]) -> str | None:
    """Return a cell that joins labels which also stand alone."""
    values = dict.fromkeys(cells)
    for cell in values:
        listed, words = [x.strip() for x in re.split("[|;,]", cell)], cell.split()
        is_list = len(listed) > 1 and not listed[0].isdecimal() and any(x in values for x in listed)
        if is_list or "|" in cell or len(words) > 1 and all(x in values for x in words):
            return cell
    return None


def _listed(table: Table, columns: Iterable[str]) -> str:
    """List some columns, each with a few of its values."""
    examples = {x: ", ".join([*dict.fromkeys(table.columns[x])][:3]) for x in columns}
    return "; ".join(f"{x} ({some[:40]})" for x, some in list(examples.items())[:12]) or "no other"
