import numpy as np
import pytest

import lattice_core as lc
from lattice_tools import analysis
from lattice_tools.datasets import sample
from lattice_tools.rates import Estimate

LATTICE = lc.Lattice(cells=2)


def table(**counts):
    keys = np.array([[ord(name)] for name in counts], np.uint64)
    return lc.BinTable(LATTICE, keys, list(counts.values()))


def test_the_questions_on_tables_of_a_few_bins():
    train, test = table(a=1, b=6, c=3), table(b=2, d=2)
    assert analysis.emptiness(train) == {"patches": 10, "bins": 3, "once": pytest.approx(100 / 3)}
    found = analysis.frequencies(train, test)
    assert found["counts"].tolist() == [6, 3, 1] and found["top 10,000"] == 1
    assert found["train"].tolist() == [0.6, 0.9, 1] and found["test"].tolist() == [0.5] * 3
    assert analysis.overlap({"x": train, "y": table(b=5, d=5)}) == {"x and y": 0.5}
    best = analysis.winners(train, test, [table(c=1).keys, table(a=1, c=1).keys], count=2)
    assert best["keys"].ravel().tolist() == [ord("c"), ord("b")] and list(best["images"]) == [2, 0]


def test_similarity_counts_the_tails():
    first, second = table(a=50, b=50), table(a=50, c=50)
    found = analysis.similarity({"same": (first, first), "other": (first, second)})
    assert [row["above 20"] for row in found["rows"].values()] == [0, 1]
    assert found["rows"]["other"]["below 0.1"] == 1


def test_spread_is_the_root_of_the_total_variance():
    vectors = np.random.default_rng(0).normal(size=(21, 5))
    labels = np.append(np.arange(20) % 3, 3)
    naive = [np.sqrt(vectors[labels == n].var(axis=0, ddof=1).sum()) for n in range(3)]
    assert analysis.spread(vectors, labels) == pytest.approx([*naive, np.nan], nan_ok=True)


def test_folds_hold_every_image_out_once_however_few():
    held = np.array([~train for train in analysis.folds([0, 0, 1, 1, 1, 1, 1])])
    assert held.shape == (2, 7) and held.sum(axis=0).tolist() == [1] * 7


def test_held_out_scores_learn_a_signal_and_not_noise():
    truth, noise = np.arange(200) % 2 == 0, np.random.default_rng(0).normal(size=(200, 300))
    signal = noise + 0.5 * truth[:, None]
    train = np.arange(200) < 100
    found, guessed = (analysis.held_out_scores(x @ x.T, truth, train, 1) for x in (signal, noise))
    assert np.mean((found > 0) == truth[~train]) > 0.95
    assert 0.35 < np.mean((guessed > 0) == truth[~train]) < 0.65


def test_kmeans_words_count_every_patch():
    lattice, images = lc.Lattice(stride=8), sample().train.paths[::8]
    counts = analysis.KMeansVocabulary(lattice, 5).fit(images).transform(images)
    assert counts.sum(axis=1).tolist() == [len(lattice.patches((160, 160)))] * 4


def test_both_descriptors_exist_for_any_lattice():
    both = analysis.both_descriptors(lc.Lattice(cells=2, sizes=(6, 8, 10)))
    assert (both[4].sizes, both[2].sizes) == ((8, 12), (6, 8, 10))


def test_a_balanced_estimate_weighs_classes_alike_and_pairs_its_draws():
    labels, right = np.repeat([0, 1], [100, 10]), np.arange(110) < 105
    rate = Estimate.balanced(right, labels)
    assert rate.value == 75 and (rate.low, rate.high) == (60, 90)
    assert f"{rate - Estimate.balanced(right, labels):+.0f}" == "+0 (+0 to +0)"


def test_on_masks_tells_the_objects_bins_from_its_place():
    lattice = lc.Lattice(cells=2, sizes=[4])
    stripes = np.tile(np.arange(60) // 2 % 2 * 255, (20, 1))
    left, right = (np.tile(side, (20, 1)) for side in (np.arange(60) < 20, np.arange(60) >= 40))
    images = [stripes * (np.arange(60) < 16), stripes * (np.arange(60) >= 44)]
    blank = lattice.count([0 * stripes])
    choices = {"stripes": analysis.best_bins(lattice.count([stripes]), blank, 1), "blank": blank}
    choices["none"] = lc.BinTable(lattice)
    found = analysis.on_masks(lattice, choices, images, [left, right])
    assert found["stripes"] == {"own mask": [100] * 3, "another's mask": [0] * 3}
    # Centres lie in columns 2 to 57, of which 18 are on either object.
    assert found["all patches"]["own mask"][0] == pytest.approx(100 * 18 / 56)
    assert found["blank"]["own mask"][0] < 10 and found["none"]["own mask"] is None
