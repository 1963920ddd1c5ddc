"""Finding a vocabulary's words in one image."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel
from lattice_core.extraction.grid import Corners, centres, listed
from lattice_core.hashing import BinTable

from ..preparation import Prepared
from .bags import Bag, Counted, Tally, bag_of, regions_of
from .inputs import Reader

Weigh = Callable[[tuple[int, ...]], float]


class Found(NamedTuple):
    """A block of patches that have been looked up."""

    #: The number of their table.
    number: int
    #: Their size, rows and columns in the prepared picture.
    corners: Corners
    #: Each patch's row in the table, or -1.
    bins: NDArray


class Finder:
    """Looks the patches of prepared images up in tables of words.

    Parameters
    ----------
    reader : Reader
        What prepares the images. It has the lattice of each table.
    tables : sequence of BinTable
        Maps from bins to the ids of `Counted`.
    sizes : sequence of int
        The number of words in each table.
    weigh : callable, optional
        Given a picture's shape, it says what each of its patches counts for. By default 1.
    directed : sequence of int
        For each table, how many of its first words also go into `Bag.directed`.
    """

    def __init__(
        self,
        reader: Reader,
        tables: Sequence[BinTable],
        sizes: Sequence[int],
        weigh: Weigh | None,
        directed: Sequence[int] = (),
    ) -> None:
        self.reader, self.tables, self.sizes = reader, tables, sizes
        self.weigh, self.directed = weigh, directed
        self.starts = np.cumsum([0, *sizes])
        # A key that a table lacks has the row -1, and so finds the id -1 here.
        self._ids = [np.append(table.values, np.int32(-1)) for table in tables]

    def bag(self, image: Prepared, regions: int = 1, stride: int = 1) -> Bag:
        """Count the words in equal regions, from every ``stride``-th patch along each axis."""
        return self.bag_of(self.look_up(image, stride), image.shape, regions, stride)

    def look_up(self, image: Prepared, stride: int = 1) -> Iterator[Found]:
        """Yield every ``stride``-th patch's place in the tables, a block at a time."""
        for number, block in self.reader.blocks(image, stride):
            yield Found(number, block[:3], self.tables[number].rows(block.keys))

    def bag_of(
        self, found: Iterable[Found], shape: tuple[int, ...], regions: int, stride: int
    ) -> Bag:
        """Do `bag`, given what `look_up` found in a picture of this shape."""
        tallies = [Tally(regions, len(table)) for table in self.tables]
        for number, corners, bins in found:
            tallies[number].add(corners, bins, shape)
        counted = [Counted(ids.take(x.bins), x.counts) for ids, x in zip(self._ids, tallies)]
        return self.bag_of_bins(counted, shape, stride)

    def bag_of_bins(self, counted: Sequence[Counted], shape: tuple[int, ...], stride: int) -> Bag:
        """Do `bag`, given the bins of each table. Their weight makes up for skipped patches."""
        weight = stride**2 * (self.weigh(shape) if self.weigh else 1)
        return bag_of(counted, self.sizes, weight, self.directed)

    def deposit(
        self,
        found: Iterable[Found],
        words: NDArray,
        amounts: NDArray,
        shape: tuple[int, ...],
        side: int = 1,
    ) -> NDArray[np.float64]:
        """Add an amount for each patch to the square of ``side`` pixels that holds its centre.

        ``amounts`` is shaped (word, side, row of regions, column of regions, layer), with a row for
        each of ``words``, which must include all that were found. A word has two sides, as in
        `Bag.directed`, or one for both. The result is shaped (layer, row, column).
        """
        places = np.zeros(self.starts[-1], np.int32)
        places[words] = np.arange(len(words))
        amounts = np.ascontiguousarray(amounts, np.float64)
        out = np.zeros((-(-shape[0] // side), -(-shape[1] // side), amounts.shape[-1]))
        for number, corners, bins in found:
            size, rows, columns = corners
            squares = centres(rows, size) // side, centres(columns, size) // side
            regions = tuple(regions_of(corners, amounts.shape[2], shape))
            own = places[self.starts[number] :]
            _deposit(bins, self._ids[number], own, amounts, regions, squares, out)
        return np.moveaxis(out, -1, 0)

    def counts(self, image: Prepared, regions: int = 1, stride: int = 1) -> NDArray[np.int32]:
        """Return the counts of `bag` with a place for every word."""
        bag = self.bag(image, regions, stride)
        counts = np.zeros((regions, regions, self.starts[-1]), np.int32)
        counts[:, :, bag.words] = np.moveaxis(bag.counts, 0, -1)
        return counts

    def patches_of(self, words: Iterable[int], image: Prepared, stride: int = 1) -> list[NDArray]:
        """Return the row, column and size of each word's patches."""
        found: dict[int, list] = {word: [np.empty((0, 3), np.int64)] for word in words}
        for number, corners, bins in self.look_up(image, stride):
            start, own = self.starts[number], self._ids[number][bins].ravel() >> 1
            for word, patches in found.items():
                if start <= word < self.starts[number + 1]:
                    patches.append(listed(corners)[own == word - start])
        return [np.concatenate(patches) for patches in found.values()]


@kernel
def _deposit(
    bins: NDArray,
    ids: NDArray,
    places: NDArray,
    amounts: NDArray,
    regions: tuple,
    squares: tuple,
    out: NDArray,
) -> None:
    last_side = amounts.shape[1] - 1
    for i in range(bins.shape[0]):
        down, out_row = regions[0][i], out[squares[0][i]]
        for j in range(bins.shape[1]):
            found = ids[bins[i, j]]
            if found >= 0:
                place, side, across = places[found >> 1], found & last_side, regions[1][j]
                for layer in range(out.shape[2]):
                    out_row[squares[1][j], layer] += amounts[place, side, down, across, layer]
