"""Scoring rules for likelihood maps against masks, which no rule sees in training."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from lattice_core.images import ImageLike, as_colour

from ..datasets import DataSet
from ..pixel_rates import CENTRE, MapScores, compare_maps

#: A function of images and their labels, 0 or 1, that returns a function from an image to its
#: maps, each under a name.
Rule = Callable[[list, list[int]], Callable[[ImageLike], Mapping[str, NDArray]]]

_SCRATCH_COLOUR = 235, 235, 235
_SCRATCH_REACH = 12, 25  # pixels from its middle to an end: the least and the most
_SCRATCH_WIDTH, _MASK_WIDTH = 2, 7


def tested_maps(data: DataSet, rules: Sequence[Rule], names: Sequence[str] | None = None) -> dict:
    """Train on a data set's training part, and score the maps of its masked test images.

    Returns precision = recall and its bootstrap samples, under each map's name and each class.
    """
    results: dict[str, Any] = {}
    for name in names or data.masked_classes:
        sides = data.train.without(name), data.train.of(name), data.test.masked(name)
        for kind, scores in _scores(data, name, rules, *sides).items():
            results.setdefault(kind, {})[name] = _with_draws(scores)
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


def scratch_maps(data: DataSet, rules: Sequence[Rule]) -> dict:
    """Do `tested_maps` for one class, "scratch", which is drawn on every second picture."""
    train, _ = _scratched(data.train.paths, seed=0)
    labels = [n % 2 for n in range(len(train))]
    pictures, masks = _scratched(data.test.paths, seed=1)
    scored = compare_maps(_all_maps(rules, train, labels), pictures[1::2], masks[1::2])
    return {kind: {"scratch": _with_draws(scores)} for kind, scores in scored.items()}


def _scratched(paths: Sequence[Path], seed: int) -> tuple[list[NDArray], list[NDArray]]:
    """Return pictures, of which every second has a bright line at a random place, and masks."""
    random, pictures, masks = np.random.default_rng(seed), [], []
    for n, path in enumerate(paths):
        picture = Image.fromarray(as_colour(path))
        mask = Image.new("1", picture.size)
        middle = random.uniform(0.1, 0.9, 2) * picture.size
        angle = random.uniform(0, np.pi)
        reach = random.uniform(*_SCRATCH_REACH) * np.array([np.cos(angle), np.sin(angle)])
        if n % 2:
            ends = [*(middle - reach), *(middle + reach)]
            ImageDraw.Draw(picture).line(ends, _SCRATCH_COLOUR, _SCRATCH_WIDTH)
            ImageDraw.Draw(mask).line(ends, 1, _MASK_WIDTH)
        pictures.append(np.asarray(picture))
        masks.append(np.asarray(mask))
    return pictures, masks


def _with_draws(scores: MapScores) -> list:
    estimate = scores.estimate
    return [estimate.value, estimate.draws.round(2)]


def _scores(
    data: DataSet, name: str, rules: Sequence[Rule], absent: list, present: list, images: list
) -> dict[str, MapScores]:
    labels = [0] * len(absent) + [1] * len(present)
    masks = (data.mask(image, name) for image in images)
    return compare_maps(_all_maps(rules, absent + present, labels), images, masks)


def _all_maps(
    rules: Sequence[Rule], images: list, labels: list[int]
) -> Callable[[ImageLike], dict[str, NDArray | None]]:
    """Train every rule, and return a function that gives all their maps, and the centre's."""
    mappers = [rule(images, labels) for rule in rules]

    def maps_of(image: ImageLike) -> dict[str, NDArray | None]:
        maps = {kind: scores for draw in mappers for kind, scores in draw(image).items()}
        return {**maps, CENTRE: None}

    return maps_of
