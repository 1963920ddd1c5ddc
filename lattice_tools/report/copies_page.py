"""The page of ``lattice copies``."""

from collections.abc import Sequence

from ..retrieval import Match
from .blocks import heading, page, text
from .pictures import match_card

_GROUPS, _MEMBERS = 200, 6  # the most that are shown


def copies_page(groups: Sequence[Sequence[tuple[str, Match]]], summary: str) -> str:
    """Draw groups of (path, best match)."""
    key = "Each picture has the outline of the other, with a dot at the other's top left corner."
    pieces = [text(summary), text(key)]
    if len(groups) > _GROUPS:
        pieces.append(text(f"The first {_GROUPS} groups are shown. The table has all."))
    for number, group in enumerate(groups[:_GROUPS], 1):
        pairs = {frozenset([path, match.name]): (path, match) for path, match in group}
        shown = list(pairs.values())[:_MEMBERS]
        more = f": {len(shown)} of {len(pairs):,} pairs" if len(shown) < len(pairs) else ""
        pieces.append(heading(f"Group {number}{more}"))
        pieces += [match_card(match, path, match.name) for path, match in shown]
    return page("copies", "Copies", pieces)
