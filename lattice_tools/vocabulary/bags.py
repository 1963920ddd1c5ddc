"""Counting patches by their word and by the region of the picture that holds their centre."""

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel
from lattice_core.extraction.grid import Corners, centres


class Bag(NamedTuple):
    """The word counts of an image, without the words that it lacks."""

    #: The words that occur, as increasing columns of the vocabulary.
    words: NDArray[np.int32]
    #: How many of them each table has.
    sizes: list[int]
    #: Their counts, shaped (word, row of regions, column of regions).
    counts: NDArray
    #: What to multiply the counts by, to make up for skipped patches or a wider view.
    weight: float
    #: The commonest words again, if they were asked for, with each one's two sides apart. Number
    #: ``2 * word`` counts the patches in a word's own bin, and the next those in its mirror image.
    directed: "Bag | None" = None


class Counted(NamedTuple):
    """The bins of one table that occur in a picture."""

    #: For each, ``2 * word``, plus one if it is the word's mirror image. Negative if it is no word.
    ids: NDArray[np.int32]
    #: Its count in each region (column).
    counts: NDArray[np.int32]


class Sparse(NamedTuple):
    """The entries of an array of counts that are not zero, in few bytes."""

    shape: tuple[int, ...]
    places: NDArray[np.uint32]
    counts: NDArray[np.unsignedinteger]

    @classmethod
    def of(cls, dense: NDArray[np.int32]) -> "Sparse":
        """Leave the zeros out of an array."""
        places, counts = _nonzero(dense.ravel())
        return cls(dense.shape, places, counts.astype(np.min_scalar_type(counts.max(initial=0))))

    def dense(self) -> NDArray[np.int32]:
        """Put the zeros back."""
        dense = np.zeros(self.shape, np.int32)
        _scatter(self.places, self.counts.astype(np.int32), dense.ravel())
        return dense


class Tally:
    """Counts of one table's bins in the regions of one picture.

    A bin gets a row when it is first seen. A picture has few of them, so these stay in the cache.

    Parameters
    ----------
    regions : int
        The number of equal regions along each side of the picture.
    bins : int
        The number of bins in the table.
    """

    def __init__(self, regions: int, bins: int) -> None:
        self.regions, self._used = regions, 1  # the row 0 stands for none
        # A patch that is in no bin has the number -1. It takes the last place, which spares a test.
        self._row_of_bin = np.zeros(bins + 1, np.int32)
        self._bins = np.empty(bins + 2, np.int32)
        self._counts = np.empty((bins + 2, regions**2), np.int32)

    @property
    def bins(self) -> NDArray[np.int32]:
        """The bins that have been seen."""
        return self._bins[1 : self._used]

    @property
    def counts(self) -> NDArray[np.int32]:
        """The count of each (row) in each region (column)."""
        return self._counts[1 : self._used]

    def reserve(self, bins: int) -> None:
        """Make room for a table that has grown to so many bins, and lacks none of the patches."""
        if bins >= len(self._row_of_bin):
            larger = Tally(self.regions, 2 * bins)
            larger._used = self._used
            larger._row_of_bin[: len(self._row_of_bin)] = self._row_of_bin
            larger.bins[:], larger.counts[:] = self.bins, self.counts
            vars(self).update(vars(larger))

    def add(self, corners: Corners, bins: NDArray, shape: tuple[int, ...], stride: int = 1) -> None:
        """Count every ``stride``-th of a lattice's patches, as far as they lie in a block.

        ``bins`` has the bin of each patch in the block. ``shape`` is the picture's.
        """
        down, across = regions_of(corners, self.regions, shape)
        top, left = (-(x.start // x.step) % stride for x in corners[1:])
        rows = self._row_of_bin, self._bins, self._counts
        grid = top, left, stride
        self._used = _tally(bins, down * self.regions, across, grid, *rows, self._used)


def regions_of(corners: Corners, regions: int, shape: tuple[int, ...]) -> list[NDArray]:
    """Return the row of regions for each row of patches, and likewise the columns."""
    size, *starts = corners
    return [centres(own, size) * regions // side for own, side in zip(starts, shape)]


def bag_of(
    counted: Sequence[Counted], sizes: Sequence[int], weight: float, directed: Sequence[int] = ()
) -> Bag:
    """Add up the bins of a vocabulary's tables, which have ``sizes`` words, word by word.

    ``directed`` says for each table how many of its first words also go into `Bag.directed`.
    """
    starts = np.cumsum([0, *sizes[:-1]])
    words = [regroup(ids >> 1, counts, n) for (ids, counts), n in zip(counted, sizes)]
    bag = _joined(words, starts, weight)
    if not any(directed):
        return bag
    sides = [regroup(ids, counts, 2 * n) for (ids, counts), n in zip(counted, directed)]
    return bag._replace(directed=_joined(sides, 2 * starts, weight))


def _joined(tables: list[tuple[NDArray, NDArray]], starts: NDArray, weight: float) -> Bag:
    words = np.concatenate([start + own for (own, _), start in zip(tables, starts)], dtype=np.int32)
    counts = np.concatenate([own for _, own in tables])
    regions = isqrt(counts.shape[1])
    sizes = [len(own) for own, _ in tables]
    return Bag(words, sizes, counts.reshape(-1, regions, regions), weight)


@kernel
def _nonzero(values: NDArray) -> tuple[NDArray, NDArray]:
    """Return the places and the values of the elements that are not zero."""
    places, found = np.empty(len(values) + 1, np.uint32), np.uint64(0)
    for n in range(len(values)):
        places[found] = n  # the next element overwrites this one, unless it counts
        found += np.uint64(values[n] != 0)
    kept = np.empty(found, values.dtype)
    for n in range(found):
        kept[n] = values[places[n]]
    return places[:found].copy(), kept


@kernel
def _scatter(places: NDArray, values: NDArray, out: NDArray) -> None:
    for n in range(len(places)):
        out[places[n]] = values[n]


@kernel
def _tally(
    bins: NDArray,
    down: NDArray,
    across: NDArray,
    grid: tuple,
    row_of_bin: NDArray,
    seen: NDArray,
    counts: NDArray,
    used: int,
) -> int:
    """Count patches in the region ``down + across``. Returns the number of rows now in use."""
    top, left, stride = grid
    for i in range(top, bins.shape[0], stride):
        for n in range((bins.shape[1] - left + stride - 1) // stride):
            j = np.uint64(left + n * stride)
            row = row_of_bin[bins[i, j]]
            if row == 0:
                row = row_of_bin[bins[i, j]] = np.int32(used)
                seen[used] = bins[i, j]
                for region in range(counts.shape[1]):
                    counts[used, region] = 0
                used += 1
            counts[np.uint32(row), np.uint64(down[i] + across[j])] += 1
    return used


@kernel
def regroup(words: NDArray, counts: NDArray, size: int) -> tuple[NDArray, NDArray]:
    """Add up the rows of counts that share a word from 0 to below ``size``, and drop the others.

    Returns the words that occur, in increasing order, and their rows.
    """
    places = np.zeros(size, np.int32)
    for word in words:
        if 0 <= word < size:
            places[word] = 1
    present, found = np.empty(len(words) + 1, np.int32), 0
    for word in range(size):
        present[found] = word  # the next word overwrites this one, unless it occurs
        places[word], found = found, found + places[word]
    sums = np.zeros((found, counts.shape[1]), np.int32)
    for n, word in enumerate(words):
        if 0 <= word < size:
            place = np.uint32(places[word])
            for region in range(counts.shape[1]):
                sums[place, region] += counts[n, region]
    return present[:found], sums
