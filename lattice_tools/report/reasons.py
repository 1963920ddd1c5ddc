"""Why the classifier answers as it does: its strongest words, and maps of held-out images."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.images import resize
from lattice_core.lattice import ImageLattice

from ..estimators import Scorer
from ..estimators.heads import by_class
from ..estimators.lattices import part_of
from ..estimators.training import TrainingSet
from ..folders.splits import evenly_spaced
from ..pixel_rates import CENTRE, MapScores, compare_maps
from ..preparation import Prepared, prepared_shape
from ..vocabulary.finder import Finder
from .collection import Collection

#: The most classes that are looked at one by one.
SHOWN = 12

_WORDS = {"shape": 3, "texture": 1, "colour": 1}
_TRIED = 60  # of each part's strongest words, so many are tried for one that tells
_TELLING = 20  # points by which the class must lead the others in having the word
_TILES, _SEARCHED = 5, 8
_DRAWN = 2

#: The most masks that maps are scored on.
MAX_MASKS = 500

#: An image's row, its grey picture, its map, and its true mask or None.
Example = tuple[int, NDArray, NDArray, NDArray | None]


class Word(NamedTuple):
    """A word that speaks for a class."""

    lattice: ImageLattice
    #: The levels of its bin.
    levels: NDArray[np.uint8]
    #: The percentage of training images that have it, in the class and outside.
    inside: float
    outside: float
    #: Patches that fall in it, each from another image.
    tiles: list[NDArray[np.uint8]]


class ClassMaps(NamedTuple):
    """The maps of one class's held-out images."""

    #: The first few.
    examples: list[Example]
    #: If there are masks: how many, and precision = recall of the map, the centre and chance.
    rates: dict[str, float]


def strongest_words(
    data: Collection, counted: TrainingSet, scorer: Scorer
) -> dict[str, list[Word]]:
    """Find the words that add most to the gap between a class's training scores and the rest's.

    Only those count that far more of its images have than of the others.
    """
    train, bags, vocabulary = data.splits[0][0], counted.bags, counted.words
    labels = data.targets[train]
    parts = np.repeat([part_of(table.lattice) for table in vocabulary.tables], vocabulary.sizes)
    chosen = {}
    for label, coef in enumerate(by_class(scorer.heads[0].coef.T).T[:SHOWN]):
        inside = labels == label
        shares = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
        (gaps,) = bags.primal(bags.shares, train, shares[:, None]).words
        gains = np.where(coef > 0, coef * gaps, 0)
        ranking = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
        chosen[label] = [w for x in _WORDS for w in ranking[parts[ranking] == x][:_TRIED]]

    words = np.unique([word for own in chosen.values() for word in own]).astype(int)
    features = np.array([_features_of(words, *bags.features(row)) for row in train])
    found = {}
    for label, own in chosen.items():
        has = features[:, np.searchsorted(words, own)] > 0
        inside, outside = (100 * has[x].mean(axis=0) for x in (labels == label, labels != label))
        telling = inside - outside >= _TELLING
        kept = [
            n
            for x, most in _WORDS.items()
            for n in np.flatnonzero(telling & (parts[own] == x))[:most]
        ]
        own, inside, outside = [own[n] for n in kept], inside[kept], outside[kept]
        columns, members = np.searchsorted(words, own), np.flatnonzero(labels == label)
        richest = members[np.argsort(-features[members][:, columns].sum(axis=1))]
        searched = [data.paths[n] for n in data.rows[train[richest[:_SEARCHED]]]]
        tiles = _tiles(counted.finder, searched, own)
        found[data.scored[label]] = [
            Word(*vocabulary.word(word), inside[n], outside[n], tiles[n])
            for n, word in enumerate(own)
        ]
    return found


def held_out_maps(
    data: Collection, counted: TrainingSet, scorers: list[Scorer]
) -> dict[str, ClassMaps]:
    """Score the maps of masked images, each by the scorer of the fold that held it out.

    Of more than `MAX_MASKS` an even sample is scored. A class without masks is only drawn.
    """
    objects = [name for name in data.scored if name != scorers[0].background]
    folds = {row: n for n, (_, test) in enumerate(data.splits) for row in data.rows[test].tolist()}
    own = {x: [row for row in folds if data.classes[data.labels[row]] == x] for x in objects}
    masked = [row for x in objects for row in own[x] if data.paths[row] in data.masks.files]
    scored = set(evenly_spaced(np.array(masked, int), MAX_MASKS).tolist())
    drawn = {
        row
        for name in objects[:SHOWN]
        for row in ([row for row in own[name] if row in scored] or own[name])[:_DRAWN]
    }

    examples: dict[int, Example] = {}
    scores: dict[str, list[dict[str, MapScores]]] = {name: [] for name in objects}
    for fold, (scorer, (train, _)) in enumerate(zip(scorers, data.splits)):
        held_out = {row for row in scored | drawn if folds[row] == fold}
        if not held_out:
            continue
        scorer = counted.with_maps(scorer, train, data.groups[data.rows[train]])
        examples |= {row: _example(data, scorer, row) for row in held_out & drawn}
        for name in objects:
            rows = sorted(held_out & scored & set(own[name]))
            scores[name].append(_scored(data, scorer, rows))
    found = {
        name: ClassMaps([examples[row] for row in own[name] if row in drawn], _rates(scores[name]))
        for name in objects
    }
    return {name: maps for name, maps in found.items() if maps.examples or maps.rates}


def _features_of(wanted: NDArray, words: NDArray, features: NDArray) -> NDArray:
    """Return an image's features of some words, in increasing order, with 0 for those it lacks."""
    found = np.zeros(len(wanted))
    found[np.isin(wanted, words)] = features[np.isin(words, wanted)]
    return found


def _tiles(finder: Finder, paths: list[Any], words: list[int]) -> list[list[NDArray]]:
    """Cut the middle patch of each word out of each image that has one."""
    tiles: list[list[NDArray]] = [[] for _ in words]
    for path in paths:
        if all(len(own) == _TILES for own in tiles):
            break
        image = finder.reader.prepare(path)
        for own, patches in zip(tiles, finder.patches_of(words, image)):
            if len(patches) and len(own) < _TILES:
                row, column, size = patches[len(patches) // 2]
                own.append(image.colour[row : row + size, column : column + size].copy())
    return tiles


def _map(data: Collection, scorer: Scorer, row: int) -> tuple[Prepared, NDArray]:
    image = scorer.reader.prepare(data.paths[row])
    return image, scorer.prepared_map(image, data.classes[data.labels[row]])


def _mask(data: Collection, scorer: Scorer, row: int) -> NDArray[np.bool_]:
    """Return an image's mask at the size of its map."""
    shape = prepared_shape(data.traits[row].shape, scorer.reader.max_side, scorer.reader.area)
    return resize(data.masks.read(data.paths[row]), shape, "nearest")


def _example(data: Collection, scorer: Scorer, row: int) -> Example:
    image, scores = _map(data, scorer, row)
    mask = _mask(data, scorer, row) if data.paths[row] in data.masks.files else None
    return row, image.grey, scores, mask


def _scored(data: Collection, scorer: Scorer, rows: list[int]) -> dict[str, MapScores]:
    """Score the maps and the centre, on those of some images whose masks are not empty."""
    masks = {row: mask for row in rows if (mask := _mask(data, scorer, row)).any()}

    def maps_of(row: int) -> dict[str, NDArray | None]:
        _, scores = _map(data, scorer, row)
        return {"map": scores, CENTRE: None}

    return compare_maps(maps_of, masks, masks.values())


def _rates(by_fold: list[dict[str, MapScores]]) -> dict[str, float]:
    if not any(by_fold):
        return {}
    ours, centre = (sum((x[kind] for x in by_fold if x), MapScores([])) for kind in ("map", CENTRE))
    masks = len(ours.tallies)
    return {"masks": masks, "map": ours.rate, "centre": centre.rate, "chance": ours.chance}
