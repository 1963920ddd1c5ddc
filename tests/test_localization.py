"""Likelihood maps against naive loops, on textures whose place is known, and on bad input."""

import pickle
import tracemalloc

import naive_localization as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from sklearn.metrics import precision_recall_curve

import lattice_core as lc
from lattice_tools import evidence, pixel_rates
from lattice_tools.datasets import photograph

TEXTURES = [photograph(name) for name in ("brick", "grass", "camera")]
SMALL = lc.Lattice(cells=2, sizes=(8, 16, 32), stride=2, n_levels=3)


def crops(label, count, side=48):
    return [TEXTURES[label][100 + 30 * n :, 150:][:side, : side + 5] for n in range(count)]


def paper(lattice, groups, **settings):
    return lc.Localizer.from_counts([lattice.count(group) for group in groups], **settings)


def default(groups, **settings):
    labels = np.repeat(range(len(groups)), [len(group) for group in groups])
    return lc.Localizer.fit([image for group in groups for image in group], labels, **settings)


@pytest.fixture(scope="module", params=["paper", "default"])
def model(request):
    groups = [crops(label, 6, 160) for label in range(3)]
    return paper(lc.Lattice(2, stride=2), groups) if request.param == "paper" else default(groups)


@given(st.sampled_from([2, 4]), st.integers(1, 3), st.integers(9, 50), st.integers(9, 50))
def test_the_paper_rule_is_the_sum_over_containing_patches(cells, stride, height, width):
    lattice = lc.Lattice(cells, sizes=(8, 20, 32), stride=stride)
    groups, image = [crops(n, 1, 36) for n in range(3)], TEXTURES[0][95:, 140:][:height, :width]
    label = height % 3
    rest = [picture for n in range(3) if n != label for picture in groups[n]]
    expected = naive.paper_map(lattice, groups[label], rest, image, 0.5)
    found = paper(lattice, groups, smoothing=0.5).likelihood_map(image, label)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-3)
    assert not found[-1].any() and not found[:, -1].any()


def test_both_rules_are_right_across_tiles():
    strip, groups = np.hstack(TEXTURES)[100:134, :1400], [crops(0, 4), crops(1, 3)]
    for image in strip, strip.T.copy():
        expected = naive.paper_map(SMALL, groups[1], groups[0], image)
        np.testing.assert_allclose(paper(SMALL, groups).likelihood_map(image), expected, atol=1e-3)
        table = default(groups, lattice=SMALL).tables[1]
        expected = naive.evidence(SMALL, groups[1], groups[0], image, evidence.contrast)
        found = evidence.gather(table, image, evidence.contrast(image))
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_log_ratios_are_the_discriminativity_and_unseen_bins_add_nothing():
    tables = [SMALL.count(crops(n, 2)) for n in (0, 1)]
    localizer, ratios = lc.Localizer.from_counts(tables), lc.discriminativity(*tables[::-1])
    expected = np.log(ratios.values)[:, None] * [-1, 1]
    np.testing.assert_allclose(localizer.tables[0][ratios.keys], expected, atol=1e-5)
    flat, ramp = np.full((40, 40), 9.0), np.tile(np.arange(40) * 6.0, (40, 1))
    assert not paper(SMALL, [[flat], [ramp]]).likelihood_map(ramp.T).any()


def test_pruning_keeps_the_bins_that_weigh_most():
    tables = [SMALL.count(crops(n, 2)) for n in (0, 1)]
    (full,), (few,) = (lc.Localizer.from_counts(tables, max_bins=n).tables for n in (None, 50))
    weight = (tables[0] + tables[1])[full.keys] * np.abs(full.values[:, 1])
    kept = few.rows(full.keys) >= 0
    assert kept.sum() == 50 and weight[kept].min() >= weight[~kept].max() > 0
    np.testing.assert_array_equal(full[few.keys], few.values)


@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 99))
def test_contrast_is_the_smoothed_mean_gradient(height, width, seed):
    image = np.random.default_rng(seed).uniform(0, 255, (height, width)).astype(np.float32)
    expected = gaussian_filter(naive.mean_gradient(image), 0.75, mode="nearest")
    np.testing.assert_allclose(evidence.contrast(image), expected, rtol=1e-4)


@pytest.mark.parametrize("label", range(3))
def test_pruned_evidence_equals_the_unpruned_loop(label):
    groups, image = [crops(0, 3), crops(1, 4), crops(2, 2)], crops(label, 2, 61)[1].copy()
    rest = [picture for n in range(3) if n != label for picture in groups[n]]
    table = default(groups, lattice=SMALL, floor=0.2).tables[label]
    expected = naive.evidence(SMALL, groups[label], rest, image, evidence.contrast, 0.2)
    assert expected.max() > 0.1
    found = evidence.gather(table, image, evidence.contrast(image))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_chance_is_the_mean_evidence_in_images_left_out():
    lattice, own, rest = lc.Lattice(2, (16,), 2, n_levels=3), crops(2, 3), crops(0, 4)
    means = []
    for n, image in enumerate(rest):
        total = naive.evidence(lattice, own, rest[:n] + rest[n + 1 :], image, evidence.contrast)
        means.append(total.sum() * 16 / len(lattice.patches(image.shape)))
    assert np.mean(means) > 0
    assert default([rest, own], lattice=lattice).chance[1] == pytest.approx(np.mean(means))


def test_spreading_is_a_bilateral_filter():
    random = np.random.default_rng(0)
    values, guide = random.random((20, 25)), random.integers(0, 7, (20, 25)) / 6
    found = evidence.spread(values, guide, fade=False)
    np.testing.assert_allclose(found, naive.bilateral(values, guide, 2.0), atol=1e-3)
    kept = evidence.spread(values, guide) / found
    assert kept[10, 12] == pytest.approx(1)
    assert 0.5 < kept[0, 12] < kept[1, 12] < 1  # the edge keeps its own row, and all on one side


def test_enlarging_puts_a_square_at_its_centre():
    found = evidence.enlarge(np.tile(np.arange(5) * 8 + 3.5, (3, 1)), (17, 37))
    np.testing.assert_allclose(found[:, 4:36], np.tile(np.arange(4, 36), (17, 1)), atol=1e-4)


@pytest.mark.parametrize("label", [0, 1])
def test_a_texture_is_found_where_it_lies(model, label):
    image, mask = TEXTURES[1 - label][:250, :333].copy(), np.zeros((250, 333), bool)
    mask[30:170, 160:310] = True
    image[mask] = TEXTURES[label][-250:, -333:][mask]
    scores = model.likelihood_map(image, label)
    assert scores.shape == image.shape and scores.dtype == np.float32
    assert pixel_rates.equal_rate(pixel_rates.tally(scores, mask)) > 80
    assert np.median(scores[mask]) > 0 > np.median(scores[~mask])


@pytest.mark.parametrize("shape", [(17, 17), (17, 193), (193, 17), (64, 64)])
def test_flat_and_thin_images_get_finite_maps(model, shape):
    for image in np.zeros(shape), TEXTURES[2][: shape[0], : shape[1]]:
        scores = model.likelihood_map(image)
        assert scores.shape == shape and np.isfinite(scores).all()


def test_one_flat_image_a_class_gives_a_map_of_zeros():
    flat = np.full((20, 20), 9.0)
    assert not default([[flat], [flat]]).likelihood_map(TEXTURES[0]).any()


def test_memory_is_a_few_bytes_a_pixel(model):
    image = np.tile(TEXTURES[2], (4, 6))
    model.likelihood_map(image[:99, :99])
    tracemalloc.start()
    model.likelihood_map(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * image.size


def test_threads_do_not_change_the_model_and_max_side_shrinks():
    groups = [crops(0, 4, 90), crops(1, 5, 90)]
    shrunk = [[lc.as_grey(image, 60) for image in group] for group in groups]
    one, three = default(shrunk, threads=1), default(groups, threads=3, max_side=60)
    assert one.tables == three.tables and np.array_equal(one.chance, three.chance)


def test_saving_and_pickling_keep_the_maps(model, tmp_path):
    lc.save(model, tmp_path / "model")
    for copy in lc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert (copy.rule, copy.n_classes) == (model.rule, 3)
        image = crops(1, 1)[0]
        np.testing.assert_array_equal(copy.likelihood_map(image, 2), model.likelihood_map(image, 2))


@pytest.mark.parametrize(
    "damage",
    [
        lambda v: v * np.nan,
        lambda v: v + 1e6,
        lambda v: v[..., :1],
        lambda v: v.reshape(len(v), -1)[:, 0],
        lambda v: v.astype(np.int64),
    ],
)
def test_damaged_scores_are_refused(model, damage):
    tables = [table.with_values(damage(table.values)) for table in model.tables]
    with pytest.raises(ValueError, match="finite float32 scores"):
        lc.Localizer.from_state(model.state() | {"tables": tables})


@pytest.mark.parametrize(
    "change", [{"tables": []}, {"tables": [1, 2]}, {"chance": np.ones(2)}, {"chance": -np.ones(3)}]
)
def test_damaged_states_are_refused(model, change):
    with pytest.raises(ValueError, match="a localizer needs"):
        lc.Localizer.from_state(model.state() | change)


def test_bad_input_names_its_cause(model):
    images, table = crops(0, 2), SMALL.count(crops(0, 1))
    for cause, call in [
        ("from 0 to 2", lambda: model.likelihood_map(images[0], 3)),
        ("from 0 to 2", lambda: model.likelihood_map(images[0], "bike")),
        ("at least 17 x 17", lambda: model.likelihood_map(np.zeros((16, 193)))),
        ("NaN", lambda: model.likelihood_map(images[0] * np.nan)),
        ("two or more classes", lambda: lc.Localizer.fit(images, [0, 0])),
        ("two or more classes", lambda: lc.Localizer.fit([], [])),
        ("none left out", lambda: lc.Localizer.fit(images, [0, 2])),
        ("one label for each", lambda: lc.Localizer.fit(images, [0, 1, 1])),
        ("floor", lambda: lc.Localizer.fit(images, [0, 1], floor=np.nan)),
        ("two or more tables", lambda: lc.Localizer.from_counts([table])),
        ("one patch", lambda: lc.Localizer.from_counts([table, lc.BinTable(SMALL)])),
        ("smoothing", lambda: lc.Localizer.from_counts([table, table], 0)),
        ("max_bins", lambda: lc.Localizer.from_counts([table, table], max_bins=0)),
        ("different", lambda: lc.Localizer.from_counts([table, lc.Lattice(2).count(images)])),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


@given(st.integers(0, 99), st.sampled_from([1, 3000]))
def test_rates_agree_with_sorting_the_pixels(seed, scale):
    random = np.random.default_rng(seed)
    masks = random.random((3, 60, 70)) < 0.3
    scores = scale * (random.normal(size=masks.shape) + masks)
    tallies = [pixel_rates.tally(*pair) for pair in zip(scores, masks)]
    best = np.argsort(-scores, axis=None)[: masks.sum()]
    assert pixel_rates.equal_rate(tallies) == pytest.approx(100 * masks.flat[best].mean(), abs=0.15)
    precision, recall, _ = precision_recall_curve(masks.ravel(), scores.ravel())
    wanted = [0.3, 0.7, 0.95]
    expected = np.interp(wanted, recall[::-1], precision[::-1])
    np.testing.assert_allclose(pixel_rates.precision(tallies, wanted), expected, atol=0.005)


def test_ties_get_the_chance_rate_and_the_bootstrap_draws_whole_images():
    mask = np.arange(100) < 20
    flat = pixel_rates.tally(np.zeros(100), mask)
    assert pixel_rates.equal_rate(flat) == pytest.approx(20)
    np.testing.assert_allclose(pixel_rates.precision(flat, [0.1, 1]), 0.2)
    right, wrong = pixel_rates.tally(mask, mask), pixel_rates.tally(mask[::-1], mask)
    assert set(pixel_rates.resampled_rates([right, wrong], 50)) == {0, 50, 100}
    with pytest.raises(ValueError, match="same shape"):
        pixel_rates.tally(np.zeros(5), mask)
    with pytest.raises(ValueError, match="one pixel of the object"):
        pixel_rates.equal_rate(pixel_rates.tally(mask, mask & False))
    with pytest.raises(ValueError, match="above 0"):
        pixel_rates.precision(flat, 0)
