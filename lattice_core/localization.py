"""Likelihood maps, learnt from image labels alone (lattice paper, section 4.1)."""

from collections.abc import Sequence
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import evidence
from ._jit import kernel
from .hashing import BinTable
from .images import ImageLike, as_grey
from .lattice import Lattice
from .parallel import imap
from .selection import ranked

_UNIT = 2.0**24  # log ratios are added in fixed point, so that sums are exact in any order
_MAX_SCORE = 1000
_MARGIN = 3  # the default map is zero at this multiple of the evidence met by chance
_TRACE = 0.01  # evidence too slight to matter; it keeps the default map finite


class Localizer:
    """What it takes to map each of two or more classes against the rest.

    `fit` learns the default rule and `from_counts` the paper's. Classes are numbered from 0.

    Attributes
    ----------
    rule : {"default", "paper"}
    n_classes : int
    tables : list of BinTable
        For the paper's rule, one table of log ratios with a column for each class. For the default
        rule, a table for each class, of evidence by patch size and contrast.
    chance : ndarray or None
        For the default rule, the mean evidence for each class in images of the other classes.
    """

    def __init__(self, tables: Sequence[BinTable], chance: NDArray | None = None) -> None:
        self.tables, self.chance = list(tables), chance
        self.rule = "paper" if chance is None else "default"
        if not self.tables or not all(isinstance(table, BinTable) for table in self.tables):
            raise ValueError("a localizer needs tables of scores: use its `fit` or `from_counts`")
        first = self.tables[0]
        shape: tuple[int, ...]
        if chance is None:
            self.n_classes = first.values.shape[-1]
            shape, least = (self.n_classes,), -_MAX_SCORE
            valid = len(self.tables) == 1
        else:
            self.n_classes = len(self.tables)
            shape, least = (len(first.lattice.sizes), evidence.BANDS), 0
            valid = isinstance(chance, np.ndarray) and chance.dtype == np.float64
            valid = valid and chance.shape == (self.n_classes,) and _within(chance, 0)
        for table in self.tables:
            first.check_lattice(table)
            valid = valid and table.values.dtype == np.float32 and table.values.shape[1:] == shape
            valid = valid and _within(table.values, least)
        if not valid or self.n_classes < 2:
            raise ValueError("a localizer needs finite float32 scores for two or more classes")

    def __repr__(self) -> str:
        bins = sum(map(len, self.tables))
        return f"<Localizer of {self.n_classes} classes, {self.rule} rule, {bins:,} bins>"

    @classmethod
    def from_counts(
        cls, tables: Sequence[BinTable], smoothing: float = 1.0, max_bins: int | None = None
    ) -> "Localizer":
        """Build the paper's rule: a pixel's score is the sum of its patches' log ratios.

        Parameters
        ----------
        tables : sequence of BinTable
            The counts of each class. A bin's ratio is its `discriminativity` for a class against
            all the others, and 1 if no table holds it.
        smoothing : float
            Added to both counts of a bin.
        max_bins : int, optional
            Prune to this many bins: those with the largest product of count and absolute log
            ratio. By default all are kept.
        """
        if len(tables) < 2 or not all(table.total for table in tables):
            raise ValueError("a localizer needs two or more tables, each with at least one patch")
        if not 0 < smoothing < np.inf:
            raise ValueError(f"smoothing must be a positive number, not {smoothing}")
        if max_bins is not None and (not isinstance(max_bins, Integral) or max_bins < 1):
            raise ValueError(f"max_bins must be a whole number from 1 up, not {max_bins!r}")
        union = BinTable(tables[0].lattice, reserve=max(map(len, tables)))
        for table in tables:
            union += table
        scores = np.empty((len(union), len(tables)), np.float32)
        for label, table in enumerate(tables):
            own = np.zeros(len(union))
            own[union.rows(table.keys)] = table.counts
            ratios = (own + smoothing) / (union.counts - own + smoothing)
            ratios *= (union.total - table.total) / table.total
            scores[:, label] = np.log(ratios, out=ratios)
        lattice, keys = union.lattice, union.keys
        if max_bins is not None:
            kept = ranked(union.with_values(union.counts * np.abs(scores).max(axis=1)), max_bins)
            keys, scores = keys[kept], scores[kept]
        del union, own, ratios  # over a gigabyte for the 4x4 lattice on Graz-02
        return cls([BinTable(lattice, keys, scores)])

    @classmethod
    def fit(
        cls,
        images: Sequence[ImageLike],
        labels: ArrayLike,
        max_side: int | None = None,
        threads: int | None = None,
        scheduler: Any = None,
        *,
        lattice: Lattice = evidence.LATTICE,
        floor: float = 0.5,
        by_contrast: bool = True,
    ) -> "Localizer":
        """Learn the default rule, in one pass that keeps no image in memory.

        A bin's evidence for a class is the log ratio of the shares of images that contain it, in
        the class and outside, less ``floor`` and never below zero. Each patch size is counted
        apart. Bins with no evidence are pruned, which changes no map.

        Parameters
        ----------
        images : sequence of paths or arrays
        labels : array of int
            Each image's class. Every number from 0 to the largest must occur.
        max_side : int, optional
            Shrink larger images to this many pixels. Shrink those that you map likewise.
        threads : int, optional
            By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
        scheduler : str, optional
            The address of a Dask scheduler to read and count the images on.
        lattice : Lattice
            By default a coarse one: 2x2 cells, three levels and four patch sizes.
        floor : float
            The log ratio at which evidence starts.
        by_contrast : bool
            Add the same measure taken among patches of similar contrast only.
        """
        y = np.asarray(labels)
        if y.shape != (len(images),):
            raise ValueError(f"there must be one label for each of the {len(images)} images")
        classes = np.unique(y)
        if y.dtype.kind not in "iub" or len(classes) < 2 or any(classes != range(len(classes))):
            raise ValueError("labels must number two or more classes 0, 1, ... with none left out")
        if not 0 <= floor < np.inf:
            raise ValueError(f"floor must be a finite number from 0 up, not {floor}")

        def count(image: ImageLike) -> evidence.Tables:
            return evidence.histograms(lattice, _grey(lattice, image, max_side))

        if scheduler is None:
            counted = imap(count, images, threads, "learning maps")
        else:
            from . import cluster

            counted = cluster.imap(count, images, scheduler, "learning maps")
        everyone, *censuses = (evidence.Census(lattice) for _ in range(len(classes) + 1))
        for tables, label in zip(counted, y):
            censuses[int(label)].add(tables)
        for census in censuses:
            everyone += census
        learnt = [evidence.learn(lattice, own, everyone, floor, by_contrast) for own in censuses]
        return cls([table for table, _ in learnt], np.array([chance for _, chance in learnt]))

    def likelihood_map(self, image: ImageLike, label: int = 1) -> NDArray[np.float32]:
        """Return a finite score for every pixel, positive where it speaks for the class.

        By the paper's rule it is the sum of the log ratios of the patches that contain the pixel.
        A bin never seen in training adds 0. Sums are not rescaled near the border, where there
        are fewer patches, so they fade to 0 there.

        By the default rule it is the logarithm of the evidence around the pixel over three times
        the `chance` level. It ranks pixels, and is not a calibrated probability.

        Time is linear in the pixels, and memory at most 20 bytes for each.
        """
        if not isinstance(label, Integral) or not 0 <= label < self.n_classes:
            raise ValueError(f"label must be from 0 to {self.n_classes - 1}, not {label!r}")
        label, grey = int(label), _grey(self.tables[0].lattice, image)
        if self.chance is None:
            return _sum_over_patches(self.tables[0], grey, label)
        contrasts = evidence.contrast(grey)
        found = evidence.gather(self.tables[label], grey, contrasts)
        found = evidence.spread(found, evidence.shades(contrasts))
        scores = np.log((found + _TRACE) / (_MARGIN * self.chance[label] + _TRACE))
        return evidence.enlarge(scores, grey.shape)

    def state(self) -> dict[str, Any]:
        """Return the contents, for `lattice_core.save`."""
        return {"tables": self.tables, "chance": self.chance}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Localizer":
        """Rebuild from `state`."""
        return cls(state["tables"], state["chance"])


def _within(scores: NDArray, least: float) -> bool:
    return bool(least <= scores.min(initial=0) and scores.max(initial=0) <= _MAX_SCORE)


def _grey(lattice: Lattice, image: ImageLike, max_side: int | None = None) -> NDArray[np.float32]:
    grey = as_grey(image, max_side)
    try:
        lattice.grid(grey.shape)
    except ValueError as error:
        raise ValueError(
            f"{image}: {error}" if isinstance(image, str | PathLike) else error
        ) from None
    return grey


def _sum_over_patches(table: BinTable, grey: NDArray, label: int) -> NDArray[np.float32]:
    """Mark each patch's score at its four corners; running sums then fill in the squares."""
    marks = np.zeros(grey.shape, np.int64)  # no patch reaches the last row or column
    for size, rows, columns, keys in table.lattice.blocks(grey):
        _mark(table.rows(keys), table.values, label, rows[0], columns[0], rows.step, size, marks)
    out = np.empty(grey.shape, np.float32)
    _integrate(marks, out)
    return out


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
            score, start, stop = (
                np.int64(line[j] * _UNIT),
                np.uint64(j * step),
                np.uint64(j * step + size),
            )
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
