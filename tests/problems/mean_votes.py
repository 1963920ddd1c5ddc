"""Wrong answers to `mean_votes`, in the assignment on maps."""

import numpy as np


def wrong_sum(patches, votes, shape, *, covering_sums):
    """divide"""
    return covering_sums(patches, votes, shape)


def wrong_uncovered(patches, votes, shape, *, covering_sums):
    """NaN"""
    counts = covering_sums(patches, np.ones(len(votes)), shape)
    return covering_sums(patches, votes, shape) / counts


def wrong_repeats_lost(patches, votes, shape, *, solution):
    """numbers are wrong"""
    distinct, first = np.unique(patches, axis=0, return_index=True)
    return solution(distinct, votes[first], shape)
