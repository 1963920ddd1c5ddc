"""Pictures of the images that a report names: the leaks, and all that have a flag."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lattice_core.parallel import imap

from ..retrieval import KINDS, RELATED
from .blocks import card, folded, text
from .collection import Collection
from .doubts import LabelCheck
from .pictures import thumbnail

#: The most cards in one gallery. Each adds 5 to 15 KB to the page.
MAX_CARDS = 1000

_OPEN = 6  # the cards that show before the fold
_SIDE, _LARGER = 100, 120  # pixels: in a folded gallery, and in one that starts open


def gallery(title: str, rows: NDArray, draw: Callable[[int], str], shown: int = 0) -> list[str]:
    """Draw a card for each of some images. All but the first few are folded under a title."""
    cards = list(imap(draw, rows[:MAX_CARDS].tolist(), label="drawing"))
    if len(rows) > MAX_CARDS:
        cards.append(text(f"The first {MAX_CARDS:,} are shown. images.csv flags them all."))
    if len(cards) <= shown:
        return cards
    return [*cards[:shown], folded(f"{title} ({len(rows) - shown:,})", cards[shown:])]


def leaks(data: Collection, leaked: NDArray[np.bool_], training: NDArray[np.bool_]) -> list[str]:
    """Draw each image that leaks beside one of its group in training, a group at a time."""
    closest_first = [data.links.groups(kind) for kind in KINDS] + [*data.ties.values(), data.groups]

    def draw(row: int) -> str:
        partner = next(
            partners[0]
            for groups in closest_first
            if len(partners := np.flatnonzero(training & (groups == groups[row])))
        )
        direct = [reason for reason, x in data.ties.items() if x[row] == x[partner]]
        reason = direct[0] if direct else "a chain of other images"
        caption = f"Joined by {reason}: {data.names[row]} and {data.names[partner]}"
        return card([thumbnail(data.paths[n]) for n in (row, partner)], caption, _LARGER)

    rows = np.flatnonzero(leaked)
    _, firsts = np.unique(data.groups[rows], return_index=True)
    one_of_each_first = np.concatenate([rows[firsts], np.delete(rows, firsts)])
    return gallery("The others", one_of_each_first, draw, _OPEN)


def doubtful(data: Collection, check: LabelCheck) -> list[str]:
    """Draw the likeliest wrong labels, worst first, each with the label that it seems to have."""

    def draw(place: int) -> str:
        row, probabilities = check.rows[place], check.result.scores[place]
        given, likeliest = check.result.truth[place], probabilities.argmax()
        caption = (
            f"Labelled {data.scored[given]} ({probabilities[given]:.1%}), but looks like "
            f"{data.scored[likeliest]} ({probabilities[likeliest]:.0%}): {data.names[row]}"
        )
        return card([thumbnail(data.paths[row])], caption, _LARGER)

    return gallery("The others", check.doubtful, draw, _OPEN)


def matched(data: Collection, title: str, rows: NDArray) -> list[str]:
    """Draw images that match others, with those of one photograph side by side."""

    def draw(row: int) -> str:
        label = data.entries[row].label
        facts = f"Group {data.groups[row] + 1}, {'keep' if data.keep[row] else 'spare'}"
        facts += f", labelled {label}" if label and len(data.classes) > 1 else ""
        caption = f"{facts}: {data.names[row]}"
        return card([thumbnail(data.paths[row])], caption, _SIDE)

    things = data.links.groups(RELATED)
    return gallery(title, rows[np.lexsort([data.copies[rows], things[rows]])], draw)


def single(data: Collection, title: str, rows: NDArray) -> list[str]:
    """Draw images that are flagged on their own account."""

    def draw(row: int) -> str:
        return card([thumbnail(data.paths[row])], data.names[row], _SIDE)

    return gallery(title, rows, draw)
