"""Wrong answers to "round to a rounder lattice"."""

import numpy as np

SAME = {
    "point[worst] += 1 if vector[worst] >= point[worst] else -1": "both ways are then equally far"
}


def wrong_plain_rounding(vector):
    """must be even"""
    return np.rint(vector)


def wrong_every_element_even(vector):
    return 2 * np.rint(vector / 2)


def wrong_always_upwards(vector):
    point = np.rint(vector)
    point[np.abs(vector - point).argmax()] += point.sum() % 2
    return point


def wrong_signed_error(vector):
    point = np.rint(vector)
    point[(vector - point).argmax()] += point.sum() % 2
    return point
