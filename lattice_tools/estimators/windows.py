"""Scoring an image by its best windows, to find an object that fills little of it."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from lattice_core._base import simd as v
from lattice_core._base.jit import kernel

from ..vocabulary import Bag
from .features import word_features

#: An image is cut into this many regions each way. A window is a square of regions.
REGIONS = 4
#: The top, left and side of each window, in regions. The first is the whole image.
WINDOWS = np.array(
    [(*corner, side) for side in (4, 3, 2) for corner in np.ndindex(5 - side, 5 - side)]
)


_LANES = 16


class Pooling(IntEnum):
    """Which windows an image is judged by. A saved classifier holds the number."""

    #: The whole image alone.
    WHOLE = 0
    #: The window of each size that scores highest.
    HIGHEST = 1
    #: The one that scores lowest, which seeks the first of two classes.
    LOWEST = -1


def window_counts(regions: NDArray, side: int) -> NDArray:
    """Add up (row, column, word) counts over each square of ``side`` regions: (window, word)."""
    places = len(regions) - side + 1
    strips = reduce(np.add, (regions[y : y + places] for y in range(side)))
    squares = reduce(np.add, (strips[:, x : x + places] for x in range(side)))
    return squares.reshape(places**2, -1)


def members(rectangles: Iterable[Sequence[int]]) -> NDArray[np.float32]:
    """Return which regions each (top, left, height, width) holds: (rectangle, row, column)."""
    rows, columns = np.indices((REGIONS, REGIONS))
    inside = [
        (top <= rows) & (rows < top + height) & (left <= columns) & (columns < left + width)
        for top, left, height, width in rectangles
    ]
    return np.array(inside, np.float32)


#: The `members` of the `WINDOWS`.
WINDOW_MEMBERS = members((top, left, side, side) for top, left, side in WINDOWS)


def pooled_counts(counts: NDArray[np.int32], cells: NDArray, weight: float) -> NDArray[np.float32]:
    """Add up (word, row, column) counts over the `members` of up to 16 cells: (cell, word)."""
    lanes = np.zeros((cells[0].size, _LANES), np.float32)
    lanes[:, : len(cells)] = cells.reshape(len(cells), -1).T
    sums = np.empty((len(cells), len(counts)), np.float32)
    _pool(counts.reshape(len(counts), len(lanes)), lanes, np.float32(weight), sums)
    return sums


def windows_of(bag: Bag) -> NDArray[np.float32]:
    """Return the `members` of the windows that a bag can fill: all, or only the whole image."""
    return WINDOW_MEMBERS if bag.counts.shape[1] == REGIONS else np.ones((1, 1, 1), np.float32)


def window_features(bag: Bag, damping: str) -> NDArray[np.float32]:
    """Return the features of a bag's words (columns) in each of its windows (rows)."""
    return word_features(pooled_counts(bag.counts, windows_of(bag), bag.weight), bag.sizes, damping)


def best_windows(scores: NDArray, pooling: Pooling) -> NDArray[np.intp]:
    """Return the windows (rows) that each SVM (column) is judged by."""
    if pooling is Pooling.WHOLE:
        return np.zeros((1, *scores.shape[1:]), np.intp)
    alike = [np.flatnonzero(WINDOWS[:, 2] == side) for side in (4, 3, 2)]
    best = np.argmax if pooling is Pooling.HIGHEST else np.argmin
    return np.array([rows[best(scores[rows], axis=0)] for rows in alike])


def pooled(scores: NDArray, pooling: Pooling) -> NDArray[np.float64]:
    """Return each SVM's mean score over its `best_windows`."""
    return np.take_along_axis(scores, best_windows(scores, pooling), axis=0).mean(axis=0)


@kernel
def _pool(counts: NDArray, lanes: NDArray, weight: np.float32, out: NDArray) -> None:
    sums, zeros = np.empty(_LANES, np.float32), np.zeros(_LANES, np.float32)
    for word in range(len(counts)):
        total = v.load16(zeros, 0)
        for region in range(counts.shape[1]):
            total = total + v.load16(lanes, region * _LANES) * counts[word, region]
        v.store(sums, 0, total * weight)
        for cell in range(len(out)):
            out[cell, word] = sums[cell]
