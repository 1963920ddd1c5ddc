"""The default classifier on pictures as people have them: any size, depth, colour and name."""

import struct
import zlib

import naive_words
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.kernel_ridge import KernelRidge

import lattice_core as lc
from lattice_tools.datasets import photograph, sample
from lattice_tools.estimators import ScaleError, window_counts, word_features
from lattice_tools.estimators.calibration import calibrate
from lattice_tools.estimators.scale import Scale
from lattice_tools.estimators.svms import LeastSquares
from lattice_tools.folders.splits import interleaved_folds
from lattice_tools.preparation import Prepared
from lattice_tools.retrieval.looks import Familiar

KINDS = ["brick", "grass", "gravel"]


def tiles(name, top, side=64, count=6):
    return [
        photograph(name)[top : top + side, 70 * n :][:, :side].astype(np.uint8)
        for n in range(count)
    ]


def zoomed(tile, zoom):
    return np.asarray(Image.fromarray(tile).resize([round(zoom * len(tile))] * 2, Image.LANCZOS))


TRAIN, TEST = ([x for name in KINDS for x in tiles(name, top)] for top in (0, 100))
LABELS = np.repeat(KINDS, 6)


@pytest.fixture(scope="module")
def model():
    return lc.LatticeClassifier().fit(TRAIN, LABELS)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.astype(np.uint16) * 4 + 256,
        lambda x: x.astype(np.uint16) * 16,
        lambda x: np.dstack([x.astype(np.uint16) * 16] * 3),
        lambda x: x / 25500,
        lambda x: 120 + x / 20,
    ],
)
def test_depth_and_exposure_do_not_matter(model, change):
    changed = model.decision_function(map(change, TEST))
    np.testing.assert_allclose(changed, model.decision_function(TEST), atol=0.03)


def test_a_dim_file_of_16_bit_colour_keeps_its_low_bytes(tmp_path):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    colours = np.dstack(TRAIN[::6])
    lines = b"".join(b"\0" + row.tobytes() for row in (4 * colours.astype(">u2")).astype(">u2"))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 64, 64, 16, 2, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")
    (tmp_path / "deep.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + body)
    found, wanted = Prepared(tmp_path / "deep.png"), Prepared(colours)
    np.testing.assert_allclose(found.colour, wanted.colour.astype(int), atol=1)


def test_faint_texture_beside_a_strong_mark_is_learnt():
    def faint(tile):
        return np.pad(120 + tile / 16, 2, constant_values=(1.5, 255)).astype(np.float32)

    fitted = lc.LatticeClassifier(maps=None).fit(map(faint, TRAIN), LABELS)
    assert fitted.vocabulary_.words_[0].lattice.homogeneity < 2
    assert fitted.score(list(map(faint, TEST)), LABELS) > 0.8


def test_training_without_texture_says_so():
    dim = [x.astype(np.uint16) * 4 for x in TRAIN]
    with pytest.raises(ValueError, match="found no texture"):
        lc.LatticeClassifier.paper(2).fit(dim, LABELS)


@pytest.mark.parametrize("noise", [0, 1, 3])
def test_a_blank_picture_gets_no_confident_answer(model, noise, caplog):
    blank = np.rint(np.random.default_rng(0).normal(180, noise, (64, 64))).astype(np.uint8)
    assert model.predict_proba([blank]) == pytest.approx(1 / 3)
    assert model.explain(blank).score == 0
    model.predict([blank])
    assert "blank" in caplog.text


def test_blank_pictures_can_be_a_class():
    blanks = [np.full((64, 64), 40 * n, np.uint8) for n in range(6)]
    fitted = lc.LatticeClassifier(maps=None).fit(TRAIN[:6] + blanks, np.repeat(["full", "void"], 6))
    assert fitted.predict([TEST[0], blanks[1] + 7]).tolist() == ["full", "void"]


def test_another_size_is_refused_until_resize_says_what_it_means(model):
    finer, wider = zoomed(TEST[7], 4), photograph("gravel")[200:400, :200]
    for picture in finer, zoomed(TEST[7], 0.5):
        with pytest.raises(ScaleError, match="learnt from 64 x 64.*resize=True"):
            model.predict([picture])
    try:
        assert model.set_params(resize=True).predict([finer]) == "grass"
        assert model.likelihood_map(finer[:, :200]).shape == (256, 200)
        assert model.set_params(resize=False).predict([wider]) == "gravel"
    finally:
        model.set_params(resize="auto")


def test_a_class_of_larger_files_does_not_teach_its_size():
    mixed = [zoomed(x, 3) for x in TRAIN[:6]] + TRAIN[6:]
    with pytest.raises(ScaleError, match="'brick' are 3.0 times as wide.*--resize"):
        lc.LatticeClassifier().fit(mixed, LABELS)
    fitted = lc.LatticeClassifier(resize=True, maps=None).fit(mixed, LABELS)
    assert fitted.predict([TEST[0], zoomed(TEST[7], 3)]).tolist() == ["brick", "grass"]


@pytest.mark.parametrize(
    ("sides", "resized", "area"),
    [
        ([200, 200, 150, 200], False, 175**2),
        ([3000, 3000, 4000, 4000], True, 640 * 480),
        ([100, 500, 120, 480], True, 300**2),
    ],
)
def test_cameras_and_mixed_sizes_are_resized(sides, resized, area):
    scale = Scale.learn(np.transpose([sides, sides]), np.array([0, 0, 1, 1]), "auto", limit=True)
    assert (scale.resized, scale.area) == (resized, area)


def test_large_pictures_get_longer_strides_and_weightier_patches():
    pictures = [photograph(name) for name in KINDS]
    fitted = lc.LatticeClassifier(n_words=50, maps=None).fit(pictures, KINDS)
    assert fitted.vocabulary_.words_[0].lattice.stride == 4
    assert [fitted.survey_.scale.patch_weight((512, n)) for n in (256, 512, 1024)] == [4, 4, 2]


def test_one_class_of_small_pictures_does_not_set_the_size():
    sides, labels = np.repeat([100, 300, 320], 2), np.repeat([0, 1, 2], 2)
    assert Scale.learn(np.transpose([sides, sides]), labels, True, limit=True).area == 300**2


@pytest.mark.parametrize("groups", [1, 2, 3])
def test_few_groups_still_show_what_is_unfamiliar(groups):
    fitted = lc.LatticeClassifier(maps=None).fit(TRAIN, LABELS, np.arange(18) % groups)
    form = np.where(np.arange(64)[:, None] % 16, 255, np.zeros(64))
    assert fitted.unfamiliar([form]) and fitted.unfamiliar(TEST).mean() < 0.2


def test_a_rare_picture_does_not_make_its_kind_familiar():
    random = np.random.default_rng(0)

    def looks(count, bins):  # no two alike, and so none far from the nearest
        shares = np.pad(
            random.dirichlet(np.ones(bins), (count, 3)), [(0, 0), (0, 0), (0, 256 - bins)]
        )
        return np.rint(255 * np.sqrt(shares)).astype(np.uint8)

    known = np.concatenate([looks(98, 256), looks(2, 100)])
    familiar = Familiar.learn(known, np.arange(100))
    assert np.mean([familiar.is_strange(x) for x in looks(40, 100)]) > 0.9
    assert np.mean([familiar.is_strange(x) for x in [*looks(40, 256), *known[-2:]]]) < 0.1


def test_scores_and_maps_do_not_depend_on_names():
    data, found = sample(), []
    (images, truth), new = data.train.task("cat"), data.test.task("cat")[0][::4]
    for yes, no in ("cat", "no_cat"), ("cat", "background"), ("other", "zz"):
        fitted = lc.LatticeClassifier().fit(images, np.where(truth, yes, no))
        chances = fitted.predict_proba(new)[:, fitted.classes_.tolist().index(yes)]
        found.append(np.append(chances, fitted.likelihood_map(new[0], yes)))
        if no == "no_cat":
            with pytest.raises(ValueError, match="which class is the object"):
                fitted.likelihood_map(new[0])
    np.testing.assert_allclose(found[1:], [found[0]] * 2, atol=1e-4)


def test_a_rare_class_is_found():
    grass = [x for top in range(0, 400, 70) for x in tiles("grass", top, 48)]
    gravel = [x for top in range(0, 400, 70) for x in tiles("gravel", top, 48)]
    fitted = lc.LatticeClassifier(maps=None).fit(grass[:3] + gravel[:30], [1] * 3 + [0] * 30)
    assert fitted.predict(grass[6:]).mean() > 0.8 and fitted.predict(gravel[30:]).mean() < 0.4


def test_predict_takes_only_the_strides_that_were_calibrated(model):
    try:
        assert model.set_params(test_stride=2).score(TEST, LABELS) > 0.85
        with pytest.raises(ValueError, match="test_stride=8.*at most 2"):
            model.set_params(test_stride=8).predict(TEST)
        assert model.decision_function(TEST).shape == (18, 3)
    finally:
        model.set_params(test_stride=1)


def test_colour_is_used_where_it_helps_and_grey_pictures_still_work():
    def tinted(pictures):  # the two halves of gravel differ in colour alone
        tints = np.repeat([[1, 0.9, 0.8], [1, 0.6, 0.6], [0.6, 0.6, 1]], 6, axis=0)
        greys = pictures[:6] + pictures[12:] + [x[::-1] for x in pictures[12:]]
        return [(x[..., None] * tint).astype(np.uint8) for x, tint in zip(greys, tints)]

    labels = np.repeat(["brick", "red", "blue"], 6)
    fitted = lc.LatticeClassifier(maps=None).fit(tinted(TRAIN), labels)
    assert fitted.score(tinted(TEST), labels) == 1 and len(fitted.heads_) == 2
    grey = lc.LatticeClassifier(maps=None, colour=False).fit(tinted(TRAIN), labels)
    np.testing.assert_allclose(
        fitted.decision_function(TEST), grey.decision_function(TEST), atol=0.01
    )


def test_grey_pictures_get_no_colour_lattice_even_in_three_channels(model):
    fitted = lc.LatticeClassifier(maps=None).fit([np.dstack([x] * 3) for x in TRAIN], LABELS)
    assert np.array_equal(fitted.decision_function(TEST), model.decision_function(TEST))


def test_rotate_makes_quarter_turns_alike():
    turned = [np.rot90(x) for x in TEST]
    fitted = lc.LatticeClassifier(rotate=True).fit(TRAIN, LABELS)
    assert fitted.score(turned, LABELS) > 0.85
    np.testing.assert_allclose(
        fitted.decision_function(turned), fitted.decision_function(TEST), atol=0.2
    )
    upright = fitted.likelihood_map(TEST[0], "brick")
    sideways = fitted.likelihood_map(turned[0], "brick")  # its grid of patches lies otherwise
    assert np.corrcoef(sideways.ravel(), np.rot90(upright).ravel())[0, 1] > 0.9
    assert all(x.pull[0] == x.pull[1] and x.centre == (0, 0) for x in fitted.localizer_.priors)


@settings(max_examples=10)
@given(st.booleans(), st.integers(0, 17))
def test_turned_words_agree_with_a_loop(mirror, number):
    lattice, image = lc.Lattice(2, (16,), 4, n_levels=3), TRAIN[number]
    words = lc.LatticeVocabulary(lattice, 10**6, "", "common", mirror, rotate=True)
    orbits = {}
    for key in lattice.quantize(image):
        faces = [key, lattice.mirror(key)][: 1 + mirror]
        least = min(lattice.turn(face, n).item() for face in faces for n in range(4))
        orbits[least] = orbits.get(least, 0) + 1
    assert sorted(words.fit_transform([image]).data) == sorted(orbits.values())


@settings(max_examples=10)
@given(st.integers(0, 17), st.integers(20, 64))
def test_a_bag_agrees_with_a_loop(number, height):
    lattice, image = lc.Lattice(2, (16,), 3), TEST[number][:height]
    words = lc.LatticeVocabulary(lattice, 300, "", "common").fit(TRAIN[::6])
    bag = words.finder().bag(words.reader().prepare(image), regions=4)
    expected = np.array(naive_words.word_counts(*words.words_, image, False))
    assert np.array_equal(bag.words, np.flatnonzero(expected))
    assert np.array_equal(bag.counts.sum(axis=(1, 2)), expected[bag.words])


def test_probabilities_follow_the_scores_and_the_hit_rate(model):
    chances = model.predict_proba(TEST)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(model.classes_[chances.argmax(axis=1)], model.predict(TEST))
    assert abs(chances.max(axis=1).mean() - model.score(TEST, LABELS)) < 0.2
    assert not hasattr(lc.LatticeClassifier.paper(), "predict_proba")


def test_calibration_recovers_the_true_log_odds():
    labels = np.repeat([0, 1], [20_000, 2000])
    scores = np.random.default_rng(0).normal(3 + labels, 0.5)[:, None]
    thresholds, slope, _ = calibrate(scores, labels)
    assert (thresholds[0], slope) == pytest.approx((3.5, 1 / 0.5**2), rel=0.05)


@given(st.integers(0, 2**32))
def test_leave_one_out_agrees_with_refitting(seed):
    points, labels = np.random.default_rng(seed).normal(size=(6, 4)), np.arange(6) % 2
    ridge = KernelRidge(alpha=0.1, kernel="poly", degree=1, gamma=1, coef0=1)
    ridge.fit(points[1:], 2 * labels[1:] - 1)
    svms = LeastSquares(points @ points.T, labels, 10)
    found = svms.held_out_scores(np.array([0, 1, 2, 3, 4, 4]))
    assert found[0, 0] == pytest.approx(ridge.predict(points[:1])[0])
    ridge.fit(points[:4], 2 * labels[:4] - 1)
    assert found[4:, 0] == pytest.approx(ridge.predict(points[4:]))
    assert svms.duals_from(np.arange(6) < 4).ravel() == pytest.approx([*ridge.dual_coef_, 0, 0])


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 8)), min_size=1))
def test_a_group_stays_in_one_fold(rows):
    labels, groups = np.transpose(rows)
    folds = interleaved_folds(labels, groups, 3)
    assert len(set(zip(groups, folds))) == len(set(groups))


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("count", [12, 18])
def test_an_explanation_adds_up_to_the_score(windows, count):
    fitted = lc.LatticeClassifier(windows=windows, maps=None).fit(TRAIN[:count], LABELS[:count])
    scene = np.hstack([TEST[0][:, :32], TEST[6]])
    why, score = fitted.explain(scene, "brick"), fitted.decision_function([scene])[0]
    assert why.score == pytest.approx(-score if count == 12 else score[0])
    for parts in why.contributions, why.evidence:
        assert parts.sum() + why.intercept == pytest.approx(why.score, abs=1e-5)
    assert why.evidence[:, :32].mean() > why.evidence[:, 32:].mean()
    assert len(why.patches(why.words[0])) == fitted.vocabulary_.transform([scene])[0, why.words[0]]
    assert why._repr_png_().startswith(b"\x89PNG")
    assert fitted.explain(scene).label == fitted.predict([scene])[0]


def test_the_score_is_the_formula_of_the_book():
    fitted = lc.LatticeClassifier(windows=True, maps=None, place=False, direction=False)
    fitted.fit(TRAIN, LABELS)
    regions, sizes = (
        next(fitted.vocabulary_.map_counts(np.asarray, TEST, regions=4)),
        fitted.vocabulary_.sizes_,
    )
    views = [word_features(window_counts(regions, side), sizes) for side in (4, 3, 2)]
    scores = np.mean([(view @ fitted.coef_.T).max(axis=0) for view in views], axis=0)
    np.testing.assert_allclose(
        fitted.decision_function(TEST[:1])[0], scores + fitted.intercept_, atol=1e-4
    )
