"""The homogeneous chi-squared kernel map of Vedaldi and Zisserman (2012)."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray


def chi2_map(histograms: ArrayLike, order: int = 3, gamma: float = 0.5) -> NDArray[np.float32]:
    """Return features whose dot products approximate the homogeneous chi-squared kernel.

    The kernel of two histograms x and y is the sum over their bins of
    ``(x y) ** (gamma / 2) * sech(log(y / x) / 2)``, which is ``2 x y / (x + y)`` at gamma = 1.

    Parameters
    ----------
    histograms : array of shape (n, bins)
        Non-negative, and usually normalised so that each row sums to 1.
    order : int
        The number of frequencies kept, from 1 to 32. A bin becomes ``2 * order + 1`` features.
    gamma : float
        The degree of homogeneity, above 0 and at most 2. A lower one damps large bins more.

    Returns
    -------
    array of shape (n, bins * (2 * order + 1))
        The features of a bin are adjacent. An empty bin gives zeros.
    """
    values = np.asarray(histograms, np.float32)
    if values.ndim != 2:
        raise ValueError(f"histograms must be a 2-D array, one a row, not shape {values.shape}")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("histograms must be finite and not negative")
    if not (isinstance(order, Integral) and 1 <= order <= 32):
        raise ValueError(f"order must be a whole number from 1 to 32, not {order!r}")
    if not 0 < gamma <= 2:
        raise ValueError(f"gamma must be above 0 and at most 2, not {gamma!r}")

    frequencies, weights = _series(int(order))
    logarithm = np.log(np.where(values > 0, values, 1))
    amplitude = values ** np.float32(gamma / 2)
    features = np.empty((*values.shape, 2 * order + 1), np.float32)
    features[..., 0] = np.sqrt(weights[0]) * amplitude
    for j in range(1, order + 1):
        scale, phase = np.sqrt(weights[j]) * amplitude, frequencies[j] * logarithm
        features[..., 2 * j - 1], features[..., 2 * j] = (
            scale * np.cos(phase),
            scale * np.sin(phase),
        )
    return features.reshape(len(values), values.shape[1] * (2 * order + 1))


def _series(order: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the frequencies and weights of the cosine series of sech(t / 2) over one period.

    The period is the one that VLFeat recommends for this order with a rectangular window.
    """
    period = 8.80 * np.sqrt(order + 4.44) - 12.6
    t = ((np.arange(2048) + 0.5) / 2048 - 0.5) * period
    frequencies = 2 * np.pi * np.arange(order + 1) / period
    weights = (np.cos(frequencies[:, None] * t) / np.cosh(t / 2)).mean(axis=1)
    weights[1:] *= 2
    return frequencies.astype(np.float32), np.maximum(weights, 0).astype(np.float32)
