"""The league's protocol, its encoders, the rates of an `Evaluation`, and the scores of maps."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest

import lattice_core as lc
from lattice_tools import networks
from lattice_tools.analysis import encoders, league, tokens
from lattice_tools.analysis.quantizers import KMeansKeys
from lattice_tools.datasets import Part, sample
from lattice_tools.evaluation import Evaluation, Rate
from lattice_tools.pixel_rates import MapScores, score_maps
from lattice_tools.preparation import Prepared
from lattice_tools.rates import equal_error_rate

COARSE = lc.Lattice(cells=2, n_levels=3)


def stand_in(image):
    grid = tokens.gradient_tokens(image)
    return grid.mean(axis=(0, 1)), grid


ENCODERS = {
    "kmeans": partial(encoders.kmeans, patches=520, words=10),
    "trees": partial(encoders.trees, patches=520, words=25),
    "fisher": partial(encoders.fisher, patches=520, words=2),
    "coarse": partial(encoders.coarse_words, patches=520, words=100, lattice=COARSE),
    "paper": partial(encoders.papers_words, words=100, stride=4),
    "colour": partial(encoders.colours),
    "network": partial(encoders.network, tokens=stand_in),
}


@pytest.mark.parametrize("name", ENCODERS)
def test_an_encoder_gives_unit_vectors_of_windows_that_see_their_own_part(name):
    train = sample().train
    encode = ENCODERS[name](train.paths[::2], train.labels[::2])
    picture = lc.as_colour(train.paths[8])
    changed = picture.copy()
    changed[100:, 100:] = lc.as_colour(train.paths[0])[50:110, 50:110]
    before, after = encode(picture), encode(changed)
    assert before.shape[0] == 14 and before.dtype == np.float32
    assert np.linalg.norm(before, axis=1) == pytest.approx(1, abs=1e-4)
    assert np.array_equal(before, encode(picture))
    if name in ("paper", "colour", "network"):  # the others draw fresh patches of a changed picture
        similarity = np.sum(before * after, axis=1)
        assert similarity[5] > similarity[13]  # the top left window, and the bottom right one


def test_drawn_patches_keep_their_regions_in_the_mirror():
    picture = np.zeros((400, 400), np.uint8)
    picture[:60, :60] = np.random.default_rng(0).integers(0, 256, (60, 60))
    descriptors, regions = encoders.drawn(lc.Lattice(sizes=(16, 24)), picture, 2000)
    textured = descriptors.any(axis=1)
    assert textured[:1000].any() and textured[1000:].any() and set(regions[textured]) == {0}
    assert set(regions) == set(range(16))


def test_the_blocked_split_alternates_runs_of_names():
    splits = league.both_splits(sample(), run=4)
    train, test = splits["blocked"]
    assert splits["own"] == (sample().train, sample().test)
    assert sorted(int(path.stem[-1]) for path in train.of("cat")) == [0, 0, 1, 1, 4, 4, 5, 5]
    assert len(test) == 32 and not set(train.paths) & set(test.paths)


@pytest.mark.parametrize("method", [ENCODERS["trees"], lc.LatticeClassifier(COARSE, maps=None)])
def test_no_method_sees_a_test_label(method):
    data = sample()
    reversed_order = Part(data, dict(zip(data.test.paths, data.test.labels[::-1])))
    found = league.scores(data, (data.train, data.test), method)
    again = league.scores(data, (data.train, reversed_order), method)
    assert list(found) == list(data.classes)
    for name, task in found.items():
        assert task["truth"].tolist() == [1] * 8 + [0] * 8
        assert all(np.array_equal(task[x], again[name][x]) for x in ("colour", "grey"))


def test_the_protocol_finds_a_signal_and_only_in_colour_if_it_lies_there():
    data = sample()

    def cheat(images, labels):
        return lambda path: np.tile(np.float32([path.parent.name == "cat", 1]) / 2, (14, 1))

    found = league.encoder_scores(data, (data.train, data.test), cheat)
    rates = {(x, y): equal_error_rate(t["truth"], t[y]) for x, t in found.items() for y in t}
    assert rates["cat", "grey"] == 100 and rates["motorcycle", "grey"] == 50
    assert rates["motorcycle", "colour"] > 60


def test_a_cost_has_a_time_and_the_size_of_the_output():
    found = league.cost(sample(), ENCODERS["colour"], 2)
    assert min(found["times"].values()) > 0 and found["output"] > 14


def test_kmeans_keys_name_the_nearest_centre():
    vectors = np.random.default_rng(0).normal(size=(3000, 4))
    quantizer = KMeansKeys(280, codebooks=2, iterations=2).fit(vectors)
    for n, book in enumerate(quantizer.codebooks_):
        nearest = np.linalg.norm(vectors[:50, None] - book.centres, axis=2).argmin(axis=1)
        assert np.array_equal(quantizer.assign(vectors[:50])[:, n], nearest)
        assert np.array_equal(quantizer.round(vectors[:50])[:, n] @ np.array([256, 1]), nearest)


def test_cached_tokens_belong_to_one_revision_of_the_network(tmp_path, monkeypatch):
    loaded = []
    monkeypatch.setenv("LATTICE_CACHE", str(tmp_path))
    monkeypatch.setattr(networks, "_network", lambda model, revision: loaded.append(revision))
    monkeypatch.setattr(networks, "_run", lambda network, pixels: np.ones((257, 384), np.float32))
    first, picture = networks.DINOV2[1], Prepared(sample().train.paths[0]).colour
    for revision in first, first, "another":
        monkeypatch.setattr(networks, "DINOV2", ("a model", revision))
        assert tokens.dinov2_class_token(picture).shape == (384,)
    assert loaded == [first, "another"]


@pytest.mark.parametrize(("right", "count"), [(0, 5), (7, 10), (40, 40)])
def test_a_rate_has_wilsons_interval(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert Rate.of(right / count, count)[1:] == pytest.approx(100 * np.array(expected), abs=1e-9)


def test_an_evaluation_balances_classes_and_ranks_mistakes():
    scores = [[9, 1, 0], [6, 4, 0], [4, 6, 0], [1, 0, 9], [0, 9, 1], [2, 2, 2]]
    result = Evaluation(["a", "b", "c"], [0, 0, 0, 0, 1, 1], scores)
    assert result.answers.tolist() == [0, 0, 1, 2, 1, -1]
    assert result.confusion.tolist() == [[2, 1, 1], [0, 1, 0], [0, 0, 0]]
    assert {name: rate.value for name, rate in result.by_class.items()} == {"a": 50, "b": 50}
    assert (result.balanced.value, result.mistakes.tolist()) == (50, [3, 2, 5])
    assert result.chance == pytest.approx(100 / 3)


def test_copies_do_not_narrow_an_evaluations_interval():
    truth, scores = np.arange(8) % 2, np.eye(2)[[0, 1, 0, 1, 0, 1, 1, 0]]
    once = Evaluation("ab", truth, scores).balanced
    repeated = "ab", np.tile(truth, 5), np.tile(scores, (5, 1))
    grouped = Evaluation(*repeated, groups=np.tile(range(8), 5)).balanced
    assert grouped.value == once.value and grouped == pytest.approx(once, abs=8)
    assert Evaluation(*repeated).balanced.low > once.low


def test_map_scores_pool_pixels_and_enlarge_coarse_maps():
    left = np.indices((8, 8))[1] < 4
    good, bad = MapScores.of([[1.0, 0.0]], left), MapScores.of([[0.0, 1.0]], left)
    assert (good.rate, bad.rate, (good + bad).rate, good.chance) == (100, 0, 50, 50)
    assert (good + bad).by_image == [100, 0] and (good + bad).estimate.low == 0
    middle = np.pad(np.ones((2, 2), bool), 3)
    assert score_maps(None, ["any"], [middle]).rate == 100
