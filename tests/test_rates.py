import naive_words
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lattice_tools.rates import equal_error_rate, resampled_rates

SCORES = st.lists(st.integers(-5, 5), min_size=1, max_size=20)


@pytest.mark.parametrize(
    ("scores", "rate"),
    [([0, 1, 2, 3], 100), ([3, 2, 1, 0], 0), ([0, 2, 1, 3], 50), ([7, 7, 7, 7], 50)],
)
def test_examples(scores, rate):
    assert equal_error_rate([0, 0, 1, 1], scores) == rate


@given(SCORES, SCORES)
def test_agrees_with_a_walk_over_thresholds(yes, no):
    truth = [True] * len(yes) + [False] * len(no)
    expected = naive_words.equal_error_rate(truth, yes + no)
    assert equal_error_rate(truth, yes + no) == pytest.approx(expected, abs=1e-9)


def test_the_bootstrap_is_paired_and_as_wide_as_the_spread_of_fresh_samples():
    rng, truth = np.random.default_rng(0), np.arange(400) < 200
    fresh = [equal_error_rate(truth, rng.normal(2.0 * truth)) for _ in range(300)]
    scores = rng.normal(2.0 * truth)
    rates = resampled_rates(truth, scores, draws=300)
    assert rates.std() == pytest.approx(np.std(fresh), rel=0.3)
    assert np.array_equal(rates, resampled_rates(truth, np.exp(scores), draws=300))


@pytest.mark.parametrize(
    ("truth", "scores"),
    [([], []), ([1, 1], [0, 1]), ([0, 1], [0, np.nan]), ([0, 1], [0]), (["a", "b"], [0, 1])],
)
def test_bad_input_is_refused(truth, scores):
    with pytest.raises(ValueError):
        equal_error_rate(truth, scores)
