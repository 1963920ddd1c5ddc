"""Discriminativity, neighbours and greedy vocabularies (lattice paper, sections 2.4 and 2.5)."""

from functools import cache
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._jit import kernel
from .extraction import ORIENTATIONS
from .hashing import BinTable
from .lattice import Lattice


def discriminativity(target: BinTable, background: BinTable, smoothing: float = 1.0) -> BinTable:
    """Return r = p(bin | target) / p(bin | background) for every bin of either table.

    ``smoothing`` is added to both counts of a bin, and the counts are divided by the tables'
    totals: ``r = (t + s) / (b + s) * B / T``. A bin in neither table gets 1.
    """
    target.check_lattice(background)
    if not 0 < smoothing < np.inf:
        raise ValueError(f"smoothing must be a positive number, not {smoothing}")
    if not (target.total and background.total):
        raise ValueError("discriminativity needs at least one patch in each table")
    rows = target.rows(background.keys)
    shared = rows >= 0
    keys = np.concatenate([target.keys, background.keys[~shared]])
    ratios = np.full(len(keys), smoothing, np.float64)
    ratios[: len(target)] += target.counts
    below = np.full(len(keys), smoothing, np.float64)
    below[rows[shared]] += background.counts[shared]
    below[len(target) :] += background.counts[~shared]
    ratios /= below
    ratios *= background.total / target.total
    return BinTable(target.lattice, keys, ratios, default=1.0)


def ranked(table: BinTable, count: int) -> NDArray[np.int64]:
    """Return the rows of the ``count`` highest values, highest first, with ties in key order."""
    values = table.values
    if count < 0 or values.ndim != 1:
        raise ValueError("ranking needs a count from 0 up and one value for each key")
    rows = np.arange(len(values))
    if 0 < count < len(values):
        rows = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return rows[np.lexsort((*~table.keys[rows].T, values[rows]))[::-1][:count]]


@cache
def _moves(cells: int, kinds: str) -> NDArray[np.int64]:
    """Return rows (element that loses a level, element that gains one, least level of the gainer).

    Elements are numbered as in a key, and -1 stands for none.
    """
    element = np.arange(ORIENTATIONS * cells**2).reshape(ORIENTATIONS, cells, cells)
    moves: list[tuple] = []
    if "E" in kinds or "D" in kinds:
        least = 0 if "E" in kinds else 1
        moves += [move for e in element.flat for move in ((e, -1, 0), (-1, e, least))]
    pairs = [(element, np.roll(element, 1, axis=0))] if "O" in kinds else []
    if "S" in kinds:
        pairs += [(element[:, 1:], element[:, :-1]), (element[:, :, 1:], element[:, :, :-1])]
    for these, those in pairs:
        moves += [move for a, b in zip(these.flat, those.flat) for move in ((a, b, 0), (b, a, 0))]
    return np.array(moves, np.int64).reshape(-1, 3)


@kernel
def _neighbours(keys: NDArray, moves: NDArray, top: int, out: NDArray, owners: NDArray) -> int:
    """Count the moves that stay within levels 0 to ``top``; write them if ``out`` has room."""
    found = 0
    for n in range(len(keys)):
        for m in range(len(moves)):
            loser, gainer, least = moves[m, 0], moves[m, 1], moves[m, 2]
            if loser >= 0 and not keys[n, loser >> 2] >> 2 * (loser & 3) & 3:
                continue
            if gainer >= 0 and not least <= keys[n, gainer >> 2] >> 2 * (gainer & 3) & 3 < top:
                continue
            if found < len(out):
                for byte in range(keys.shape[1]):
                    out[found, byte] = keys[n, byte]
                if loser >= 0:
                    out[found, loser >> 2] -= 1 << 2 * (loser & 3)
                if gainer >= 0:
                    out[found, gainer >> 2] += 1 << 2 * (gainer & 3)
                owners[found] = n
            found += 1
    return found


def neighbours(
    lattice: Lattice, keys: ArrayLike, kinds: str = "OSD"
) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Return the neighbours of each key, and for each neighbour the index of its key.

    Parameters
    ----------
    kinds : str
        Any of these letters, or ``""`` for none. E: one element is a level higher or lower.
        D: the same for an element that is not zero. O: a level moves to the next orientation in
        its cell (orientations wrap round). S: a level moves to the same orientation in the cell
        above, below, left or right (cells do not wrap).
    """
    if not isinstance(kinds, str) or set(kinds) - set("EOSD"):
        raise ValueError(f"neighbours are named by the letters E, O, S and D, not {kinds!r}")
    packed = lattice.check_keys(keys).reshape(-1, lattice.key_words).view(np.uint8).copy()
    search = packed, _moves(lattice.cells, kinds), lattice.n_levels - 1
    count = _neighbours(*search, packed[:0], np.empty(0, np.int64))
    found, owners = np.empty((count, packed.shape[1]), np.uint8), np.empty(count, np.int64)
    _neighbours(*search, found, owners)
    return found.view(np.uint64), owners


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
    """
    if not isinstance(size, Integral) or size < 1:
        raise ValueError(f"a vocabulary needs a whole number of words from 1 up, not {size!r}")
    candidates = 2 * int(size)
    while True:
        seeds = scores.keys[ranked(scores, candidates)]
        near, owners = neighbours(scores.lattice, seeds, kinds)
        bins = BinTable(scores.lattice, reserve=len(seeds) + len(near))
        bins.add(seeds)
        bins.add(near)
        words = np.full(len(bins), -1, np.int32)
        ends = np.searchsorted(owners, np.arange(len(seeds) + 1))
        made = _claim(bins.rows(seeds), bins.rows(near), ends, int(size), words)
        if made == size or candidates >= len(scores):
            return BinTable(scores.lattice, bins.keys[words >= 0], words[words >= 0], default=-1)
        candidates *= 2
