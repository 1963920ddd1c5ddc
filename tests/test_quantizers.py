"""The rivals of the lattice, the bill for their codes, and the scoring of maps."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lattice_core as lc
from lattice_tools import networks
from lattice_tools.analysis import tokens
from lattice_tools.analysis.compression import Patches, code_lengths
from lattice_tools.analysis.judging import Judge, against
from lattice_tools.analysis.quantizers import KMeansKeys, nearest_e8, predictive_axes
from lattice_tools.datasets import sample

CORNERS = np.array(list(product((0, 1), repeat=8)))


@given(st.lists(st.floats(-60, 60, width=32), min_size=8, max_size=8).map(np.array))
def test_no_point_of_e8_is_nearer(vector):
    around = np.vstack([np.floor(vector - shift) + shift + CORNERS for shift in (0, 0.5)])
    least = ((around[around.sum(axis=1) % 2 == 0] - vector) ** 2).sum(axis=1).min()
    doubled = nearest_e8(vector).astype(int)
    assert doubled.sum() % 4 == 0 and len(set(doubled % 2)) == 1
    assert ((doubled / 2 - vector) ** 2).sum() == pytest.approx(least, abs=1e-5)


def test_e8_has_its_published_error_on_uniform_points():
    points = np.random.default_rng(0).uniform(0, 2, (50_000, 8))
    assert np.mean((nearest_e8(points) / 2 - points) ** 2) == pytest.approx(0.0717, abs=3e-4)


@pytest.mark.parametrize("vector", [np.zeros(7), np.full(8, 61), np.full(8, np.nan)])
def test_e8_refuses_what_it_cannot_hold(vector):
    with pytest.raises(ValueError, match="8 numbers"):
        nearest_e8(vector)


def test_predictive_axes_ignore_variation_that_predicts_nothing():
    vectors = np.random.default_rng(0).normal(size=(2000, 3)) * [100, 1, 1]
    targets = vectors[:, [1, 2]] * [2, 5]
    axes = predictive_axes(vectors, targets, 2)
    np.testing.assert_allclose(np.abs(axes), [[0, 0], [0, 2], [5, 0]], atol=0.2)


@pytest.mark.parametrize("codebooks", [1, 2])
def test_kmeans_keys_name_the_nearest_centre_of_each_codebook(codebooks):
    vectors = np.random.default_rng(0).normal(size=(3000, 3))
    quantizer = KMeansKeys(300, codebooks).fit(vectors)
    keys = quantizer.encode(vectors).reshape(3000, codebooks, 1)
    for n, book in enumerate(quantizer.codebooks_):
        nearest = ((vectors[:, None] - book.centres) ** 2).sum(axis=2).argmin(axis=1)
        np.testing.assert_array_equal(quantizer.levels(keys[:, n]) @ [256, 1], nearest)
    table = lc.BinTable(quantizer)
    table.add(keys)
    assert len(table) == 300 * codebooks


@given(st.integers(0, 99), st.integers(1, 4), st.integers(1, 3))
def test_code_lengths_mix_whole_and_spelt_codes(seed, parts, width):
    known, new = np.random.default_rng(seed).integers(-1, 2, (2, 30, parts, width), np.int8)
    whole = Counter(map(bytes, known))
    each = [Counter(x.tobytes() for x in known[:, n]) for n in range(parts)]
    for code, bits in zip(new, code_lengths(known, new)):
        spelt = np.prod([(seen[bytes(x)] or 2.0**-64) / 31 for seen, x in zip(each, code)])
        assert bits == pytest.approx(-np.log2(0.9 * whole[bytes(code)] / 30 + 0.1 * spelt))


def test_a_finer_lattice_spends_more_bits_and_keeps_more():
    patches = Patches(sample(), lc.Lattice(cells=2), images=8, count=100)
    coarse, fine = (patches.score(lc.Lattice(cells=2, n_levels=n).round) for n in (2, 4))
    assert coarse["bits"] < fine["bits"] < 64
    assert max(abs(fine["floor"]), coarse["likeness"]) < 0.1 < fine["likeness"]


def test_true_masks_are_perfect_maps_and_the_centre_tells_no_image_apart():
    data = sample()
    judge = Judge(data, data.test, "cat", step=4)
    maps = {path: 1.0 * judge.masks.get(path, np.zeros((5, 5))) for path in judge.paths}
    assert judge.rates(maps) == (100, 100)
    found = {"true": [judge.estimates(maps)], "centre": [judge.estimates(judge.centre())]}
    centre = against("true", found)["centre"]
    assert centre["images"] == {"rates": [50], "lead": [-50, -50, -50]}
    assert centre["pixels"]["lead"][2] < 0
    spoilt = next(iter(judge.masks))
    maps[spoilt] = -maps[spoilt]
    place, worst = judge.examples(maps)["worst"]
    assert data.test.paths[place] == spoilt and np.array_equal(worst, maps[spoilt])


@pytest.mark.parametrize(("shape", "grid"), [((480, 640), (24, 32)), ((900, 10), (32, 1))])
def test_tokens_follow_the_pictures_shape_and_are_computed_once(shape, grid, monkeypatch, tmp_path):
    calls = []

    def run(network, pixels):
        calls.append(pixels.shape)
        return np.arange(1 + pixels.size // (14 * 14 * 3))[:, None]

    monkeypatch.setattr(networks, "_network", lambda *_: None)
    monkeypatch.setattr(networks, "_run", run)
    monkeypatch.setenv("LATTICE_CACHE", str(tmp_path))
    for _ in range(2):
        whole, patches = tokens.dinov2_tokens(np.zeros(shape))
        assert whole == 0 and patches.shape[:2] == grid and patches[1, 0] == 1 + grid[1]
    assert calls == [(14 * grid[0], 14 * grid[1], 3)]
