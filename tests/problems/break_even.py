"""Wrong answers to "break-even precision"."""

import numpy as np


def wrong_lowest(scores, mask):
    """not the lowest"""
    return 100 * mask.ravel()[np.argsort(scores, axis=None)[: mask.sum()]].mean()


def wrong_share(scores, mask, *, solution):
    """percentage"""
    return solution(scores, mask) / 100


def wrong_threshold(scores, mask):
    """not zero"""
    return 100 * mask[scores > 0].mean()


def wrong_one_more(scores, mask):
    return 100 * mask.ravel()[np.argsort(-scores, axis=None)[: mask.sum() + 1]].mean()
