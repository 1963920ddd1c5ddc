"""How a classifier gathers the evidence for its maps: from its localizer, and from its SVMs."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lattice_core.lattice import ColourLattice

from ..localization import Localizer
from ..localization.prior import Evidence
from ..localization.refinement import Squares
from ..preparation import Prepared
from ..vocabulary.finder import Finder
from .heads import Head, by_class
from .pyramid import Level
from .settings import Settings

_SMALL = 400 * 400  # in a larger picture, every second patch is enough
_POWER = 0.7  # evidence is damped, so that a few strong patches do not outweigh a whole object
_AGAINST = 0.2  # words against a class count this much: they say little about where it is
_SLOPE = 5  # turns the scores of an SVM that was not calibrated into rough log odds


class Mapper(NamedTuple):
    """The parts of a classifier that its maps come from."""

    settings: Settings
    finder: Finder
    #: The levels of the pyramid that the heads use.
    levels: dict[str, Level]
    heads: list[Head]
    localizer: Localizer
    #: The classes' indices, in the order in which the localizer numbers them.
    order: list[int]

    def plain_map(self, image: Prepared, index: int) -> NDArray[np.float32]:
        """Return the map of the localizer alone."""
        in_colour = isinstance(self.localizer.lattice, ColourLattice)
        picture = image.colour if in_colour else image.grey
        return self._best_turn(self.localizer.likelihood_map, picture, index)

    def evidence(self, image: Prepared, indices: Sequence[int], side: int) -> list[Evidence]:
        """Return the evidence for each of some classes, in squares of ``side`` pixels."""
        head = self.heads[0] if image.coloured else self.heads[-1]
        stride = 1 if image.grey.size <= _SMALL else 2
        found = list(self.finder.look_up(image, stride))
        bag = self.finder.bag_of(found, image.shape, head.regions, stride)
        features = head.features(bag, self.levels, self.settings.damping)
        scores = head.scores(features, stride)
        squares = Squares.of(image, side)

        def evidence_for(index: int) -> Evidence:
            svm, sign = head.svm_of(index)
            per_patch = head.weights.per_patch(features, svm, windows=np.array([0]))
            amounts = squares.contrast.size * sign * per_patch
            signed = np.maximum(np.stack([amounts, -amounts], axis=-1), 0)
            pro, contra = self.finder.deposit(found, bag.words, signed, image.shape, side)
            shapes = self._best_turn(self.localizer.evidence, image.grey, index)
            shapes = np.asarray(Image.fromarray(shapes).reduce(side))
            sources = shapes**_POWER, pro**_POWER - _AGAINST * contra**_POWER
            is_predicted = by_class(scores).argmax() == index
            doubt = 0 if is_predicted else max(-sign * scores[svm] * (head.slope or _SLOPE), 0)
            return Evidence(np.array(sources, np.float32), squares, float(doubt))

        return list(map(evidence_for, indices))

    def _best_turn(self, draw: Callable, picture: NDArray, index: int) -> NDArray[np.float32]:
        """Draw one of the localizer's maps. With ``rotate``, take the highest of four turns."""
        turned = (
            np.rot90(draw(np.rot90(picture, quarters), self.order.index(index)), -quarters)
            for quarters in range(4 if self.settings.rotate else 1)
        )
        return reduce(np.maximum, turned)
