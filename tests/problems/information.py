"""Wrong answers to "learn which pieces fit"."""

import numpy as np


def wrong_left_neighbour(grid, size, *, solution):
    """left neighbour"""
    return solution(grid[:, ::-1], size)


def wrong_neighbour_below(grid, size, *, solution):
    return solution(grid.T, size)


def wrong_pairs_across_rows(grid, size, *, solution):
    return solution(grid.reshape(1, -1), size)


def wrong_base(grid, size, *, solution):
    return solution(grid, size) / np.log(2)
