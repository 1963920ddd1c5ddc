"""What held-out training images say about a class's maps. No mask is needed to learn it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from lattice_core._base.checks import whole_number

from .. import evidence
from .refinement import Smoother, Squares, along_edges, refine, scale_for

_SPREAD = 3  # the widest first smoothing, in squares
_OFFSET = 0.9  # added to the evidence before its logarithm is taken
_PULL = 0.8  # how strongly a place that never varies would draw the map
_OFF_CENTRE = 0.35  # evidence must lie this far from the middle before the prior follows it
_DOUBT = 0.5  # how far the threshold rises for each unit of log odds against the class
_LEAST_SIZE = 0.002
_PASSES = 3  # of making maps, and learning their size and place
_HALO = 20  # by so many pixels evidence is wider than its object, since patches overlap that
#: A mask covers this multiple of the evidence's size, for the smallest and for large objects.
#: The evidence in a large object is uneven, and leaves parts of it out.
_COVER = 0.9, 1.9
#: A dozen pictures give a noisy threshold. For objects much wider than the halo this one is usually
#: near the best, and it gets up to this share of the say.
_USUAL_THRESHOLD, _USUAL_SHARE = 0.85, 0.7


class Evidence(NamedTuple):
    """All that is known of one class in one picture."""

    #: The localizer's evidence in each square, and the SVM's.
    sources: NDArray[np.float32]
    #: The picture.
    squares: Squares
    #: The classifier's log odds against the class, or 0 if it takes the picture to show it.
    doubt: float


@dataclass(frozen=True)
class Prior:
    """Which evidence finds a class, how large and where that tends to be, and how strong.

    Parameters
    ----------
    side : int
        The side of a square in pixels.
    weights : (float, float)
        What the two sources of `Evidence` are multiplied by.
    size : float
        The share of a picture that the evidence usually covers.
    centre : (float, float)
        Where it tends to lie, down and across, from -1 to 1. It is drawn towards the middle,
        since a dozen pictures can lean to one side by chance.
    pull : (float, float)
        What a map loses at a distance of 1 from there, down and across.
    threshold : float
        The score at which the object starts.
    clutter : float
        How far doubt may raise the threshold: the highest score in pictures without the class.
    """

    side: int
    weights: tuple[float, ...]
    size: float = 0.1
    centre: tuple[float, ...] = (0.0, 0.0)
    pull: tuple[float, ...] = (0.0, 0.0)
    threshold: float = 0.0
    clutter: float = 0.0

    def __post_init__(self) -> None:
        whole_number("side", self.side)
        pairs = self.weights, self.centre, self.pull
        numbers = np.hstack([*pairs, self.size, self.threshold, self.clutter])
        valid = all(len(pair) == 2 for pair in pairs) and np.all(np.abs(numbers) < 1e12)
        if not (valid and _LEAST_SIZE <= self.size <= 1):
            raise ValueError("a prior needs finite numbers, and a size above 0 and up to 1")

    @classmethod
    def learn(cls, present: Sequence[Evidence], absent: Sequence[Evidence]) -> "Prior":
        """Learn from pictures with the class and without, which the evidence has not seen.

        The maps stand in for masks. They give a size and a place, which give better maps.
        """
        prior = cls(present[0].squares.side, _weights(present, absent))
        floor = np.median([np.median(prior.pooled(x)) for x in absent])
        for _ in range(_PASSES):
            prior = prior._placed_like(present, floor)
        threshold, middle, clutter = prior._levels(present, absent)
        width = prior.side * np.sqrt(prior.size * present[0].squares.contrast.size)
        share = float(np.interp(width, [1.5 * _HALO, 3 * _HALO], [0, _USUAL_SHARE]))
        threshold += share * (_USUAL_THRESHOLD - threshold)
        if middle > clutter:  # the class fills its pictures, as a texture does
            prior = replace(prior, pull=(0.0, 0.0))
            threshold, middle, clutter = prior._levels(present, absent)
            threshold, clutter = min(threshold, clutter), (middle + clutter) / 2
        return replace(prior, threshold=threshold, clutter=clutter)

    def without_direction(self) -> "Prior":
        """Return a prior that treats the four quarter turns of a picture alike."""
        pull = 0.0 if any(self.centre) else min(self.pull)
        return replace(self, centre=(0.0, 0.0), pull=(pull, pull))

    def pooled(self, found: Evidence) -> NDArray[np.float64]:
        """Add the sources up, spread the sum among like contrasts, and take its logarithm."""
        total = np.einsum("s,syx->yx", self.weights, found.sources)
        sigma = max(1, _SPREAD * scale_for(self.size))
        spread = evidence.spread(total, found.squares.contrast, fade=False, sigma=sigma)
        return np.log(np.maximum(spread, 0) + _OFFSET)

    def place(self, shape: tuple[int, ...]) -> NDArray[np.float64]:
        """Return the log prior of each square: 0 at the `centre`, and less further out."""
        down, across = (
            pull * (_positions(side) - centre) ** 2
            for side, centre, pull in zip(shape, self.centre, self.pull)
        )
        return -(down[:, None] + across)

    def refined(self, found: Evidence, smooth: Smoother = along_edges) -> NDArray[np.float32]:
        """Return the map of the squares, before its zero is set."""
        scores = self.pooled(found)
        return refine(scores + self.place(scores.shape), found.squares, self.size, smooth)

    def zero(self, found: Evidence) -> float:
        """Return the `threshold`, raised towards the `clutter` as far as the classifier doubts."""
        return self.threshold + min(_DOUBT * found.doubt, max(self.clutter - self.threshold, 0))

    def map(self, found: Evidence) -> NDArray[np.float32]:
        """Return the map of the squares, which is positive on the object."""
        return self.refined(found) - np.float32(self.zero(found))

    def state(self) -> dict[str, Any]:
        """Return the fields, for `lattice_core.save`."""
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Prior":
        """Rebuild from `state`."""
        fields: dict[str, Any] = {
            key: tuple(x) if isinstance(x, list) else x for key, x in state.items()
        }
        return cls(**fields)

    def _levels(
        self, present: Sequence[Evidence], absent: Sequence[Evidence]
    ) -> tuple[float, float, float]:
        """Return the score that gives masks of the expected size, the median, and the clutter."""
        cover = min(self.size * np.interp(scale_for(self.size), [0, 1], _COVER), 0.98)
        levels = [np.quantile(self.refined(x), [1 - cover, 0.5]) for x in present]
        threshold, middle = np.median(levels, axis=0).tolist()
        return threshold, middle, max(float(self.refined(x).max()) for x in absent)

    def _placed_like(self, present: Sequence[Evidence], floor: Any) -> "Prior":
        """Take the size, the centre and the pull from the high places of some pictures' maps."""
        masks = [_high(self.refined(x), floor) for x in present]
        unrefined = [_without_halo(_high(self.pooled(x), floor), self.side) for x in present]
        sizes = np.median([mask.mean() for mask in masks]), np.median(unrefined)
        size = max(float(min(sizes)), _LEAST_SIZE)
        mean, mean_square = np.mean([_moments(mask) for mask in masks], axis=0)
        centre = np.sign(mean) * np.clip(2 * (np.abs(mean) - _OFF_CENTRE), 0, np.abs(mean))
        variance = mean_square - 2 * centre * mean + centre**2
        # Places that are spread evenly from -1 to 1 have a variance of 1/3, and so give no pull.
        pull = _PULL * scale_for(size) * np.maximum(1 - 3 * variance, 0)
        return replace(self, size=size, centre=tuple(centre.tolist()), pull=tuple(pull.tolist()))


def _positions(count: int) -> NDArray[np.float64]:
    return (2 * np.arange(count) + 1) / count - 1


def _moments(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return the mean position of a mask's squares, and their mean square: down and across."""
    places = np.array([_positions(side)[x] for side, x in zip(mask.shape, np.nonzero(mask))])
    return np.array([places.mean(axis=1), np.square(places).mean(axis=1)])


def _high(scores: NDArray, floor: Any) -> NDArray[np.bool_]:
    """Mark the squares where the evidence has risen a third of the way to its peak.

    It rises from the picture's median. Where that is already high, the class fills the picture,
    and it rises from the ``floor`` of pictures without the class.
    """
    values = np.exp(scores, dtype=float)
    low, middle, peak = np.exp(floor), np.median(values), values.max()
    start = low if low < middle and peak - middle < middle - low else middle
    return values >= start + (peak - start) / 3


def _without_halo(mask: NDArray[np.bool_], side: int) -> float:
    """Return the share of a picture that is covered by the object behind a mask of evidence."""
    width = side * np.sqrt(mask.sum())
    return float(mask.mean() * max(1 - _HALO / width, 0.5) ** 2)


def _weights(present: Sequence[Evidence], absent: Sequence[Evidence]) -> tuple[float, ...]:
    """Bring the sources to one scale, and favour the one whose peaks tell the two sets apart."""
    blurred = [
        [gaussian_filter(x.sources, 1.5, axes=(1, 2)) for x in side] for side in (present, absent)
    ]
    ours, theirs = (np.array([x.max(axis=(1, 2)) for x in side]) for side in blurred)
    noise = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 2) + 1e-9
    separation = np.clip((ours.mean(axis=0) - theirs.mean(axis=0)) / noise, 0, 6)
    shares = (separation + 0.5) ** 1.5
    spreads = np.mean([x.std(axis=(1, 2)) for x in blurred[0]], axis=0, dtype=float)
    return tuple((shares / shares.sum() / np.where(spreads > 1e-6, spreads, 1)).tolist())
