"""The classifier's default map: its kernels against naive loops, and what it learns unasked."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lattice_core as lc
from lattice_tools.analysis import smoothers
from lattice_tools.datasets import photograph, sample
from lattice_tools.estimators.holding_out import few_of_each, may_train
from lattice_tools.localization import Prior, default, refinement
from lattice_tools.localization.learning import towards_middle
from lattice_tools.pixel_rates import score_maps
from lattice_tools.preparation import Prepared

SEEDS = st.integers(0, 2**32 - 1)
GROUNDS = [photograph(name) for name in ("grass", "gravel")]


def spotted(count, seed, place=None):
    """Return pictures, their labels and masks. Every second one has a small chequered spot."""
    random, (ys, xs) = np.random.default_rng(seed), np.indices((128, 128))
    pictures, masks = [], []
    for n in range(count):
        top, left = random.integers(0, 380, 2)
        y, x = place or random.integers(14, 114, 2)
        masks.append((np.hypot(ys - y, xs - x) < 8) & bool(n % 2))
        ground = GROUNDS[n // 2 % 2][top : top + 128, left : left + 128]
        pictures.append(np.where(masks[-1], 40 + 180 * ((ys // 2 + xs // 2) % 2), ground))
    return pictures, np.arange(count) % 2, masks


def squares_of(random, shape):
    colours = random.uniform(100, 130, (*shape, 3)).astype(np.float32)
    return refinement.Squares(8, colours, random.random(shape, np.float32))


@pytest.fixture(scope="module")
def spots():
    return lc.LatticeClassifier().fit(*spotted(48, seed=0)[:2])


@pytest.fixture(scope="module")
def cats():
    return lc.LatticeClassifier().fit(*sample().train.task("cat"))


@given(SEEDS, st.integers(1, 9), st.integers(1, 9))
def test_the_filter_is_four_sweeps_twice(seed, rows, columns):
    random = np.random.default_rng(seed)
    squares, scores = squares_of(random, (rows, columns)), random.normal(size=(rows, columns))
    expected = scores.copy()
    for power, axis in itertools.product((1, 2), (1, 0)):
        links = refinement.links(squares, 0.1, axis) ** power
        for line, ties in zip(np.moveaxis(expected, axis, 1), np.moveaxis(links, axis, 1)):
            steps = [(n + 1, n, n) for n in range(len(ties))]
            for to, source, tie in steps + [(b, a, n) for a, b, n in steps[::-1]]:
                line[to] += ties[tie] * (line[source] - line[to])
    assert np.allclose(refinement.along_edges(scores, squares, 0.1), expected, atol=1e-4)


def test_scores_fill_a_region_and_stop_at_its_edge():
    colours = np.zeros((20, 20, 3), np.float32)
    colours[:, 10:, 1] = 60
    scores = np.zeros((20, 20))
    scores[::2, :10] = 2
    squares = refinement.Squares(8, colours, np.zeros((20, 20), np.float32))
    smooth = refinement.along_edges(scores, squares, 0.3)
    assert smooth[:, :10].min() > 0.5 and smooth[:, 10:].max() < 0.01
    own = refinement.own_colours(scores, squares, 0.5)
    assert own[:, :10].min() > 0 > own[:, 10:].max()


@given(SEEDS)
@settings(max_examples=20)
def test_the_graph_cut_is_the_best_of_all_masks(seed):
    random = np.random.default_rng(seed)
    gains, costs = random.normal(size=6), random.random(7)
    first, second = np.array([[0, 1, 3, 4, 0, 1, 2], [1, 2, 4, 5, 3, 4, 5]])

    def worth(mask):
        return gains @ mask - costs @ (mask[first] != mask[second])

    best = max(worth(np.array(mask)) for mask in itertools.product((False, True), repeat=6))
    assert worth(smoothers.minimum_cut(gains, first, second, costs)) > best - 0.01


@given(SEEDS, st.integers(1, 9), st.sampled_from([1, 4]))
@settings(max_examples=5)
def test_a_deposit_adds_each_patchs_amount_at_its_centre(seed, side, regions):
    image = Prepared(GROUNDS[0][:40, :50])
    lattice = lc.Lattice(cells=2, sizes=(8, 16), stride=2, n_levels=2)
    vocabulary = lc.LatticeVocabulary(lattice, 9, "", "common").fit([image.grey] * 2, [0, 1])
    finder = vocabulary.finder()
    words = finder.bag(image).words
    amounts = np.random.default_rng(seed).normal(size=(len(words), 1, regions, regions, 2))
    expected = np.zeros((2, -(-40 // side), -(-50 // side)))
    for n, patches in enumerate(finder.patches_of(words, image)):
        for y, x in patches[:, :2] + patches[:, 2:] // 2:
            region = y * regions // 40, x * regions // 50
            expected[:, y // side, x // side] += amounts[n, 0, *region]
    found = finder.deposit(finder.look_up(image), words, amounts, image.shape, side)
    assert expected.any() and np.allclose(found, expected)


def test_an_image_can_be_taken_out_of_a_census():
    lattice = lc.Lattice(cells=2, sizes=(16,), n_levels=3)
    whole, first, second = (default.Census(lattice) for _ in range(3))
    for n, part in enumerate([first, second, second]):
        counted = default.histograms(lattice, GROUNDS[0][40 * n :][:60, :60])
        whole.add(counted)
        part.add(counted)
    rest = whole - first
    assert (rest.size, whole.size) == (2, 3)
    for ours, theirs in (rest.images, second.images), (rest.patches, second.patches):
        assert all(np.array_equal(x.counts, theirs[part][x.keys]) for part, x in ours.items())


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=1, max_size=60))
def test_whole_groups_are_held_out_and_every_class_can_train(images):
    labels, groups = np.transpose(images)
    held = few_of_each(labels, groups, 12)
    train = may_train(labels, groups, held)
    assert set(labels[held]) == set(labels[train]) == set(labels)
    assert not set(groups[held]) & set(groups[~held])
    assert not set(labels[held & train]) & set(labels[~held])


def test_a_small_object_is_outlined_anywhere_and_nothing_else(spots):
    pictures, _, masks = spotted(20, seed=1)
    prior = spots.localizer_.priors[1]
    assert prior.size < 0.03 and max(prior.pull) < 0.15
    assert score_maps(spots.likelihood_map, pictures[1::2], masks[1::2]).rate > 70
    marked = [spots.likelihood_map(x) > 0 for x in pictures]
    assert all(x[mask].any() and x.mean() < 0.06 for x, mask in zip(marked[1::2], masks[1::2]))
    assert np.mean(marked[::2]) < 0.001


def test_the_prior_leans_towards_an_object_that_keeps_to_one_corner():
    model = lc.LatticeClassifier().fit(*spotted(24, seed=0, place=(26, 102))[:2])
    down, across = model.localizer_.priors[1].centre
    assert down < 0 < across


@pytest.mark.parametrize(
    ("measured", "centre"), [(0, 0), (0.35, 0), (0.5, 0.3), (0.6, 0.5), (0.7, 0.7), (0.9, 0.9)]
)
def test_a_place_near_the_middle_is_drawn_there_and_a_far_one_is_kept(measured, centre):
    assert towards_middle(np.array([measured, -measured])) == pytest.approx([centre, -centre])


def test_the_map_beats_that_of_shape_alone(cats):
    images = sample().test.masked("cat")
    masks = [sample().mask(x) for x in images]
    alone = score_maps(lambda x: cats.localizer_.likelihood_map(Prepared(x).grey), images, masks)
    assert score_maps(cats.likelihood_map, images, masks).rate > alone.rate + 10


def test_a_class_that_only_colour_tells_apart_is_found():
    def tinted(n, mask):
        piece = GROUNDS[0][30 * n :][:96, 200:296]
        return np.uint8(
            piece[..., None] * np.where(mask[..., None], (1, 0.5, 0.9), (0.5, 0.8, 0.5))
        )

    masks = [np.pad(np.ones((32, 32), bool), [(5 * n, 64 - 5 * n), (32, 32)]) for n in range(12)]
    pictures = [tinted(n, mask & bool(n % 2)) for n, mask in enumerate(masks)]
    model = lc.LatticeClassifier().fit(pictures[:10], np.arange(10) % 2)
    assert score_maps(model.likelihood_map, pictures[11:], masks[11:]).rate > 85


def test_priors_are_saved_and_a_localizer_without_them_maps_alone(cats, tmp_path):
    image = sample().test.paths[0]
    lc.save(cats, tmp_path / "cats.lattice")
    loaded = lc.load(tmp_path / "cats.lattice")
    assert loaded.localizer_.priors == cats.localizer_.priors
    assert np.array_equal(loaded.likelihood_map(image), cats.likelihood_map(image))
    alone = loaded.localizer_ = lc.Localizer(cats.localizer_.tables, cats.localizer_.chance)
    assert np.array_equal(loaded.likelihood_map(image), alone.likelihood_map(Prepared(image).grey))


@pytest.mark.parametrize(
    "change", [{"side": 0}, {"size": 0}, {"size": 2}, {"pull": (1,)}, {"threshold": np.nan}]
)
def test_a_damaged_prior_is_refused(change):
    with pytest.raises(ValueError):
        replace(Prior(8, (1.0, 1.0)), **change)


@pytest.mark.parametrize("picture", [np.zeros((160, 160)), np.eye(17), GROUNDS[0][:17, :400]])
def test_odd_pictures_get_a_finite_map(cats, picture):
    scores = cats.set_params(resize=False).likelihood_map(picture)
    assert scores.shape == picture.shape and np.isfinite(scores).all()
    assert picture.any() or scores.max() < 0
