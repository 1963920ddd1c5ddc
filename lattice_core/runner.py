"""The one place that decides whether work runs on this machine's threads or on a Dask cluster."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from operator import length_hint
from typing import Any, Protocol

from . import parallel
from .hashing import BinTable
from .selection import select_words

#: Tables of counts, each under a name.
Tables = dict[Any, BinTable]


class Sums(Protocol):
    """Tables that were added up name by name, wherever they are kept."""

    @property
    def totals(self) -> Mapping[Any, int]:
        """The sum of each table's counts."""

    def gather(self, name: Hashable) -> BinTable:
        """Return one whole table, with its rows in order of first appearance."""

    def select_words(self, score: Callable[[Tables], BinTable], size: int, kinds: str) -> BinTable:
        """Do `lattice_core.select_words` on ``score(tables)``."""


class LocalSums:
    """`Sums` that are kept in this process.

    Parameters
    ----------
    parts : iterable of dict
        Tables of counts under their names. They are added in this order.
    """

    def __init__(self, parts: Iterable[Tables]) -> None:
        self._tables: Tables = {}
        for tables in parts:
            for name, table in tables.items():
                if name not in self._tables:
                    self._tables[name] = BinTable(table.lattice)
                self._tables[name] += table
        self.totals = Counter({name: table.total for name, table in self._tables.items()})

    def gather(self, name: Hashable) -> BinTable:
        """Return one whole table."""
        return self._tables[name]

    def select_words(self, score: Callable[[Tables], BinTable], size: int, kinds: str) -> BinTable:
        """Do `lattice_core.select_words` on ``score(tables)``."""
        return select_words(score(self._tables), size, kinds)


@dataclass(frozen=True)
class Threads:
    """Runs work on this machine.

    Parameters
    ----------
    threads : int or None
        By default ``LATTICE_THREADS``, or all cores.
    """

    threads: int | None

    def map(self, function: Callable[[Any], Any], items: Iterable, label: str) -> Iterator[Any]:
        """Yield ``function(item)`` for each item, in order. ``label`` names the progress bar."""
        return parallel.imap(function, items, self.threads, label)

    def add_up(
        self, function: Callable[[Any, Any], Tables], items: Iterable, extras: Iterable | None
    ) -> AbstractContextManager[Sums]:
        """Add up the tables of ``function(item, extra)``, for use in a ``with`` block."""
        pairs = ((x, None) for x in items) if extras is None else zip(items, extras, strict=True)
        total = length_hint(items)
        parts = parallel.imap(lambda pair: function(*pair), pairs, self.threads, "counting", total)
        return nullcontext(LocalSums(parts))


@dataclass(frozen=True)
class Cluster:
    """Runs work on a Dask cluster, with the methods and the results of `Threads`.

    Parameters
    ----------
    scheduler : str or distributed.Client
        The scheduler's address, or a client that is connected to it.
    """

    scheduler: Any

    def map(self, function: Callable[[Any], Any], items: Iterable, label: str) -> Iterator[Any]:
        """Yield ``function(item)`` for each item, in order. ``label`` names the progress bar."""
        from . import cluster  # Dask is optional, and slow to import

        return cluster.imap(function, items, self.scheduler, label)

    def add_up(
        self, function: Callable[[Any, Any], Tables], items: Iterable, extras: Iterable | None
    ) -> AbstractContextManager[Sums]:
        """Add up the tables of ``function(item, extra)``, for use in a ``with`` block."""
        from . import cluster

        items = list(items)
        if not items:
            return nullcontext(LocalSums([]))
        extras = [None] * len(items) if extras is None else extras
        return cluster.Shards(function, items, extras, self.scheduler)


def runner(threads: int | None = None, scheduler: Any = None) -> Threads | Cluster:
    """Return a `Cluster` if there is a scheduler, and else `Threads`."""
    return Threads(threads) if scheduler is None else Cluster(scheduler)
