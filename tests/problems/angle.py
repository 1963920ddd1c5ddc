"""Wrong answers to "angles from signs"."""

import numpy as np

ON_A_PLANE = "a vector that lies in a plane may count for either side"
SAME = {
    "differ = (planes @ first > 0) != (planes @ second >= 0)": ON_A_PLANE,
    "differ = (planes @ first >= 0) != (planes @ second > 0)": ON_A_PLANE,
}


def wrong_share(first, second, planes, *, solution):
    """multiply by π"""
    return solution(first, second, planes) / np.pi


def wrong_signs_that_agree(first, second, planes, *, solution):
    return solution(first, -second, planes)


def wrong_planes_ignored(first, second, planes):
    return np.arccos(first @ second / np.linalg.norm(first) / np.linalg.norm(second))
