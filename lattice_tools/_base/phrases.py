"""Several names as a phrase, and back."""

import re
from collections.abc import Iterable


def joined(names: Iterable[str], conjunction: str = "and") -> str:
    """Return "a", "a and b" or "a, b and c", with each name once."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) < 2:
        return "".join(distinct)
    return f"{', '.join(distinct[:-1])} {conjunction} {distinct[-1]}"


def parted(phrase: str) -> list[str]:
    """Return the names that `joined` was given."""
    return re.split(", | and ", phrase)
