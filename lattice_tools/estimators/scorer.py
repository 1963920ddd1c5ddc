"""A fitted classifier as plain data and NumPy: it scores, explains and maps images."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import ImageLike, resize
from lattice_core.runner import Runner, Skip, map_usable

from ..preparation import Prepared
from ..retrieval.looks import look_of
from ..vocabulary.finder import Finder
from ..vocabulary.inputs import Reader
from ..vocabulary.words import Words
from .heads import Head, map_order, probabilities
from .linear import Features
from .pyramid import Level, directed_words, levels_of
from .settings import Settings
from .statistics import Statistics

if TYPE_CHECKING:
    from ..localization import Localizer
    from ..localization.prior import Evidence, Prior
    from .explanation import Explanation
    from .maps import Mapper

_MAX_ANSWERING_STRIDE = 2


class Answers(NamedTuple):
    """What a `Scorer` says of some images."""

    #: The places, among those given, of the images that could be used.
    rows: list[int]
    #: A row for each of them, and a column for each SVM.
    scores: NDArray[np.float64]
    #: A column for each class, or None if the scores are not calibrated.
    probabilities: NDArray[np.float64] | None

    @classmethod
    def of(cls, scored: dict[int, tuple[NDArray, float | None]]) -> "Answers":
        """Gather the results of `Scorer.score`, each under its image's row."""
        scores, slopes = (np.array(column) for column in zip(*scored.values()))
        calibrated = slopes[0] is not None
        return cls(list(scored), scores, probabilities(scores, slopes) if calibrated else None)


@dataclass(frozen=True)
class Scorer:
    """All that a `LatticeClassifier` has learnt, with its settings. It needs no scikit-learn.

    Parameters
    ----------
    settings : Settings
        The classifier's settings.
    classes : ndarray
        The labels, sorted.
    background : label or None
        The class that shows no object, if that is known.
    words : Words
        The vocabulary.
    heads : list of Head
        The first serves pictures in colour, and the last grey ones.
    statistics : Statistics or None
        What is known of the training images. A file of version 1 has none.
    localizer : Localizer or None
        What makes the maps.
    """

    settings: Settings
    classes: NDArray
    background: Any
    words: Words
    heads: list[Head]
    statistics: Statistics | None
    localizer: "Localizer | None"

    def __call__(self, image: ImageLike) -> tuple[NDArray[np.float64], float | None]:
        """Do `prepare` and `score`."""
        return self.score(self.prepare(image))

    def with_settings(self, **changes: Any) -> "Scorer":
        """Return this scorer with another ``resize``, ``max_side`` or ``test_stride``."""
        return replace(self, settings=replace(self.settings, **changes))

    def prepare(self, image: ImageLike) -> Prepared:
        """Decode an image, or raise if it cannot be used."""
        prepared = self.reader.prepare(image)
        self._check_scale(prepared.shape, image)
        return prepared

    def score(self, image: Prepared) -> tuple[NDArray[np.float64], float | None]:
        """Return each SVM's score, and the slope that makes them log odds."""
        return self.score_features(self._features(image), image.coloured, image.blank)

    def score_features(
        self, features: Features, coloured: bool, blank: bool
    ) -> tuple[NDArray[np.float64], float | None]:
        """Do `score`, given an image's features."""
        head = self._head(coloured)
        scores = head.scores(features, self.settings.test_stride)
        return (np.zeros_like(scores) if blank and self._skips_blanks else scores), head.slope

    def is_unfamiliar(self, image: Prepared) -> bool:
        """Say whether an image is unlike all training images, as far as the model can tell."""
        return self.is_strange(look_of(image))

    def is_strange(self, look: NDArray) -> bool:
        """Do `is_unfamiliar`, given an image's look."""
        familiar = self.statistics.familiar if self.statistics else None
        return familiar is not None and familiar.is_strange(look)

    def map(
        self,
        work: Callable[[int, Prepared], Any],
        images: Sequence[ImageLike],
        where: Runner,
        skip: Skip | None = None,
    ) -> Iterator[tuple[int, Any]]:
        """Check all headers. Then yield each image's row and ``work(row, prepared)``.

        ``skip`` gets the error of each unusable image. Without it the first one is raised.
        """
        given = dict(enumerate(images))
        shapes = dict(map_usable(self.reader.measure, given.items(), where, "checking", skip))
        for row, shape in shapes.items():  # a setting mends this for all, so none is skipped
            self._check_scale(shape, given[row])
        usable, done = [(row, given[row]) for row in shapes], 0
        for result in map_usable(self.reader.prepare, usable, where, "scoring", skip, work):
            done += 1
            yield result
        if not done:
            raise ValueError("none of the images can be used")

    def answers(
        self, images: Sequence[ImageLike], where: Runner, skip: Skip | None = None
    ) -> Answers:
        """Score some images, by way of `map`."""
        light = replace(self, localizer=None)  # little enough to send to a cluster
        return Answers.of(dict(self.map(lambda _, x: light.score(x), images, where, skip)))

    def check_stride(self) -> None:
        """Raise ValueError if the scores can rank images, but not name their classes."""
        if self.settings.test_stride > _MAX_ANSWERING_STRIDE:
            raise ValueError(
                f"test_stride={self.settings.test_stride} skips too many patches to name a class: "
                f"take at most {_MAX_ANSWERING_STRIDE}, or only rank images by decision_function"
            )

    def explain(self, image: Prepared, label: Any = None) -> "Explanation":
        """Take apart an image's score for a class, by default the predicted one."""
        from .explanation import explain  # it needs SciPy, which is slow to import

        head = self._head(image.coloured)
        if image.blank and self._skips_blanks:
            head = head.silenced()
        index = None if label is None else self._index(label)
        names, features = self.classes.tolist(), self._features(image)
        return explain(self.finder, self.settings, head, image, features, names, index)

    def likelihood_map(self, image: Prepared, label: Any = None) -> NDArray[np.float32]:
        """Return the evidence for a class, by default the `sought` one, at each original pixel."""
        return resize(self.prepared_map(image, label), image.original_shape, "bilinear")

    def prepared_map(self, image: Prepared, label: Any = None) -> NDArray[np.float32]:
        """Return the `likelihood_map` at the size to which the image was brought."""
        mapper = self._mapper()
        label = self.sought(image) if label is None else label
        if mapper.localizer.priors is None:
            return mapper.plain_map(image, self._index(label))
        from ..evidence import enlarge

        prior, found = self.map_evidence(image, label)
        return enlarge(prior.map(found), image.shape, prior.side)

    def map_evidence(self, image: Prepared, label: Any) -> tuple["Prior", "Evidence"]:
        """Return what the default map of a class is made from."""
        mapper, index = self._mapper(), self._index(label)
        if mapper.localizer.priors is None:
            raise ValueError("this classifier's maps come from its localizer alone")
        prior = mapper.localizer.priors[mapper.order.index(index)]
        return prior, mapper.evidence(image, [index], prior.side)[0]

    def sought(self, image: Prepared) -> Any:
        """Return the object of two classes, or the likeliest of more that is not the background."""
        names = self.classes.tolist()
        objects = [name for name in names if name != self.background]
        if len(objects) == 1:
            return objects[0]
        if len(names) == 2:
            raise ValueError(
                f"which class is the object, {names[0]!r} or {names[1]!r}? Give it as label "
                "(--label), or name the other as background (--background) when you train"
            )
        scores = dict(zip(names, self.score(image)[0]))
        return max(objects, key=scores.__getitem__)

    @cached_property
    def reader(self) -> Reader:
        """What reads images, at the size that the settings now ask for."""
        trained, max_side = self.words.settings, self.settings.max_side
        if not self._resizes:
            return replace(trained.reader, max_side=max_side, area=None)
        if self.statistics is None:
            raise ValueError("a model of version 1 does not know its scale: use max_side, or refit")
        if max_side == trained.max_side:  # the area was learnt within this limit
            max_side = None
        return replace(trained.reader, max_side=max_side, area=self.statistics.scale.area)

    @cached_property
    def finder(self) -> Finder:
        """What counts the words of an image. The paper's kind takes the counts as they come."""
        if self.statistics is None or self.settings.is_plain:
            return self.words.finder(None, self.reader)
        directed = directed_words(self.levels, len(self.words.tables))
        return self.words.finder(self.statistics.scale.patch_weight, self.reader, directed)

    @cached_property
    def levels(self) -> dict[str, Level]:
        """The levels of the pyramid that any head uses."""
        used = {name for head in self.heads for name in head.weights.levels}
        return {name: level for name, level in levels_of(self.words).items() if name in used}

    @property
    def _resizes(self) -> bool:
        if self.settings.resize == "auto":
            return self.statistics is not None and self.statistics.scale.resized
        return bool(self.settings.resize)

    @property
    def _skips_blanks(self) -> bool:
        return bool(self.settings.stretch and self.statistics and not self.statistics.knows_blanks)

    def _check_scale(self, shape: tuple[int, ...], image: ImageLike) -> None:
        if self.statistics and self.settings.resize == "auto" and not self._resizes:
            name = str(image) if isinstance(image, str | os.PathLike) else "an image"
            self.statistics.scale.check(shape, name)

    def _mapper(self) -> "Mapper":
        from .maps import Mapper  # it needs SciPy, which is slow to import

        if self.localizer is None:
            raise ValueError("this classifier was fitted with maps=None; fit it with 'default'")
        background = None if self.background is None else self._index(self.background)
        order = map_order(len(self.classes), background)
        return Mapper(self.settings, self.finder, self.levels, self.heads, self.localizer, order)

    def _head(self, coloured: bool) -> Head:
        return self.heads[0] if coloured else self.heads[-1]

    def _features(self, image: Prepared) -> Features:
        head = self._head(image.coloured)
        bag = self.finder.bag(image, head.regions, self.settings.test_stride)
        return head.features(bag, self.levels, self.settings.damping)

    def _index(self, label: Any) -> int:
        names = self.classes.tolist()
        if label not in names:
            raise ValueError(f"no class {label!r}; choose from {names}")
        return names.index(label)
