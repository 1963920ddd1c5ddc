import naive_hog
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from lattice_tools.datasets import photograph
from lattice_tools.inversion.codebook import Codebook
from lattice_tools.inversion.hog import Hog


def assert_exact(descriptors, centres):
    found = Codebook(centres).assign(descriptors)
    np.testing.assert_array_equal(found, naive_hog.nearest(descriptors, centres))


@pytest.mark.parametrize("words", [1, 32, 130, 1089])
def test_assignment_of_real_descriptors_is_exact(words):
    centres = Hog().describe(photograph("astronaut", 256))
    assert_exact(Hog().describe(photograph("camera", 256))[::4], centres[:words])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    words=st.integers(1, 200),
    dimensions=st.integers(1, 80),
    scale=st.sampled_from([1e-24, 1e-3, 1, 1e4]),
    offset=st.sampled_from([0, 1e4]),
    seed=st.integers(0, 10**6),
)
def test_assignment_is_exact_where_single_precision_is_not(words, dimensions, scale, offset, seed):
    points = np.random.default_rng(seed).normal(offset, 1, (words + 40, dimensions))
    points = (points * scale).astype(np.float32)
    assert_exact(points[words - 1 :], points[:words])


def test_ties_go_to_the_lowest_index():
    points = np.random.default_rng(0).integers(0, 3, (600, 5)).astype(np.float32)
    assert_exact(points[300:], points[:300])


def test_fit_finds_the_means_of_two_clusters():
    points = [[0, 0], [2, 0], [1, 0], [100, 5], [102, 5]]
    codebook = Codebook.fit(points, 2)
    np.testing.assert_allclose(sorted(codebook.centres.tolist()), [[1, 0], [101, 5]], atol=1e-4)
    assert sorted(codebook.histogram(points)) == [2, 3]


def test_fit_depends_on_the_seed_and_not_on_the_threads():
    points = np.random.default_rng(0).random((3000, 8))
    fitted = []
    for threads, seed in [(1, 0), (2, 0), (1, 1)]:
        with threadpool_limits(threads, "openmp"):
            fitted.append(Codebook.fit(points, 10, seed=seed).centres)
    assert np.array_equal(fitted[0], fitted[1])
    assert not np.array_equal(fitted[0], fitted[2])


def test_no_descriptors_give_an_empty_histogram():
    assert Codebook(np.eye(3)).histogram(np.empty((0, 3))).tolist() == [0, 0, 0]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_state_is_lossless_and_no_wider_than_needed(dtype):
    centres = np.random.default_rng(0).random((5, 4)).astype(dtype)
    state = Codebook(centres).state()
    assert state["centres"].dtype == dtype
    np.testing.assert_array_equal(Codebook.from_state(state).centres, centres)


@pytest.mark.parametrize(
    "centres", [None, "text", np.ones(3), np.ones((0, 3)), np.full((2, 2), np.inf), np.eye(2) > 0]
)
def test_a_damaged_state_is_refused(centres):
    with pytest.raises(ValueError, match="centres|at least one word"):
        Codebook.from_state({"centres": centres})


def test_bad_descriptors_are_refused():
    with pytest.raises(ValueError, match="3 dimensions"):
        Codebook(np.eye(3)).assign(np.eye(4))
    with pytest.raises(ValueError, match="finite"):
        Codebook(np.eye(3)).assign([[0, np.nan, 0]])
    with pytest.raises(ValueError, match="1 to 3 words"):
        Codebook.fit(np.eye(3), 4)
