"""Discriminativity, neighbours and greedy vocabularies (lattice paper, sections 2.4 and 2.5)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._base.checks import positive_number, whole_number
from ._base.jit import kernel
from .hashing import BinTable
from .keys import KeySpace


def smoothed_ratio(
    own: ArrayLike, rest: ArrayLike, own_total: int, rest_total: int, smoothing: float = 1.0
) -> NDArray[np.float64]:
    """Return ``(own + smoothing) / (rest + smoothing) * rest_total / own_total``.

    This is how much likelier a bin is in one set than in another. Every ratio in the library
    comes from here.

    Parameters
    ----------
    own : array
        Each bin's count in the first set.
    rest : array
        Each bin's count in the other set.
    own_total : int
        The sum of all counts of the first set.
    rest_total : int
        The sum of all counts of the other set.
    smoothing : float
        Added to both counts of a bin, so that a count of zero gives a finite ratio.
    """
    smoothing = positive_number("smoothing", smoothing)
    ratios = np.add(own, smoothing, dtype=np.float64)
    ratios /= np.add(rest, smoothing, dtype=np.float64)
    ratios *= rest_total / max(own_total, 1)
    return ratios


def discriminativity(target: BinTable, background: BinTable, smoothing: float = 1.0) -> BinTable:
    """Return r = p(bin | target) / p(bin | background) for every bin of either table.

    It is the `smoothed_ratio` of the bin's two counts. A bin in neither table gets 1.

    Parameters
    ----------
    target : BinTable
        The counts of the class that is sought.
    background : BinTable
        The counts of everything else, on the same lattice.
    smoothing : float
        Added to both counts of a bin.
    """
    target.check_lattice(background)
    if not (target.total and background.total):
        raise ValueError("discriminativity needs at least one patch in each table")
    rows = target.rows(background.keys)
    shared = rows >= 0
    own, rest = np.zeros((2, len(target) + np.count_nonzero(~shared)))
    own[: len(target)] = target.counts
    rest[rows[shared]] = background.counts[shared]
    rest[len(target) :] = background.counts[~shared]
    ratios = smoothed_ratio(own, rest, target.total, background.total, smoothing)
    del own, rest, rows  # each can take hundreds of megabytes
    keys = np.concatenate([target.keys, background.keys[~shared]])
    return BinTable(target.lattice, keys, ratios, default=1.0)


def ranked(table: BinTable, count: int) -> NDArray[np.int64]:
    """Return the rows of the ``count`` highest values, highest first, with ties in key order."""
    values = table.values
    if count < 0 or values.ndim != 1:
        raise ValueError("ranking needs a count from 0 up and one value for each key")
    rows = np.arange(len(values))
    if 0 < count < len(values):
        rows = np.flatnonzero(values >= np.partition(values, -count)[-count])
    inverted_words = ~table.keys[rows].T  # so that the lower key wins once the order is reversed
    lowest_first = np.lexsort((*inverted_words, values[rows]))
    return rows[lowest_first[::-1][:count]]


def neighbours(
    lattice: KeySpace, keys: ArrayLike, kinds: str = "OSD"
) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Return the neighbours of each key, and for each neighbour the index of its key.

    Parameters
    ----------
    lattice : KeySpace
        The lattice that the keys belong to.
    keys : (n, words) array of uint64
        The keys whose neighbours are wanted.
    kinds : str
        Any of these letters, or ``""`` for none.

        - E, one element is a level higher or lower.
        - D, the same for an element that is not zero.
        - O, a level moves to the next orientation in its cell. Orientations wrap round.
        - S, a level moves to the same channel of the cell above, below, left or right.

        Colours and plain vectors have no orientations, and their level 0 is like any other. For
        them O gives nothing, and D is the same as E. In a single cell S gives nothing.
    """
    return lattice.layout.neighbours(keys, kinds)


@kernel
def _claim(seeds: NDArray, near: NDArray, ends: NDArray, size: int, words: NDArray) -> int:
    """Give each free seed, and its free neighbours, the next id. Returns the number of words."""
    made = 0
    for n in range(len(seeds)):
        if made < size and words[seeds[n]] < 0:
            words[seeds[n]] = made
            for at in range(ends[n], ends[n + 1]):
                if words[near[at]] < 0:
                    words[near[at]] = made
            made += 1
    return made


def select_words(scores: BinTable, size: int = 10_000, kinds: str = "OSD") -> BinTable:
    """Return a table from bins to word ids (int32, -1 for a bin in no word).

    The free bin with the highest score founds the next word, and takes its free `neighbours`
    with it, whether or not they are in ``scores``. Ties go by key, so the result does not depend
    on the order of the table, and a smaller vocabulary is a prefix of a larger one. There are
    fewer than ``size`` words only if the bins run out.

    Parameters
    ----------
    scores : BinTable
        One number for each bin, such as its count or its `discriminativity`.
    size : int
        The number of words.
    kinds : str
        The `neighbours` that join a word.
    """
    size = whole_number("the number of words", size)
    candidates = 2 * size
    while True:
        seeds = scores.keys[ranked(scores, candidates)]
        near, owners = neighbours(scores.lattice, seeds, kinds)
        bins = BinTable(scores.lattice, reserve=len(seeds) + len(near))
        bins.add(seeds)
        bins.add(near)
        words = np.full(len(bins), -1, np.int32)
        ends = np.searchsorted(owners, np.arange(len(seeds) + 1))
        made = _claim(bins.rows(seeds), bins.rows(near), ends, size, words)
        if made == size or candidates >= len(scores):
            return BinTable(scores.lattice, bins.keys[words >= 0], words[words >= 0], default=-1)
        candidates *= 2
