"""Wrong answers to "predict the unseen"."""

import numpy as np


def wrong_twice_the_bins(counts):
    return np.sum(counts == 1) / (2 * len(counts))


def wrong_share_of_bins(counts):
    """not of bins"""
    return np.mean(counts == 1)


def wrong_all_bins(counts):
    """companion"""
    return len(counts) / counts.sum()
