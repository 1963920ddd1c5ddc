"""Wrong answers to `recognition`, in the assignment on inverting."""

import numpy as np


def wrong_pooled(answers):
    """weigh the same"""
    return {
        level: 100 * np.mean([x.truth == x.answer for x in answers if x.level == level])
        for level in {x.level for x in answers}
    }


def wrong_fraction(answers, *, solution):
    """per cent"""
    return {level: rate / 100 for level, rate in solution(answers).items()}


def wrong_grouped_by_answer(answers, *, solution):
    return solution([x._replace(truth=x.answer, answer=x.truth) for x in answers])
