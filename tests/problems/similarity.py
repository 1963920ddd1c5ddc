"""Wrong answers to "the transform from all inliers"."""

import numpy as np


def wrong_two_pairs(source, target):
    """all should count"""
    a = (target[1] - target[0]) / (source[1] - source[0])
    return a, target[0] - a * source[0]


def wrong_ends(source, target, *, solution):
    return solution(source[[0, -1]], target[[0, -1]])


def wrong_direction(source, target, *, solution):
    """target to the source"""
    return solution(target, source)


def wrong_conjugate(source, target):
    """conjugate"""
    centred = source - source.mean()
    a = centred @ (target - target.mean()) / (centred @ centred)
    return a, target.mean() - a * source.mean()


def wrong_centre(source, target):
    a = np.vdot(source, target) / np.vdot(source, source)
    return a, target.mean() - a * source.mean()
