"""The one way through training: groups, reading once, temporary files, and scikit-learn's ways."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter

import naive_words
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import lattice_core as lc
from lattice_core.images import conversion
from lattice_core.runner import Threads
from lattice_tools._base import spill
from lattice_tools._base.spill import Spill
from lattice_tools.datasets import photograph, photograph_path, sample
from lattice_tools.estimators import reading, training
from lattice_tools.estimators.bags import Bags
from lattice_tools.preparation import Prepared
from lattice_tools.retrieval import fingerprint
from lattice_tools.storage import load_scorer
from lattice_tools.vocabulary import Bag
from lattice_tools.vocabulary.bags import Sparse
from lattice_tools.vocabulary.inputs import Labels, encode_groups

SMALL = lc.Lattice(cells=2, sizes=(8, 16), n_levels=3)


def tiles(name, count, side=48):
    picture = photograph(name).astype(np.uint8)
    return [picture[n // 9 * 50 :, n % 9 * 50 :][:side, :side] for n in range(count)]


TEXTURES, KINDS = tiles("brick", 6) + tiles("grass", 6), np.repeat(["brick", "grass"], 6)


def counted(model, images, labels):
    numbered = Labels.of(labels, len(images), None)
    return training.TrainingSet(model.checked_settings(), images, numbered, Threads(1))


def written(folder, images):
    paths = [folder / f"{n}.png" for n in range(len(images))]
    for path, image in zip(paths, images):
        Image.fromarray(image).save(path)
    return paths


@pytest.mark.parametrize("shifts", [[0, 0, 0], [0, 7, 14]], ids=["exact", "cropped"])
def test_copies_do_not_make_random_labels_look_learnable(shifts):
    originals, labels = tiles("gravel", 24, 64), np.arange(24) // 3 % 2
    images = [x[shift : shift + 48, shift : shift + 48] for shift in shifts for x in originals]
    model = lc.LatticeClassifier(maps=None).fit(images, np.tile(labels, 3))
    assert model.predict_proba(images).max() < 0.9


def test_groups_do_not_make_random_labels_look_learnable():
    random, patients = np.random.default_rng(0), np.arange(72) % 24
    tints = random.uniform(0.2, 1, (24, 3))  # all that a patient's pictures share
    images = [np.uint8(x[..., None] * tints[n]) for n, x in zip(patients, tiles("gravel", 72))]
    labels, model = random.permutation(24)[patients] % 2, lc.LatticeClassifier(maps=None)
    assert model.fit(images, labels, patients).predict_proba(images).max() < 0.9
    assert model.fit(images, labels).predict_proba(images).max() > 0.95


@pytest.mark.parametrize("groups", [[0], [None] * 12, [0.0] * 11 + [np.nan]])
def test_bad_groups_are_named(groups):
    with pytest.raises(ValueError, match="group"):
        lc.LatticeClassifier().fit(TEXTURES, KINDS, groups)


@pytest.mark.parametrize("kind", [np.asarray, list, pd.Series, lambda x: x.tolist()])
def test_dates_are_groups(kind):
    days = np.datetime64("2020-01-01") + np.array([0, 3, 0, 5])
    assert encode_groups(kind(days), 4).tolist() == [0, 1, 0, 2]


def test_pictures_from_a_fixed_camera_are_not_held_out_as_one():
    scene, random = lc.as_grey(photograph("camera"), 96), np.random.default_rng(0)
    frames = (scene + random.normal(0, 2, (36, 96, 96))).clip(0, 255).astype(np.uint8)
    frames[1::2, 8:20, 8:20] += np.uint8(20) * (np.arange(12, dtype=np.uint8) // 2 % 2)
    images, labels = [*frames[:24], *tiles("brick", 3, 96)[::2]], np.arange(26) % 2
    copies = lc.ImageIndex().add(images).copies
    assert len(set(copies.groups())) == 3 and len(set(copies.for_folds(labels))) == 26
    model = lc.LatticeClassifier(maps=None).fit(images, labels)
    assert model.score(frames[24:], labels[:12]) > 0.9


def test_a_class_of_one_group_still_trains():
    model = lc.LatticeClassifier(SMALL, maps=None).fit(TEXTURES, KINDS, groups=KINDS)
    assert model.score(TEXTURES, KINDS) == 1


@settings(max_examples=8)
@given(st.booleans(), st.booleans(), st.sampled_from([4, 500]), st.sampled_from([9, 2**30]))
def test_training_counts_the_words_that_scoring_finds(mirror, rotate, word_images, kept):
    lattices = [SMALL, lc.Lattice(4, (8, 36), n_levels=2), lc.ColourLattice()]
    model = lc.LatticeClassifier(lattices, 300, mirror=mirror, rotate=rotate, maps=None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "WORD_IMAGES", word_images)
        patch.setattr(reading, "_KEPT_BYTES", kept)
        with counted(model, TEXTURES, KINDS) as data:
            for row, stride in (0, 1), (7, 1), (7, 2):
                kept = data.bags.bag(row, stride)
                found = data.finder.bag(Prepared(TEXTURES[row]), 4, stride)
                np.testing.assert_equal(kept, found)


def test_reading_again_in_place_of_keeping_histograms_gives_the_same_model(tmp_path, monkeypatch):
    lc.save(lc.LatticeClassifier().fit(TEXTURES, KINDS), tmp_path / "kept")
    monkeypatch.setattr(reading, "_KEPT_BYTES", 9)
    lc.save(lc.LatticeClassifier().fit(TEXTURES, KINDS), tmp_path / "again")
    assert (tmp_path / "kept").read_bytes() == (tmp_path / "again").read_bytes()


def test_every_second_patch_is_the_same_across_tiles():
    wide = [np.tile(x, (1, 12))[:, 1:] for x in TEXTURES[::6]]
    with counted(lc.LatticeClassifier(SMALL, maps=None), wide, [0, 1]) as data:
        found = data.finder.bag(Prepared(wide[1]), 4, stride=2)
        assert np.array_equal(data.bags.bag(1, stride=2).counts, found.counts)


def test_its_words_are_the_vocabularys_and_are_counted_as_by_a_loop():
    model = lc.LatticeClassifier(SMALL, 200, stretch=False, maps=None)
    (table,) = model.new_vocabulary().fit(TEXTURES).words_
    with counted(model, TEXTURES, KINDS) as data:
        bag = data.bags.bag(3)
        assert data.words.tables == [table]
    expected = np.array(naive_words.word_counts(table, TEXTURES[3], True))
    assert np.array_equal(bag.counts.sum(axis=(1, 2)), expected[expected > 0])


def test_scoring_rows_is_predicting_their_images():
    blank = np.full((48, 48), 90, np.uint8)
    images, labels, rows = [*TEXTURES * 2, blank], [*KINDS, *KINDS, "grass"], np.arange(0, 12, 2)
    with counted(lc.LatticeClassifier(maps=None), images, labels) as data:
        scorer = data.fit(rows, groups=rows)
        (answers,) = data.score([scorer], np.array([1, 7, 24]))
    again = scorer.answers([images[row] for row in answers.rows], Threads(1))
    np.testing.assert_allclose(answers.probabilities, again.probabilities, atol=1e-5)
    assert answers.scores[0] < 0 == answers.scores[2] < answers.scores[1]


@given(st.integers(0, 2**32), st.sampled_from([1, 300, 70_000]))
def test_sparse_counts_come_back(seed, largest):
    random = np.random.default_rng(seed)
    dense = random.integers(-largest, largest + 1, (3, seed % 9), np.int32).clip(0)
    assert np.array_equal(Sparse.of(dense).dense(), dense)
    assert np.array_equal(Sparse.of(dense).places, np.flatnonzero(dense))


@given(st.integers(0, 2**32))
def test_gram_matrices_and_word_weights_agree_with_dense_features(seed):
    random = np.random.default_rng(seed)
    counts, duals = random.integers(0, 3, (5, 7)), random.normal(size=(5, 2))
    bags = Bags(5, [7], ["all"], {}, "sqrt", Spill(), 1)
    for row, own in enumerate(counts):
        words = np.flatnonzero(own).astype(np.int32)
        bags.add(row, Bag(words, [len(words)], own[words, None, None].astype(np.int32), 1))
    features = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1))
    np.testing.assert_allclose(bags.gram(bags.shares, range(5)), features @ features.T, atol=1e-6)
    weights = bags.primal(bags.shares, range(5), duals)
    np.testing.assert_allclose(weights.words, duals.T @ features, atol=1e-5)


def test_a_file_is_decoded_once_but_for_a_few(tmp_path, monkeypatch):
    paths, decoded, decode = written(tmp_path, tiles("gravel", 60)), Counter(), conversion.decode
    monkeypatch.setattr(conversion, "decode", lambda *x: decoded.update(x[:1]) or decode(*x))
    model = lc.LatticeClassifier().fit(paths, np.arange(60) % 2)
    # Some set the homogeneity threshold. At most a third is read twice more for the maps' priors.
    assert len(decoded) == 60 and min(decoded.values()) == 1
    assert decoded.total() <= 60 + training._CONTRAST_IMAGES + 2 * 60 // 3
    decoded.clear()
    model.predict(paths)
    assert set(decoded.values()) == {1}


def test_too_many_images_are_refused_before_any_is_opened():
    with pytest.raises(ValueError, match="over the limit"):
        lc.LatticeClassifier().fit(["absent.png"] * 20_001, np.arange(20_001) % 2, skip=pytest.fail)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("harm", ["cut", "vanished"])
def test_a_file_that_fails_after_its_header_is_skipped(tmp_path, monkeypatch, paper, harm):
    paths, errors, decode = written(tmp_path, TEXTURES), [], conversion.decode
    if harm == "cut":
        os.truncate(paths[11], 900)
    else:  # once the first file has been decoded
        monkeypatch.setattr(conversion, "decode", lambda *x: paths[11].unlink(True) or decode(*x))
    model = lc.LatticeClassifier.paper(2) if paper else lc.LatticeClassifier()
    model.set_params(threads=1).fit(paths, KINDS, skip=errors.append)
    assert ["11.png" in str(error) for error in errors] == [True]
    assert len(model.survey_.fingerprints) == 11 and model.score(TEXTURES, KINDS) == 1


def test_a_tiny_image_takes_little_temporary_space(monkeypatch):
    sizes, close = [], Spill.close
    monkeypatch.setattr(Spill, "close", lambda spill: (sizes.append(spill.nbytes), close(spill)))
    picture = lc.as_colour(photograph_path("astronaut"), 256)
    images = [picture[n // 8 * 32 :, n % 8 * 32 :][:32, :32] for n in range(64)]
    lc.LatticeClassifier(place=False, direction=False).fit(images, np.arange(64) % 2)
    assert 0 < sum(sizes) / 64 < 50_000


def test_a_full_temporary_folder_is_named(monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(spill.pickle, "dump", full)
    with pytest.raises(OSError, match="No space left.*TMPDIR") as caught:
        lc.LatticeClassifier(SMALL).fit(TEXTURES, KINDS)
    assert caught.value.filename == tempfile.gettempdir()


@pytest.mark.parametrize(("ground", "thing"), [(1, 2), (2, 1), (-1, 1), ("ok", "flaw")])
def test_cross_val_predict_does_not_turn_the_background_round(ground, thing):
    images, truth = sample().train.task("cat")
    model, folds = lc.LatticeClassifier(windows=True, maps=None), StratifiedKFold(2)

    def chances(labels, background):
        model.set_params(background=background)
        found = cross_val_predict(model, images, labels, cv=folds, method="predict_proba")
        return found[:, np.unique(labels).tolist().index(labels[0])]

    expected = chances(np.where(truth, 1, 0), 0)
    assert not np.allclose(expected, chances(np.where(truth, 0, 1), 0), atol=0.01)
    np.testing.assert_allclose(chances(np.where(truth, thing, ground), ground), expected, atol=1e-4)


@pytest.mark.parametrize("background", [None, "brick", "grass"])
def test_a_blank_picture_gets_the_label_with_the_highest_probability(background):
    model = lc.LatticeClassifier(SMALL, background=background, maps=None).fit(TEXTURES, KINDS)
    blank = [np.zeros((48, 48))]
    assert model.predict_proba(blank) == pytest.approx(0.5)
    winner = model.classes_[model.predict_proba(blank).argmax()]
    assert model.predict(blank) == winner == (background or "brick")


def test_max_side_limits_a_model_that_resizes():
    model, photo = lc.shipped("bike"), photograph_path("motorcycle")
    usual = model.judge().prepare(photo).shape
    assert model.set_params(max_side=2000).judge().prepare(photo).shape == usual
    assert max(model.set_params(max_side=200).judge().prepare(photo).shape) == 200 < max(usual)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_is_decoded_small_and_keeps_its_shape_and_pixels(tmp_path, orientation):
    path, exif = tmp_path / "large.jpg", Image.Exif()
    exif[0x0112] = orientation
    with Image.open(photograph_path("coffee")) as picture:
        picture.resize((2001, 2000)).save(path, exif=exif)
    quick, full = Prepared(path, area=200**2), Prepared(lc.as_colour(path), area=200**2)
    assert quick._decoded.shape[0] < 600 and quick.original_shape == full.original_shape
    assert np.abs(quick.grey - full.grey).mean() < 2
    assert quick.digest == full.digest


def test_a_scorer_gives_the_classifiers_answers_without_scikit_learn(tmp_path):
    model = lc.LatticeClassifier().fit(TEXTURES, KINDS)
    lc.save(model, tmp_path / "model")
    scores = load_scorer(tmp_path / "model").answers(TEXTURES, Threads(1)).scores
    assert np.array_equal(scores[:, 0], model.decision_function(TEXTURES))
    (path,) = written(tmp_path, TEXTURES[:1])
    command = [sys.executable, "-X", "importtime", "-m", "lattice_tools", "predict"]
    done = subprocess.run([*command, tmp_path / "model", path], capture_output=True, text=True)
    assert ",brick," in done.stdout and "sklearn" not in done.stderr


@pytest.mark.parametrize(
    ("name", "label"), [("version-2", None), ("version-3-classifier", "coffee")]
)
def test_a_released_model_keeps_its_answers(tmp_path, name, label):
    saved = os.path.join(os.path.dirname(__file__), "saved")
    expected = np.load(os.path.join(saved, f"{name}.npz"))
    model = lc.load(shutil.copy(os.path.join(saved, f"{name}.lattice"), tmp_path))
    pictures = [lc.as_colour(photograph_path(name))[99:163, 99:163] for name in ("coffee", "brick")]
    lc.save(model, tmp_path / "again")
    for each in model, lc.load(tmp_path / "again"):
        np.testing.assert_allclose(each.predict_proba(pictures), expected["chances"], atol=1e-4)
        np.testing.assert_allclose(
            each.likelihood_map(pictures[0], label), expected["map"], atol=1e-3
        )
    known = lc.as_colour(photograph_path("coffee"))[:64, :64]
    assert np.array_equal(fingerprint(Prepared(known)), model.survey_.fingerprints[0])
