"""Wrong answers to `build_index`, in the assignment on search."""

import numpy as np


def wrong_filed_by_picture(word_lists, *, solution):
    """one key for each word"""
    index = solution(word_lists)
    return {n: {word: index[word][n] for word in words} for n, words in enumerate(word_lists)}


def wrong_repeats_ignored(word_lists, *, solution):
    """check the formula"""
    return solution([list(set(words)) for words in word_lists])


def wrong_unscaled(word_lists, *, solution):
    """unit length"""
    index = solution(word_lists)
    for word, postings in index.items():
        rarity = 1 + np.log(len(word_lists) / len(postings))
        index[word] = {n: (1 + np.log(word_lists[n].count(word))) * rarity for n in postings}
    return index


def wrong_dense(word_lists, *, solution):
    """just the pictures"""
    zeros = dict.fromkeys(range(len(word_lists)), 0.0)
    return {word: zeros | postings for word, postings in solution(word_lists).items()}
