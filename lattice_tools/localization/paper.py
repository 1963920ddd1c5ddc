"""The paper's rule: a pixel's score is the sum of the log ratios of the patches around it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel
from lattice_core.hashing import BinTable
from lattice_core.selection import ranked, smoothed_ratio

from .scores import MAX_SCORE, check_scores

_UNIT = 2.0**24  # log ratios are added in fixed point, so that sums are exact in any order


class PaperRule:
    """One table of log ratios, with a column for each class."""

    name = "paper"

    def __init__(self, tables: Sequence[BinTable]) -> None:
        self.table = tables[0]
        self.n_classes = self.table.values.shape[-1]
        check_scores(tables, self.n_classes, (self.n_classes,), -MAX_SCORE)
        if len(tables) > 1:
            raise ValueError("a localizer needs one table for the paper's rule, or chance levels")

    @staticmethod
    def learn(counts: Sequence[BinTable], smoothing: float, max_bins: int | None) -> BinTable:
        """Return the log ratios of each class's counts against those of all the others."""
        union = BinTable(counts[0].lattice, reserve=max(map(len, counts)))
        for table in counts:
            union += table
        scores = np.empty((len(union), len(counts)), np.float32)
        for label, table in enumerate(counts):
            scores[:, label] = _log_ratios(table, union, smoothing)
        lattice, keys = union.lattice, union.keys
        if max_bins is not None:
            influence = union.counts * np.abs(scores).max(axis=1)
            kept = ranked(union.with_values(influence), max_bins)
            keys, scores = keys[kept], scores[kept]
        del union  # over a gigabyte for the 4x4 lattice on Graz-02
        return BinTable(lattice, keys, scores)

    def map(self, picture: NDArray, label: int) -> NDArray[np.float32]:
        """Mark each patch's score at its four corners; running sums then fill in the squares."""
        marks = np.zeros(picture.shape[:2], np.int64)  # no patch reaches the last row or column
        for size, rows, columns, keys in self.table.lattice.blocks(picture):
            bins = self.table.rows(keys)
            _mark(bins, self.table.values, label, rows[0], columns[0], rows.step, size, marks)
        out = np.empty(marks.shape, np.float32)
        _integrate(marks, out)
        return out


def _log_ratios(table: BinTable, union: BinTable, smoothing: float) -> NDArray[np.float64]:
    own = np.zeros(len(union), np.int64)
    own[union.rows(table.keys)] = table.counts
    rest, rest_total = union.counts - own, union.total - table.total
    ratios = smoothed_ratio(own, rest, table.total, rest_total, smoothing)
    return np.log(ratios, out=ratios)


@kernel
def _mark(
    bins: NDArray,
    scores: NDArray,
    label: int,
    top: int,
    left: int,
    step: int,
    size: int,
    marks: NDArray,
) -> None:
    line = np.empty(bins.shape[1], np.float32)
    for i in range(len(bins)):
        for j in range(len(line)):  # in a loop of their own, the cache misses overlap
            line[j] = scores[bins[i, j], label] if bins[i, j] >= 0 else 0
        upper, lower = marks[top + i * step, left:], marks[top + i * step + size, left:]
        for j in range(len(line)):
            score = np.int64(line[j] * _UNIT)
            start, stop = np.uint64(j * step), np.uint64(j * step + size)
            upper[start] += score
            upper[stop] -= score
            lower[start] -= score
            lower[stop] += score


@kernel
def _integrate(marks: NDArray, out: NDArray) -> None:
    above = np.zeros(marks.shape[1], np.int64)
    for y in range(len(marks)):
        running = 0
        for x in range(len(above)):
            running += marks[y, x]
            above[x] += running
            out[y, x] = above[x] / _UNIT
