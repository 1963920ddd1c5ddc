"""Wrong answers to "a quarter turn"."""

import numpy as np


def wrong_directions(levels, cells):
    """directions too"""
    return np.rot90(levels.reshape(cells, cells, 8)).ravel()


def wrong_cells(levels, cells):
    return np.roll(levels.reshape(-1, 8), -2, axis=1).ravel()


def wrong_way(levels, cells):
    """other way"""
    return np.roll(np.rot90(levels.reshape(cells, cells, 8), -1), 2, axis=2).ravel()
