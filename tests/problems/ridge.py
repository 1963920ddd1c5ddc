"""Wrong answers to "the ridge inverter"."""

import numpy as np


def wrong_no_penalty(inputs, targets, penalty):
    return np.linalg.lstsq(inputs, targets)[0]


def wrong_squared_penalty(inputs, targets, penalty, *, solution):
    """do not square"""
    return solution(inputs, targets, penalty**2)


def wrong_penalty_on_every_entry(inputs, targets, penalty):
    return np.linalg.pinv(inputs.T @ inputs + penalty) @ inputs.T @ targets


def wrong_transposed(inputs, targets, penalty, *, solution):
    """shape"""
    return solution(inputs, targets, penalty).T
