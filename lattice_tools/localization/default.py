"""The default rule: positive evidence, counted by images, and set against chance.

The steps of a map are in `lattice_tools.evidence`.
"""

from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from lattice_core.hashing import BinTable
from lattice_core.lattice import Lattice
from lattice_core.selection import smoothed_ratio

from .. import evidence
from ..evidence import BANDS
from .scores import check_scores, within

#: The log ratio at which evidence starts.
FLOOR = 0.5

_ANY = BANDS  # the band that holds every patch
_MARGIN = 3  # the map is zero at this multiple of the evidence met by chance
_TRACE = 0.01  # evidence too slight to matter; it keeps the map finite

#: The index of a patch size, and a band of contrast.
Part = tuple[int, int]
#: The keys that an image has in each part, and their counts.
Histograms = dict[Part, tuple[NDArray[np.uint64], NDArray[np.int64]]]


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

    def map(self, grey: NDArray, label: int) -> NDArray[np.float32]:
        """Gather the evidence, spread it, and compare it with chance."""
        contrasts = evidence.contrast(grey)
        found = evidence.gather(self.tables[label], grey, contrasts)
        found = evidence.spread(found, evidence.shades(contrasts))
        scores = np.log((found + _TRACE) / (_MARGIN * self.chance[label] + _TRACE))
        return evidence.enlarge(scores, grey.shape)


def _empty(lattice: Lattice) -> dict[Part, BinTable]:
    return {
        (size, band): BinTable(lattice) for size, band in np.ndindex(len(lattice.sizes), BANDS + 1)
    }


def histograms(lattice: Lattice, grey: NDArray[np.float32]) -> Histograms:
    """Count an image's patches for each size: band by band, and all together."""
    tables = [BinTable(lattice, reserve=min(grey.size // 8, 2**15)) for _ in lattice.sizes]
    by_band = [np.empty(0, np.int64) for _ in lattice.sizes]
    for size, _, keys, _, bands in evidence.patches(lattice, grey, evidence.contrast(grey)):
        places = BANDS * tables[size].enter(keys) + bands
        counts = np.bincount(places, minlength=BANDS * len(tables[size]))
        counts[: len(by_band[size])] += by_band[size]
        by_band[size] = counts
    found = {}
    for size, table in enumerate(tables):
        found[size, _ANY] = table.keys, table.counts
        for band, counts in enumerate(by_band[size].reshape(-1, BANDS).T):
            rows = np.flatnonzero(counts)
            found[size, band] = table.keys[rows], counts[rows]
    return found


class Census:
    """For each bin, how many images of a set contain it and how many patches fall in it."""

    def __init__(self, lattice: Lattice) -> None:
        self.lattice, self.size = lattice, 0
        self.images, self.patches = _empty(lattice), _empty(lattice)

    def add(self, image: Histograms) -> None:
        """Take in the `histograms` of one image."""
        self.size += 1
        for part, (keys, counts) in image.items():
            self.images[part].add(keys)
            self.patches[part].add(keys, counts)

    def __iadd__(self, other: "Census") -> "Census":
        self.size += other.size
        for part in self.images:
            self.images[part] += other.images[part]
            self.patches[part] += other.patches[part]
        return self

    def __sub__(self, other: "Census") -> "Census":
        rest = copy(self)
        rest.size = self.size - other.size
        rest.images = _less(self.images, other.images)
        rest.patches = _less(self.patches, other.patches)
        return rest


def take_censuses(
    lattice: Lattice, classes: int, images: Iterable[tuple[int, Histograms]]
) -> list[Census]:
    """Return a census of each class, given each image's class and its `histograms`."""
    censuses = [Census(lattice) for _ in range(classes)]
    for label, own in images:
        censuses[label].add(own)
    return censuses


def _less(tables: dict[Part, BinTable], others: dict[Part, BinTable]) -> dict[Part, BinTable]:
    return {part: x.with_values(x.counts - others[part][x.keys]) for part, x in tables.items()}


def learn_class(
    own: Census, everyone: Census, floor: float, by_contrast: bool
) -> tuple[BinTable, float]:
    """Return a class's evidence by (bin, size, band), and its mean over other classes' patches.

    Each patch in that mean is scored as if its own image had been left out of the census.
    """
    lattice = own.lattice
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
