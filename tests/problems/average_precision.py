"""Wrong answers to `average_precision`, in the assignment on maps."""

import numpy as np


def wrong_ties(scores, truth):
    """equal scores"""
    ranked = truth[np.argsort(-scores)]
    return np.mean((ranked.cumsum() / np.arange(1, len(ranked) + 1))[ranked])


def wrong_direction(scores, truth, *, solution):
    """highest score"""
    return solution(-scores, truth)


def wrong_unweighted(scores, truth):
    return np.mean([truth[scores >= threshold].mean() for threshold in np.unique(scores)])
