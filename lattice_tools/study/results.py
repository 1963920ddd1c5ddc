"""Answers to CSV and back, and recognition rates with intervals."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._base.csvtext import as_text
from ..evaluation import Rate
from . import ALL_LEVELS
from .store import Answer


class Recognition(NamedTuple):
    """A row of the study's results: the `Rate` at one level, and how many answers it rests on."""

    #: The mean per-class rate, in per cent.
    rate: float
    #: The lower end of its 95% interval.
    low: float
    #: The upper end.
    high: float
    #: The number of answers.
    answers: int


def to_csv(answers: Iterable[Answer], method: str, classes: int | None = None) -> str:
    """Return one row an answer, under a header.

    ``method`` says how the pictures were painted.
    ``classes`` is the number of classes that the participants chose from, if it is known.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*Answer._fields, "correct", "method", "classes"])
    for row in answers:
        correct = int(row.truth == row.answer)
        writer.writerow([*row[:2], *map(as_text, row[2:]), correct, method, classes])
    return text.getvalue()


def read_answers(path: str | os.PathLike) -> list[Answer]:
    """Read the CSV of ``lattice study export``, also after a spreadsheet has saved it again.

    Commas, semicolons or tabs may part the cells. Columns may be moved or added. Empty rows, and
    rows above the header, are passed over.

    Raises
    ------
    ValueError
        For a missing header, an unknown level, or a row that is incomplete, repeated or
        contradicts itself.
    """
    answers: dict[tuple[int, int], Answer] = {}
    for line, row in _read_rows(path):
        try:
            answer = _parse(row)
            if answer[:2] in answers:
                raise ValueError(
                    f"trial {answer.trial} of participant {answer.participant} comes twice; "
                    "remove the copy, or renumber the participants if you joined two studies"
                )
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
        answers[answer[:2]] = answer
    return list(answers.values())


def number_of_classes(path: str | os.PathLike) -> int | None:
    """Return how many classes the participants chose from, given a file for `read_answers`.

    Guessing scores 100 divided by this number, in per cent.
    The result is None unless every row gives the same number in the column ``classes``.
    The names in the file are not counted, because a class may occur in no answer.

    Raises
    ------
    ValueError
        For a missing header, or a cell that is not a whole number of at least 2.
    """
    counts: set[int | None] = set()
    for line, row in _read_rows(path):
        try:
            counts.add(_parse_classes(row))
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    return counts.pop() if len(counts) == 1 else None


def _read_rows(path: str | os.PathLike) -> list[tuple[int, dict[str, str]]]:
    # Names are only compared with each other, so any encoding that extends ASCII will do.
    text = Path(path).read_text("utf-8-sig", errors="surrogateescape")
    try:
        return _below_header(text)
    except (csv.Error, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _below_header(text: str) -> list[tuple[int, dict[str, str]]]:
    """Return the line number of each row below the header, and its cells by column name."""
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ([" ".join(cell.split()) for cell in row] for row in reader)
        for row in rows:
            names = [cell.lower() for cell in row]
            if set(names) >= set(Answer._fields):
                needed = [*Answer._fields, "classes"]
                if twice := [name for name in needed if names.count(name) > 1]:
                    raise ValueError(f"two columns are called {twice[0]}; rename one")
                return [(reader.line_num, dict(zip(names, row))) for row in rows if any(row)]
    raise ValueError(
        f"no header with the columns {', '.join(Answer._fields)}; "
        "use the file from `lattice study export`, or save it from a spreadsheet as CSV UTF-8"
    )


def _parse(row: dict[str, str]) -> Answer:
    for name in Answer._fields:
        if not row.get(name):
            raise ValueError(f"the {name} is empty; complete the row or delete it")
    level, truth, answer = row["level"].lower(), row["truth"], row["answer"]
    numbers = _whole(row, "participant"), _whole(row, "trial")
    if level not in ALL_LEVELS:
        raise ValueError(f"no level {level!r}; the levels are {', '.join(ALL_LEVELS)}")
    if row.get("correct") and _whole(row, "correct") != (truth == answer):
        raise ValueError(
            f"correct is {row['correct']}, but the truth is {truth!r} and the answer {answer!r}; "
            "undo the edit, or delete the column correct if you meant it"
        )
    return Answer(*numbers, row["photograph"], level, truth, answer)


def _parse_classes(row: dict[str, str]) -> int | None:
    if not row.get("classes"):
        return None
    count = _whole(row, "classes")
    if count < 2:
        raise ValueError(f"classes is {count}, but a study has at least 2")
    return count


def _whole(row: dict[str, str], name: str) -> int:
    if not (match := re.fullmatch(r"(\d+)([.,]0{1,2})?", row[name])):
        raise ValueError(f"the {name} must be a whole number in plain digits, not {row[name]!r}")
    return int(match[1])


def rates(answers: Sequence[Answer]) -> dict[str, Recognition]:
    """Return the paper's score at each level that has answers, in the order of `ALL_LEVELS`.

    The score is the share of right answers in each class, averaged over the classes seen at that
    level. The interval is Wilson's, on a number of answers reduced for unequal classes and for the
    likeness of answers that share a participant or a photograph.
    """
    by_level = {level: [row for row in answers if row.level == level] for level in ALL_LEVELS}
    return {level: Recognition(*_rate(rows), len(rows)) for level, rows in by_level.items() if rows}


def _rate(answers: list[Answer]) -> Rate:
    participants, _, photographs, _, truths, _ = zip(*answers)
    right = np.array([row.truth == row.answer for row in answers])
    classes = _numbered(truths)
    sizes = np.bincount(classes)
    weights = 1 / (len(sizes) * sizes[classes])
    rate = float(np.mean(np.bincount(classes, right) / sizes))

    errors = weights * (right - rate)
    independent = _grouped_variance(errors, np.arange(len(errors)))
    shared = sum(
        max(_grouped_variance(errors, _numbered(groups)) - independent, 0)
        for groups in (participants, photographs)
    )
    n = 1 / (weights @ weights) / (1 + shared / independent if independent else 1)
    return Rate.of(rate, n)


def _numbered(names: Sequence[object]) -> np.ndarray:
    return np.unique(np.array(names), return_inverse=True)[1]


def _grouped_variance(errors: np.ndarray, groups: np.ndarray) -> float:
    """Estimate the variance of a sum of errors that are independent only between groups."""
    sums = np.bincount(groups, errors)
    return float(sums @ sums) * len(sums) / max(len(sums) - 1, 1)
