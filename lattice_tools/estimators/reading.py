"""Reading the training images: one decoding gives an image's traits, words and counts for maps."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import ImageLike
from lattice_core.runner import Runner, Skip, map_usable

from .. import evidence
from .._base.spill import Spill
from ..localization import default
from ..preparation import Prepared
from ..retrieval import Traits
from ..vocabulary import Bag
from ..vocabulary.bags import Counted
from ..vocabulary.census import BinCensus
from ..vocabulary.finder import Finder
from ..vocabulary.histograms import Histogram, histograms
from ..vocabulary.inputs import Reader
from ..vocabulary.words import WordSettings
from .windows import REGIONS

_KEPT_BYTES = 1 << 30  # once histograms fill this much, further images are read again instead

#: A function of a prepared image and of the strides to count it at.
Counter = Callable[[Prepared, tuple[int, ...]], Any]


@dataclass
class TrainingImages:
    """Reads images, and gathers their traits and what the localizer needs on the way.

    Parameters
    ----------
    images : sequence of paths or arrays
        The images. A row is a place among them.
    where : Threads or Cluster
        Where to do the work.
    skip : callable or None
        It gets the error of each image that cannot be read, which then leaves `rows`.
    traits : dict
        The `Traits` that are known, under their rows. Reading an image adds its own.
    for_maps : dict
        Under the row of each image that the localizer has yet to see, the census to add it to.
    sparser : set of int
        The rows that are also counted from every second patch.
    """

    images: Sequence[ImageLike]
    where: Runner
    skip: Skip | None
    traits: dict[int, Traits]
    for_maps: dict[int, default.Census] = field(default_factory=dict)
    sparser: Collection[int] = ()
    _unusable: set[int] = field(default_factory=set)

    @property
    def rows(self) -> NDArray[np.intp]:
        """The images that have not failed so far."""
        return np.setdiff1d(np.arange(len(self.images)), np.array([*self._unusable], np.intp))

    def map(
        self, rows: Iterable[int], read: Callable, label: str, work: Callable | None = None
    ) -> Iterator[tuple[int, Any]]:
        """Do `map_usable` on some of the images, and note those that fail."""
        waiting = {row: self.images[row] for row in rows if row not in self._unusable}
        for row, result in map_usable(read, [*waiting.items()], self.where, label, self.skip, work):
            del waiting[row]
            yield row, result
        self._unusable.update(waiting)

    def count(
        self, rows: Iterable[int], reader: Reader, counter: Counter, label: str
    ) -> Iterator[tuple[int, Any]]:
        """Yield each image's row and what ``counter`` makes of it."""
        plan = _Plan(counter, set(self.traits), set(self.for_maps), self.sparser)
        for row, (counted, traits, for_maps) in self.map(rows, reader.prepare, label, plan.take):
            self.traits.setdefault(row, traits)
            if row in self.for_maps:
                self.for_maps.pop(row).add(for_maps)
            yield row, counted

    def bags(self, rows: Iterable[int], finder: Finder) -> Iterator[tuple[int, dict[int, Bag]]]:
        """Yield each image's row, and its bag of words under each stride."""
        return self.count(rows, finder.reader, partial(_bags, finder), "finding words")


class KeptHistograms:
    """Takes a census of some images, and keeps their histograms until there are words.

    Parameters
    ----------
    settings : WordSettings
        How images are read and described.
    spill : Spill
        Where the histograms wait.

    Attributes
    ----------
    census : BinCensus
        The number of images that hold each bin.
    rows : list of int
        The images whose histograms are kept.
    """

    def __init__(self, settings: WordSettings, spill: Spill) -> None:
        self.settings, self._spill = settings, spill
        self.census = BinCensus(settings.lattices)
        self.rows: list[int] = []

    def count(self, images: TrainingImages, rows: Iterable[int]) -> None:
        """Read some images, and take their bins in."""
        counter = partial(_histograms, self.settings)
        for row, (shape, own) in images.count(rows, self.settings.reader, counter, "counting"):
            ids = self.census.add(own)
            if self._spill.nbytes < _KEPT_BYTES:
                self.rows.append(row)
                self._spill[row] = shape, ids, [histogram.counts for histogram in own]

    def bags(self, row: int, finder: Finder, words: list[NDArray]) -> dict[int, Bag]:
        """Return a kept image's bag under each stride, given the word of each bin of the census."""
        shape, census_ids, counts = self._spill[row]
        ids = [2 * word.take(own >> 1) + (own & 1) for word, own in zip(words, census_ids)]

        def bag_at(stride: int) -> Bag:
            seen = (by_stride[stride] for by_stride in counts)
            counted = [Counted(own.take(bins), x.dense()) for own, (bins, x) in zip(ids, seen)]
            return finder.bag_of_bins(counted, shape, stride)

        return {stride: bag_at(stride) for stride in counts[0]}


class _Plan(NamedTuple):
    """What to take from which image. It travels to where the images are read."""

    counter: Counter
    known_traits: Collection[int]
    for_maps: Collection[int]
    sparser: Collection[int]

    def take(self, row: int, image: Prepared) -> tuple[Any, Traits | None, Any]:
        traits = None if row in self.known_traits else Traits.of(image)
        for_maps = None
        if row in self.for_maps:
            for_maps = default.histograms(evidence.LATTICE, image.grey)
        return self.counter(image, (1, 2) if row in self.sparser else (1,)), traits, for_maps


def _histograms(
    settings: WordSettings, image: Prepared, strides: tuple[int, ...]
) -> tuple[tuple[int, ...], list[Histogram]]:
    return image.shape, histograms(settings.reader, settings.moves, image, REGIONS, strides)


def _bags(finder: Finder, image: Prepared, strides: tuple[int, ...]) -> dict[int, Bag]:
    return {stride: finder.bag(image, REGIONS, stride) for stride in strides}
