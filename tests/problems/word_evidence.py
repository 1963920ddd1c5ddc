"""Wrong answers to `word_evidence`, in the assignment on maps."""

import numpy as np


def wrong_patches(word_lists, has_object, n_words):
    """once in each picture"""
    counts = np.array([np.bincount(words, minlength=n_words) for words in word_lists])
    with_it, without = counts[has_object].sum(axis=0), counts[~has_object].sum(axis=0)
    return np.log((with_it + 1) / (without + 1))


def wrong_sign(word_lists, has_object, n_words, *, solution):
    """is positive"""
    return -solution(word_lists, has_object, n_words)


def wrong_totals_ignored(word_lists, has_object, n_words, *, solution):
    totals = (has_object.sum() + 2) / (np.sum(~has_object) + 2)
    return solution(word_lists, has_object, n_words) + np.log(totals)
