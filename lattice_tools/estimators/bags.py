"""The words of many images, counted once and kept on disk, with their Gram matrices."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel

from .._base.spill import Spill
from ..vocabulary import Bag
from ..vocabulary.bags import Sparse
from .features import word_features
from .gram import SparseRow, gram_matrix
from .linear import Weights
from .pyramid import Level

#: The weight of each part of a vocabulary, and of each level of the pyramid, such as
#: ``{"shape": 0.4, "colour": 0.1, "height": 0.5}``.
KernelWeights = Mapping[str, float]

_NOTHING: SparseRow = np.empty(0, np.int32), np.empty(0, np.float32)


class Bags:
    """The bags of words of some images, for any number of SVMs.

    Parameters
    ----------
    count : int
        The number of rows. One that gets no bag has no words.
    sizes : list of int
        The number of words in each table of the vocabulary.
    parts : list of str
        The part that each table belongs to. The tables of a part lie side by side.
    levels : dict
        The levels of the pyramid that may be asked for, under their names.
    damping : str
        As for `word_features`.
    spill : Spill
        Where the bags wait.
    threads : int or None
        The number of threads that work on them.

    Attributes
    ----------
    shares : dict
        The kernel weights under which every table counts alike.
    """

    def __init__(
        self,
        count: int,
        sizes: list[int],
        parts: list[str],
        levels: dict[str, Level],
        damping: str,
        spill: Spill,
        threads: int | None,
    ) -> None:
        self.count, self.width, self.levels, self.damping = count, sum(sizes), levels, damping
        self.threads, self._spill = threads, spill
        self.shares = {name: parts.count(name) / len(parts) for name in parts}
        starts = np.cumsum([0, *sizes])
        self._columns = {
            name: slice(starts[parts.index(name)], starts[parts.index(name) + parts.count(name)])
            for name in self.shares
        }

    def add(self, row: int, bag: Bag, stride: int = 1) -> None:
        """Keep an image's bag. Only that of every patch, at stride 1, is learnt from."""
        self._spill["counts", row, stride] = _packed(bag)
        if bag.directed:
            self._spill["directed", row, stride] = _packed(bag.directed)
        if stride == 1:
            totals = bag.weight * np.einsum("wyx->w", bag.counts)
            self._spill["features", row] = bag.words, word_features(totals, bag.sizes, self.damping)

    def has(self, row: int, stride: int = 1) -> bool:
        """Say whether an image was counted at a stride."""
        return ("counts", row, stride) in self._spill

    def bag(self, row: int, stride: int = 1, directed: bool = True) -> Bag:
        """Return an image's bag, if need be without its `Bag.directed`."""
        bag = _unpacked(self._spill["counts", row, stride])
        if directed and self.levels:
            return bag._replace(directed=_unpacked(self._spill["directed", row, stride]))
        return bag

    def features(self, row: int) -> SparseRow:
        """Return the words of a whole image, and the feature of each."""
        return self._spill["features", row]

    def gram(self, weights: KernelWeights, rows: NDArray) -> NDArray[np.float64]:
        """Return the inner products of some images with each other."""
        total = np.zeros((len(rows), len(rows)))
        for name, weight in weights.items():
            gram, places = self._gram_with(name, np.asarray(rows))
            _add_rows(gram, places, weight / self.shares.get(name, 1), total)
        return total

    def primal(self, weights: KernelWeights, rows: NDArray, duals: NDArray) -> Weights:
        """Turn weights of images (rows of ``duals``) in some SVMs into weights of features."""
        factors = np.ascontiguousarray(duals, np.float32)
        used = np.flatnonzero(factors.any(axis=1))

        def summed(load: Callable[[int], SparseRow], width: int) -> NDArray[np.float32]:
            total = np.zeros((width, factors.shape[1]), np.float32)
            for n in used:
                _accumulate(*load(rows[n]), factors[n], total)
            return total.T

        words = summed(self.features, self.width)
        for name, columns in self._columns.items():
            words[:, columns] *= weights.get(name, 0) / self.shares[name]
        levels = {
            name: np.float32(weights[name]) * summed(partial(self._of_level, name), level.width)
            for name, level in self.levels.items()
            if name in weights
        }
        return Weights(words, levels)

    def _gram_with(self, name: str, rows: NDArray) -> tuple[NDArray[np.float32], NDArray]:
        """Return a Gram matrix of one part or level, and the places of some images in it.

        That of all images is kept. It is only computed once over half of them are asked for.
        """
        if ("gram", name) in self._spill:
            return self._spill["gram", name], rows
        is_level = name in self.levels
        load = partial(self._of_level if is_level else self._of_part, name)
        width = self.levels[name].width if is_level else self.width
        if 2 * len(rows) <= self.count:
            return gram_matrix(load, rows.tolist(), width, self.threads), np.arange(len(rows))
        gram = gram_matrix(load, range(self.count), width, self.threads)
        self._spill["gram", name] = gram
        return gram, rows

    def _of_part(self, name: str, row: int) -> SparseRow:
        if not self.has(row):
            return _NOTHING
        words, features = self.features(row)
        start, stop = np.searchsorted(words, [self._columns[name].start, self._columns[name].stop])
        return words[start:stop], features[start:stop]

    def _of_level(self, name: str, row: int) -> SparseRow:
        """Return an image's features on a level, which are computed when first asked for."""
        if not self.has(row):
            return _NOTHING
        if (name, row) in self._spill:
            return self._spill[name, row]
        found = self.levels[name].features(_unpacked(self._spill["directed", row, 1]), self.damping)
        present = np.flatnonzero(found.values.ravel() > 0)
        features = found.columns.take(present), found.values.take(present)
        self._spill[name, row] = features
        return features


def _packed(bag: Bag) -> tuple:
    return bag.words, bag.sizes, Sparse.of(bag.counts), bag.weight


def _unpacked(packed: tuple) -> Bag:
    words, sizes, counts, weight = packed
    return Bag(words, sizes, counts.dense(), weight)


@kernel
def _add_rows(gram: NDArray, places: NDArray, factor: float, out: NDArray) -> None:
    """Add ``factor * gram[places][:, places]`` to ``out``, without making a copy of it."""
    for i in range(len(places)):
        own = gram[places[i]]
        for j in range(len(places)):
            out[i, j] += factor * own[np.uint64(places[j])]


@kernel
def _accumulate(columns: NDArray, features: NDArray, factors: NDArray, out: NDArray) -> None:
    """Add an image's features, times each factor, to that factor's column of ``out``."""
    for n in range(len(columns)):
        row, feature = np.uint32(columns[n]), features[n]
        for svm in range(len(factors)):
            out[row, svm] += factors[svm] * feature
