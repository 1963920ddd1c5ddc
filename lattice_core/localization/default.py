"""The default rule: positive evidence, counted by images, and set against chance.

The steps of a map are in `lattice_core.evidence`.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .. import evidence
from ..evidence import BANDS
from ..hashing import BinTable
from ..lattice import Lattice
from ..selection import smoothed_ratio
from .scores import check_scores, within

_ANY = BANDS  # the band that holds every patch
_MARGIN = 3  # the map is zero at this multiple of the evidence met by chance
_TRACE = 0.01  # evidence too slight to matter; it keeps the map finite

Tables = dict[tuple[int, int], BinTable]  # by index of the patch size, and band of contrast


class DefaultRule:
    """A table for each class, of evidence by patch size and contrast, and its level of chance."""

    name = "default"

    def __init__(self, tables: Sequence[BinTable], chance: NDArray) -> None:
        self.tables, self.chance, self.n_classes = tables, chance, len(tables)
        lattice = tables[0].lattice
        if not isinstance(lattice, Lattice):
            raise ValueError(f"a localizer needs a Lattice for the default rule, not {lattice!r}")
        check_scores(tables, self.n_classes, (len(lattice.sizes), BANDS), 0)
        valid = isinstance(chance, np.ndarray) and chance.dtype == np.float64
        if not (valid and chance.shape == (self.n_classes,) and within(chance, 0)):
            raise ValueError("a localizer needs a float64 chance level from 0 up for each class")

    @staticmethod
    def learn(
        lattice: Lattice,
        images: Iterable[Tables],
        labels: NDArray,
        floor: float,
        by_contrast: bool,
    ) -> tuple[list[BinTable], NDArray[np.float64]]:
        """Return each class's evidence and chance level, from the `histograms` of all images."""
        classes = [Census(lattice) for _ in np.unique(labels)]
        for tables, label in zip(images, labels):
            classes[int(label)].add(tables)
        everyone = Census(lattice)
        for census in classes:
            everyone += census
        learnt = [_learn_class(lattice, own, everyone, floor, by_contrast) for own in classes]
        return [table for table, _ in learnt], np.array([chance for _, chance in learnt])

    def map(self, grey: NDArray, label: int) -> NDArray[np.float32]:
        """Gather the evidence, spread it, and compare it with chance."""
        contrasts = evidence.contrast(grey)
        found = evidence.gather(self.tables[label], grey, contrasts)
        found = evidence.spread(found, evidence.shades(contrasts))
        scores = np.log((found + _TRACE) / (_MARGIN * self.chance[label] + _TRACE))
        return evidence.enlarge(scores, grey.shape)


def _empty(lattice: Lattice, reserve: int = 0) -> Tables:
    parts = np.ndindex(len(lattice.sizes), BANDS + 1)
    return {(size, band): BinTable(lattice, reserve=reserve) for size, band in parts}


def histograms(lattice: Lattice, grey: NDArray[np.float32]) -> Tables:
    """Count an image's patches for each size: band by band, and all together."""
    tables = _empty(lattice, reserve=4000)
    for size, _, keys, _, bands in evidence.patches(lattice, grey, evidence.contrast(grey)):
        for band in range(BANDS):
            tables[size, band].add(keys.compress(bands == band, axis=0))
    for (size, band), table in tables.items():
        if band != _ANY:
            tables[size, _ANY] += table
    return tables


class Census:
    """For each bin, how many images of a set contain it and how many patches fall in it."""

    def __init__(self, lattice: Lattice) -> None:
        self.size = 0
        self.images, self.patches = _empty(lattice), _empty(lattice)

    def add(self, image: Tables) -> None:
        """Take in the `histograms` of one image."""
        self.size += 1
        for part, table in image.items():
            self.images[part].add(table.keys)
            self.patches[part] += table

    def __iadd__(self, other: "Census") -> "Census":
        self.size += other.size
        for part in self.images:
            self.images[part] += other.images[part]
            self.patches[part] += other.patches[part]
        return self


def _learn_class(
    lattice: Lattice, own: Census, everyone: Census, floor: float, by_contrast: bool
) -> tuple[BinTable, float]:
    """Return a class's evidence by (bin, size, band), and its mean over other classes' patches.

    Each patch in that mean is scored as if its own image had been left out of the census.
    """
    others, sizes = everyone.size - own.size, len(lattice.sizes)
    fewer = min(own.size, others)

    def weigh(share: NDArray, rival_share: NDArray) -> NDArray:
        """Turn shares of images into evidence, as if both sets were as small as the smaller."""
        ratios = smoothed_ratio(fewer * share, fewer * rival_share, fewer, fewer)
        return np.maximum(np.log(ratios) - floor, 0)

    bins = BinTable(lattice)
    for size in range(sizes):
        bins += own.images[size, _ANY]
    scores, chance = np.zeros((len(bins), sizes, BANDS), np.float32), 0.0
    for (size, band), table in own.images.items():
        if band != _ANY and not by_contrast:
            continue
        share = table.counts / own.size
        rivals = everyone.images[size, band][table.keys] - table.counts
        bands = slice(None) if band == _ANY else slice(band, band + 1)
        scores[bins.rows(table.keys), size, bands] += weigh(share, rivals / others)[:, None]

        left_out = np.maximum(rivals - 1, 0) / (others - 1) if others > 1 else rivals
        patches = everyone.patches[size, band][table.keys] - own.patches[size, band][table.keys]
        total = everyone.patches[size, _ANY].total - own.patches[size, _ANY].total
        chance += float(np.sum(patches * weigh(share, left_out))) / max(total, 1) / sizes
    useful = scores.any(axis=(1, 2))
    return BinTable(lattice, bins.keys[useful], scores[useful]), chance
