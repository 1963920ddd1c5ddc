"""Coarse likelihood maps of one class, scored against a data set's masks and labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..datasets.base import DataSet, Part
from ..pixel_rates import MapScores, centre, score_maps
from ..rates import Estimate, equal_error_rate

Maps = Mapping[Path, NDArray]


class Judge:
    """Evaluates maps of one class: pixels by precision = recall, and images by their map's peak.

    Parameters
    ----------
    data : DataSet
        Supplies the masks.
    part : Part
        Its training or its test images.
    name : str
        The class.
    step : int
        Look at every so many pixels each way, to save time.

    Attributes
    ----------
    paths, truth
        The images that need a map, and whether each shows the class.
    masks : dict
        The mask of each image that has one.
    """

    def __init__(self, data: DataSet, part: Part, name: str, step: int = 1) -> None:
        self._part = part
        self.paths, self.truth = part.task(name)
        self.masks = {path: data.mask(path, name)[::step, ::step] for path in part.masked(name)}

    def rates(self, maps: Maps) -> tuple[float, float]:
        """Return the rate of the pixels and that of the images, in per cent."""
        return self._scores(maps).rate, equal_error_rate(self.truth, self._peaks(maps))

    def estimates(self, maps: Maps) -> tuple[Estimate, Estimate]:
        """Return the `rates` with their bootstrap samples, which are the same for any maps."""
        return self._scores(maps).estimate, Estimate.at_equal_error(self.truth, self._peaks(maps))

    def centre(self) -> Maps:
        """Return the trivial maps, which look at no picture and peak in the middle."""
        return dict.fromkeys(self.paths, centre((255, 255)))

    def examples(self, maps: Maps) -> dict[str, tuple[int, NDArray]]:
        """Return the maps with the median and the lowest pixel rate, and their images' places."""
        rates = zip(self._scores(maps).by_image, self.masks)
        ranking = sorted((rate, path) for rate, path in rates if not np.isnan(rate))
        chosen = {"median": ranking[len(ranking) // 2][1], "worst": ranking[0][1]}
        return {title: (self._part.paths.index(x), maps[x].round(1)) for title, x in chosen.items()}

    def _scores(self, maps: Maps) -> MapScores:
        return score_maps(maps.__getitem__, self.masks, self.masks.values())

    def _peaks(self, maps: Maps) -> list[float]:
        return [maps[path].max() for path in self.paths]


def against(reference: str, found: Mapping[str, Sequence[tuple[Estimate, Estimate]]]) -> dict:
    """Sum up each method's `Judge.estimates` of some classes, for pixels and for images.

    ``rates`` has a rate for each class. ``lead`` is the method's mean less the reference's, and
    the two ends of that difference's paired 95% interval.
    """
    result: dict = {method: {} for method in found}
    for method, classes in found.items():
        measures = zip(("pixels", "images"), zip(*classes), zip(*found[reference]))
        for measure, own, theirs in measures:
            difference = Estimate.mean(own) - Estimate.mean(theirs)
            rates = [estimate.value for estimate in own]
            lead = [difference.value, difference.low, difference.high]
            result[method][measure] = {"rates": rates, "lead": lead}
    return result
