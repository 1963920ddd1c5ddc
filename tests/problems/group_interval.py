"""Wrong answers to "a bootstrap over groups"."""

import numpy as np

SAME = {
    "def solution(right, groups, draws=1999):": "about as many draws",
    "def solution(right, groups, draws=2001):": "about as many draws",
    "drawn = np.random.default_rng(1).integers(len(sizes), size=(draws, len(sizes)))": "a seed",
}


def wrong_images(right, groups, draws, *, solution):
    """whole groups"""
    return solution(right, np.arange(len(right)), 1000)


def wrong_weights(right, groups, draws):
    """every image counts alike"""
    means = [right[groups == group].mean() for group in set(groups)]
    drawn = np.random.default_rng(0).choice(means, (draws, len(means)))
    return np.percentile(drawn.mean(axis=1), [2.5, 97.5])


def wrong_formula(right, groups, draws):
    margin = 1.96 * 0.5 / np.sqrt(len(set(groups)))
    return 0.5 - margin, 0.5 + margin


def wrong_centred_formula(right, groups, draws):
    margin = 1.96 * right.std() / np.sqrt(len(set(groups)))
    return right.mean() - margin, right.mean() + margin
