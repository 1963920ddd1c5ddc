"""Reading in colour, the colour descriptor, and its way through the rest of the library."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lattice_core as lc
from lattice_core.extraction import grid

RGB = np.random.default_rng(0).integers(0, 256, (30, 37, 3), np.uint8)

lattices = st.builds(
    lc.ColourLattice,
    cells=st.sampled_from([1, 2, 4]),
    sizes=st.sampled_from([[4], [8, 20]]),
    stride=st.integers(1, 3),
    n_levels=st.sampled_from([3, 15, 31]),
    brightness=st.booleans(),
)


def test_every_form_of_a_picture_gives_the_same_colours(tmp_path):
    picture, exif = Image.fromarray(RGB), Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    picture.save(tmp_path / "plain.png")
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "turned.png", exif=exif)
    arrays = RGB, RGB / 255, RGB * np.uint16(257), RGB.astype(int), np.asfortranarray(RGB)
    for image in *arrays, picture, picture.convert("RGBA"), *tmp_path.iterdir():
        colours = lc.as_colour(image)
        assert colours.dtype == np.uint8 and colours.flags.c_contiguous
        np.testing.assert_array_equal(colours, RGB)


def test_grey_gets_equal_channels_and_transparency_is_white(tmp_path):
    grey = RGB[:, :, 0]
    Image.fromarray(grey * np.uint16(257)).save(tmp_path / "deep.png")
    for image in grey, grey / 255, grey[:, :, None], tmp_path / "deep.png":
        np.testing.assert_array_equal(lc.as_colour(image), np.dstack([grey] * 3))
    clear_and_solid = np.array([[[200, 0, 0, 0], [200, 0, 0, 255]]], np.uint8)
    assert lc.as_colour(clear_and_solid).tolist() == [[[255, 255, 255], [200, 0, 0]]]


def test_colour_shrinks_to_the_shape_that_grey_does():
    assert lc.as_colour(RGB, 20).shape == (*lc.as_grey(RGB, 20).shape, 3) == (16, 20, 3)


@given(lattices)
def test_descriptors_keys_and_counts_match_the_naive_ones(lattice):
    boxes = naive.patches(lattice, RGB.shape)
    descriptors = lattice.describe(RGB, boxes)
    np.testing.assert_allclose(descriptors, naive.colours(lattice, RGB, boxes), atol=1e-6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "_TILE", 7)
        keys, table = lattice.quantize(RGB), lattice.count([RGB])
    np.testing.assert_array_equal(lattice.levels(keys), np.floor(lattice.n_levels * descriptors))
    assert table == lc.BinTable(lattice, *np.unique(keys, axis=0, return_counts=True))


def test_without_brightness_a_grey_picture_fills_the_middle_bin():
    lattice = lc.ColourLattice(n_levels=15, brightness=False)
    assert lattice.levels(lattice.count([RGB[:, :, 0]]).keys).tolist() == [[7, 7]]


def test_a_classifier_tells_apart_colours_that_are_the_same_grey(tmp_path):
    red, green = (np.full((40, 40, 3), rgb, np.uint8) for rgb in ([200, 50, 50], [50, 126, 50]))
    assert np.array_equal(lc.as_grey(red), lc.as_grey(green))
    both = lc.LatticeClassifier([lc.ColourLattice(), lc.Lattice(2)])
    paper = lc.LatticeClassifier.paper(lattice=lc.ColourLattice())
    for model in both, paper:
        lc.save(model.fit([red, green], ["red", "green"]), tmp_path / "model")
        assert lc.load(tmp_path / "model").predict([green, red]).tolist() == ["green", "red"]
    scores = paper.likelihood_map(np.hstack([red, green]), "red")
    assert scores[20, 20] > 0 > scores[20, 60]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lc.ColourLattice(cells=3), "cells"),
        (lambda: lc.ColourLattice(cells=4, sizes=[6]), "sizes"),
        (lambda: lc.ColourLattice(n_levels=257), "n_levels"),
        (lambda: lc.ColourLattice(brightness="no"), "brightness"),
        (lambda: lc.ColourLattice().quantize(RGB[:2]), "at least 3 x 3"),
        (lambda: lc.as_colour(RGB * np.nan), "NaN"),
        (lambda: lc.Localizer.fit([RGB, RGB], [0, 1], lattice=lc.ColourLattice()), "a Lattice"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
