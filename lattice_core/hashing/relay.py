"""Counting into one table from several threads, with its rows in a fixed order."""

from collections.abc import Iterable

from numpy.typing import NDArray

from .table import BinTable

_ONE_ITEM = 2**19  # bins: room for those of a photograph
_GUESS_LIMIT = 2**23


class Relay:
    """Lets numbered items take turns at a table, while all of them make headway.

    The item whose turn it is adds its keys straight to the table. The others count into tables of
    their own, and hand those in when their turn comes. So the rows are in the order that one
    thread would give, and one thread hashes each key only once.

    Parameters
    ----------
    table : BinTable
        The table to count into.
    items : int
        How many items are expected, or 0 if that is unknown.
    """

    def __init__(self, table: BinTable, items: int) -> None:
        self.table, self.items = table, items
        self.turn = 0
        self._spares: list[BinTable] = []  # fresh memory costs as much as the counting

    def count(self, number: int, batches: Iterable[NDArray]) -> BinTable | None:
        """Count one item's keys, on any thread. Returns any counts that still wait for its turn."""
        waiting = None
        for keys in batches:
            if self.turn == number:
                self._hand_in(waiting)
                waiting = None
                self.table.add(keys)
            else:
                if waiting is None:
                    waiting = self._spare(min(8 * keys[..., 0].size, _ONE_ITEM))
                waiting.add(keys)
        return waiting

    def finish(self, waiting: BinTable | None) -> None:
        """Take in what `count` returned for the item whose turn it is, and pass the turn on."""
        self._hand_in(waiting)
        done = self.turn + 1
        # Growing step by step would cost time and memory. Later items bring fewer new bins.
        expected = len(self.table) * 2 * self.items // (3 * done)
        self.table.reserve(min(expected, _GUESS_LIMIT))
        self.turn = done

    def _hand_in(self, waiting: BinTable | None) -> None:
        if waiting is not None:
            self.table += waiting
            waiting.clear()
            self._spares.append(waiting)

    def _spare(self, bins: int) -> BinTable:
        try:
            return self._spares.pop()
        except IndexError:
            return BinTable(self.table.lattice, reserve=bins)
