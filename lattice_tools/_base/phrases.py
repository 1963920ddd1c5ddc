"""Several names as a phrase, and back."""

import re
from collections.abc import Iterable


def joined(names: Iterable[str]) -> str:
    """Return "a", "a and b" or "a, b and c", with each name once."""
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def parted(phrase: str) -> list[str]:
    """Return the names that `joined` was given."""
    return re.split(", | and ", phrase)
