"""Which columns of a table hold the classes, the subjects and the parts of a split."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from .layout import part_named
from .tables import Table

_LABEL = re.compile(
    r"(.*[-_ ])?(labels?|class(es)?|category|target|diagnosis|dx|species|breed|y)"
    r"([-_ ]?(name|id))?",
    re.IGNORECASE,
)
_GROUP = re.compile(
    r"(patient|subject|participant|person|group|case|lesion|specimen|slide)[-_ ]?(id|no|number)?",
    re.IGNORECASE,
)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
_MARKS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0} | dict.fromkeys(_MISSING, 0)


class LabelsInDoubt(ValueError):
    """A table does not say which one class each image has. The message says how to settle that."""


class Labelling(NamedTuple):
    """The classes that a table gives."""

    #: The class of each image that has one.
    labels: dict[Path, str]
    #: Which columns they come from, in words.
    source: str
    #: Whether the table or the user says that these are classes, and no guess was needed.
    stated: bool


def labels_in(table: Table, column: str | None = None) -> Labelling:
    """Take the classes from a given column, or else from the one that can only mean them."""
    if column is not None:
        if (heading := table.find(column)) is None:
            raise ValueError(f"{table.path} has no column {column!r}; it has {_listed(table)}")
        return _from_column(table, heading, stated=True)

    others = {group_column(table), _part_column(table)}
    candidates = [x for x, cells in table.columns.items() if x not in others and any(cells)]
    if not candidates:
        return Labelling({}, "no column", stated=False)
    named = _without_synonyms(table, list(filter(_LABEL.fullmatch, candidates)))
    marks = [x for x in candidates if set(map(_mark, table.columns[x])) <= {0, 1}]
    if len(marks) > 1 and (len(named) != 1 or named[0] in marks and _one_each(table, marks)):
        return _from_marks(table, marks)
    varied = [x for x in candidates if _could_be_classes(table.columns[x])]
    likely = named or _without_synonyms(table, varied) or candidates
    if len(likely) != 1:
        raise LabelsInDoubt(
            f"{table.path.name} does not say which column holds the classes. It has "
            f"{_listed(table)}. Choose one with --label-column"
        )
    if several := _combination(table.columns[likely[0]]):
        raise LabelsInDoubt(
            f"{table.path.name} gives some images several labels, such as {several!r}. Keep one "
            f"each, or give --label-column {likely[0]!r} to make each combination a class"
        )
    return _from_column(table, likely[0], stated=bool(named) or "label" in table.path.stem.lower())


def group_column(table: Table) -> str | None:
    """Return the heading of the column that names patients or other subjects, if there is one."""
    headings = list(filter(_GROUP.fullmatch, table.columns))
    return min(headings, key=lambda x: len(set(table.columns[x])), default=None)


def values_in(table: Table, heading: str | None) -> dict[Path, str]:
    """Return each image's cell in a column, unless that is empty."""
    cells = zip(table.images, table.columns[heading]) if heading else ()
    return {image: cell for image, cell in cells if cell.casefold() not in _MISSING}


def parts_in(table: Table) -> dict[Path, str]:
    """Return each image's part, if a column holds nothing but names such as train and test."""
    return {image: part_named(x) for image, x in values_in(table, _part_column(table)).items()}


def _part_column(table: Table) -> str | None:
    for heading, cells in table.columns.items():
        values = set(cells) - {""}
        if len(values) > 1 and all(map(part_named, values)):
            return heading
    return None


def _from_column(table: Table, heading: str, stated: bool) -> Labelling:
    cells = table.columns[heading]
    spellings = {x.casefold(): x for x, _ in reversed(Counter(cells).most_common())}
    labels = defaultdict(set)
    for image, cell in zip(table.images, cells):
        if cell.casefold() not in _MISSING:
            labels[image].add(spellings[cell.casefold()])
    advice = "Keep one row for each image"
    return Labelling(_single(table, labels, advice), f"column {heading}", stated)


def _mark(cell: str) -> float:
    """Return 1 for a cell that says yes and 0 for one that says no, and else another number."""
    try:
        return (
            _MARKS[cell.casefold()] if cell.casefold() in _MARKS else float(cell.replace(",", "."))
        )
    except ValueError:
        return -1


def _from_marks(table: Table, headings: list[str]) -> Labelling:
    labels = defaultdict(set)
    for heading in headings:
        for image, cell in zip(table.images, table.columns[heading]):
            if _mark(cell):
                labels[image].add(heading)
    advice = f"Choose one question with --label-column, such as {headings[0]!r}"
    return Labelling(_single(table, labels, advice), "a column for each class", table.has_header)


def _single(table: Table, labels: dict[Path, set[str]], advice: str) -> dict[Path, str]:
    if several := [image for image, own in labels.items() if len(own) > 1]:
        example = f"{several[0].name} ({' and '.join(sorted(labels[several[0]]))})"
        raise LabelsInDoubt(
            f"{table.path.name} gives several labels to {len(several):,} of the images, such as "
            f"{example}. {advice}"
        )
    return {image: own.pop() for image, own in labels.items()}


def _one_each(table: Table, headings: list[str]) -> bool:
    rows = zip(*(table.columns[x] for x in headings))
    return all(sum(map(_mark, row)) == 1 for row in rows)


def _could_be_classes(cells: list[str]) -> bool:
    return 1 < len(set(map(str.casefold, cells))) <= max(len(cells) // 2, 2)


def _without_synonyms(table: Table, headings: list[str]) -> list[str]:
    """Of columns that sort the rows alike, such as a class's number and its name, keep the name."""
    kept: dict[tuple, str] = {}
    for heading in sorted(headings, key=lambda x: table.columns[x][0].isdecimal()):
        numbers: dict[str, int] = {}
        kept.setdefault(
            tuple(numbers.setdefault(x, len(numbers)) for x in table.columns[heading]), heading
        )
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


def _listed(table: Table) -> str:
    """List the columns, each with a few of its values."""
    examples = {x: ", ".join([*dict.fromkeys(cells)][:3]) for x, cells in table.columns.items()}
    return "; ".join(f"{x} ({some[:40]})" for x, some in list(examples.items())[:12]) or "no other"
