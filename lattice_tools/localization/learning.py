"""Learning a `Prior` from held-out training images. Their maps stand in for masks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from .prior import LEAST_SIZE, Evidence, Prior, positions
from .refinement import scale_for

_PASSES = 3  # of making maps, and learning their size and place
_PULL = 0.8  # how strongly a place that never varies would draw the map
_OFF_CENTRE = 0.35  # evidence must lie this far from the middle before the prior follows it
_HALO = 20  # by so many pixels evidence is wider than its object, since patches overlap that

# A mask covers a multiple of the evidence's size. The evidence in a large object is uneven, and
# leaves parts of it out.
_SMALL_COVER, _LARGE_COVER, _MOST_COVERED = 0.9, 1.9, 0.98

# A dozen pictures give a noisy threshold. For objects much wider than the halo this one is usually
# near the best, and it gets up to this share of the say.
_USUAL_THRESHOLD, _USUAL_SHARE = 0.85, 0.7

_PEAK_BLUR = 1.5  # squares; a peak is the highest evidence after this blur
_MOST_SEPARATION = 6  # standard deviations; a source that parts the pictures further gains nothing


class _Levels(NamedTuple):
    #: The score that gives masks of the expected size.
    threshold: float
    #: The median score in pictures with the class.
    middle: float
    #: The highest score in pictures without it.
    clutter: float


def learn_prior(present: Sequence[Evidence], absent: Sequence[Evidence]) -> Prior:
    """Learn from pictures with the class and without, which the evidence has not seen.

    The maps give a size and a place, which give better maps. The threshold comes last.
    """
    prior = Prior(present[0].squares.side, _source_weights(present, absent))
    floor = np.median([np.median(prior.pooled(found)) for found in absent])
    for _ in range(_PASSES):
        prior = _placed_like(prior, present, floor)

    levels = _levels(prior, present, absent)
    fills_its_pictures = levels.middle > levels.clutter  # as a texture does
    if fills_its_pictures:
        return _for_a_texture(prior, present, absent)
    threshold = _towards_usual(levels.threshold, prior, present[0].squares.contrast.size)
    return replace(prior, threshold=threshold, clutter=levels.clutter)


def towards_middle(place: NDArray) -> NDArray:
    """Shrink a measured place, since a dozen pictures can lean to one side by chance.

    Up to `_OFF_CENTRE` it becomes the middle, and from twice as far it stays as it is.
    """
    distance = np.abs(place)
    return np.sign(place) * np.clip(2 * (distance - _OFF_CENTRE), 0, distance)


def _source_weights(present: Sequence[Evidence], absent: Sequence[Evidence]) -> tuple[float, ...]:
    """Bring the sources to one scale, and favour the one whose peaks tell the two sets apart."""
    with_class, without = _blurred_sources(present), _blurred_sources(absent)
    our_peaks = np.array([sources.max(axis=(1, 2)) for sources in with_class])
    their_peaks = np.array([sources.max(axis=(1, 2)) for sources in without])

    gap = our_peaks.mean(axis=0) - their_peaks.mean(axis=0)
    noise = np.sqrt((our_peaks.var(axis=0) + their_peaks.var(axis=0)) / 2) + 1e-9
    separation = np.clip(gap / noise, 0, _MOST_SEPARATION)
    shares = (separation + 0.5) ** 1.5  # a source that separates nothing keeps a small share

    spreads = np.mean([sources.std(axis=(1, 2)) for sources in with_class], axis=0, dtype=float)
    units = np.where(spreads > 1e-6, spreads, 1)
    return tuple((shares / shares.sum() / units).tolist())


def _blurred_sources(pictures: Sequence[Evidence]) -> list[NDArray]:
    return [gaussian_filter(found.sources, _PEAK_BLUR, axes=(1, 2)) for found in pictures]


def _placed_like(prior: Prior, present: Sequence[Evidence], floor: np.floating) -> Prior:
    """Take the size, the centre and the pull from the high places of some pictures' maps."""
    masks = [_high(prior.refined(found), floor) for found in present]
    clouds = [_high(prior.pooled(found), floor) for found in present]
    refined_size = np.median([mask.mean() for mask in masks])
    unrefined_size = np.median([_size_without_halo(cloud, prior.side) for cloud in clouds])
    size = max(float(min(refined_size, unrefined_size)), LEAST_SIZE)

    mean, mean_square = np.mean([_moments(mask) for mask in masks], axis=0)
    centre = towards_middle(mean)
    variance = mean_square - 2 * centre * mean + centre**2
    # Places that are spread evenly from -1 to 1 have a variance of 1/3, and so give no pull.
    concentration = np.maximum(1 - 3 * variance, 0)
    pull = _PULL * scale_for(size) * concentration
    return replace(prior, size=size, centre=tuple(centre.tolist()), pull=tuple(pull.tolist()))


def _high(scores: NDArray, floor: np.floating) -> NDArray[np.bool_]:
    """Mark the squares where the evidence has risen a third of the way to its peak.

    It rises from the picture's median. Where that is already high, the class fills the picture,
    and it rises from the ``floor`` of pictures without the class.
    """
    values = np.exp(scores, dtype=float)
    low, middle, peak = np.exp(floor), np.median(values), values.max()
    is_filled = low < middle and peak - middle < middle - low
    start = low if is_filled else middle
    return values >= start + (peak - start) / 3


def _size_without_halo(mask: NDArray[np.bool_], side: int) -> float:
    """Return the share of a picture that is covered by the object behind a mask of evidence."""
    width = side * np.sqrt(mask.sum())
    narrowing = max(1 - _HALO / width, 0.5)
    return float(mask.mean() * narrowing**2)


def _moments(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return the mean position of a mask's squares, and their mean square: down and across."""
    rows, columns = np.nonzero(mask)
    height, width = mask.shape
    places = np.array([positions(height)[rows], positions(width)[columns]])
    return np.array([places.mean(axis=1), np.square(places).mean(axis=1)])


def _levels(prior: Prior, present: Sequence[Evidence], absent: Sequence[Evidence]) -> _Levels:
    multiple = np.interp(scale_for(prior.size), [0, 1], [_SMALL_COVER, _LARGE_COVER])
    covered = min(prior.size * multiple, _MOST_COVERED)
    quantiles = [np.quantile(prior.refined(found), [1 - covered, 0.5]) for found in present]
    threshold, middle = np.median(quantiles, axis=0).tolist()
    clutter = max(float(prior.refined(found).max()) for found in absent)
    return _Levels(threshold, middle, clutter)


def _towards_usual(threshold: float, prior: Prior, squares: int) -> float:
    """Draw a threshold towards the usual one, as far as the object is wider than its halo."""
    width = prior.side * np.sqrt(prior.size * squares)
    share = float(np.interp(width, [1.5 * _HALO, 3 * _HALO], [0, _USUAL_SHARE]))
    return threshold + share * (_USUAL_THRESHOLD - threshold)


def _for_a_texture(prior: Prior, present: Sequence[Evidence], absent: Sequence[Evidence]) -> Prior:
    """Favour no place, and mark all that rises above the pictures without the class."""
    prior = replace(prior, pull=(0.0, 0.0))
    threshold, middle, clutter = _levels(prior, present, absent)
    return replace(prior, threshold=min(threshold, clutter), clutter=(middle + clutter) / 2)
