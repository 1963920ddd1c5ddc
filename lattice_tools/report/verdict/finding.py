"""A finding, and the phrases that findings share."""

from collections.abc import Iterator, Sequence
from math import hypot
from typing import Any, NamedTuple

from ..._base.phrases import joined
from ...evaluation import Rate

#: From the worst down. A problem makes a score untrue, a warning may, and a note only informs.
SEVERITIES = PROBLEM, WARNING, NOTE = "problem", "warning", "note"
#: The points of accuracy that make a difference worth a sentence.
CLEAR = 5

#: What `summarise` returns.
Summary = dict[str, Any]


class Finding(NamedTuple):
    """One line of the verdict."""

    #: One of `SEVERITIES`.
    severity: str
    #: "leak", "shortcut", "labels", "copies", "data", "score" or "maps".
    topic: str
    #: What was found, with its evidence.
    text: str
    #: What to do about it.
    advice: str = ""
    #: The names of all the files that it counts.
    images: Sequence[str] = ()


def clearly_above(higher: Rate, lower: Rate) -> bool:
    """Say whether a gap is large, and its 95% interval by Newcombe's method lies above zero."""
    gap = higher.value - lower.value
    margin = hypot(higher.value - higher.low, lower.high - lower.value)
    return gap > max(2 * CLEAR, margin)


def count(number: int, one: str, many: str = "") -> str:
    """Return a number with its noun."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(items: Sequence[str], most: int = 3, last: str = "and") -> str:
    """Join some items as a sentence does, and count those beyond the first few."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return joined(shown, last)


def naming(
    severity: str, topic: str, what: str, advice: str, names: Sequence[str], noun: str = "image"
) -> Iterator[Finding]:
    """Yield a finding that counts and names some files, if there are any."""
    if names:
        text = f"{what} ({count(len(names), noun)}): {listed(names)}."
        yield Finding(severity, topic, text, advice, names)


def by_share(summary: Summary, names: Sequence[str]) -> str:
    """Return the severity of a fault in some images: a problem if they are a tenth of all."""
    return PROBLEM if len(names) >= summary["images"] / 10 else WARNING


def quoted(names: Sequence[str]) -> str:
    """List the names of some classes."""
    return listed([f"“{name}”" for name in names], most=5)
