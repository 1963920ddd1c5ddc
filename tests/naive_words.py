"""Slow, plain versions of word counting and of the rate at equal error."""

from collections import Counter

import numpy as np


def mirrored_levels(levels, cells):
    """Reverse the columns of cells, and reflect each orientation about the vertical."""
    grid = np.reshape(levels, (cells, cells, 8))
    places = np.ndindex(grid.shape)
    return tuple(int(grid[row, cells - 1 - column, (4 - o) % 8]) for row, column, o in places)


def word_counts(words, image, mirror=False):
    """Look up the patches one by one."""
    lattice = words.lattice
    ids = {tuple(lattice.levels(key).tolist()): w for key, w in zip(words.keys, words.values)}
    if mirror:
        ids |= {mirrored_levels(levels, lattice.cells): word for levels, word in ids.items()}
    found = Counter(ids.get(tuple(row)) for row in lattice.levels(lattice.quantize(image)).tolist())
    return [found[word] for word in range(max(ids.values()) + 1)]


def equal_error_rate(truth, scores):
    """Lower the threshold until false alarms catch up with misses, and interpolate."""
    truth, scores = np.array(truth, bool), np.array(scores)
    last_miss, last_alarm = 1.0, 0.0
    for threshold in sorted(set(scores), reverse=True):
        miss, alarm = np.mean(scores[truth] < threshold), np.mean(scores[~truth] >= threshold)
        if alarm >= miss:
            share = (last_miss - last_alarm) / (last_miss - last_alarm + alarm - miss)
            return 100 * (1 - last_alarm - share * (alarm - last_alarm))
        last_miss, last_alarm = miss, alarm
    raise AssertionError("the lowest threshold has no misses")
