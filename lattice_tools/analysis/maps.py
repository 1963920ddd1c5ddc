"""Scoring rules for likelihood maps against masks, which no rule sees in training."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..datasets import DataSet
from ..pixel_rates import CENTRE, MapScores, compare_maps

#: A function of images and their labels, 0 or 1, that returns a function from an image to its
#: maps, each under a name.
Rule = Callable[[list[Path], list[int]], Callable[[Path], Mapping[str, NDArray]]]


def tested_maps(data: DataSet, rules: Sequence[Rule], names: Sequence[str] | None = None) -> dict:
    """Train on a data set's training part, and score the maps of its masked test images.

    Returns precision = recall and its bootstrap samples, under each map's name and each class.
    """
    results: dict[str, Any] = {}
    for name in names or data.masked_classes:
        sides = data.train.without(name), data.train.of(name), data.test.masked(name)
        for kind, scores in _scores(data, name, rules, *sides).items():
            estimate = scores.estimate
            results.setdefault(kind, {})[name] = [estimate.value, estimate.draws.round(2)]
    return results


def cross_validated_maps(data: DataSet, rules: Sequence[Rule]) -> dict[str, dict[str, float]]:
    """Train on half of the training images and map the other half, both ways round.

    Returns the mean of the two break-even precisions, under each map's name and each class.
    """
    rates: dict[str, dict[str, float]] = {}
    for name in data.masked_classes:
        present, absent, halves = data.train.of(name), data.train.without(name), []
        for k in 0, 1:
            held_out = [x for x in data.train.masked(name) if x not in present[k::2]]
            halves.append(_scores(data, name, rules, absent[k::2], present[k::2], held_out))
        for kind in halves[0]:
            rates.setdefault(kind, {})[name] = (halves[0][kind].rate + halves[1][kind].rate) / 2
    return rates


def _scores(
    data: DataSet, name: str, rules: Sequence[Rule], absent: list, present: list, images: list
) -> dict[str, MapScores]:
    labels = [0] * len(absent) + [1] * len(present)
    mappers = [rule(absent + present, labels) for rule in rules]

    def maps_of(image: Path) -> dict[str, NDArray | None]:
        maps = {kind: scores for draw in mappers for kind, scores in draw(image).items()}
        return {**maps, CENTRE: None}

    return compare_maps(maps_of, images, (data.mask(image, name) for image in images))
