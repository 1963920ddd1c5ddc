"""What one picture shows that its match lacks, pixel by pixel.

`comparison` asks whether most of two pictures agrees, and a template or a backdrop is enough for
that. Here one picture must predict all of the other, with no more than a blur and a tone curve.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .blocks import BLOCK, align
from .views import View
from .warping import blurred, warped, zoom_of

# The error that the worst edit may leave has three terms.
_NOISE = 7.0  # grey levels, for compression
_SLIP = 0.5  # pixels by which an edge may shift in resampling
_RETONED = 0.6  # of the larger changes in tone, since a tone curve treats each colour differently
_LEAST_LOSS = 0.3  # the share of the first two that even a lossless copy is allowed
_PEAKS = 4  # a copy's largest error is at most so many times its usual one

_MARGIN = 3  # pixels from a picture's edge, within which a border or a crop changes it
_PLAIN = 12.0  # a border is plain if it spans no more grey levels
_MOST_FILL = 0.25  # a picture with more black about its corners has a black ground
_NEAR_FILL = 0.02  # the soft mask of a black corner has this value at about the margin's distance
_MOST_BLURS = 12
_SAMPLES = 2000  # about so many pixels fit the blur and the tone curve
_OUTLIERS = 24.0, 12.0, 6.0, 3.0  # grey levels beyond which a pixel has little say, from fit to fit
_RIDGE = 1e-3  # settles the tone curve of a picture with few tones
_GRAIN = 0.7  # the least noise that counts, in grey levels
_FEW, _CLEAR = 0.15, 0.8  # noise lowers the correlation of so many blocks to less than this
_INK, _LEAST_MARK = 40.0, 4  # a mark is so many grey levels from the paper, in so many pixels
_TINY = 1e-6


class Overlay:
    """One view with another laid over it, at the first one's resolution.

    Parameters
    ----------
    first, second : View
        The two pictures.
    transform : ndarray
        From the first one's thumbnail to the second one's, to within about two pixels of the views.

    Attributes
    ----------
    transform : ndarray
        The same, refined.
    inside : ndarray of bool
        The pixels of the first that the second covers, less a margin.
    """

    def __init__(self, first: View, second: View, transform: NDArray) -> None:
        second = second.zoomed(1 / zoom_of(_between(first, second, transform)))
        between = _between(first, second, transform)
        self._first = first.grey
        if min(*first.grey.shape, *second.grey.shape) >= 2 * BLOCK:
            between, self._second, _ = align(first.grey, second.grey, between)
        else:
            self._second = warped(second.grey, between, first.grey.shape)
        self.transform = second.to_thumbnail @ between @ np.linalg.inv(first.to_thumbnail)

        depth = _depth(first.grey.shape, between, second.grey.shape)
        self._outside = depth < -2 * _MARGIN
        self.inside = np.zeros(depth.shape, bool)
        inner = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        self.inside[inner] = depth[inner] > _MARGIN
        if (fill := _fill(first.grey)) is not None:
            self.inside &= fill < _NEAR_FILL
        if (fill := _fill(second.grey)) is not None:
            fill = warped(fill, between, depth.shape)
            self.inside &= fill < _NEAR_FILL
            self._outside |= (depth > 0) & (fill > 1 - _NEAR_FILL)

    @classmethod
    def of_coarser(cls, first: View, second: View, transform: NDArray) -> "Overlay":
        """Lay two views over each other at the resolution of whichever is coarser."""
        return cls(first.zoomed(zoom_of(_between(first, second, transform))), second, transform)

    @cached_property
    def errors(self) -> NDArray[np.float32]:
        """How ill the second predicts each pixel of the first. No edit explains more than 1."""
        return _errors(self._first, self._second, self.inside)

    @cached_property
    def differs(self) -> NDArray[np.bool_]:
        """The pixels that no edit explains, if either picture may be the degraded copy."""
        errors = self.errors
        if errors.max() > 1:
            errors = min(errors, _errors(self._second, self._first, self.inside), key=np.max)
        return errors > 1

    @property
    def is_covered(self) -> bool:
        """Whether the first has nothing beyond the second's edges, or only a plain border."""
        if not self._outside.any():
            return True
        return bool(np.ptp(blurred(self._first, 2)[self._outside]) <= _PLAIN)

    @property
    def has_separate_ink(self) -> bool:
        """Whether each has marks where the other is blank, as two charts or two forms do.

        A stamp or a watermark adds to one of them only.
        """
        ours, theirs = (abs(x[self.differs] - np.median(x)) for x in (self._first, self._second))
        only_ours = (ours > _INK) & (theirs < _PLAIN)
        only_theirs = (theirs > _INK) & (ours < _PLAIN)
        return bool(min(only_ours.sum(), only_theirs.sum()) >= _LEAST_MARK)

    @cached_property
    def has_separate_noise(self) -> bool:
        """Whether each has a camera's noise that the other lacks, as two exposures do.

        Such noise is about as strong everywhere. That of compression spares the smooth places.
        """
        whole = _block_means(self.inside) == 1
        if not whole.any():
            return False
        ours, theirs = (x - blurred(x, 1) for x in (self._first, self._second))
        products = ours**2, theirs**2, ours * theirs
        own, other, shared = (_block_means(x)[whole] for x in products)
        correlations = shared / np.sqrt(own * other + _TINY)
        unshared = np.sqrt(np.minimum(own, other) * (1 - correlations).clip(min=0))
        weakest, strongest = np.quantile(unshared, [_FEW, 1 - _FEW])
        hides_detail = np.quantile(correlations, _FEW) < _CLEAR
        return bool(hides_detail and weakest > max(_GRAIN, strongest / 2))


def _between(first: View, second: View, transform: NDArray) -> NDArray[np.float64]:
    """Turn a transform between two thumbnails into one between two views."""
    return np.linalg.inv(second.to_thumbnail) @ transform @ first.to_thumbnail


def _depth(shape: tuple, transform: NDArray, other_shape: tuple) -> NDArray[np.float32]:
    """Return how far within the other picture's edges a transform puts each pixel."""
    rows, columns = (np.arange(length, dtype=np.float32) + 0.5 for length in shape)
    x, y = (a * columns + (b * rows[:, None] + c) for a, b, c in transform[:2].tolist())
    return np.minimum(np.minimum(x, other_shape[1] - x), np.minimum(y, other_shape[0] - y))


def _fill(picture: NDArray) -> NDArray[np.float32] | None:
    """Return a soft mask of the black corners that turning or padding leaves, if there are any."""
    if picture[[0, 0, -1, -1], [0, -1, 0, -1]].min() > _PLAIN:
        return None
    black, reaches_edge = picture <= _PLAIN, []
    for axis in 0, 1:
        forwards = np.logical_and.accumulate(black, axis)
        backwards = np.flip(np.logical_and.accumulate(np.flip(black, axis), axis), axis)
        reaches_edge.append(forwards | backwards)
    corners = np.logical_and(*reaches_edge)
    return blurred(corners.astype(np.float32), 6) if corners.mean() < _MOST_FILL else None


def _block_means(values: NDArray) -> NDArray:
    rows, columns = (length // BLOCK for length in values.shape)
    blocks = values[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
    return blocks.mean(axis=1).mean(axis=2)


def _errors(target: NDArray, source: NDArray, inside: NDArray) -> NDArray[np.float32]:
    """Predict one picture from another, and return the local error over what an edit may leave."""
    sample = np.flatnonzero(inside)
    if not len(sample):
        return np.full(inside.shape, np.inf, np.float32)
    sample = sample[:: len(sample) // _SAMPLES | 1]
    target = blurred(target, 1)
    source = _blurred_like(source, target, sample)
    predicted = _toned_like(source, target, sample)

    down, across = np.gradient(predicted)
    slopes = np.sqrt(blurred(down**2 + across**2, 6))
    retoning = np.quantile(abs(predicted.take(sample) - source.take(sample)), 0.95)
    errors = inside * np.sqrt(blurred(inside * (target - predicted) ** 2, 3))
    worst_case = _NOISE + _SLIP * slopes
    loss = _loss(errors.take(sample) / worst_case.take(sample), slopes.take(sample))
    return errors / (loss * worst_case + _RETONED * retoning)


def _loss(errors: NDArray, slopes: NDArray) -> float:
    """Return the share of the worst edit's errors to allow, given those of most pixels and edges.

    Between two files that are otherwise alike to the last detail, even a faint stain counts.
    """
    at_edges = errors[slopes >= np.quantile(slopes, 0.98)]
    usual = max(np.quantile(errors, 0.9), np.quantile(at_edges, 0.75))
    return min(_LEAST_LOSS + _PEAKS * float(usual), 1)


def _blurred_like(source: NDArray, target: NDArray, sample: NDArray) -> NDArray[np.float32]:
    """Blur a picture for as long as its gradients come to correlate better with the target's."""

    def gradients(picture: NDArray) -> NDArray:
        neighbours = sample + np.array([[1], [picture.shape[1]]])
        return (picture.take(neighbours) - picture.take(sample)).ravel()

    def correlation(picture: NDArray) -> float:
        own = gradients(picture)
        return float(own @ wanted / (np.linalg.norm(own) + _TINY))

    wanted = gradients(target)
    for _ in range(_MOST_BLURS):
        softer = blurred(source, 1)
        if correlation(softer) <= correlation(source):
            break
        source = softer
    return source


def _toned_like(source: NDArray, target: NDArray, sample: NDArray) -> NDArray[np.float32]:
    """Apply the cubic tone curve that best gives the target, by a robust fit.

    The fit starts from a straight line, so that it cannot bend to explain a stain away.
    """
    before, after = source.take(sample).astype(float) / 255, target.take(sample).astype(float)
    powers = np.vander(before, 4)
    gain = after.std() / (before.std() + _TINY)
    curve = np.array([0, 0, gain, np.median(after - gain * before)])
    for scale in _OUTLIERS:
        fitted = powers @ curve
        errors = after - fitted.clip(0, 255)
        weights = 1 / (1 + (errors / scale) ** 2) ** 2
        weighted = powers.T * weights
        curve += np.linalg.solve(weighted @ powers + _RIDGE * np.eye(4), weighted @ errors)
    return np.polyval(curve.astype(np.float32), source / np.float32(255)).clip(0, 255)
