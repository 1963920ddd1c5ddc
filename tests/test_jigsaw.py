"""Rearranging a bag of words, and painting from it."""

import json
import zipfile
from itertools import islice

import naive_painting as naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lattice_core as lc
from lattice_tools.datasets import photograph
from lattice_tools.inversion import (
    WORDS,
    Codebook,
    Hog,
    Jigsaw,
    correlation,
    detail,
    invert,
    neighbours_recovered,
    paint_words,
)
from lattice_tools.inversion.jigsaw import OFFSETS, STAGES

CAMERA = photograph("camera", 256)


def made_up(grid, seed=0):
    """A jigsaw of five words. Its numbers are whole, so that no sum depends on rounding."""
    random = np.random.default_rng(seed)
    return Jigsaw(*(random.integers(-2, 3, x) for x in [(5, 3), (12, 3, 3), (*grid, 3)]))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(1, 6), st.sampled_from([0, 30]), st.integers(0, 1000))
def test_scores_and_swaps_match_naive_ones(rows, columns, heat, seed):
    jigsaw, size = made_up((rows, columns), seed), rows * columns
    bag = np.sort(np.random.default_rng(seed).integers(5, size=size))
    stages = jigsaw.anneal(np.bincount(bag, minlength=5), (rows, columns), STAGES, heat, seed)
    random = np.random.default_rng(seed)
    start = random.permutation(bag).reshape(rows, columns)
    temperatures = heat * np.geomspace(1, 1 / 16, STAGES)[:3]
    expected = [start, *naive.anneal(jigsaw, start, temperatures, random, OFFSETS)]
    np.testing.assert_array_equal(list(islice(stages, 4)), expected)
    assert jigsaw.score(start) == naive.jigsaw_score(jigsaw, start, OFFSETS)


def test_fitting_at_full_rank_gives_the_log_ratios_of_the_counts():
    grids = np.random.default_rng(0).integers(4, size=(6, 4, 5))
    jigsaw = Jigsaw.fit(grids, 4)
    for (down, right), link in zip(OFFSETS, jigsaw.links):
        seen = np.zeros((4, 4))
        for (n, y, x), word in np.ndenumerate(grids):
            if y + down < 4 and 0 <= x + right < 5:
                seen[word, grids[n, y + down, x + right]] += 1
        ratios = (seen + 1) / (np.outer(seen.sum(1), seen.sum(0)) / seen.sum() + 1)
        found = jigsaw.vectors @ link @ jigsaw.vectors.T
        np.testing.assert_allclose(found, np.log(ratios), atol=2e-3)


def test_places_are_learnt_and_stretched_to_another_grid():
    halves = Jigsaw.fit([np.repeat([[0] * 5 + [1] * 5], 6, axis=0)] * 20, 2)
    places_only = Jigsaw(halves.vectors, 0 * halves.links, halves.places)
    assert places_only.solve([6, 6], (3, 4)).tolist() == [[0, 0, 1, 1]] * 3


@pytest.mark.parametrize("k", WORDS)
def test_shipped_jigsaws_keep_the_counts_and_recover_neighbours(k):
    true = lc.shipped(f"codebook-{k}").assign(Hog().describe(CAMERA)).reshape(33, 33)
    bag = np.bincount(true.ravel(), minlength=k)
    shuffled, *_, solved = lc.shipped(f"jigsaw-{k}").anneal(bag, true.shape, 300)
    np.testing.assert_array_equal(np.bincount(solved.ravel(), minlength=k), bag)
    assert neighbours_recovered(solved, true) > neighbours_recovered(shuffled, true) + 0.2


def test_the_picture_depends_on_the_histogram_alone(monkeypatch):
    image = CAMERA[:90, 40:160].copy()
    image[:, :50] = 0  # `paint` knows where patches are flat, which the histogram does not
    descriptors, codebook = Hog().describe(image), lc.shipped("codebook-128")
    assert not descriptors.any(axis=1).all()
    words = lc.shipped("jigsaw-128").solve(codebook.histogram(descriptors), Hog().grid(image.shape))
    expected = paint_words(words, image.shape, lc.shipped("inverter-network"), codebook)
    np.testing.assert_array_equal(invert(image, 128, from_histogram=True), expected)

    in_place = invert(image, 128)
    mixed = np.random.default_rng(0).permutation(descriptors).reshape(*words.shape, -1)
    monkeypatch.setattr(Hog, "bands", lambda *_: [mixed])
    assert correlation(invert(image, 128), in_place) < 0.9
    np.testing.assert_array_equal(invert(image, 128, from_histogram=True), expected)


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (131, 9)])
def test_any_shape_is_painted_from_its_histogram(shape):
    picture = invert(CAMERA[50:, 60:][: shape[0], : shape[1]], 32, from_histogram=True)
    assert picture.shape == shape and 0 <= picture.min() <= picture.max() <= 255


def test_too_large_a_picture_is_refused_before_it_is_described(monkeypatch):
    monkeypatch.delattr(Hog, "bands")
    with pytest.raises(ValueError, match="201 x 201 patches.*40,000"):
        invert(np.zeros((1600, 1600), np.uint8), 32, from_histogram=True)


@pytest.mark.parametrize(
    "method, name", [("gradient", "inverter-network"), ("average", "inverter")]
)
def test_words_in_their_true_order_paint_the_usual_picture(method, name):
    image, codebook = CAMERA[60:160, 40:200], lc.shipped("codebook-32")
    words = codebook.assign(Hog().describe(image)).reshape(Hog().grid(image.shape))
    picture = paint_words(words, image.shape, lc.shipped(name), codebook, blend=method)
    np.testing.assert_allclose(picture, invert(image, 32, method), atol=0.05)
    for wrong in words.T, words - 32:
        with pytest.raises(ValueError, match="words from 0 to 31"):
            paint_words(wrong, image.shape, lc.shipped(name), codebook)


def test_neighbours_count_once_and_in_their_direction():
    assert neighbours_recovered([[0, 0, 0, 1]], [[0, 0, 1, 1]]) == 2 / 3
    assert neighbours_recovered([[1, 0]], [[0, 1]]) == 0
    assert neighbours_recovered([[1, 3], [2, 4]], [[1, 2], [3, 4]]) == 0


def test_detail_sees_edges_where_correlation_sees_shading():
    ramp = np.linspace(0, 2000, 256)[:, None] + np.zeros(256)
    assert correlation(CAMERA + ramp, ramp) > 0.9 > 0.5 > detail(CAMERA + ramp, ramp)
    assert detail(3 * CAMERA + 7, CAMERA) == pytest.approx(1)
    assert abs(detail(CAMERA.T, CAMERA)) < 0.05


def test_a_jigsaw_is_saved_as_version_2(tmp_path):
    jigsaw = Jigsaw.fit(np.random.default_rng(0).integers(6, size=(9, 4, 4)), 6, rank=3)
    lc.save(jigsaw, tmp_path / "saved")
    with zipfile.ZipFile(tmp_path / "saved") as archive:
        assert json.loads(archive.read("manifest.json"))["version"] == 2
    again = lc.load(tmp_path / "saved")
    for name, array in jigsaw.state().items():
        np.testing.assert_array_equal(getattr(again, name), getattr(jigsaw, name))
        for harm in array * np.nan, array[..., :-1], array[0], array[:0]:
            with pytest.raises(ValueError):
                Jigsaw.from_state(jigsaw.state() | {name: harm})


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda x: x.solve([1, 1, 1, 1], (2, 2)), "5 whole counts"),
        (lambda x: x.solve([0.8] * 5, (2, 2)), "whole counts"),
        (lambda x: x.solve([5, -1, 0, 0, 0], (2, 2)), "from 0 up"),
        (lambda x: x.solve([1] * 5, (2, 2)), "5 words cannot fill 2 x 2"),
        (lambda x: x.solve([0] * 5, (0, 2)), "side"),
        (lambda x: x.solve([1] * 5, (1, 5), sweeps=0), "sweeps"),
        (lambda x: x.solve([1] * 5, (1, 5), heat=np.nan), "heat"),
        (lambda x: x.score([[0, 5]]), "from 0 to 4"),
        (lambda x: x.fit(np.zeros((3, 3), int), 5), "3-D"),
        (lambda x: x.fit(np.zeros((3, 2, 3), int), 5), "at least 3 x 3"),
        (lambda x: x.fit(np.zeros((3, 3, 3), int), 5000), "to 4096"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(made_up((2, 2)))


def test_invert_takes_objects_and_not_their_files():
    with pytest.raises(TypeError, match="codebook must be of the class Codebook, not str"):
        invert(CAMERA, codebook="mine.lattice")
    with pytest.raises(TypeError, match="class Inverter, not Codebook"):
        invert(CAMERA, inverter=Codebook([[0.0]]))
