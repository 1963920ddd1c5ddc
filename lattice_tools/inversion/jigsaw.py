"""Putting a bag of words back in order, after Kato and Harada 2014."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter, zoom

from lattice_core._base.checks import whole_number
from lattice_core._base.jit import kernel
from lattice_core._base.progress import progress_bar

from ._arrays import bounded_matrix

REACH = 2
#: The steps (down, right) from a word to its later neighbours, in reading order.
OFFSETS = [(y, x) for y in range(REACH + 1) for x in range(-REACH, REACH + 1) if (y, x) > (0, 0)]
#: The most patches that are rearranged. A picture of 1920 x 1080 pixels has 32,776.
MAX_PATCHES = 40_000
#: The most words that `Jigsaw.fit` takes. It needs about 80 bytes for each pair of them.
MAX_WORDS = 4096
#: The number of temperatures that annealing goes through.
STAGES = 30

_PLACE_WEIGHT = 8  # a word has one place, which must hold its own against 24 neighbours


class Jigsaw:
    """Which words tend to be neighbours, and where they tend to lie. Make one with :meth:`fit`.

    Word ``a`` scores ``vectors[a] @ places[y, x]`` for its place, and
    ``vectors[a] @ links[n] @ vectors[b]`` for having ``b`` at ``OFFSETS[n]`` from it.
    The arrays are rounded to half precision, to save compactly.

    Parameters
    ----------
    vectors : array of shape (words, rank)
        A short vector for each word.
    links : array of shape (12, rank, rank)
        A matrix for each of the `OFFSETS`.
    places : array of shape (rows, columns, rank)
        A vector for each place. They are stretched to fit a grid of another shape.

    Examples
    --------
    >>> import numpy as np
    >>> from lattice_tools.inversion import Jigsaw
    >>> stripes = np.repeat([[0], [1], [2]], 4, axis=1)
    >>> Jigsaw.fit([stripes] * 50, words=3).solve([4, 4, 4], grid=(3, 4))
    array([[0, 0, 0, 0],
           [1, 1, 1, 1],
           [2, 2, 2, 2]])
    """

    def __init__(self, vectors: ArrayLike, links: ArrayLike, places: ArrayLike) -> None:
        self.vectors = _rounded(vectors, "vectors", 2)
        self.links, self.places = _rounded(links, "links", 3), _rounded(places, "places", 3)
        rank = self.vectors.shape[1]
        if self.links.shape != (len(OFFSETS), rank, rank) or self.places.shape[2] != rank:
            raise ValueError(
                f"links of shape {self.links.shape} and places of shape {self.places.shape} "
                f"do not fit vectors of length {rank}"
            )

    def __len__(self) -> int:
        return len(self.vectors)

    def __repr__(self) -> str:
        return f"Jigsaw({len(self)} words)"

    @classmethod
    def fit(cls, arrangements: ArrayLike, words: int, rank: int = 96) -> Self:
        """Count neighbours and places, and keep the leading part of their log ratios.

        Parameters
        ----------
        arrangements : array of shape (images, rows, columns)
            The words of each image, in their true places.
        words : int
            The size of their codebook, at most `MAX_WORDS`.
        rank : int
            The most numbers that stand for one word.
        """
        from sklearn.utils.extmath import randomized_svd  # slow to import

        words, rank = whole_number("words", words, 1, MAX_WORDS), whole_number("rank", rank)
        grids = _words(arrangements, 3, words)
        if min(grids.shape[1:]) <= REACH:
            raise ValueError(f"learning needs grids of at least 3 x 3, not {grids.shape[1:]}")
        tables = {offset: _information(grids, words, offset) for offset in OFFSETS}
        right, below = tables[0, 1], tables[1, 0]
        closest = np.hstack([right, right.T, below, below.T])
        vectors = randomized_svd(closest, min(rank, words), random_state=0)[0]
        links = [vectors.T @ table @ vectors for table in tables.values()]

        counts = np.zeros((*grids.shape[1:], words))
        np.add.at(counts, (*np.indices(grids.shape[1:]), grids), 1)
        counts = gaussian_filter(counts, (1.5, 1.5, 0)) + 0.1
        places = np.log(counts / counts.mean(axis=(0, 1)))
        return cls(vectors, links, _PLACE_WEIGHT * places @ vectors)

    def score(self, arrangement: ArrayLike) -> float:
        """Add up the scores of all places and all neighbours in a (rows, columns) grid of words."""
        grid = _words(arrangement, 2, len(self))
        total = np.sum(self.vectors[grid] * self._places(grid.shape), dtype=float)
        for offset, link in zip(OFFSETS, self.links):
            first, second = pairs(grid, offset)
            total += np.sum(self.vectors[first] @ link * self.vectors[second], dtype=float)
        return float(total)

    def solve(
        self,
        histogram: ArrayLike,
        grid: tuple[int, int],
        sweeps: int = 3000,
        heat: float = 8,
        seed: int = 0,
    ) -> NDArray[np.intp]:
        """Return a (rows, columns) arrangement of the counted words that has a high `score`.

        Parameters
        ----------
        histogram : array of shape (words,)
            How often each word occurs. The counts add up to the number of places.
        grid : (rows, columns)
            The places, at most `MAX_PATCHES` in all.
        sweeps : int
            How often each place is offered a swap, rounded up to a multiple of `STAGES`.
        heat : float
            The first temperature. The last is a sixteenth of it. At 0 only gains are taken.
        seed : int
            Chooses the first order and the swaps. Another processor may round differently, and
            so end at another arrangement.
        """
        with progress_bar(STAGES + 1, "rearranging") as progress:
            for stage in self.anneal(histogram, grid, sweeps, heat, seed):
                arrangement = stage
                progress.update()
        return arrangement

    def anneal(
        self,
        histogram: ArrayLike,
        grid: tuple[int, int],
        sweeps: int = 3000,
        heat: float = 8,
        seed: int = 0,
    ) -> Iterator[NDArray[np.intp]]:
        """Yield the way to `solve`: a shuffle, and then the arrangement after each temperature."""
        check_grid(grid)
        counts, size = np.asarray(histogram), grid[0] * grid[1]
        if counts.shape != (len(self),) or counts.dtype.kind not in "iu" or counts.min() < 0:
            raise ValueError(f"{self!r} needs a histogram of {len(self)} whole counts from 0 up")
        if sum(counts.tolist()) != size:
            raise ValueError(f"{counts.sum()} words cannot fill {grid[0]} x {grid[1]} places")
        if not 0 <= heat < np.inf:
            raise ValueError(f"heat must be a finite number from 0 up, not {heat!r}")
        each = -(-whole_number("sweeps", sweeps) // STAGES)

        random, present = np.random.default_rng(seed), np.flatnonzero(counts)
        order = random.permutation(np.repeat(np.arange(len(present)), counts[present].tolist()))
        order, vectors = order.reshape(grid), self.vectors[present]
        yield present[order]

        # Each word's pairwise terms with the 5 x 5 places around it. The local field of a place is
        # its unary term plus the pairwise terms of the words around it.
        square = [*self.links[::-1].transpose(0, 2, 1), 0 * self.links[0], *self.links]
        pairwise = np.stack([vectors @ link for link in square], axis=1)
        fields = self._places(grid)
        _add_all_pairwise(order, pairwise, fields)
        for temperature in heat * np.geomspace(1, 1 / 16, STAGES):
            for _ in range(each):
                partners = random.integers(size, size=size, dtype=np.uint32)
                losses = temperature * random.standard_exponential(size)
                _sweep(order, vectors, pairwise, fields, partners, losses)
            yield present[order]

    def _places(self, grid: tuple[int, ...]) -> NDArray[np.float32]:
        factors = *np.divide(grid, self.places.shape[:2]), 1
        return zoom(self.places, factors, order=1, mode="nearest")

    def state(self) -> dict[str, Any]:
        """Return what :func:`lattice_core.save` writes."""
        arrays = {"vectors": self.vectors, "links": self.links, "places": self.places}
        return {name: array.astype(np.float16) for name, array in arrays.items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild from :meth:`state`, checking it."""
        return cls(state["vectors"], state["links"], state["places"])


def check_grid(grid: tuple[int, int]) -> None:
    """Raise unless a grid of (rows, columns) patches can be rearranged."""
    rows, columns = (whole_number("a grid's side", side) for side in grid)
    if rows * columns > MAX_PATCHES:
        raise ValueError(
            f"{rows} x {columns} patches are too many to rearrange: the limit is {MAX_PATCHES:,}, "
            "or about 2.5 megapixels; shrink the image (--max-side)"
        )


def pairs(grids: NDArray, offset: tuple[int, int]) -> tuple[NDArray, NDArray]:
    """Return all words that have a neighbour at one of the `OFFSETS`, and those neighbours."""
    down, right = offset
    rows, columns = grids.shape[-2:]
    height, width = max(rows - down, 0), max(columns - abs(right), 0)
    first = grids[..., :height, max(-right, 0) :][..., :width]
    second = grids[..., down:, max(right, 0) :][..., :width]
    return first.ravel(), second.ravel()


def neighbours_recovered(guess: ArrayLike, truth: ArrayLike, unlike: bool = False) -> float:
    """Return the share of the true pairs, side by side or one above the other, that a guess has.

    A pair may lie anywhere in the guess. Copies of a word cannot be told apart, so each of the
    guess's pairs matches at most one true pair of the same words. With ``unlike``, only pairs of
    two different words count. The others are easy: sorting the words finds most of them.

    Examples
    --------
    >>> neighbours_recovered([[3, 4], [1, 2]], [[1, 2], [3, 4]])
    0.5
    """
    grids = np.asarray(guess), np.asarray(truth)
    if grids[0].shape != grids[1].shape or grids[0].ndim != 2 or grids[0].size < 2:
        raise ValueError("expected two grids of one shape, with at least two words each")
    found = total = 0
    for offset in (0, 1), (1, 0):
        ours, true = (Counter(zip(*pairs(grid, offset))) for grid in grids)
        true = Counter({(a, b): n for (a, b), n in true.items() if a != b or not unlike})
        found, total = found + (ours & true).total(), total + true.total()
    return found / total if total else 1.0


def _information(grids: NDArray, words: int, offset: tuple[int, int]) -> NDArray[np.float32]:
    """Return the smoothed pointwise mutual information of every two words at one offset."""
    first, second = pairs(grids, offset)
    seen = np.bincount(first * words + second, minlength=words**2).reshape(words, words)
    by_chance = np.outer(seen.sum(axis=1), seen.sum(axis=0) / seen.sum())
    return np.log((seen + 1) / (by_chance + 1)).astype(np.float32)


def _words(values: ArrayLike, dimensions: int, words: int) -> NDArray[np.intp]:
    array = np.asarray(values)
    if array.ndim != dimensions or not array.size or array.dtype.kind not in "iu":
        raise ValueError(f"expected a {dimensions}-D array of words, not shape {array.shape}")
    if not 0 <= array.min() <= array.max() < words:
        raise ValueError(f"words must be numbered from 0 to {words - 1}")
    return array.astype(np.intp)


def _rounded(values: ArrayLike, name: str, dimensions: int) -> NDArray[np.float32]:
    array = np.asarray(values)
    if array.ndim != dimensions or not array.size:
        raise ValueError(f"{name} must be a {dimensions}-D array, not shape {array.shape}")
    checked = bounded_matrix(array.reshape(len(array), -1), name, 65504)
    rounded = checked.astype(np.float16).astype(np.float32).reshape(array.shape)
    rounded.flags.writeable = False
    return rounded


@kernel
def _around(down: int, right: int) -> int:
    """Number the 5 x 5 places around a word in reading order."""
    return (down + REACH) * (2 * REACH + 1) + right + REACH


@kernel(fastmath=True)
def _add_pairwise(
    fields: NDArray, y: int, x: int, pairwise: NDArray, word: int, sign: float
) -> None:
    """Add the pairwise terms of a word at (y, x) to its neighbours' fields, or take them away."""
    for i in range(max(y - REACH, 0), min(y + REACH + 1, fields.shape[0])):
        for j in range(max(x - REACH, 0), min(x + REACH + 1, fields.shape[1])):
            n = _around(i - y, j - x)
            for k in range(fields.shape[2]):
                fields[i, j, k] += np.float32(sign) * pairwise[word, n, k]


@kernel
def _add_all_pairwise(order: NDArray, pairwise: NDArray, fields: NDArray) -> None:
    for y, x in np.ndindex(order.shape):
        _add_pairwise(fields, y, x, pairwise, order[y, x], 1.0)


@kernel(fastmath=True)
def _sweep(
    order: NDArray,
    vectors: NDArray,
    pairwise: NDArray,
    fields: NDArray,
    partners: NDArray,
    losses: NDArray,
) -> None:
    """Offer each place a swap with its partner, and take it unless it costs more than its loss.

    A word's score at a place, neighbours included, is its vector times the place's wish. So an
    offer costs one dot product, and only the few swaps that are taken touch the neighbours.
    """
    columns = np.uint32(order.shape[1])
    for place, (y, x) in enumerate(np.ndindex(order.shape)):
        i, j = np.int64(partners[place] // columns), np.int64(partners[place] % columns)
        a, b = order[y, x], order[i, j]
        if a == b:
            continue
        gain = np.float32(0)
        for k in range(vectors.shape[1]):
            gain += (vectors[b, k] - vectors[a, k]) * (fields[y, x, k] - fields[i, j, k])
        if abs(i - y) <= REACH and abs(j - x) <= REACH:  # each wish counted on the other staying
            n = _around(i - y, j - x)
            for k in range(vectors.shape[1]):
                gain -= (vectors[b, k] - vectors[a, k]) * (pairwise[b, n, k] - pairwise[a, n, k])
        if gain > -losses[place]:
            order[y, x], order[i, j] = b, a
            _add_pairwise(fields, y, x, pairwise, a, -1.0)
            _add_pairwise(fields, y, x, pairwise, b, 1.0)
            _add_pairwise(fields, i, j, pairwise, b, -1.0)
            _add_pairwise(fields, i, j, pairwise, a, 1.0)
