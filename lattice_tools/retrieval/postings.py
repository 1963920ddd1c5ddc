"""The inverted index: for each word, the pictures that hold it (Sivic and Zisserman 2003)."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel
from lattice_core._base.simd import prefetch

from .words import POSES, Words

#: The most words that a picture has in the index.
WORDS = 512
#: The most pictures that an index can number.
MAX_PICTURES = 2**32 // (WORDS * POSES)

#: A word that more pictures hold is common. Only its first few holders are listed.
RARE = 32
_FEW = 3  # so that a photograph with very many copies still leads to the first of them
_AHEAD = 16  # how many words ahead the memory is asked for


class Hits(NamedTuple):
    """Pairs of a query's word and the same word in an indexed picture."""

    #: The word's place among those of the query.
    asked: NDArray[np.int32]
    #: The picture's number.
    pictures: NDArray[np.int32]
    #: The word's place among those of the picture.
    held: NDArray[np.int32]
    #: How rare the word is.
    weights: NDArray[np.float32]


class Postings:
    """One sorted array of (word, picture, place among its words, pose), each in 64 bits.

    Parameters
    ----------
    words : dict
        At most `WORDS` words of each picture, under its number.
    """

    def __init__(self, words: Mapping[int, Words]) -> None:
        self._count = max(words, default=0) + 1
        entries, end = np.empty(sum(len(x.hashes) for x in words.values()), np.uint64), 0
        for picture, own in words.items():
            numbers = picture * WORDS + np.arange(len(own.hashes), dtype=np.uint64)
            packed = own.hashes.astype(np.uint64) << 32 | numbers * POSES | own.poses
            entries[end : end + len(packed)] = packed
            end += len(packed)
        entries.sort()
        self._entries = entries
        self._shift = 32 - max(len(entries) // 2, 1 << 17).bit_length()
        self._starts = _directory(entries, self._shift)

    def frequencies(self, words: Words) -> NDArray[np.int64]:
        """Return the number of pictures that hold each word."""
        return _look_up(words.hashes, self._entries, self._starts, self._shift)[1]

    def vote(self, query: Words) -> tuple[Hits, NDArray[np.float32]]:
        """Return the listed holders of a query's words, and the weight of each picture's hits.

        Only hits count together that ask for the same turn and mirroring of the query. That is
        the weak geometric consistency of Jégou et al. (2008).
        """
        firsts, counts = _look_up(query.hashes, self._entries, self._starts, self._shift)
        *hits, votes = _vote(query.poses, firsts, counts, self._entries, self._count)
        return Hits(*hits), votes


@kernel(inline="always")
def _word_of(entry: np.uint64) -> np.int64:
    return np.int64(entry >> np.uint64(32))


@kernel
def _directory(entries: NDArray, shift: int) -> NDArray:
    """Return where the entries start for each value of a word's bits above ``shift``."""
    starts = np.zeros((1 << 32 - shift) + 1, np.uint32)
    for entry in entries:
        starts[(_word_of(entry) >> shift) + 1] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    return starts


@kernel(inline="always")
def _first_above(entries: NDArray, low: int, high: int, word: int) -> int:
    """Find by bisection the first entry from ``low`` to ``high`` whose word exceeds ``word``."""
    while low < high:
        middle = (low + high) >> 1
        if _word_of(entries[middle]) > word:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _look_up(hashes: NDArray, entries: NDArray, starts: NDArray, shift: int) -> tuple:
    """Return the first entry of each word, and its number of entries."""
    firsts, counts = np.zeros((2, len(hashes)), np.int64)
    last = len(hashes) - 1
    for n in range(len(hashes)):
        prefetch(starts, hashes[min(n + 2 * _AHEAD, last)] >> shift)
        prefetch(entries, starts[hashes[min(n + _AHEAD, last)] >> shift])
        word = np.int64(hashes[n])
        low, high = np.int64(starts[word >> shift]), np.int64(starts[(word >> shift) + 1])
        firsts[n] = _first_above(entries, low, high, word - 1)
        if firsts[n] < high and _word_of(entries[firsts[n]]) == word:
            counts[n] = _first_above(entries, firsts[n], high, word) - firsts[n]
    return firsts, counts


@kernel
def _vote(poses: NDArray, firsts: NDArray, counts: NDArray, entries: NDArray, size: int) -> tuple:
    """Return the fields of `Hits`, and the votes of each of ``size`` pictures."""
    listed = np.where(counts <= RARE, counts, _FEW)
    asked, pictures, held = np.empty((3, listed.sum()), np.int32)
    weights = np.empty(len(asked), np.float32)
    by_pose, votes = np.zeros((size, POSES), np.float32), np.zeros(size, np.float32)
    found = 0
    for n in range(len(poses)):
        prefetch(entries, firsts[min(n + _AHEAD, len(poses) - 1)])
        for entry in range(firsts[n], firsts[n] + listed[n]):
            number, pose = divmod(np.int64(entries[entry] & np.uint64(0xFFFFFFFF)), POSES)
            picture = number // WORDS
            asked[found], pictures[found], held[found] = n, picture, number % WORDS
            weights[found] = 1 / math.sqrt(min(counts[n], 2 * RARE))
            mirrored = (pose ^ poses[n]) & 4
            change = mirrored + ((pose + poses[n] if mirrored else pose - poses[n]) & 3)
            by_pose[picture, change] += weights[found]
            votes[picture] = max(votes[picture], by_pose[picture, change])
            found += 1
    return asked, pictures, held, weights, votes
