import pickle
import tracemalloc

import naive_words
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize
from sklearn.svm import SVC, LinearSVC

import lattice_core as lc
from lattice_tools.datasets import photograph
from lattice_tools.estimators import gram

SMALL = lc.Lattice(cells=2, sizes=(16, 24), stride=2)


def crops(name, left=0):
    """Six crops of different sizes."""
    picture = photograph(name)
    return [picture[70 * n : 70 * n + 50 + 3 * n, left : left + 70 - 2 * n] for n in range(6)]


TRAIN, TEST = (crops("brick", left) + crops("grass", left) for left in (0, 200))
LABELS = ["brick"] * 6 + ["none"] * 6


def small(**changes):
    return lc.LatticeClassifier(**{"lattice": SMALL, "maps": None, "threads": 1} | changes)


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request):
    paper = lc.LatticeClassifier.paper(2, n_words=500)
    return (paper if request.param == "paper" else lc.LatticeClassifier(resize=False)).fit(
        TRAIN, LABELS
    )


@given(st.sampled_from([2, 4]), st.integers(0, 2**32))
def test_mirrored_keys_agree_with_mirrored_levels(cells, seed):
    lattice = lc.Lattice(cells)
    levels = np.random.default_rng(seed).integers(0, 4, (3, lattice.dimensions))
    found = lattice.levels(lattice.mirror(lattice.pack(levels)))
    assert list(map(tuple, found)) == [naive_words.mirrored_levels(row, cells) for row in levels]


def test_a_mirrored_image_has_the_mirrored_keys():
    lattice, image = lc.Lattice(sizes=(16,)), TRAIN[0][:30, :30]
    keys, others = (lattice.quantize(x).reshape(14, 14, 4) for x in (image, image[:, ::-1]))
    assert np.array_equal(lattice.mirror(keys[:, 1:]), others[:, :0:-1])


@pytest.mark.parametrize("mirror", [False, True])
def test_word_counts_agree_with_a_loop(mirror):
    words = lc.LatticeVocabulary(SMALL, 200, "" if mirror else "OSD", mirror=mirror)
    counts = words.fit(TRAIN, LABELS).transform(TEST[:2]).toarray()
    assert counts.any() and counts.shape == (2, len(words.get_feature_names_out()))
    assert counts.tolist() == [naive_words.word_counts(*words.words_, x, mirror) for x in TEST[:2]]


def test_regions_take_patches_by_their_centres():
    words, image = lc.LatticeVocabulary(SMALL, 50, selection="common").fit(TRAIN), TEST[1]
    expected, ids = np.zeros((4, 4, 50), int), words.words_[0][SMALL.quantize(image)]
    for (row, column, size), word in zip(SMALL.patches(image.shape)[ids >= 0], ids[ids >= 0]):
        y, x = 4 * (np.array([row, column]) + size // 2) // image.shape
        expected[y, x, word] += 1
    assert expected.any() and np.array_equal(
        next(words.map_counts(np.asarray, [image], regions=4)), expected
    )


def test_discriminative_words_are_those_of_the_paper():
    ratios = lc.discriminativity(SMALL.count(TRAIN[:6]), SMALL.count(TRAIN[6:]))
    words = lc.LatticeVocabulary(SMALL, 100).fit(TRAIN, LABELS).words_
    assert words == [lc.select_words(ratios, 100)]


def test_common_words_are_in_the_most_images():
    words = lc.LatticeVocabulary(SMALL, 10**6, "", "common").fit_transform(iter(TRAIN))
    images = (words.toarray() > 0).sum(axis=0)
    assert images[0] > images[-1] == 1 and np.all(np.diff(images) <= 0)


@pytest.mark.parametrize("block", [1, 2500, 1 << 20])
def test_the_spilled_svm_is_the_plain_one(block, monkeypatch):
    monkeypatch.setattr(gram, "_CHUNK", block)
    settings = {"n_words": 500, "C": 1, "maps": None}
    model = lc.LatticeClassifier.paper(lattice=SMALL, **settings).fit(TRAIN[1:], LABELS[1:])
    train, test = (
        normalize(model.vocabulary_.transform(x).toarray() ** 0.5) for x in (TRAIN, TEST)
    )
    svm = SVC(kernel="linear", class_weight="balanced").fit(train[1:], LABELS[1:])
    np.testing.assert_allclose(
        model.decision_function(TEST), svm.decision_function(test), atol=5e-3
    )


def test_windows_find_a_small_object_whatever_its_label():
    scene = photograph("grass")[:160, 300:460].copy()
    scene[:70, :70] = photograph("brick")[:70, 300:370]
    whole, windows = (
        small(windows=w, background="none", resize=False).fit(TRAIN, LABELS) for w in (False, True)
    )
    assert windows.decision_function([scene]) < whole.decision_function([scene]) - 0.1
    swapped = small(windows=True, background=False, resize=False).fit(
        TRAIN, [label == "brick" for label in LABELS]
    )
    assert swapped.decision_function([scene]) == -windows.decision_function([scene])


def test_it_classifies_and_maps_either_class(model):
    assert model.predict(TEST).tolist() == LABELS and model.object_ == "brick"
    pair = np.hstack([photograph(name)[:100, 300:400] for name in ("brick", "grass")])
    for label, sign in (None, 1), ("brick", 1), ("none", -1):
        found = sign * model.likelihood_map(pair, label)
        assert found.shape == pair.shape and found[:, :90].mean() > found[:, 110:].mean()
    with pytest.raises(ValueError, match="no class 'car'"):
        model.likelihood_map(pair, "car")


def test_scores_are_finite_without_any_word(model):
    blanks = [np.zeros((50, 17)), np.full((40, 300), 200, np.uint8)]
    assert np.isfinite(model.decision_function(blanks)).all()
    with pytest.raises(ValueError, match="found no texture"):
        clone(model).fit(blanks, [0, 1])


def test_it_survives_pickling_saving_and_any_number_of_threads(model, tmp_path):
    lc.save(model, tmp_path / "model")
    others = [pickle.loads(pickle.dumps(model)), lc.load(tmp_path / "model")]
    for other in *others, clone(model).set_params(threads=3).fit(TRAIN, LABELS):
        assert np.array_equal(other.decision_function(TEST), model.decision_function(TEST))
        assert np.array_equal(other.likelihood_map(TEST[0]), model.likelihood_map(TEST[0]))


def test_a_longer_stride_gives_similar_scores(model):
    dense = model.decision_function(TEST)
    sparse = pickle.loads(pickle.dumps(model)).set_params(test_stride=2).decision_function(TEST)
    assert not np.array_equal(dense, sparse) and np.corrcoef(dense, sparse)[0, 1] > 0.95


@pytest.mark.parametrize("selection", ["common", "discriminative"])
@pytest.mark.parametrize("names", [(7, -1, 3), ("é", "b", "=a")])
def test_three_classes(names, selection):
    train, test = (x + crops("gravel", left) for x, left in [(TRAIN, 0), (TEST, 200)])
    labels = np.repeat(np.array(names, object), 6)
    model = small(selection=selection, maps="default").fit(train, labels)
    assert model.decision_function(test).shape == (18, 3) and model.score(train, list(labels)) == 1
    assert model.predict(test[:6]).tolist() == [names[0]] * 6
    assert np.array_equal(model.likelihood_map(test[0]), model.likelihood_map(test[0], names[0]))


def test_it_works_inside_scikit_learn(tmp_path):
    paths = [tmp_path / f"{n}.png" for n in range(len(TRAIN))]
    for path, image in zip(paths, TRAIN):
        Image.fromarray(image.astype(np.uint8)).save(path)
    pipeline = make_pipeline(lc.LatticeVocabulary(SMALL, 300), Normalizer(), LinearSVC())
    assert cross_val_score(pipeline, paths, LABELS, cv=2, error_score="raise").mean() > 0.7
    search = GridSearchCV(
        small(), {"n_words": [20, 500]}, cv=2, scoring="roc_auc", error_score="raise"
    )
    assert search.fit(np.array(paths, str), LABELS).best_score_ > 0.9
    assert search.best_estimator_.vocabulary_.sizes_ == [search.best_params_["n_words"]]
    assert np.array_equal(search.decision_function(paths), search.decision_function(TRAIN))


def test_memory_grows_by_no_more_than_a_sketch_an_image(monkeypatch):
    monkeypatch.setattr(gram, "_CHUNK", 1 << 15)
    # The levels of the pyramid are tried on a bounded sample, which these images would not fill.
    model, peaks = small(place=False, direction=False).fit(TRAIN, LABELS), []
    for copies in 4, 16:  # a fixed sample of 40 images is also counted at stride 2
        tracemalloc.start()
        model.fit(TRAIN * copies, LABELS * copies)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[1] - peaks[0]) / (12 * len(TRAIN)) < 30_000


def test_a_bad_file_is_reported_before_any_counting(tmp_path, monkeypatch):
    (tmp_path / "broken.jpg").write_text("not a picture")
    monkeypatch.delattr(lc.lattice.ImageLattice, "histogram")
    with pytest.raises(OSError, match="broken.jpg"):
        small().fit([*TRAIN, tmp_path / "broken.jpg"], [*LABELS, "none"])


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        ([], [], "at least one image"),
        (TRAIN, [1] * 12, "two classes"),
        (TRAIN, [0, 1], "one label for each"),
        (TRAIN[:2], [0.5, 1.5], "labels must be"),
        (TRAIN[:2], ["a", None], "row 1 is missing"),
        (TRAIN[0], [0, 1], "brackets"),
        ("photo.jpg", [0], "brackets"),
        ([TRAIN[0], np.zeros((16, 193))], [0, 1], "17 x 17"),
        (["photo.jpg"] * 20_001, [], "over the limit"),
    ],
)
def test_bad_data_is_refused(images, labels, message):
    with pytest.raises(ValueError, match=message):
        lc.LatticeClassifier().fit(images, labels)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("lattice", 4),
        ("n_words", 0),
        ("neighbours", "X"),
        ("neighbours", "OSD"),
        ("selection", "best"),
        ("damping", None),
        ("C", 0),
        ("windows", "yes"),
        ("resize", "yes"),
        ("rotate", "yes"),
        ("colour", "yes"),
        ("stretch", "yes"),
        ("test_stride", 0),
        ("maps", "paper"),
        ("background", "sky"),
        ("max_side", 8),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        small(**{name: value}).fit(TRAIN, LABELS)


def test_use_before_fitting_is_refused():
    for method in small().predict, small().likelihood_map, lc.LatticeVocabulary().transform:
        with pytest.raises(NotFittedError):
            method(TEST)


@pytest.mark.parametrize("name", ["bike", "car", "person"])
def test_shipped_models_are_default_classifiers_of_their_object(name):
    model = lc.shipped(name)
    assert model.get_params() == lc.LatticeClassifier(resize=True).get_params()
    assert model.classes_.tolist() == ["background", name] and model.object_ == name


@pytest.mark.parametrize("missing", [None, float("nan")])
@pytest.mark.parametrize("labels", [["a", "b"], [0, 1]])
def test_a_missing_label_is_named_by_its_row(labels, missing):
    with pytest.raises(ValueError, match="label in row 2 is missing"):
        lc.LatticeClassifier().fit([np.eye(20)] * 3, [*labels, missing])
