"""A finding, and the phrases that findings share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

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


def count(number: int, one: str, many: str = "") -> str:
    """Return a number with its noun."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(items: Sequence[str], most: int = 3, comma: str = ", ") -> str:
    """Join some items with "and", and count those beyond the first few."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [comma.join(shown[:-1]), *shown[-1:]]))


def quoted(names: Sequence[str]) -> str:
    """List the names of some classes."""
    return listed([f"“{name}”" for name in names], most=5)
