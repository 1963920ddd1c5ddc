"""An image's own bins, counted by region, which can be turned into words once those are chosen."""

from collections.abc import Sequence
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
    #: The row in ``keys`` of each bin.
    rows: NDArray[np.int64]
    #: Under each stride, the count of each bin (column) in each region (row).
    counts: dict[int, Sparse]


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
            tally.add(block[:3], bins, None, image.shape, stride)

    found = []
    for table, by_stride in zip(tables, tallies):
        folded = BinTable(table.lattice, reserve=len(table))
        rows = folded.enter(canonical(table, same))
        counts = {stride: Sparse.of(x.counts) for stride, x in by_stride.items()}
        found.append(Histogram(folded.keys, rows, counts))
    return found
