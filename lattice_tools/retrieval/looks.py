"""A picture's general look: three short histograms that say what kind of picture it is.

They hold no places, so no picture can be painted from them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lattice_core.lattice import Lattice

from ..folders.splits import evenly_spaced
from ..preparation import Prepared

#: The length of each histogram of a look.
BINS = 256
#: The histograms of a look: of tiny patches, of larger ones, and of colours.
ASPECTS = "texture", "shape", "colour"

_LATTICE = Lattice(2, sizes=(2, 12), stride=2, homogeneity=1, n_levels=2, thresholds=(0.3,))
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_KEPT = 300  # the most looks that a model keeps
_LEAST = 6  # among fewer groups, none can be called the odd one out
_MARGIN = 1.35  # an unfamiliar picture is so much farther than nine in ten familiar ones
_CROWD = 0.1  # the share of familiar pictures that should have about a picture's variety
_LEAST_CROWD = 3  # fewer pictures are no crowd
_OUTLYING = 3.5  # an unfamiliar picture is so much farther from its crowd than the usual one
_LEAST_SPREAD = 0.15  # nats: entropies that differ by less are as good as equal
_CLOSE = 0.5  # a picture this near a familiar one is familiar, whatever its variety


def look_of(image: Prepared) -> NDArray[np.uint8]:
    """Return the square roots of the three histograms (rows), each with a length of 255."""
    grey, counts = image.thumbnail, np.ones((len(ASPECTS), BINS)) / BINS
    if min(grey.shape) > _LATTICE.sizes[0]:
        for _, block in _LATTICE.shared_blocks([_LATTICE], grey.astype(np.float32)):
            bins = (block.keys.ravel() * _SCRAMBLE >> np.uint64(56)).astype(np.intp)
            counts[_LATTICE.sizes.index(block.size)] += np.bincount(bins, minlength=BINS)
    step = max(1, min(image.shape) // 48)
    colours = Image.fromarray(image.colour[::step, ::step]).convert("YCbCr")
    light, blue, red = np.asarray(colours).reshape(-1, 3).T.astype(np.intp)
    blue, red = (np.digitize(x - 128, [-36, -16, -5, 5, 16, 36, 60]) for x in (blue, red))
    counts[2] += np.bincount(64 * (light // 64) + 8 * blue + red, minlength=BINS)
    return np.rint(255 * np.sqrt(counts / counts.sum(axis=1, keepdims=True))).astype(np.uint8)


def distances(these: NDArray, those: NDArray) -> NDArray[np.float32]:
    """Return the Hellinger distances between looks, shaped (aspect, this, that)."""
    ours, theirs = (x.transpose(1, 0, 2) / np.float32(255) for x in (these, those))
    lengths = np.sum(ours**2, axis=2)[:, :, None] + np.sum(theirs**2, axis=2)[:, None]
    products = np.einsum("aik,ajk->aij", ours, theirs, optimize=len(these) > 1)
    return np.sqrt(np.maximum(lengths / 2 - products, 0))


def variety(looks: NDArray) -> NDArray[np.float64]:
    """Return the entropies (columns) of each look's histograms, and of its hues alone."""
    shares = np.square(looks, dtype=float)
    shares /= shares.sum(axis=2, keepdims=True).clip(min=1)
    hues = shares[:, 2].reshape(len(looks), 4, -1).sum(axis=1)
    histograms = *shares.transpose(1, 0, 2), hues
    return np.column_stack([-np.sum(x * np.log(x.clip(min=1e-9)), axis=1) for x in histograms])


@dataclass(frozen=True)
class Familiar:
    """The looks of some training images, and how far from them a picture of their kind may be.

    A picture is unfamiliar if its look is far from every one of them. Among pictures as varied as
    flowers, some look is never far. So it is also unfamiliar if few have about its `variety`.

    Parameters
    ----------
    looks : array of uint8
        A `look_of` each.
    units : array of float32
        For each aspect, the distance that counts as 1.
    """

    looks: NDArray[np.uint8]
    units: NDArray[np.float32]

    def __post_init__(self) -> None:
        if (self.looks.dtype, self.units.dtype) != (np.uint8, np.float32):
            raise ValueError("the training images' looks are bytes, and their units float32")
        shaped = self.looks.shape[1:] == (len(ASPECTS), BINS) and len(self.looks)
        if not shaped or self.units.shape != (len(ASPECTS),) or not np.all(self.units > 0):
            raise ValueError("the training images' looks have the wrong shape or scale")

    @classmethod
    def learn(cls, looks: NDArray, groups: NDArray) -> "Familiar":
        """Measure how far each image is from the nearest of another group, or else of its own."""
        rows = evenly_spaced(np.arange(len(looks)), _KEPT)
        looks, groups = looks[rows], groups[rows]
        if len(set(groups)) == 1:
            groups = rows
        apart = np.where(groups[:, None] == groups, np.inf, distances(looks, looks))
        typical = np.median(apart.min(axis=2), axis=1) + np.float32(0.01)
        limit = _MARGIN * np.percentile(_nearest(apart, typical), 90)
        return cls(looks, (typical * max(limit, 1)).astype(np.float32))

    @classmethod
    def strangeness_within(cls, looks: NDArray, groups: NDArray) -> NDArray:
        """Return each look's distance from the nearest of another group. Above 1 that is far."""
        if len(set(groups)) < _LEAST:
            return np.zeros(len(looks))
        familiar = cls.learn(looks, groups)
        known, found = groups[evenly_spaced(np.arange(len(looks)), _KEPT)], []
        for rows in np.array_split(np.arange(len(looks)), len(looks) // 2000 + 1):
            apart = distances(looks[rows], familiar.looks)
            found.append(
                _nearest(np.where(groups[rows, None] == known, np.inf, apart), familiar.units)
            )
        return np.concatenate(found)

    def is_strange(self, look: NDArray) -> bool:
        """Say whether a look is of another kind than these."""
        nearest = _nearest(distances(look[None], self.looks), self.units)[0]
        if not _CLOSE < nearest <= 1 or _CROWD * len(self.looks) < _LEAST_CROWD:
            return bool(nearest > 1)
        return bool(self._from_crowd(variety(look[None]))[0] > self._crowd_limit)

    @cached_property
    def _varieties(self) -> tuple[NDArray, NDArray]:
        """The variety of each look, and the spread of each of its entropies."""
        own = variety(self.looks)
        return own, np.subtract(*np.percentile(own, [75, 25], axis=0)) + _LEAST_SPREAD

    @cached_property
    def _crowd_limit(self) -> float:
        usual, high = np.percentile(self._from_crowd(self._varieties[0]), [50, 90])
        return max(_OUTLYING * usual, high)

    def _from_crowd(self, varieties: NDArray) -> NDArray:
        """Return how far one must go from some varieties to take in a `_CROWD`."""
        own, spread = self._varieties
        apart = np.linalg.norm((varieties[:, None] - own) / spread, axis=2)
        return np.quantile(apart, _CROWD, axis=1, method="higher")


def _nearest(apart: NDArray, units: NDArray) -> NDArray:
    return np.sqrt(np.mean((apart / units[:, None, None]) ** 2, axis=0)).min(axis=1)
