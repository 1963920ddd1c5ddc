"""Wrong answers to "why a decay length?"."""

import numpy as np


def wrong_running_sum(steps, reach):
    values = np.cumsum([0, *steps])
    return values - values.mean()


def wrong_squared_reach(steps, reach, *, solution):
    """does the squaring"""
    return solution(steps, reach**2)


def wrong_direction(steps, reach, *, solution):
    return solution(-steps, reach)
