"""Wrong answers to `to_keys`, in the assignment on hashing."""

import numpy as np


def wrong_order(descriptors, n_levels, *, solution):
    """lowest digit"""
    return solution(descriptors[:, ::-1], n_levels)


def wrong_top_level(descriptors, n_levels):
    """top level"""
    return [sum(int(x * n_levels) * n_levels**n for n, x in enumerate(row)) for row in descriptors]


def wrong_float(descriptors, n_levels, *, solution):
    """wrong digits"""
    return [int(float(key)) for key in solution(descriptors, n_levels)]


def wrong_signed(descriptors, n_levels, *, solution):
    """signed integer"""
    return np.array(solution(descriptors, n_levels), np.uint64).astype(np.int64).tolist()
