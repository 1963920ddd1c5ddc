"""Learning a classifier's maps: a localizer from its training images, and priors from a few."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .. import evidence
from ..folders.splits import even_sample, evenly_spaced
from ..localization import Localizer
from ..localization.default import Census, Histograms, histograms, take_censuses
from ..localization.learning import learn_prior
from ..localization.prior import Evidence, Prior
from ..localization.refinement import side_for
from ..preparation import Prepared
from ..vocabulary.finder import Finder
from ..vocabulary.inputs import Labels
from .bags import Bags
from .heads import Head, map_order
from .holding_out import few_of_each, may_train
from .maps import Mapper
from .reading import TrainingImages
from .scorer import Scorer
from .svms import LeastSquares

_EACH, _LEAST, _TOTAL = 12, 4, 120  # how many held-out images the priors are learnt from


class MapTraining:
    """A census of some training images, which they join as they are read.

    Parameters
    ----------
    images : TrainingImages
        What reads them.
    labels : Labels
        The class of every image.
    rows : array of int
        The images that the census takes in.
    """

    def __init__(self, images: TrainingImages, labels: Labels, rows: NDArray) -> None:
        self._images, self._labels, self._rows = images, labels.numbers, rows
        self._order = map_order(len(labels.classes), labels.background)
        self._censuses = [Census(evidence.LATTICE) for _ in labels.classes]
        images.for_maps = {row: self._censuses[labels.numbers[row]] for row in rows}

    def fit(
        self, scorer: Scorer, finder: Finder, bags: Bags, rows: NDArray, groups: NDArray
    ) -> Localizer:
        """Learn the maps of a scorer that was fitted to some rows, from those rows alone.

        Evidence is far stronger in the images that it was learnt from than in new ones. So the
        priors come from a few held-out images, and a localizer and SVMs that have not seen them.
        """
        labels = self._labels[rows]
        held = few_of_each(labels, groups, _EACH)
        train = may_train(labels, groups, held)
        censuses = self._without(self._censuses, np.setdiff1d(self._rows, rows), finder)
        fewer = self._without(censuses, rows[~train], finder)

        heads = [
            _refitted(x, bags, rows[train], labels[train], scorer.settings.C) for x in scorer.heads
        ]
        mapper = Mapper(
            scorer.settings,
            scorer.finder,
            scorer.levels,
            heads,
            self._localizer(fewer),
            self._order,
        )
        assert scorer.statistics is not None
        localizer = self._localizer(censuses)
        localizer.priors = self._priors(mapper, rows[held], side_for(scorer.statistics.scale.area))
        return localizer

    def _localizer(self, censuses: list[Census]) -> Localizer:
        return Localizer.from_censuses([censuses[label] for label in self._order])

    def _without(self, censuses: list[Census], rows: NDArray, finder: Finder) -> list[Census]:
        """Read some images again, and take them out of the censuses."""
        counted, read = np.intersect1d(rows, self._rows), finder.reader.prepare
        again = self._images.map(counted, read, "holding out", _histograms)
        labelled = ((self._labels[row], own) for row, own in again)
        leaving = take_censuses(evidence.LATTICE, len(censuses), labelled)
        return [x - less if 0 < less.size < x.size else x for x, less in zip(censuses, leaving)]

    def _priors(self, mapper: Mapper, rows: NDArray, side: int) -> list[Prior] | None:
        """Map held-out images for their own class, and some for another, and learn from that."""
        each = int(np.clip(_TOTAL // len(self._order), _LEAST, _EACH))
        rows = rows[even_sample(self._labels[rows], 0, each)]
        sought = {row: [self._labels.item(row)] for row in rows}
        for label in self._order:
            others = np.roll(rows[self._labels[rows] != label], -label)
            for row in evenly_spaced(others, each):
                sought[row].append(label)

        found: dict[tuple[int, bool], list[Evidence]] = defaultdict(list)
        read, gather = mapper.finder.reader.prepare, partial(_evidence, mapper, sought, side)
        for row, by_label in self._images.map(rows, read, "learning maps", gather):
            for label, own in zip(sought[row], by_label):
                found[label, label == self._labels[row]].append(own)
        if len(found) < 2 * len(self._order):  # files have vanished, and the caller skips such
            return None
        priors = [learn_prior(found[label, True], found[label, False]) for label in self._order]
        return [prior.without_direction() if mapper.settings.rotate else prior for prior in priors]


def _refitted(head: Head, bags: Bags, rows: NDArray, labels: NDArray, penalty: float) -> Head:
    """Learn a head's weights again, from fewer images."""
    svms = LeastSquares(bags.gram(head.kernel_weights, rows), labels, penalty)
    return replace(head, weights=bags.primal(head.kernel_weights, rows, svms.duals))


def _histograms(_: int, image: Prepared) -> Histograms:
    return histograms(evidence.LATTICE, image.grey)


def _evidence(
    mapper: Mapper, sought: dict[int, list[int]], side: int, row: int, image: Prepared
) -> list[Evidence]:
    return mapper.evidence(image, sought[row], side)
