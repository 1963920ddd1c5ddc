"""Wrong answers to "the baseline to beat"."""

import numpy as np


def wrong_counts(picture, levels, *, solution):
    """number of pixels"""
    return solution(picture, levels) * picture[..., 0].size


def wrong_order(picture, levels, *, solution):
    return solution(picture[..., ::-1], levels)


def wrong_independence(picture, levels, *, solution):
    joint = solution(picture, levels)
    return np.einsum("r,g,b->rgb", joint.sum((1, 2)), joint.sum((0, 2)), joint.sum((0, 1)))
