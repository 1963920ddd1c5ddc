"""Wrong answers to "a fifth kind of neighbour"."""

import numpy as np

SAME = {
    f"padded, side = (np.pad(grid, {widths}), len(grid))": "the extra zeros are never read"
    for widths in ("[(1, 2), (1, 1), (0, 0)]", "[(1, 1), (1, 2), (0, 0)]")
}


def wrong_one_orientation(grid, *, solution):
    """all eight"""
    return solution(grid * (np.arange(8) == 0))


def wrong_wrapping(grid):
    """wraps round"""
    return [np.roll(grid, step, axis) for axis in (0, 1) for step in (-1, 1)]


def wrong_way(grid, *, solution):
    """opposite way"""
    up, down, left, right = solution(grid)
    return down, up, right, left
