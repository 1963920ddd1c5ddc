"""The one way through training: read the images once, count their words, and fit any of the rows.

`LatticeClassifier.fit` fits all rows. The report fits and scores those of each fold.
"""

import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lattice_core.images import ImageLike
from lattice_core.lattice import ColourLattice
from lattice_core.parallel import imap
from lattice_core.runner import Runner, Skip, Threads

from .._base.spill import Spill
from ..folders.splits import even_sample
from ..localization import Localizer
from ..preparation import prepared_shape
from ..retrieval import Copies, Traits
from ..retrieval.looks import Familiar
from ..vocabulary import Bag
from ..vocabulary.counting import counts_by_class
from ..vocabulary.finder import Finder
from ..vocabulary.inputs import Labels, encode_groups
from ..vocabulary.words import Words, WordSettings
from .bags import Bags
from .heads import map_order
from .holding_out import held_out_sample
from .lattices import Contrast, default_lattices, part_of, sparseness_for
from .learning import Learner
from .linear import Features, Weights
from .map_training import MapTraining
from .pyramid import directed_words, levels_of
from .reading import KeptHistograms, TrainingImages
from .scale import Scale
from .scorer import Answers, Scorer
from .settings import Settings, check_count
from .statistics import Statistics

#: The most images that common words are chosen from. More would hardly change the choice.
WORD_IMAGES = 500

_CONTRAST_IMAGES, _SPARSER_IMAGES = 20, 40


def train(
    settings: Settings,
    images: Sequence[ImageLike],
    y: ArrayLike,
    groups: ArrayLike | None,
    where: Runner,
    skip: Skip | None,
) -> Scorer:
    """Do `LatticeClassifier.fit`."""
    check_count(len(images))
    labels = Labels.of(y, len(images), settings.background)
    given = encode_groups(groups, len(images))
    with TrainingSet(settings, images, labels, where, skip) as data:
        rows, traits = data.rows, data.traits
        copies = Copies([x.sketch for x in traits], data.bags.threads)
        tied = copies.for_folds(labels.numbers[rows], given[rows])
        familiar = Familiar.learn(np.array([x.look for x in traits]), tied)
        scorer = _without_idle_words(data.with_maps(data.fit(rows, tied), rows, tied))
        return replace(scorer, statistics=replace(data.statistics, familiar=familiar))


class TrainingSet:
    """Labelled images whose words have been counted. Use it in a ``with`` block.

    Parameters
    ----------
    settings : Settings
        The classifier's settings.
    images : sequence of paths or arrays
        The images. A row is a place among them.
    labels : Labels
        The class of each.
    where : Threads or Cluster
        Where to read and count them.
    skip : callable, optional
        It gets the error of each unusable image, which is then left out. Without it they raise.
    traits : sequence of Traits, optional
        Those of the images, if they are already known.
    word_rows, map_rows : arrays of int, optional
        The images that common words may be chosen from, and that maps may be learnt from. By
        default all.
    for_strides : bool
        Whether to count a few images from every second patch too, so that fits are calibrated
        for ``test_stride=2``.

    Attributes
    ----------
    words : Words
        The vocabulary.
    finder : Finder
        What counts its words.
    bags : Bags
        Their counts in each image.
    statistics : Statistics
        The images' sizes and fingerprints.
    """

    def __init__(
        self,
        settings: Settings,
        images: Sequence[ImageLike],
        labels: Labels,
        where: Runner,
        skip: Skip | None = None,
        *,
        traits: Sequence[Traits] | None = None,
        word_rows: NDArray | None = None,
        map_rows: NDArray | None = None,
        for_strides: bool = True,
    ) -> None:
        if settings.maps == "paper" and not isinstance(where, Threads):
            raise ValueError("maps='paper' needs all bins on one machine: choose 'default' or None")
        self.settings, self.labels = settings, labels
        self._images = TrainingImages(images, where, skip, dict(enumerate(traits or ())))
        self._threads = where.threads if isinstance(where, Threads) else None
        self._papers_maps: Localizer | None = None
        self._maps: MapTraining | None = None

        self._scale = self._learn_scale()
        word_settings = self._adapted_settings()
        if settings.maps == "default":
            self._maps = MapTraining(
                self._images, labels, self.rows if map_rows is None else map_rows
            )
        if for_strides and not settings.is_plain:
            held_out = self.rows[held_out_sample(labels.numbers[self.rows])]
            self._images.sparser = set(self._sample(held_out, _SPARSER_IMAGES, 2))

        with ExitStack() as on_failure:
            self._spill = on_failure.enter_context(closing(Spill()))
            if settings.selection == "common":
                self._count_common(word_settings, self.rows if word_rows is None else word_rows)
            else:
                self._count_discriminative(word_settings)
            self.statistics = self._statistics()
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spill.close()

    @property
    def rows(self) -> NDArray[np.intp]:
        """The images that can be used. If a class has none left, this raises ValueError."""
        rows = self._images.rows
        for label in np.setdiff1d(self.labels.numbers, self.labels.numbers[rows]):
            raise ValueError(f"the class {self.labels.classes.item(label)!r} has no usable image")
        return rows

    @property
    def traits(self) -> list[Traits]:
        """Those of the `rows`."""
        return [self._images.traits[row] for row in self.rows]

    def fit(self, rows: NDArray, groups: NDArray) -> Scorer:
        """Learn from some of the images. Those with the same value in ``groups`` share a fold."""
        labels = self.labels
        learner = Learner(
            self.settings, self.bags, rows, labels.numbers[rows], groups, labels.stated
        )
        background = None if labels.background is None else labels.classes.item(labels.background)
        learnt = self.words, learner.heads(), self.statistics, None
        return Scorer(self.settings, labels.classes, background, *learnt)

    def with_maps(self, scorer: Scorer, rows: NDArray, groups: NDArray) -> Scorer:
        """Give a scorer from `fit` the maps that the settings ask for, from the same images."""
        if self._maps is None:
            return replace(scorer, localizer=self._papers_maps)
        localizer = self._maps.fit(scorer, self.finder, self.bags, rows, groups)
        return replace(scorer, localizer=localizer)

    def score(self, scorers: Sequence[Scorer], rows: NDArray) -> list[Answers]:
        """Return what each of some scorers from `fit` says of some of the images."""

        levels = {name: level for scorer in scorers for name, level in scorer.levels.items()}

        def score_one(row: int) -> list:
            bag, traits = self.bags.bag(row, directed=bool(levels)), self._images.traits[row]
            features = Features.of(bag, levels, self.settings.damping)
            return [x.score_features(features, traits.coloured, traits.blank) for x in scorers]

        by_scorer = zip(*imap(score_one, rows, self._threads, "scoring"))
        return [Answers.of(dict(zip(rows, scored))) for scored in by_scorer]

    def _learn_scale(self) -> Scale:
        """Check every image's header, and learn the scale from their sizes."""
        max_side = self.settings.max_side
        if self._images.traits:
            shapes = [prepared_shape(x.shape, max_side, None) for x in self._images.traits.values()]
        else:
            measure = self.settings.for_words().reader.measure
            shapes = [shape for _, shape in self._images.map(self.rows, measure, "checking")]
        names = self.labels.classes[self.labels.numbers[self.rows]]
        return Scale.learn(np.array(shapes), names, self.settings.resize, limit=max_side is None)

    def _adapted_settings(self) -> WordSettings:
        """Set the area, and let a few images set the default lattices' homogeneity and strides."""
        area = self._scale.area if self._scale.resized else None
        settings = replace(self.settings.for_words(), area=area)
        if self.settings.lattice is not None:
            return settings
        contrasts: list[Contrast] = []
        while not contrasts:  # those that were tried may all have been skipped
            some, read = self._sample(self.rows, _CONTRAST_IMAGES, 1), settings.reader.prepare
            measured = self._images.map(some, read, "measuring", lambda _, x: Contrast.of(x))
            contrasts = [contrast for _, contrast in measured]
        self._scale = replace(self._scale, sparseness=sparseness_for(self._scale.area))
        lattices = default_lattices(contrasts, self._scale, self.settings.colour)
        return replace(settings, lattice=lattices)

    def _sample(self, rows: NDArray, total: int, least: int) -> NDArray:
        return rows[even_sample(self.labels.numbers[rows], total, least)]

    def _count_common(self, settings: WordSettings, sample: NDArray) -> None:
        """Choose the words that most images of a sample hold, and count them in all images."""
        if len(sample) > WORD_IMAGES:
            sample = self._sample(sample, WORD_IMAGES, 1)
        with closing(Spill()) as spill:
            kept = KeptHistograms(settings, spill)
            kept.count(self._images, sample)
            settings = self._with_useful_colour(settings, np.intersect1d(sample, self.rows))
            self._set_words(kept.census.words(settings))
            words = [own[bins.keys] for own, bins in zip(self.words.tables, kept.census.tables)]

            def convert(row: int) -> None:
                self._add(row, kept.bags(row, self.finder, words))

            list(imap(convert, kept.rows, self._threads, "finding words"))
        for row, bags in self._images.bags(np.setdiff1d(self.rows, kept.rows), self.finder):
            self._add(row, bags)

    def _count_discriminative(self, settings: WordSettings) -> None:
        """Choose the paper's words. Its histograms are too large to keep, so it reads again."""
        images = self._images
        read = images.map(self.rows, settings.reader.prepare, "reading", lambda _, x: Traits.of(x))
        images.traits.update(read)
        settings = self._with_useful_colour(settings, self.rows)

        usable, labels = [images.images[row] for row in self.rows], self.labels.numbers[self.rows]
        skips = images.skip is not None
        with counts_by_class(
            settings.reader, settings.moves, usable, labels, images.where, skips
        ) as sums:
            self._set_words(Words.select(settings, sums, self.labels.objects))
            if self.settings.maps == "paper":  # these come from the counts of the first lattice
                order = map_order(len(self.labels.classes), self.labels.background)
                self._papers_maps = Localizer.from_counts([sums.gather((0, x)) for x in order])
        for row, bags in images.bags(self.rows, self.finder):
            self._add(row, bags)

    def _with_useful_colour(self, settings: WordSettings, rows: NDArray) -> WordSettings:
        """Drop the default lattice for colour, unless most images of every class have some."""
        labels = self.labels.numbers[rows]
        coloured = [self._images.traits[row].coloured for row in rows]
        useful = np.all(np.bincount(labels, coloured) > np.bincount(labels) / 2)
        if useful or self.settings.lattice is not None:
            return settings
        grey = tuple(lattice for lattice in settings.lattices if part_of(lattice) != "colour")
        return replace(settings, lattice=grey)

    def _set_words(self, words: Words) -> None:
        traits = self._images.traits.values()
        sees_colour = any(isinstance(x, ColourLattice) for x in words.settings.lattices)
        if all(x.blank and not (sees_colour and x.coloured) for x in traits):
            raise ValueError("found no texture to learn from: every training image is blank")
        if not any(table.keys.any() for table in words.tables):
            raise ValueError(
                "found no texture to learn from: all patches are homogeneous. "
                "Try stretch=True, or a lattice with a lower homogeneity"
            )
        self.words = words
        allowed = self.settings.allowed_levels
        levels = {name: level for name, level in levels_of(words).items() if name in allowed}
        weigh = None if self.settings.is_plain else self._scale.patch_weight
        directed = directed_words(levels, len(words.tables))
        self.finder: Finder = words.finder(weigh, directed=directed)
        chosen_by_user = self.settings.lattice is not None  # such lattices all weigh alike
        parts = ["all" if chosen_by_user else part_of(table.lattice) for table in words.tables]
        count, damping = len(self.labels.numbers), self.settings.damping
        self.bags = Bags(count, words.sizes, parts, levels, damping, self._spill, self._threads)

    def _add(self, row: int, bags: dict[int, Bag]) -> None:
        for stride, bag in bags.items():
            self.bags.add(row, bag, stride)

    def _statistics(self) -> Statistics:
        traits = self.traits
        labels, blank = self.labels.numbers[self.rows], [x.blank for x in traits]
        if any(blank):
            logging.getLogger(__name__).warning(
                "%d of the %d training images are blank, with no texture", sum(blank), len(blank)
            )
        knows_blanks = bool(np.any(np.bincount(labels, blank) >= np.bincount(labels) / 10))
        return Statistics(self._scale, np.array([x.fingerprint for x in traits]), knows_blanks)


def _without_idle_words(scorer: Scorer) -> Scorer:
    """Drop the tables that no head gives weight to, which leaves all scores as they are."""
    sizes = scorer.words.sizes
    columns = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    in_bag = [n for n, own in enumerate(columns) if any(x.coef[:, own].any() for x in scorer.heads)]
    in_levels = [number for level in scorer.levels.values() for number in level.tables]
    used = sorted({*in_bag, *in_levels})
    if len(used) in (0, len(columns)):
        return scorer
    kept = np.concatenate([columns[n] for n in used])
    factor = np.float32(np.sqrt(len(used) / len(columns)))  # features grow as tables go
    heads = [
        replace(head, weights=Weights(factor * head.coef[:, kept], head.weights.levels))
        for head in scorer.heads
    ]
    return replace(scorer, words=scorer.words.subset(used), heads=heads)
