"""The words of many images, counted once: their Gram matrices in memory, and the rest on disk."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel
from lattice_core.parallel import imap

from .._base.spill import Spill
from ..vocabulary import Bag
from ..vocabulary.bags import Sparse
from .features import word_features

_BLOCK_BYTES = 64 << 20

#: The weight of each part of a vocabulary, such as ``{"shape": 0.8, "colour": 0.2}``.
KernelWeights = Mapping[str, float]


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
    damping : str
        As for `word_features`.
    spill : Spill
        Where the bags wait.
    threads : int or None
        The number of threads that work on them.
    """

    def __init__(
        self,
        count: int,
        sizes: list[int],
        parts: list[str],
        damping: str,
        spill: Spill,
        threads: int | None,
    ) -> None:
        self.count, self.width, self.damping = count, sum(sizes), damping
        self.threads, self._spill = threads, spill
        self.shares = {name: parts.count(name) / len(parts) for name in parts}
        starts = np.cumsum([0, *sizes])
        self._columns = {
            name: slice(starts[parts.index(name)], starts[parts.index(name) + parts.count(name)])
            for name in self.shares
        }

    def add(self, row: int, bag: Bag, stride: int = 1) -> None:
        """Keep an image's bag. Only that of every patch, at stride 1, is learnt from."""
        self._spill["counts", row, stride] = bag.words, bag.sizes, Sparse.of(bag.counts), bag.weight
        if stride == 1:
            totals = bag.weight * bag.counts.sum(axis=(0, 1), dtype=np.int32)
            self._spill["features", row] = bag.words, word_features(totals, bag.sizes, self.damping)

    def has(self, row: int, stride: int = 1) -> bool:
        """Say whether an image was counted at a stride."""
        return ("counts", row, stride) in self._spill

    def bag(self, row: int, stride: int = 1) -> Bag:
        """Return an image's bag."""
        words, sizes, counts, weight = self._spill["counts", row, stride]
        return Bag(words, sizes, counts.dense(), weight)

    def features(self, row: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Return the words of a whole image, and the feature of each."""
        return self._spill["features", row]

    def gram(self, weights: KernelWeights, rows: NDArray) -> NDArray:
        """Return the inner products of some images with each other."""
        block, total = np.ix_(rows, rows), np.zeros((len(rows), len(rows)))
        for name, weight in weights.items():
            total += np.float32(weight / self.shares[name]) * self._grams[name][block]
        return total

    def primal(self, mixtures: Sequence[KernelWeights], duals: NDArray) -> NDArray[np.float32]:
        """Turn weights of images into weights of words. Both are shaped (mixture, SVM, ...)."""
        by_image = np.ascontiguousarray(duals.reshape(-1, self.count).T, np.float32)
        total = np.zeros((by_image.shape[1], self.width), np.float32)
        for row in np.flatnonzero(by_image.any(axis=1)).tolist():
            _accumulate(*self.features(row), by_image[row], total)
        coef = total.reshape(len(mixtures), -1, self.width)
        for own, weights in zip(coef, mixtures):
            for name, columns in self._columns.items():
                own[:, columns] *= weights.get(name, 0) / self.shares[name]
        return coef

    @cached_property
    def _grams(self) -> dict[str, NDArray[np.float32]]:
        """The Gram matrix of each part, from dense blocks of rows."""
        grams = {name: np.zeros((self.count, self.count), np.float32) for name in self.shares}

        def multiply(pair: tuple[NDArray, NDArray]) -> None:
            these, those = pair
            left = self._dense(these)
            right = left if those is these else self._dense(those)
            for name, columns in self._columns.items():
                block = left[:, columns] @ right[:, columns].T
                grams[name][np.ix_(these, those)] = block
                grams[name][np.ix_(those, these)] = block.T

        pairs = list(combinations_with_replacement(self._blocks(), 2))
        list(imap(multiply, pairs, self.threads, "comparing images"))
        return grams

    def _blocks(self) -> Iterator[NDArray]:
        rows = np.flatnonzero([self.has(row) for row in range(self.count)])
        step = max(_BLOCK_BYTES // (4 * self.width), 1)
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def _dense(self, rows: NDArray) -> NDArray[np.float32]:
        block = np.zeros((len(rows), self.width), np.float32)
        for n, row in enumerate(rows):
            _accumulate(*self.features(row), np.ones(1, np.float32), block[n : n + 1])
        return block


@kernel
def _accumulate(words: NDArray, features: NDArray, factors: NDArray, out: NDArray) -> None:
    """Add an image's features, times each factor, to that factor's row of ``out``."""
    for row in range(len(factors)):
        if factors[row]:
            for n in range(len(words)):
                out[row, np.uint32(words[n])] += factors[row] * features[n]
