"""Wrong answers to "a window without seams"."""

import numpy as np


def wrong_flat(size):
    """fade out"""
    return np.full(size, 0.5)


def wrong_unsquared_sine(size):
    """add up to 1"""
    return np.sin(np.pi * (np.arange(size) + 0.5) / size)


def wrong_ends_at_zero(size):
    """add up to 1"""
    return np.hanning(size)


def wrong_off_centre(size):
    """symmetric"""
    return np.sin(np.pi * np.arange(size) / size) ** 2
