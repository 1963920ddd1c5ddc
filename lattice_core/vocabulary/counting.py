"""The counts behind a vocabulary: of bins to choose words from, and of words in an image."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base.jit import kernel
from ..extraction.grid import centres
from ..hashing import BinTable
from ..images import ImageLike
from ..lattice import ImageLattice
from ..selection import smoothed_ratio
from .inputs import Reader

#: Tables of counts, under (index of the lattice, index of the class).
Counts = dict[Any, BinTable]


def mirrored(lattice: ImageLattice, keys: ArrayLike) -> NDArray[np.uint64]:
    """Return the keys that the same patches have when left and right are swapped."""
    return lattice.mirror(keys)


def count_bins(reader: Reader, mirror: bool, once: bool, image: ImageLike, label: int) -> Counts:
    """Count one image on each of the reader's lattices; with ``once``, each bin only once."""
    pictures, counts = reader.read(image), {}
    for index, lattice in enumerate(reader.lattices):
        table = lattice.histogram(pictures[lattice]) if lattice in pictures else BinTable(lattice)
        if mirror:
            table = _fold_mirror_images(table)
        if once:
            table = table.with_values(np.ones(len(table), np.int64))
        counts[index, label] = table
    return counts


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


def with_mirror_images(words: BinTable) -> BinTable:
    """Give the mirror image of each bin the same word."""
    others = mirrored(words.lattice, words.keys)
    new = words.rows(others) < 0
    keys = np.concatenate([words.keys, others[new]])
    ids = np.concatenate([words.values, words.values[new]])
    return BinTable(words.lattice, keys, ids, default=-1)


def count_words(
    words: Sequence[BinTable],
    sizes: Sequence[int],
    regions: int,
    stride: int,
    pictures: Mapping[Any, NDArray],
) -> NDArray[np.int32]:
    """Return an image's word counts, shaped (row of regions, column of regions, word)."""
    totals = [np.zeros((regions, regions, size), np.int32) for size in sizes]
    for lattice, picture in pictures.items():
        height, width = picture.shape[:2]
        sparser = replace(lattice, stride=lattice.stride * stride)
        for size, rows, columns, keys in sparser.blocks(picture):
            down = centres(rows, size) * regions // height
            across = centres(columns, size) * regions // width
            for table, total in zip(words, totals):
                if table.lattice == lattice:
                    _tally(table.rows(keys), table.values, down, across, total)
    return np.concatenate(totals, axis=2)


def _fold_mirror_images(table: BinTable) -> BinTable:
    """Count each bin and its mirror image under the lesser of their two keys."""
    keys, others = table.keys, mirrored(table.lattice, table.keys)
    first_difference = (keys != others).argmax(axis=1, keepdims=True)
    other_is_less = np.take_along_axis(others < keys, first_difference, axis=1)
    folded = BinTable(table.lattice, reserve=len(table))
    folded.add(np.where(other_is_less, others, keys), table.counts)
    return folded


@kernel
def _tally(found: NDArray, ids: NDArray, down: NDArray, across: NDArray, out: NDArray) -> None:
    """Count each patch that was found in a table, under its region and its word."""
    for i in range(found.shape[0]):
        for j in range(found.shape[1]):
            if found[i, j] >= 0:
                out[down[i], across[j], ids[found[i, j]]] += 1
