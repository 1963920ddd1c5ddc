"""The counts of bins that a vocabulary chooses its words from."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel
from lattice_core.hashing import BinTable
from lattice_core.images import ImageLike
from lattice_core.runner import Runner, Sums
from lattice_core.selection import smoothed_ratio

from .inputs import Reader

#: Tables of counts, under (index of the lattice, index of the class).
Counts = dict[Any, BinTable]
#: Ways to move a patch that keep its word: whether it is mirrored, and its quarter turns.
Moves = list[tuple[bool, int]]


def counts_by_class(
    reader: Reader,
    same: Moves,
    images: Sequence[ImageLike],
    labels: NDArray[np.intp],
    where: Runner,
    skips: bool = False,
) -> AbstractContextManager[Sums]:
    """Count the patches of each class on each of the reader's lattices, for a ``with`` block.

    A table is named (number of the lattice, class). With ``skips``, an image that cannot be read
    counts for nothing.
    """
    return where.add_up(partial(_count_image, reader, same, skips), images, labels.tolist())


def _count_image(reader: Reader, same: Moves, skips: bool, image: ImageLike, label: int) -> Counts:
    try:
        prepared = reader.prepare(image)
    except (OSError, ValueError):
        if not skips:
            raise
        return {}  # it has vanished since it was checked, and the next reading names it
    expected = min(prepared.shape[0] * prepared.shape[1], 2**19)  # at most about one bin a pixel
    tables = [BinTable(x, reserve=expected // x.stride**2) for x in reader.lattices]
    for number, block in reader.blocks(prepared):
        tables[number].add(block.keys)
    return {(number, label): _folded(table, same) for number, table in enumerate(tables)}


def _folded(table: BinTable, same: Moves) -> BinTable:
    """Add up the counts of each bin's mirror images and turns."""
    if not same:
        return table
    folded = BinTable(table.lattice, reserve=len(table))
    folded.add(canonical(table, same), table.counts)
    return folded


def score_bins(name: tuple[int, int], totals: Mapping[Any, int], tables: Counts) -> BinTable:
    """Score one class's bins against the other classes, or by their counts if it is alone.

    ``tables`` may be one shard of the whole, so the totals come from outside.
    """
    own = tables[name]
    rivals = [other for other in totals if other[0] == name[0] and other != name]
    if not rivals:
        return own
    elsewhere = sum(tables[rival][own.keys] for rival in rivals)
    rest_total = sum(totals[rival] for rival in rivals)
    return own.with_values(smoothed_ratio(own.counts, elsewhere, totals[name], rest_total))


def with_moved_bins(words: BinTable, same: Moves) -> BinTable:
    """Map the bins of words, and their mirror images and turns, to the ids of `Counted`."""
    if not same:
        return words.with_values(2 * words.values, default=-1)
    layout, bins = (
        words.lattice.layout,
        BinTable(words.lattice, reserve=(len(same) + 1) * len(words)),
    )
    moved = np.concatenate([layout.transform(words.keys, *move) for move in same])
    bins.add(words.keys)
    rows = bins.enter(moved)
    ids = np.empty(len(bins), np.int32)
    ids[rows] = 2 * np.tile(words.values, len(same)) + 1
    ids[: len(words)] = 2 * words.values  # a bin may be its own mirror image
    return bins.with_values(ids, default=-1)


def canonical(table: BinTable, same: Moves) -> NDArray[np.uint64]:
    """Return, for each bin, the least key among those of its mirror images and turns."""
    least = table.keys.copy()
    for move in same:
        _keep_least(least, table.lattice.layout.transform(table.keys, *move))
    return least


@kernel
def _keep_least(keys: NDArray, others: NDArray) -> None:
    """Replace each key by the other where that is less, in the first word in which they differ."""
    for n in range(len(keys)):
        less = False
        for word in range(keys.shape[1] - 1, -1, -1):
            less = (others[n, word] < keys[n, word]) | ((others[n, word] == keys[n, word]) & less)
        for word in range(keys.shape[1]):
            keys[n, word] = others[n, word] if less else keys[n, word]
