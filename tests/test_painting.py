import tracemalloc

import naive_painting as naive
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.linear_model import Lasso, Ridge

import lattice_core as lc
from lattice_tools.cli import main
from lattice_tools.datasets import photograph, photograph_path
from lattice_tools.inversion import (
    WORDS,
    Canvas,
    Hog,
    NetworkInverter,
    PairedDictionary,
    RidgeInverter,
    correlation,
    integrate,
    invert,
    paint,
    resize,
    sample,
    stretch,
)
from lattice_tools.inversion.inverters import lasso

METHODS = ["gradient", "average"]


@pytest.fixture(scope="module")
def camera():
    return photograph("camera", 256)


@pytest.fixture(scope="module")
def pairs():
    random = np.random.default_rng(0)
    descriptors = random.random((1500, 6))
    return descriptors, ((descriptors - 0.5) @ random.normal(size=(6, 25))).reshape(-1, 5, 5)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(2, 7), st.integers(0, 12), st.integers(0))
def test_blends_match_naive_ones(rows, columns, size, count, seed):
    random, shape = np.random.default_rng(seed), (rows, columns)
    patches, corners = random.normal(size=(count, 4, 4)), random.integers(-8, 11, (count, 2))
    tiles = resize(patches, size)
    expected = {
        "average": naive.blend(shape, tiles, corners, np.ones((size, size))),
        "gradient": naive.blend_gradients(shape, tiles, corners, 5),
    }
    for blend, picture in expected.items():
        canvas = Canvas(shape, blend, reach=5)
        canvas.add(patches, corners, size)
        np.testing.assert_allclose(canvas.picture(), picture, atol=1e-4)


def test_coverage_counts_the_patches_over_each_pixel():
    canvas = Canvas((2, 4))
    canvas.add(np.ones((2, 2, 2)), [[0, 0], [-1, 1]], 2)
    assert canvas.coverage().tolist() == [[1, 2, 1, 0], [1, 1, 0, 0]]


def test_gradients_restore_the_brightness_that_averaging_loses(camera):
    hog = Hog(32, 8)
    patches = hog.windows(camera).reshape(-1, 32, 32)
    pictures = {}
    for blend in METHODS:
        canvas = Canvas(camera.shape, blend, reach=np.inf)
        canvas.add(patches - patches.mean((1, 2), keepdims=True), hog.patches(camera.shape), 32)
        pictures[blend] = canvas.picture()
    np.testing.assert_allclose(pictures["gradient"], camera - camera.mean(), atol=0.1)
    assert correlation(pictures["average"], camera) < 0.7


def test_integration_undoes_differences():
    picture = np.random.default_rng(0).normal(size=(7, 12))
    restored = integrate(np.diff(picture, axis=0), np.diff(picture, axis=1))
    np.testing.assert_allclose(restored, picture - picture.mean(), atol=1e-5)


def test_resizing_keeps_a_smooth_wave():
    def wave(side):
        return np.tile(3 + np.cos(2 * np.pi * (np.arange(side) + 0.5) / side), (1, side, 1))

    np.testing.assert_allclose(resize(wave(8), 20), wave(20), atol=1e-5)
    np.testing.assert_allclose(resize(wave(20), 8), wave(8), atol=1e-5)


def test_correlation_is_pearsons_and_zero_when_flat():
    a, b = np.random.default_rng(0).random((2, 3, 4, 5))
    expected = [np.corrcoef(x.ravel(), y.ravel())[0, 1] for x, y in zip(a, b)]
    np.testing.assert_allclose(correlation(a, b), expected)
    assert correlation(a[0], np.ones((4, 5))) == 0


def test_samples_pair_each_descriptor_with_its_pixels(camera):
    hog = Hog(24, 8)
    descriptors, patches = sample([camera, camera[:100]], hog, 20)
    assert len(descriptors) == 40
    windows = hog.windows(camera).reshape(-1, 24, 24)
    found = [np.abs(windows - patch).max((1, 2)).argmin() for patch in patches[:20]]
    np.testing.assert_array_equal(hog.describe(camera)[found], descriptors[:20])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(1, 12), st.floats(0.01, 1), st.integers(0))
def test_lasso_matches_scikit_learn(count, penalty, seed):
    random = np.random.default_rng(seed)
    atoms, signals = (random.normal(size=(n, 16)).astype(np.float32) for n in (count, 3))
    peer = Lasso(penalty / 16, fit_intercept=False, positive=True, tol=1e-10, max_iter=10_000)
    expected = peer.fit(atoms.T.astype(float), signals.T).coef_.reshape(3, count)
    np.testing.assert_allclose(lasso(signals, atoms, penalty, 500), expected, atol=1e-3)


def test_ridge_matches_scikit_learn(pairs):
    descriptors, patches = pairs
    pixels = (patches - patches.mean((1, 2), keepdims=True)).reshape(-1, 25)
    expected = Ridge(0.05 * len(pixels)).fit(descriptors, pixels).predict(descriptors)
    guesses = RidgeInverter.fit(descriptors, patches, 0.05).invert(descriptors)
    np.testing.assert_allclose(guesses.reshape(-1, 25), expected, atol=5e-3)


@pytest.mark.parametrize(
    "kind, options",
    [
        (RidgeInverter, {}),
        (PairedDictionary, {"atoms": 24}),
        (NetworkInverter, {"hidden": (64,), "epochs": 40}),
    ],
)
def test_inverters_learn_and_survive_saving(kind, options, pairs, tmp_path):
    descriptors, patches = pairs
    inverter = kind.fit(descriptors[100:], patches[100:], **options)
    guesses = inverter.invert(descriptors[:100])
    assert correlation(guesses, patches[:100]).mean() > 0.8
    assert not inverter.invert(np.zeros((1, 6))).any()
    lc.save(inverter, tmp_path / "model")
    np.testing.assert_array_equal(lc.load(tmp_path / "model").invert(descriptors[:100]), guesses)
    with pytest.raises(ValueError, match="cannot take"):
        inverter.invert(np.ones((1, 7)))
    with pytest.raises(ValueError, match="needs pairs"):
        kind.fit(descriptors, patches[1:])


@pytest.mark.parametrize(
    "kind, state",
    [
        (RidgeInverter, {}),
        (RidgeInverter, {"weights": np.ones((3, 5))}),
        (RidgeInverter, {"weights": np.ones((0, 4))}),
        (RidgeInverter, {"weights": np.full((3, 4), np.nan)}),
        (PairedDictionary, {"atoms": np.ones((2, 3)), "pictures": np.ones((3, 4)), "penalty": 1}),
        (PairedDictionary, {"atoms": np.ones((2, 3)), "pictures": np.ones((2, 4)), "penalty": -1}),
        (NetworkInverter, {"layers": []}),
        (NetworkInverter, {"layers": [np.ones((3, 4)), np.ones((4, 4))]}),
    ],
)
def test_damaged_states_are_refused(kind, state):
    with pytest.raises(ValueError):
        kind.from_state(state)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (16, 193), (131, 45)])
def test_any_shape_is_painted(shape, method, camera):
    for words in None, 32:
        picture = invert(camera[50:, 60:][: shape[0], : shape[1]], words, method)
        assert picture.shape == shape and picture.dtype == np.float32
        assert 0 <= picture.min() <= picture.max() <= 255


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("words", [None, 32])
def test_a_flat_image_stays_flat_without_a_frame(words, method):
    assert np.all(invert(np.full((90, 120), 200, np.uint8), words, method) == 127.5)


def test_zero_padding_does_paint_a_frame():
    picture = paint(
        np.full((128, 128), 200, np.uint8), lc.shipped("inverter"), hog=Hog(64, 8, "zero")
    )
    assert picture[4, 64] > picture[64, 64] + 50


def test_a_small_object_on_a_flat_ground_is_not_burnt_out():
    picture = np.zeros((100, 100))
    picture[0, :3] = 1, 10, 100
    assert len(np.unique(stretch(picture))) == 4


def test_more_words_and_the_default_method_paint_better(camera):
    scores = [[correlation(invert(camera, k, m), camera) for k in (32, None)] for m in METHODS]
    assert np.all(np.diff(scores, axis=1) > 0.05) and np.all(np.diff(scores, axis=0) < -0.05)
    np.testing.assert_array_equal(invert(camera, 32), invert(camera, 32, "gradient"))


def test_bands_join_up_and_memory_stays_below_that_of_the_descriptors(camera):
    hog, inverter = Hog(16, 1), lc.shipped("inverter-ridge")
    image = camera[:200, :200]
    descriptors, canvas = hog.describe(image), Canvas(image.shape)
    canvas.add(inverter.invert(descriptors), hog.patches(image.shape), 16)
    tracemalloc.start()
    picture = paint(image, inverter, hog=hog)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(picture, stretch(canvas.picture()), atol=0.05)
    assert peak < descriptors.nbytes / 2


def test_unknown_choices_are_refused(camera):
    with pytest.raises(ValueError, match="choose from gradient, average"):
        invert(camera, method="best")
    with pytest.raises(ValueError, match="32, 128, 512, 2048"):
        invert(camera, 100)


@pytest.mark.parametrize("words", [None, *WORDS])
def test_the_command_writes_the_librarys_picture(words, tmp_path):
    source, out = photograph_path("coffee"), tmp_path / "out.png"
    arguments = ["invert", str(source), "-o", str(out), "--max-side", "90"]
    result = CliRunner().invoke(
        main, arguments + ([] if words is None else ["--words", str(words)])
    )
    assert result.exit_code == 0, result.output
    np.testing.assert_array_equal(Image.open(out), invert(lc.read_image(source, 90), words).round())


@pytest.mark.parametrize(
    "extra, message", [([], "missing.png"), (["--words", "7"], "2048"), (["-o", "x.y"], ".png")]
)
def test_the_command_names_what_is_wrong(extra, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["invert", "missing.png", "-o", "out.png", *extra])
    assert result.exit_code != 0 and message in result.output
    assert not list(tmp_path.iterdir())


def test_sample_takes_paths_and_pictures_as_well_as_arrays(tmp_path):
    grey = photograph("camera")[100:180, 200:280]
    picture = Image.fromarray(grey.astype(np.uint8))
    picture.save(tmp_path / "a.png")
    expected = sample([grey], Hog(), 20)
    for image in tmp_path / "a.png", str(tmp_path / "a.png"), picture.convert("RGB"):
        assert all(map(np.array_equal, sample([image], Hog(), 20), expected))
    for images, cause in (tmp_path / "a.png", "brackets"), ([], "at least one"):
        with pytest.raises(ValueError, match=cause):
            sample(images, Hog(), 20)
