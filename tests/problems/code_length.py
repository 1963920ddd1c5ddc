"""Wrong answers to "the length of a code"."""

import numpy as np


def wrong_logarithm_of_the_mean(known, new, size):
    """before the mean"""
    counts = np.bincount(known, minlength=size) + 1
    return -np.log2(np.mean(counts[new] / counts.sum()))


def wrong_first_word_only(known, new, size, *, solution):
    return solution(known, new[:1], size)


def wrong_total_without_the_ones(known, new, size):
    counts = np.bincount(known, minlength=size) + 1
    return -np.log2(counts[new] / len(known)).mean()


def wrong_natural_logarithm(known, new, size, *, solution):
    return solution(known, new, size) * np.log(2)
