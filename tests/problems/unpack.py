"""Wrong answers to "unpack a key"."""

import numpy as np

SAME = {"return np.reshape(by_direction, (8, -2)).T.ravel()": "any negative length means the rest"}


def wrong_order(key, bits, dimensions):
    """order of cells"""
    return [key >> (bits * place) & (2**bits - 1) for place in range(dimensions)]


def wrong_transpose(key, bits, dimensions):
    return np.reshape(wrong_order(key, bits, dimensions), (-1, 8)).T.ravel()


def wrong_mask(key, bits, dimensions, *, solution):
    """not always two bits"""
    return solution(key, bits, dimensions) & 3
