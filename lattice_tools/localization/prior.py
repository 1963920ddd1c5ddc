"""What a classifier knows of a class's maps, and how that turns evidence into a map."""

from dataclasses import asdict, dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.checks import whole_number

from .. import evidence
from .refinement import Smoother, Squares, along_edges, refine, scale_for

_SPREAD = 3  # the widest first smoothing, in squares
_OFFSET = 0.9  # added to the evidence before its logarithm is taken
_DOUBT = 0.5  # how far the threshold rises for each unit of log odds against the class

#: The least share of a picture that an object is taken to cover.
LEAST_SIZE = 0.002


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
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError("a prior's weights, centre and pull are two numbers each")
        numbers = *self.weights, *self.centre, *self.pull, self.size, self.threshold, self.clutter
        if not all(isinstance(x, Real) and abs(x) < 1e12 for x in numbers):
            raise ValueError("a prior needs finite numbers")
        if not LEAST_SIZE <= self.size <= 1:
            raise ValueError(f"a prior's size runs from {LEAST_SIZE} to 1")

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
            pull * (positions(side) - centre) ** 2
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


def positions(count: int) -> NDArray[np.float64]:
    """Return the middles of so many squares in a row that runs from -1 to 1."""
    return (2 * np.arange(count) + 1) / count - 1
