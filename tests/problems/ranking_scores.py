"""Wrong answers to `ranking_scores`, in the assignment on search."""

import numpy as np


def wrong_repeats_ignored(words, index, n_pictures, *, solution):
    return solution(list(set(words)), index, n_pictures)


def wrong_unscaled(words, index, n_pictures):
    """unit length"""
    products = np.zeros(n_pictures)
    for word in set(words) & set(index):
        weight = (1 + np.log(words.count(word))) * (1 + np.log(n_pictures / len(index[word])))
        products[list(index[word])] += weight * np.array(list(index[word].values()))
    return products


def wrong_unknown_words_kept(words, index, n_pictures, *, solution):
    """drop unknown words"""
    return solution(words, {word: {0: 0.0} for word in words} | index, n_pictures)
