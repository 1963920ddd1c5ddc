"""Wrong answers to `most_votes`, in the assignment on search."""

from collections import Counter


def fullest(cells):
    return max(Counter(map(tuple, cells)).values(), default=0)


def wrong_truncated(source, target, step):
    """below zero"""
    return fullest(((target - source) / step).astype(int))


def wrong_one_coordinate(source, target, step):
    """both coordinates"""
    return fullest((target - source)[:, :1] // step)


def wrong_flattened(source, target, step):
    """whole rows"""
    return fullest((target - source).reshape(-1, 1) // step)


def wrong_places_rounded(source, target, step):
    return fullest(target // step - source // step)


def wrong_exact_shifts(source, target, step):
    return fullest(target - source)
