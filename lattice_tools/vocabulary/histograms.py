"""An image's own bins, counted by region, which can be turned into words once those are chosen."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.hashing import BinTable

from ..preparation import Prepared
from .bags import Sparse, Tally
from .counting import Moves, canonical
from .inputs import Reader

_EXPECTED_BINS = 2**14


class Histogram(NamedTuple):
    """The bins of one lattice in one image."""

    #: Their keys, with one for a bin and all its mirror images and turns.
    keys: NDArray[np.uint64]
    #: For each bin, twice its row in ``keys``, plus one if that key is not its own.
    ids: NDArray[np.int64]
    #: Under each stride, the bins that occur, and the count of each (row) in each region (column).
    counts: dict[int, tuple[NDArray[np.int32], Sparse]]


def histograms(
    reader: Reader, same: Moves, image: Prepared, regions: int, strides: Sequence[int]
) -> list[Histogram]:
    """Count an image's patches on each of the reader's lattices, in one pass for all strides."""
    expected = min(image.shape[0] * image.shape[1] // 8, _EXPECTED_BINS)
    tables = [BinTable(lattice, reserve=expected) for lattice in reader.lattices]
    tallies = [{stride: Tally(regions, expected) for stride in strides} for _ in tables]
    for number, block in reader.blocks(image):
        bins = tables[number].enter(block.keys)
        for stride, tally in tallies[number].items():
            tally.reserve(len(tables[number]))
            tally.add(block[:3], bins, image.shape, stride)

    found = []
    for table, by_stride in zip(tables, tallies):
        least, folded = canonical(table, same), BinTable(table.lattice, reserve=len(table))
        is_moved = reduce(np.logical_or, (least != table.keys).T)
        ids = 2 * folded.enter(least) + is_moved
        counts = {stride: (x.bins, Sparse.of(x.counts)) for stride, x in by_stride.items()}
        found.append(Histogram(folded.keys, ids, counts))
    return found
