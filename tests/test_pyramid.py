"""Place and direction: the pyramid's levels, their kernels, and how training chooses them."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import lattice_core as lc
from lattice_tools.datasets import photograph
from lattice_tools.estimators import gram, linear
from lattice_tools.estimators.pyramid import DESIGNS, levels_of
from lattice_tools.estimators.windows import pooled_counts
from lattice_tools.preparation import Prepared
from lattice_tools.vocabulary.bags import Tally, regroup

SEEDS = st.integers(0, 2**32)


def signs(kind, count, seed):
    """Draw wedges that point left or right, or lamps that lie high or low, on gravel.

    A lamp is as bright as the ground, or large patches would see how near the edge it lies.
    """
    random, images, sides = np.random.default_rng(seed), [], np.resize([-1, 1], count)
    for side in sides:
        top, left = random.integers(0, 440, 2)
        grey = photograph("gravel")[top : top + 64, left : left + 64] // 4 + 100
        (x, y), mask = random.integers(26, 39, 2).tolist(), Image.new("1", (64, 64))
        if kind == "direction":
            corners = [(x - 12 * side, y - 10), (x + 12 * side, y), (x - 12 * side, y + 10)]
            ImageDraw.Draw(mask).polygon(corners, 1)
            images.append(np.where(mask, 255, grey).astype(np.uint8))
        else:
            ImageDraw.Draw(mask).circle((x, 32 + 16 * side), 6, 1)
            tint = np.where(np.asarray(mask)[..., None], [59, -30, 0], 0)
            images.append((grey[..., None] + tint).astype(np.uint8))
    return images, sides


@pytest.fixture(scope="module", params=["direction", "place"])
def case(request):
    kind = request.param
    return kind, lc.LatticeClassifier().fit(*signs(kind, 40, 0)), *signs(kind, 40, 1)


def test_the_defaults_tell_classes_apart_by_it(case, tmp_path):
    kind, model, images, labels = case
    assert model.score(images, labels) >= 0.95
    assert model.choices()[kind].startswith("it counts")
    lc.save(model, tmp_path / "model")
    again = lc.load(tmp_path / "model")
    assert np.array_equal(again.decision_function(images), model.decision_function(images))
    assert model.set_params(test_stride=2).score(images, labels) >= 0.9
    model.set_params(test_stride=1)


def test_explanations_and_maps_follow_it(case):
    _, model, images, labels = case
    why = model.explain(images[1], labels[1])
    assert why.score == pytest.approx(model.decision_function(images[1:2])[0], abs=1e-5)
    for parts in why.contributions, why.evidence:
        assert parts.sum() + why.intercept == pytest.approx(why.score, abs=1e-4)
    masks = [x == 255 if x.ndim == 2 else x[..., 0] > x[..., 1] for x in images[:8]]
    on_sign = [model.likelihood_map(x, 1)[mask].mean() for x, mask in zip(images, masks)]
    assert min(on_sign[1::2]) > max(on_sign[::2])


def test_without_direction_a_mirror_image_scores_alike():
    model = lc.LatticeClassifier(direction=False, maps=None).fit(*signs("direction", 40, 0))
    assert model.choices()["direction"].startswith("ignored")
    assert model.score(*signs("direction", 40, 1)) < 0.8


def test_textures_get_neither_unless_the_user_insists():
    kinds = np.repeat(["brick", "grass"], 8)
    images = [photograph(x)[:60, 30 * n :][:, :60] for n, x in enumerate(kinds)]
    model = lc.LatticeClassifier(maps=None).fit(images, kinds)
    assert model.heads_[0].weights.levels == {} and model.choices()["place"].startswith("ignored")
    model.set_params(place=True, direction=False).fit(images, kinds)
    assert model.choices()["place"] == "it counts how high a word lies"
    model.set_params(place=False, direction=True).fit(images, kinds)
    assert list(model.heads_[0].weights.levels) == ["direction"]


@pytest.mark.parametrize("bad", [{"place": "yes"}, {"direction": True, "rotate": True}])
def test_settings_that_cannot_be_met_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        lc.LatticeClassifier(**bad).fit(*signs("place", 4, 0))


@settings(max_examples=6)
@given(SEEDS, st.sampled_from(["direction", "height", "place"]))
def test_a_level_agrees_with_a_loop(seed, name):
    lattice, (image, _) = lc.Lattice(2, (8,), 2, n_levels=2), signs("direction", 2, seed)[0]
    words = lc.LatticeVocabulary(lattice, 30, "", "common", mirror=True).fit([image]).fitted()
    (table,), design = words.tables, DESIGNS[name]
    expected = Counter()
    for key, (row, column, size) in zip(lattice.quantize(image), lattice.patches(image.shape)):
        if (word := table[min(key, lattice.mirror(key), key=tuple)]) >= 0:
            side = design.directed and key.item() > lattice.mirror(key).item()
            inside = design.cells[:, (row + size // 2) // 16, (column + size // 2) // 16]
            expected.update((word, side, cell) for cell in np.flatnonzero(inside))

    bag = words.finder(None, directed=[30]).bag(Prepared(image, stretch=False), regions=4)
    found = levels_of(words)[name].features(bag.directed, "sqrt")
    shares = {
        (found.words[row] >> 1, bool(found.words[row] & 1), cell): found.values[row, cell] ** 2
        for row, cell in np.argwhere(found.values)
    }
    assert shares == pytest.approx({key: n / expected.total() for key, n in expected.items()})
    assert len(np.unique(found.columns)) == found.columns.size


@given(SEEDS, st.integers(1, 3))
def test_a_tally_agrees_with_a_loop(seed, stride):
    rows, columns = range(2, 14, 2), range(6, 20, 2)
    bins = np.random.default_rng(seed).integers(-1, 5, (len(rows), len(columns)))
    tally, expected = Tally(2, 5), Counter()
    tally.add((4, rows, columns), bins, (20, 24), stride)
    for (i, j), found in np.ndenumerate(bins):
        if rows[i] % (2 * stride) == columns[j] % (2 * stride) == 0:
            expected[found, (rows[i] + 2) // 10 * 2 + (columns[j] + 2) // 12] += 1
    counted = {(tally.bins[i], j): n for (i, j), n in np.ndenumerate(tally.counts) if n}
    assert counted == expected


@given(SEEDS)
def test_regrouping_and_pooling_agree_with_numpy(seed):
    random = np.random.default_rng(seed)
    words, counts = random.integers(-1, 8, 9, np.int32), random.integers(0, 9, (9, 16), np.int32)
    present, sums = regroup(words, counts, 6)
    assert present.tolist() == sorted({*words} & {*range(6)})
    assert sums.tolist() == [counts[words == word].sum(axis=0).tolist() for word in present]
    cells, grids = DESIGNS["place"].cells, counts.reshape(9, 4, 4)
    assert np.array_equal(
        pooled_counts(grids, cells, 2), 2 * np.einsum("wyx,cyx->cw", grids, cells)
    )


@given(SEEDS, st.integers(0, 600))
def test_products_agree_with_numpy(seed, count):
    random = np.random.default_rng(seed)
    columns, weights = random.integers(0, 50, count, np.int32), random.random((50, 3), np.float32)
    features = random.random((2, count), np.float32)
    found = linear._products(columns, features, weights)
    np.testing.assert_allclose(found, features @ weights[columns], rtol=1e-4)


@settings(max_examples=10)
@given(SEEDS, st.integers(1, 150), st.sampled_from([40, 10**6]), st.integers(1, 2))
def test_a_gram_matrix_agrees_with_dense_rows(seed, count, chunk, threads):
    dense = np.random.default_rng(seed).normal(size=(count, 20)).clip(0).astype(np.float32)

    def load(row):
        return np.flatnonzero(dense[row]).astype(np.int32), dense[row][dense[row] > 0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gram, "_CHUNK", chunk)
        found = gram.gram_matrix(load, range(count), 20, threads)
    np.testing.assert_allclose(found, dense @ dense.T, atol=1e-4)
