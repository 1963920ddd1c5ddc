"""Wrong answers to "plan a study"."""

import numpy as np

DRAW = "low, high = np.random.default_rng({}).binomial(count, [[worse], [better]], (2, {})) / count"
SAME = {
    DRAW.format(1, 20000): "any seed will do",
    DRAW.format(0, 19999): "one study fewer does not matter",
    DRAW.format(0, 20001): "nor does one more",
    "return np.mean(high - low >= 1.96 * error)": "a lead of just that size is too rare to matter",
}


def wrong_participants_ignored(participants, worse, better, *, solution):
    """use `participants`"""
    return solution(20, worse, better)


def wrong_one_answer_each(participants, worse, better, *, solution):
    return solution(participants // 10 + 1, worse, better)


def wrong_error_of_one_level(participants, worse, better):
    count = 10 * participants
    low, high = np.random.default_rng(0).binomial(count, [[worse], [better]], (2, 20_000)) / count
    return np.mean(high - low > 1.96 * np.sqrt(high * (1 - high) / count))
