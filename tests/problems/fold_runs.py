"""Wrong answers to "fold the runs"."""

import numpy as np


def wrong_unique(keys):
    """several runs"""
    return np.unique(keys, axis=0, return_counts=True)


def wrong_first_word(keys):
    """every word"""
    starts = np.flatnonzero(np.r_[True, keys[1:, 0] != keys[:-1, 0]])
    return keys[starts], np.diff(starts, append=len(keys))


def wrong_all_words_differ(keys):
    starts = np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]).all(axis=1)])
    return keys[starts], np.diff(starts, append=len(keys))


def wrong_last_run_lost(keys, *, solution):
    firsts, lengths = solution(keys)
    return firsts, lengths[:-1]
