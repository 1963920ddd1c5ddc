"""Choosing kernel weights: each part joins at the share that best predicts held-out images."""

from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray

from .bags import Bags, KernelWeights
from .calibration import Calibration, calibrate
from .holding_out import groups_to_leave_out
from .pyramid import DESIGNS
from .settings import Settings
from .svms import LeastSquares

#: The shares of the whole weight that are tried for a part of the bag.
SHARES = {"texture": (0.2, 0.5, 0.75), "colour": (0.1, 0.2, 0.35, 0.5)}
#: Those that are tried for a level of the pyramid.
LEVEL_SHARES = 0.25, 0.5, 0.7, 0.9

# A level makes a model larger and slower, and five are tried. So it must lower the cross-entropy
# by so many standard errors, and by so much.
_CLEARLY, _WORTH_IT = 2.5, 0.005


class Mixer:
    """Chooses kernel weights by leaving out each group of some images in turn.

    Parameters
    ----------
    settings : Settings
        The classifier's settings.
    bags : Bags
        The words of all images.
    rows, labels, groups : arrays of int
        The images to choose on, with the class and the group of each.
    """

    def __init__(
        self, settings: Settings, bags: Bags, rows: NDArray, labels: NDArray, groups: NDArray
    ) -> None:
        self.settings, self.bags, self.labels = settings, bags, labels
        self.groups = groups_to_leave_out(labels, groups)
        self._gram_of = cache(lambda name: bags.gram({name: 1}, rows))
        self._known: dict[tuple, Calibration] = {}

    def mixtures(self) -> list[KernelWeights]:
        """Return kernel weights, and a second set for grey pictures if the first use colour."""
        weights: KernelWeights = self.bags.shares
        if self.settings.lattice is not None:  # a user's lattices all weigh alike
            return [self._with_levels(weights)]
        # Discriminative words have seen all labels, so held-out images could not judge them.
        if self.settings.selection == "common":
            weights = self._with_part("colour", self._with_part("texture", {"shape": 1.0}))
            weights = self._with_levels(weights)
        grey = {name: weight for name, weight in weights.items() if not _is_colour(name)}
        if grey == weights:
            return [weights]
        return [weights, {name: weight / sum(grey.values()) for name, weight in grey.items()}]

    def _with_part(self, part: str, weights: KernelWeights) -> KernelWeights:
        """Add a part of the bag at its best share, which may be none."""
        shares = SHARES[part] if part in self.bags.shares else ()
        return min([weights, *(_joined(weights, part, x) for x in shares)], key=self._loss)

    def _with_levels(self, weights: KernelWeights) -> KernelWeights:
        """Add each level that the settings insist on, or that clearly helps, at its best share."""
        for name in self.bags.levels:
            tried = [_joined(weights, name, share) for share in LEVEL_SHARES]
            if name in self.settings.required_levels or self._is_better(tried[0], weights):
                weights = min(tried, key=self._loss)
        return weights

    def _is_better(self, new: KernelWeights, old: KernelWeights) -> bool:
        gains = np.bincount(self.groups, self._fit(old).losses - self._fit(new).losses)
        standard_error = gains.std() * np.sqrt(len(gains))
        return bool(gains.sum() > max(_CLEARLY * standard_error, _WORTH_IT))

    def _loss(self, weights: KernelWeights) -> float:
        return self._fit(weights).loss

    def _fit(self, weights: KernelWeights) -> Calibration:
        """Calibrate the held-out scores under some kernel weights."""
        key = tuple(weights.items())
        if key not in self._known:
            gram = reduce(np.add, (share * self._gram_of(name) for name, share in weights.items()))
            svms = LeastSquares(gram, self.labels, self.settings.C)
            self._known[key] = calibrate(svms.held_out_scores(self.groups), self.labels)
        return self._known[key]


def _is_colour(name: str) -> bool:
    return name == "colour" or name in DESIGNS and DESIGNS[name].in_colour


def _joined(weights: KernelWeights, name: str, share: float) -> KernelWeights:
    return {other: (1 - share) * weight for other, weight in weights.items()} | {name: share}
