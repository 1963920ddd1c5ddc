"""Wrong answers to "clean up a mask"."""

import numpy as np
from scipy import ndimage


def _best(scores, worth, structure=None):
    regions, count = ndimage.label(scores > 0, structure)
    if count == 0:
        return scores > 0
    return regions == 1 + np.argmax([worth(scores[regions == n + 1]) for n in range(count)])


def wrong_highest_pixel(scores):
    """one pixel"""
    return (scores == scores.max()) & (scores > 0)


def wrong_highest_peak(scores):
    """peaks"""
    return _best(scores, np.max)


def wrong_largest(scores):
    """areas"""
    return _best(scores, len)


def wrong_highest_mean(scores):
    """means"""
    return _best(scores, np.mean)


def wrong_corners(scores):
    """corner"""
    return _best(scores, np.sum, np.ones((3, 3)))


def wrong_background_when_empty(scores):
    """no region"""
    regions, _ = ndimage.label(scores > 0)
    return regions == np.bincount(regions.ravel(), scores.ravel()).argmax()
