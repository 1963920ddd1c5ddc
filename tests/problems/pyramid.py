"""Wrong answers to "a spatial pyramid"."""

import numpy as np


def wrong_column_order(words, size, *, solution):
    """top right quarter comes second"""
    return solution(words.T, size)


def wrong_whole_last(words, size, *, solution):
    return np.roll(solution(words, size), -size)


def wrong_odd_side_to_the_second_half(words, size):
    row, column = np.array(words.shape) // 2
    top, bottom = words[:row], words[row:]
    parts = [words, top[:, :column], top[:, column:], bottom[:, :column], bottom[:, column:]]
    return np.concatenate([np.bincount(part.ravel(), minlength=size) for part in parts])


def wrong_unused_words_left_out(words, size, *, solution):
    """shape"""
    return solution(words, words.max() + 1)
