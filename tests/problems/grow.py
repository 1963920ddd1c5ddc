"""Wrong answers to "a table that grows"."""


def wrong_no_keys(slots, counts, *, solution):
    """store each key"""
    return [None] * 2 * len(slots), solution(slots, counts)[1]


def wrong_counts_unfiltered(slots, counts, *, solution):
    """stay with its key"""
    keys = [key for key in slots if key is not None]
    return solution(keys + [None] * (len(slots) - len(keys)), counts)


def wrong_extended(slots, counts):
    """place each anew"""
    return slots + [None] * len(slots), counts + [0] * len(counts)


def wrong_recounted(slots, counts, *, count):
    """stay with its key"""
    return count([key for key in slots if key is not None], 2 * len(slots))
