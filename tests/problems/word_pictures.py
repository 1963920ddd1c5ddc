"""Wrong answers to `word_pictures`, in the assignment on inverting."""

import numpy as np


def wrong_median(words, pictures, n_words):
    """less squared error"""
    medians = np.zeros((n_words, *pictures.shape[1:]))
    for word in set(words):
        medians[word] = np.median(pictures[words == word], axis=0)
    return medians


def wrong_empty_words(words, pictures, n_words):
    """gets zeros"""
    return np.array([pictures[words == word].mean(axis=0) for word in range(n_words)])


def wrong_length(words, pictures, n_words, *, solution):
    """every word"""
    return solution(words, pictures, words.max() + 1)
