"""The vocabulary's scikit-learn face: it selects words, and counts them in images."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from lattice_core._base.checks import whole_number
from lattice_core.images import ImageLike
from lattice_core.lattice import ImageLattice
from lattice_core.runner import runner

from .base import ImageEstimator
from .census import BinCensus
from .counting import counts_by_class
from .finder import Finder
from .histograms import Histogram, histograms
from .inputs import Labels, Reader, image_list
from .words import Words, WordSettings, saved_settings


class LatticeVocabulary(TransformerMixin, ImageEstimator):
    """Select visual words, and count them in images (lattice paper, sections 2.4 and 2.5).

    The defaults are the paper's. Images are paths or arrays, of any sizes from 17 x 17 up. They are
    read one at a time, and no image's histogram outlives its turn.

    Parameters
    ----------
    lattice : Lattice, ColourLattice or a sequence of them, optional
        By default ``Lattice()``. Each lattice gets words of its own.
    n_words : int
        The most words for each lattice, and under discriminative selection for each object class.
    neighbours : str
        The bins that join a word, named by the letters E, O, S and D of `lattice_core.neighbours`.
    selection : {"discriminative", "common"}
        Take the bins with the highest `lattice_core.discriminativity` of each object class against
        all other images, or those that occur in the most images, which needs no labels.
    mirror : bool
        Count a bin and its mirror image as one. It takes ``neighbours=""``.
    background : label, optional
        The class that shows no object, and gets no discriminative words. By default it is the one
        called background, bg, negative, none or other, or the False or 0 of two classes.
    max_side : int, optional
        Shrink each image until its longer side is at most this many pixels.
    threads : int, optional
        By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
    scheduler : str or distributed.Client, optional
        A Dask scheduler to work on. The result does not depend on it.
    rotate : bool
        Count a bin's four quarter turns as one. It takes ``neighbours=""``.
    stretch : bool
        Stretch each image to the full range from black to white first.
    area : int, optional
        Shrink or enlarge each image to about this many pixels, whatever ``max_side`` is.

    Attributes
    ----------
    words_ : list of BinTable
        Maps from bins to word ids, best word first. They are ordered by lattice, and within it
        by object class. The columns of `transform` follow this order.

    Examples
    --------
    >>> import numpy as np
    >>> import lattice_core as lc
    >>> images = np.random.default_rng(0).random((4, 40, 40))
    >>> words = lc.LatticeVocabulary(lc.Lattice(cells=2), n_words=10, selection="common")
    >>> words.fit_transform(images).shape
    (4, 10)
    """

    def __init__(
        self,
        lattice: ImageLattice | Sequence[ImageLattice] | None = None,
        n_words: int = 10_000,
        neighbours: str = "OSD",
        selection: str = "discriminative",
        mirror: bool = False,
        background: Any = None,
        max_side: int | None = None,
        threads: int | None = None,
        scheduler: Any = None,
        *,
        rotate: bool = False,
        stretch: bool = False,
        area: int | None = None,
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
        self.rotate = rotate
        self.stretch = stretch
        self.area = area

    def fit(self, X: Iterable[ImageLike], y: ArrayLike | None = None) -> "LatticeVocabulary":
        """Select words from the images ``X`` and their labels ``y``.

        Every file's header is checked before the work starts, so that a bad file is reported early.
        """
        images, settings = image_list(X), self._settings()
        reader, where = settings.reader, runner(self.threads, self.scheduler)
        labels = None if self.selection == "common" else Labels.of(y, len(images), self.background)
        list(where.map(reader.measure, images, "checking"))
        if labels is None:
            census = BinCensus(settings.lattices)
            for own in where.map(partial(_bins_of, settings), images, "counting"):
                census.add(own)
            self.words_ = census.words(settings).tables
        else:
            with counts_by_class(reader, settings.moves, images, labels.numbers, where) as sums:
                self.words_ = Words.select(settings, sums, labels.objects).tables
        return self

    def fit_transform(self, X: Iterable[ImageLike], y: ArrayLike | None = None) -> sparse.csr_array:
        """Do `fit`, then `transform`."""
        images = image_list(X)
        return self.fit(images, y).transform(images)

    def transform(self, X: Iterable[ImageLike]) -> sparse.csr_array:
        """Return how many patches of each image (row) fall in each word (column)."""
        rows = self.map_counts(lambda counts: sparse.csr_array(counts[0]), X)
        return sparse.vstack(list(rows), format="csr")

    def map_counts(
        self,
        function: Callable[[NDArray[np.int32]], Any],
        X: Iterable[ImageLike],
        regions: int = 1,
        stride: int = 1,
    ) -> Iterator[Any]:
        """Yield a function of each image's word counts, computed where they are counted.

        Parameters
        ----------
        function : callable
            It gets counts shaped (row, column, word). A patch belongs to the region that holds
            its centre.
        X : iterable of paths or arrays
            The images.
        regions : int
            The number of equal regions along each side of an image.
        stride : int
            Count every so-manyth patch along each axis.
        """
        finder = self.finder()
        regions, stride = whole_number("regions", regions), whole_number("stride", stride)

        def work(image: ImageLike) -> Any:
            return function(finder.counts(finder.reader.prepare(image), regions, stride))

        return runner(self.threads, self.scheduler).map(work, image_list(X), "finding words")

    def finder(self) -> Finder:
        """Return what finds the words in one image."""
        return self.fitted().finder()

    def word(self, column: int) -> tuple[ImageLattice, NDArray[np.uint8]]:
        """Return the lattice of one column of `transform`, and the levels of its first bin."""
        return self.fitted().word(column)

    @property
    def sizes_(self) -> list[int]:
        """The number of words in each table of ``words_``."""
        return self.fitted().sizes

    def fitted(self) -> Words:
        """Return the settings and the words as plain data."""
        check_is_fitted(self)
        settings, known = self._settings(), getattr(self, "_fitted", None)
        if known and known.settings == settings and known.tables is self.words_:
            return known  # it keeps the tables that it has built for looking words up
        return Words(settings, self.words_)

    @classmethod
    def from_words(cls, words: Words) -> "LatticeVocabulary":
        """Undo `fitted`."""
        self = cls(**vars(words.settings))
        self.words_, self._fitted = words.tables, words
        return self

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
        return cls.from_words(Words.from_state(state))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.selection == "discriminative"
        return tags

    def reader(self) -> Reader:
        """Raise ValueError for a bad setting, and return what reads images for the lattices."""
        return self._settings().reader

    def _settings(self) -> WordSettings:
        return WordSettings(**saved_settings(self))


def _bins_of(settings: WordSettings, image: ImageLike) -> list[Histogram]:
    """Return an image's bins, with no counts."""
    reader = settings.reader
    return histograms(reader, settings.moves, reader.prepare(image), regions=1, strides=())
