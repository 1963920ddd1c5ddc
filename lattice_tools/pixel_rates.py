"""Precision and recall of likelihood maps, pooled over the pixels of many images."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lattice_core.images import resize
from lattice_core.parallel import imap

from .rates import Estimate

#: The name under which `compare_maps` scores the `centre`.
CENTRE = "the centre"

_STEPS, _RANGE = 200, 15  # steps of 0.005 near zero and of 0.5% far from it, out to 1.6 million
_GRADES = 2 * _STEPS * _RANGE + 1


@dataclass(frozen=True)
class MapScores:
    """How well some maps find the objects in their masks. `score_maps` makes one.

    Two of them can be added, which pools their images.

    Parameters
    ----------
    tallies : list of ndarray
        The `tally` of each map.
    """

    tallies: list[NDArray[np.int64]]

    @classmethod
    def of(cls, scores: ArrayLike | None, mask: NDArray[np.bool_]) -> "MapScores":
        """Score one map, resized to its mask if need be. None is the `centre` baseline."""
        values = centre(mask.shape) if scores is None else np.asarray(scores)
        return cls([tally(resize(values.astype(np.float32), mask.shape, "bilinear"), mask)])

    def __add__(self, other: "MapScores") -> "MapScores":
        return MapScores(self.tallies + other.tallies)

    @property
    def rate(self) -> float:
        """The break-even precision, at which precision = recall, in per cent."""
        return equal_rate(self.tallies)

    @property
    def estimate(self) -> Estimate:
        """The `rate` with its bootstrap samples, which are the same for any maps."""
        return Estimate(self.rate, resampled_rates(self.tallies))

    @property
    def by_image(self) -> list[float]:
        """The `rate` of each map alone, or NaN if its mask is empty."""
        return [equal_rate(each) if each[1].any() else np.nan for each in self.tallies]

    @property
    def chance(self) -> float:
        """The `rate` of a constant map: the objects' share of all pixels."""
        everything, objects = np.sum(self.tallies, axis=(0, 2))
        return float(100 * objects / everything)

    def precision(self, recall: ArrayLike) -> NDArray[np.float64]:
        """Return the precision at each recall, both as shares."""
        return precision(self.tallies, recall)


def compare_maps(
    maps_of: Callable[[Any], Mapping[str, ArrayLike | None]],
    images: Iterable,
    masks: Iterable[NDArray[np.bool_]],
) -> dict[str, MapScores]:
    """Score each of the named ``maps_of(image)`` against each image's mask.

    In place of a map, None stands for pointing at the `centre`.
    """

    def score(pair: tuple[Any, NDArray]) -> dict[str, MapScores]:
        image, mask = pair
        return {name: MapScores.of(scores, mask) for name, scores in maps_of(image).items()}

    totals: dict[str, MapScores] = {}
    for scored in imap(score, zip(images, masks, strict=True), label="scoring maps"):
        for name, scores in scored.items():
            totals[name] = totals.get(name, MapScores([])) + scores
    return totals


def score_maps(
    map_of: Callable[[Any], NDArray] | None, images: Iterable, masks: Iterable[NDArray[np.bool_]]
) -> MapScores:
    """Score ``map_of(image)`` against each image's mask. None stands for pointing at the centre.

    Examples
    --------
    >>> masks = [np.eye(4, dtype=bool), np.tri(4, dtype=bool)]
    >>> scores = score_maps(lambda image: np.eye(4), ["first", "second"], masks)
    >>> scores.by_image, scores.chance
    ([100.0, 70.0], 43.75)
    """
    scored = compare_maps(lambda x: {"map": None if map_of is None else map_of(x)}, images, masks)
    return scored.get("map", MapScores([]))


def tally(scores: ArrayLike, mask: ArrayLike) -> NDArray[np.int64]:
    """Count a map's pixels by score, highest first: all in row 0, and the object's in row 1.

    Tallies of several images add up. Scores are graded in steps of 0.005 of their inverse
    hyperbolic sine, which is 0.5% for large ones.
    """
    values, inside = np.asarray(scores, np.float32), np.asarray(mask)
    if inside.shape != values.shape or inside.dtype != bool or not np.isfinite(values).all():
        raise ValueError("a tally needs finite scores and a boolean mask of the same shape")
    grades = (_STEPS * (_RANGE - np.arcsinh(values))).clip(0, _GRADES - 1).astype(np.intp)
    return np.stack([np.bincount(g, minlength=_GRADES) for g in (grades.ravel(), grades[inside])])


def centre(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return the map to beat: it scores a pixel by how near it is to the centre."""
    ys, xs = (np.linspace(-1, 1, side) ** 2 for side in shape)
    return -(ys[:, None] + xs)


def _running(tallies: ArrayLike) -> NDArray[np.int64]:
    pooled = np.reshape(tallies, (-1, 2, _GRADES)).sum(axis=0)
    if not pooled[1].any():
        raise ValueError("precision and recall need at least one pixel of the object")
    return np.pad(pooled[:, pooled[0] > 0], ((0, 0), (1, 0))).cumsum(axis=1)


def precision(tallies: ArrayLike, recall: ArrayLike) -> NDArray[np.float64]:
    """Return the precision at which the pooled tallies first reach each recall above 0."""
    chosen, right = _running(tallies)
    wanted = np.asarray(recall) * right[-1]
    if not np.all((wanted > 0) & (wanted <= right[-1])):
        raise ValueError("a recall must be above 0 and at most 1")
    at = np.searchsorted(right, wanted)
    surplus = (right[at] - wanted) / (right[at] - right[at - 1])
    return wanted / (chosen[at] - surplus * (chosen[at] - chosen[at - 1]))


def equal_rate(tallies: ArrayLike) -> float:
    """Return precision = recall in per cent: choose as many pixels as the objects have.

    Pixels with tied scores are taken in proportion, so a constant map gets the chance rate.
    """
    chosen, right = _running(tallies)
    return float(100 * np.interp(right[-1], chosen, right) / right[-1])


def resampled_rates(tallies: ArrayLike, draws: int = 1000, seed: int = 0) -> NDArray[np.float64]:
    """Return `equal_rate` for bootstrap samples of the images, given a tally for each.

    One seed draws the same images for two methods, so their rates can be subtracted.
    """
    each = np.asarray(tallies, float)
    times = np.random.default_rng(seed).multinomial(len(each), [1 / len(each)] * len(each), draws)
    return np.array([equal_rate(pooled) for pooled in np.tensordot(times, each, 1)])
