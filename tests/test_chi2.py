import naive_hog
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lattice_tools.inversion.chi2 import chi2_map


def worst_error(order, gamma, seed):
    """Return the largest relative error of the map over pairs of sparse word histograms."""
    random = np.random.default_rng(seed)
    histograms = random.multinomial(1089, random.dirichlet(np.full(128, 0.5), 5)) / 1089
    exact = [[naive_hog.chi2_kernel(x, y, gamma) for y in histograms] for x in histograms]
    features = chi2_map(histograms, order, gamma)
    return np.abs(features @ features.T / exact - 1).max()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(gamma=st.sampled_from([0.25, 0.5, 1.0]), seed=st.integers(0, 10**6))
def test_the_map_is_within_two_percent_of_the_exact_kernel(gamma, seed):
    assert worst_error(3, gamma, seed) < 0.02


def test_a_higher_order_is_closer():
    errors = [worst_error(order, 0.5, seed=0) for order in (1, 3, 9, 32)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-3


def test_scaling_a_histogram_scales_the_kernel_by_the_power_gamma():
    histograms = np.array([[0.2, 0.8], [0.7, 0.3]])
    small, large = chi2_map(histograms), chi2_map(9 * histograms)
    np.testing.assert_allclose(large @ large.T, 3 * small @ small.T, rtol=1e-5)


def test_an_empty_bin_gives_seven_zeros():
    features = chi2_map([[0, 0.5]])
    assert (features[0] != 0).tolist() == [False] * 7 + [True] * 7


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (([0.5, 0.5],), "2-D"),
        (([[-1, 2]],), "negative"),
        (([[np.nan]],), "finite"),
        (([[1]], 0), "order"),
        (([[1]], 3, 0), "gamma"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        chi2_map(*arguments)
