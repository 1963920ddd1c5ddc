"""Counting patches by their word and by the region of the picture that holds their centre."""

from collections.abc import Iterable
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
    #: Their counts, shaped (row of regions, column of regions, word).
    counts: NDArray
    #: What to multiply the counts by, to make up for skipped patches or a wider view.
    weight: float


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
    """Counts of one table's words in the regions of one picture.

    Parameters
    ----------
    regions : int
        The number of equal regions along each side of the picture.
    words : int
        The number of words to make room for.
    """

    def __init__(self, regions: int, words: int) -> None:
        self.regions, self.words = regions, words
        # The word -1 stands for none. It counts in the last column, which spares a branch.
        self.counts = np.zeros((regions**2, words + 1), np.int32)

    def reserve(self, words: int) -> None:
        """Make room for so many words."""
        if words > self.words:
            counts = np.zeros((self.regions**2, 3 * words // 2 + 1), np.int32)
            counts[:, : self.words] = self.counts[:, :-1]
            self.counts, self.words = counts, 3 * words // 2

    def add(
        self,
        corners: Corners,
        bins: NDArray,
        words: NDArray | None,
        shape: tuple[int, ...],
        stride: int,
    ) -> None:
        """Count every ``stride``-th of a lattice's patches, as far as they lie in a block.

        ``bins`` has the bin of each patch in the block, and ``words`` the word of each bin, unless
        every bin is a word. ``shape`` is the picture's.
        """
        down, across = regions_of(corners, self.regions, shape)
        top, left = (-(x.start // x.step) % stride for x in corners[1:])
        _tally(bins, words, down * self.regions, across, (top, left, stride), self.counts)

    def add_bins(self, bins: Sparse, words: NDArray[np.int32]) -> None:
        """Take in the `counts` of a tally of bins, given the word of each bin."""
        _regroup(bins.places, bins.counts.astype(np.int32), bins.shape[1], words, self.counts)


def regions_of(corners: Corners, regions: int, shape: tuple[int, ...]) -> list[NDArray]:
    """Return the row of regions for each row of patches, and likewise the columns."""
    size, *starts = corners
    return [centres(own, size) * regions // side for own, side in zip(starts, shape)]


def bag_of(tallies: Iterable[Tally], weight: float) -> Bag:
    """Join the tallies of a vocabulary's tables."""
    words, counts, start = [], [], 0
    for tally in tallies:
        present = np.flatnonzero(tally.counts.max(axis=0)[:-1] > 0)
        words.append(start + present)
        counts.append(tally.counts.take(present, axis=1).reshape(tally.regions, tally.regions, -1))
        start += tally.words
    sizes = [len(own) for own in words]
    return Bag(np.concatenate(words, dtype=np.int32), sizes, np.concatenate(counts, axis=2), weight)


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
    bins: NDArray, words: NDArray | None, down: NDArray, across: NDArray, grid: tuple, out: NDArray
) -> None:
    top, left, stride = grid
    for i in range(top, bins.shape[0], stride):
        row, regions = bins[i], out[down[i] :]
        for n in range((bins.shape[1] - left + stride - 1) // stride):
            j = np.uint64(left + n * stride)
            word = row[j] if words is None else words[row[j]]
            regions[np.uint64(across[j]), word] += 1


@kernel
def _regroup(places: NDArray, counts: NDArray, bins: int, words: NDArray, out: NDArray) -> None:
    """Add counts, at increasing places in an array of (region, bin), to those of their words."""
    region = 0
    for n in range(len(places)):
        while places[n] >= (region + 1) * bins:
            region += 1
        out[region, words[np.uint64(places[n] - region * bins)]] += counts[n]
