"""Adding up the histograms of many images or arrays."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ..hashing import BinTable
from ..keys import KeySpace
from ..runner import Cluster, Tables, Threads


def add_histograms(
    lattice: KeySpace,
    histogram: Callable[[Any, Any], BinTable],
    items: Iterable,
    extras: Iterable | None,
    where: Threads | Cluster,
) -> BinTable:
    """Return the sum of ``histogram(item, extra)`` over the items."""
    with where.add_up(partial(_named, histogram), items, extras) as sums:
        return sums.gather("all") if sums.totals else BinTable(lattice)


def _named(histogram: Callable[[Any, Any], BinTable], item: Any, extra: Any) -> Tables:
    return {"all": histogram(item, extra)}
