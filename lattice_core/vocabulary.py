"""From images to counts of selected words, as a scikit-learn transformer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from . import parallel
from ._jit import kernel
from .hashing import BinTable
from .images import ImageLike, as_grey
from .lattice import PAPER_SIZES, Lattice
from .selection import neighbours, select_words

#: Labels that mark the class without an object, in any case, unless ``background`` says otherwise.
BACKGROUND_NAMES = ("background", "bg", "negative", "none", "other")

#: Tables of counts, under (index of the lattice, index of the class).
Counts = dict[Any, BinTable]


def mirrored(lattice: Lattice, keys: ArrayLike) -> NDArray[np.uint64]:
    """Return the keys that the same patches have when left and right are swapped."""
    packed = lattice.check_keys(keys)
    levels = np.arange(256)[:, None] >> [0, 2, 4, 6] & 3  # a byte holds one or two rows of cells
    flipped = levels[:, [3, 2, 1, 0] if lattice.cells == 4 else [1, 0, 3, 2]] @ [1, 4, 16, 64]
    by_orientation = packed.view(np.uint8).reshape(-1, 8, lattice.key_words)
    turned = by_orientation.take([4, 3, 2, 1, 0, 7, 6, 5], axis=1)
    return flipped.astype(np.uint8).take(turned).ravel().view(np.uint64).reshape(packed.shape)


class LatticeVocabulary(TransformerMixin, BaseEstimator):
    """Select visual words, and count them in images (lattice paper, sections 2.4 and 2.5).

    The defaults are the paper's. Images are paths or arrays, of any sizes from 17 x 17 up. They are
    read one at a time, and no image's histogram outlives its turn.

    Parameters
    ----------
    lattice : Lattice or sequence of Lattice, optional
        By default ``Lattice()``. Each lattice gets words of its own.
    n_words : int
        The most words for each lattice, and under discriminative selection for each object class.
    neighbours : str
        The bins that join a word: any of E, O, S and D, as in `lattice_core.neighbours`.
    selection : {"discriminative", "common"}
        Take the bins with the highest `lattice_core.discriminativity` of each object class against
        all other images, or those that occur in the most images, which needs no labels.
    mirror : bool
        Count a bin and its mirror image as one. It takes ``neighbours=""``.
    background : label, optional
        The class that shows no object, and gets no discriminative words. By default it is the one
        called background, bg, negative, none or other; failing that, the first of two classes, and
        none of three or more.
    max_side : int, optional
        Shrink each image until its longer side is at most this many pixels.
    threads : int, optional
        By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to work on. The result does not depend on it.

    Attributes
    ----------
    words_ : list of BinTable
        Maps from bins to word ids, best word first: by lattice, and within it by object class.
        The columns of `transform` follow this order.
    """

    def __init__(
        self,
        lattice: Lattice | Sequence[Lattice] | None = None,
        n_words: int = 10_000,
        neighbours: str = "OSD",
        selection: str = "discriminative",
        mirror: bool = False,
        background: Any = None,
        max_side: int | None = None,
        threads: int | None = None,
        scheduler: Any = None,
    ) -> None:
        self.lattice = lattice
        self.n_words = n_words
        self.neighbours = neighbours
        self.selection = selection
        self.mirror = mirror
        self.background = background
        self.max_side = max_side
        self.threads = threads
        self.scheduler = scheduler

    def fit(self, X: Iterable[ImageLike], y: ArrayLike | None = None) -> "LatticeVocabulary":
        """Select words from the images ``X`` and their labels ``y``.

        Every image is read once before the work starts, so that a bad file is reported early.
        """
        self._fit(image_list(X), y)
        return self

    def fit_transform(self, X: Iterable[ImageLike], y: ArrayLike | None = None) -> sparse.csr_array:
        """Do `fit`, then `transform`."""
        images = image_list(X)
        return self.fit(images, y).transform(images)

    def transform(self, X: Iterable[ImageLike]) -> sparse.csr_array:
        """Return how many patches of each image (row) fall in each word (column)."""
        rows = self._each(lambda counts: sparse.csr_array(counts[0]), image_list(X))
        return sparse.vstack(list(rows), format="csr")

    def regional_counts(self, X: Iterable[ImageLike]) -> Iterator[NDArray[np.int32]]:
        """Yield each image's word counts in 4 x 4 equal regions, shaped (row, column, word).

        A patch belongs to the region that holds its centre.
        """
        return self._each(np.asarray, image_list(X), regions=4)

    @property
    def sizes_(self) -> list[int]:
        """The number of words in each table of ``words_``."""
        return [int(table.values.max(initial=-1)) + 1 for table in self.words_]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        """Name the columns of `transform`."""
        check_is_fitted(self)
        names = [f"table{t}_word{w}" for t, size in enumerate(self.sizes_) for w in range(size)]
        return np.array(names, object)

    def state(self) -> dict[str, Any]:
        """Return the settings and the words, for `lattice_core.save`."""
        check_is_fitted(self)
        return {"settings": saved_settings(self), "words": self.words_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "LatticeVocabulary":
        """Rebuild from `state`."""
        self = cls(**loaded_settings(state["settings"]))
        lattices, self.words_ = self._check_settings(), list(state["words"])
        for table in self.words_:
            if not isinstance(table, BinTable) or table.lattice not in lattices:
                raise ValueError("the words must be tables of the vocabulary's lattices")
            ids = table.values
            valid = ids.dtype == np.int32 and ids.ndim == 1 and table.default == -1
            if not valid or not np.all((ids >= 0) & (ids < len(ids))):
                raise ValueError("word ids must be int32, from 0 and below the number of bins")
        if not sum(self.sizes_):
            raise ValueError("a vocabulary needs at least one word")
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = self.selection == "discriminative"
        return tags

    def _check_settings(self) -> tuple[Lattice, ...]:
        """Raise ValueError for a bad setting, and return the lattices."""
        given = Lattice() if self.lattice is None else self.lattice
        lattices = tuple(given) if isinstance(given, list | tuple) else (given,)
        if not lattices or not all(isinstance(lattice, Lattice) for lattice in lattices):
            raise ValueError(f"lattice must be a Lattice or a list of them, not {given!r}")
        if not isinstance(self.n_words, Integral) or self.n_words < 1:
            raise ValueError(f"n_words must be a whole number from 1 up, not {self.n_words!r}")
        if self.selection not in ("discriminative", "common"):
            raise ValueError(f"selection is 'discriminative' or 'common', not {self.selection!r}")
        neighbours(lattices[0], BinTable(lattices[0]).keys, self.neighbours)
        if self.mirror not in (False, True) or self.mirror and self.neighbours:
            raise ValueError("mirror must be False, or True together with neighbours=''")
        if self.max_side is not None:
            least = _least_side(lattices)
            if not isinstance(self.max_side, Integral) or self.max_side < least:
                raise ValueError(
                    f"max_side must be a whole number from {least} up, not {self.max_side!r}"
                )
        return lattices

    def _fit(self, images: list[ImageLike], y: ArrayLike | None) -> Counts:
        """Fit, and return the counts that the words came from, unless they stay on a cluster."""
        lattices, common = self._check_settings(), self.selection == "common"
        if common:
            labels, objects = np.zeros(len(images), int), [0]
        else:
            classes, labels, background = encode_labels(y, len(images), self.background)
            objects = [index for index in range(len(classes)) if index != background]
        read = partial(_read, _least_side(lattices), self.max_side)
        for _ in self._map(lambda image: read(image).shape, images, "checking"):
            pass
        count = partial(_count, read, lattices, self.mirror, common)
        wanted = [(index, label) for index in range(len(lattices)) for label in objects]
        size, kinds = self.n_words, self.neighbours
        tables: Counts = {}
        if self.scheduler is not None:
            from . import cluster

            with cluster.Shards(count, images, labels.tolist(), self.scheduler) as shards:
                scores = [partial(_score, name, dict(shards.totals)) for name in wanted]
                self.words_ = [shards.select_words(score, size, kinds) for score in scores]
            return tables
        pairs = list(zip(images, labels.tolist()))
        for parts in parallel.imap(lambda pair: count(*pair), pairs, self.threads, "counting"):
            for name, part in parts.items():
                tables.setdefault(name, BinTable(part.lattice))
                tables[name] += part
        totals = {name: table.total for name, table in tables.items()}
        self.words_ = [select_words(_score(name, totals, tables), size, kinds) for name in wanted]
        return tables

    def _each(
        self, finish: Callable[[NDArray], Any], images: list, regions: int = 1, stride: int = 1
    ) -> Iterator[Any]:
        """Yield ``finish(word counts)`` for each image, with counts as in `regional_counts`."""
        check_is_fitted(self)
        read = partial(_read, _least_side([t.lattice for t in self.words_]), self.max_side)
        words = [_with_mirror_images(t) for t in self.words_] if self.mirror else self.words_
        count = partial(_word_counts, words, self.sizes_, regions, stride)
        return self._map(lambda image: finish(count(read(image))), images, "finding words")

    def _map(self, function: Callable[[Any], Any], images: list, label: str) -> Iterator[Any]:
        if self.scheduler is None:
            return parallel.imap(function, images, self.threads, label)
        from . import cluster

        return cluster.imap(function, images, self.scheduler, label)


def image_list(images: Iterable[ImageLike]) -> list[ImageLike]:
    """Return the images as a list, refusing a lone image and an empty set."""
    shape: Any = getattr(images, "shape", ())
    lone = len(shape) == 2 or len(shape) == 3 and shape[2] <= 4
    if lone or isinstance(images, str | PathLike | Image.Image):
        raise ValueError(
            "expected a list of images (paths or arrays): put a single one in brackets"
        )
    found = list(images)
    if not found:
        raise ValueError("expected at least one image, but got none")
    return found


def encode_labels(y: Any, count: int, background: Any) -> tuple[NDArray, NDArray, int | None]:
    """Return the sorted classes, each label's index among them, and the background's index."""
    if np.shape(y) != (count,):
        raise ValueError(f"expected one label for each of the {count} images, not {y!r:.60}")
    labels = np.array(y.tolist() if hasattr(y, "tolist") else y)  # no arrays of objects
    if labels.dtype.kind not in "biufU" or type_of_target(labels) == "continuous":
        raise ValueError("labels must be strings, whole numbers or booleans, with none missing")
    classes, indices = np.unique(labels, return_inverse=True)
    names = classes.tolist()
    if len(names) < 2:
        raise ValueError(f"expected images of at least two classes, but all are {names[0]!r}")
    if background is not None:
        if background not in names:
            raise ValueError(f"the background {background!r} is none of the classes {names}")
        return classes, indices, names.index(background)
    named = [index for index, name in enumerate(names) if str(name).lower() in BACKGROUND_NAMES]
    return classes, indices, named[0] if named else 0 if len(names) == 2 else None


def saved_settings(estimator: BaseEstimator) -> dict[str, Any]:
    """Return an estimator's parameters, but for those that describe this machine."""
    settings = estimator.get_params(deep=False)
    return {name: value for name, value in settings.items() if name not in ("threads", "scheduler")}


def loaded_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Undo `saved_settings`. A file never decides where its user's images are sent."""
    given = {name: tuple(x) if isinstance(x, list) else x for name, x in settings.items()}
    return given | {"threads": None, "scheduler": None}


def _least_side(lattices: Iterable[Lattice]) -> int:
    return max(min(lattice.sizes[0] for lattice in lattices), PAPER_SIZES[0]) + 1


def _read(least: int, max_side: int | None, image: ImageLike) -> NDArray[np.float32]:
    grey = as_grey(image, max_side)
    if min(grey.shape) < least:
        name = f"{image}: " if isinstance(image, str | PathLike) else ""
        raise ValueError(
            f"{name}an image {grey.shape[1]} wide and {grey.shape[0]} high is too small for any "
            f"patch: it must be at least {least} x {least}"
        )
    return grey


def _histogram(lattice: Lattice, grey: NDArray, mirror: bool) -> BinTable:
    """Count an image's bins; with ``mirror``, each under the lesser of its two keys."""
    fits = min(grey.shape) > lattice.sizes[0]  # not so for every one of several lattices
    table = lattice.histogram(grey) if fits else BinTable(lattice)
    if not mirror:
        return table
    keys, others = table.keys, mirrored(lattice, table.keys)
    first = (keys != others).argmax(axis=1, keepdims=True)
    folded = BinTable(lattice, reserve=len(table))
    folded.add(np.where(np.take_along_axis(others < keys, first, 1), others, keys), table.counts)
    return folded


def _count(
    read: Any, lattices: Sequence[Lattice], mirror: bool, once: bool, image: ImageLike, label: int
) -> Counts:
    grey = read(image)
    tables = [_histogram(lattice, grey, mirror) for lattice in lattices]
    if once:
        tables = [table.with_values(np.ones(len(table), np.int64)) for table in tables]
    return {(index, label): table for index, table in enumerate(tables)}


def _score(name: tuple[int, int], totals: Mapping[Any, int], tables: Counts) -> BinTable:
    """Score one class's bins against the other classes, or by their counts if it is alone.

    ``tables`` may be one shard of the whole, so the totals come from outside.
    """
    own, rest = tables[name], [other for other in totals if other[0] == name[0] and other != name]
    if not rest:
        return own
    elsewhere = sum(tables[other][own.keys] for other in rest)
    scale = sum(totals[other] for other in rest) / max(totals[name], 1)
    return own.with_values((own.counts + 1.0) / (elsewhere + 1.0) * scale)


def _with_mirror_images(words: BinTable) -> BinTable:
    others = mirrored(words.lattice, words.keys)
    new = words.rows(others) < 0
    keys, ids = np.concatenate([words.keys, others[new]]), np.r_[words.values, words.values[new]]
    return BinTable(words.lattice, keys, ids, default=-1)


@kernel
def _tally(found: NDArray, ids: NDArray, down: NDArray, across: NDArray, out: NDArray) -> None:
    """Count each patch that was found in a table, under its region and its word."""
    for i in range(found.shape[0]):
        for j in range(found.shape[1]):
            if found[i, j] >= 0:
                out[down[i], across[j], ids[found[i, j]]] += 1


def _word_counts(
    words: list[BinTable], sizes: list[int], regions: int, stride: int, grey: NDArray
) -> NDArray[np.int32]:
    totals = [np.zeros((regions, regions, size), np.int32) for size in sizes]
    for lattice in {table.lattice for table in words if table.lattice.sizes[0] < min(grey.shape)}:
        for size, *corners, keys in replace(lattice, stride=lattice.stride * stride).blocks(grey):
            centres = (np.arange(at.start, at.stop, at.step) + size // 2 for at in corners)
            down, across = (at * regions // side for at, side in zip(centres, grey.shape))
            for table, total in zip(words, totals):
                if table.lattice == lattice:
                    _tally(table.rows(keys), table.values, down, across, total)
    return np.concatenate(totals, axis=2)
