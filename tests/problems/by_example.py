"""Wrong answers to `by_example`, in the assignment on inverting."""

import numpy as np


def wrong_nearest_only(descriptors, known, pictures, k, *, solution):
    """all k"""
    return solution(descriptors, known, pictures, 1)


def wrong_sum(descriptors, known, pictures, k, *, solution):
    """not the sum"""
    return k * solution(descriptors, known, pictures, k)


def wrong_inner_product(descriptors, known, pictures, k):
    return pictures[np.argsort(-descriptors @ known.T)[:, :k]].mean(axis=1)
