import naive_hog
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lattice_tools.datasets import photograph
from lattice_tools.inversion.hog import Hog


def noise(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(np.float32)


def assert_matches_naive(hog, image, chosen):
    descriptors, corners = hog.describe(image), hog.patches(image.shape)
    assert descriptors.shape == (len(corners), 512)
    for i in np.asarray(chosen) % len(corners):
        pixels = naive_hog.patch(image, *corners[i], hog.size, hog.padding)
        np.testing.assert_allclose(descriptors[i], naive_hog.hog(pixels), atol=1e-5)


@pytest.mark.parametrize("padding", ["zero", "reflect"])
def test_a_photograph_matches_the_naive_version(padding):
    image = photograph("camera")[100:356, 150:406]
    assert_matches_naive(Hog(padding=padding), image, [0, 40, 544, 1088])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(1, 50), st.integers(1, 50)),
    size=st.integers(6, 33),
    stride=st.integers(1, 40),
    padding=st.sampled_from(["zero", "reflect"]),
    seed=st.integers(0, 10**6),
)
def test_any_shape_size_and_stride_matches_the_naive_version(shape, size, stride, padding, seed):
    assert_matches_naive(Hog(size, stride, padding), noise(shape, seed), [0, seed, -1])


def test_the_papers_grid_has_1089_patches():
    corners = Hog().patches((256, 256))
    assert len(corners) == 1089
    assert corners[[0, 1, -1]].tolist() == [[-32, -32], [-32, -24], [224, 224]]


@pytest.mark.parametrize("size, stride", [(16, 16), (15, 15), (64, 8), (7, 3)])
def test_patches_cover_every_pixel(size, stride):
    covered = np.zeros((31, 46), bool)
    for top, left in Hog(size, stride).patches(covered.shape):
        covered[max(top, 0) : top + size, max(left, 0) : left + size] = True
    assert covered.all()


@pytest.mark.parametrize("patches", [1, 40, 10**6])
def test_bands_add_up_to_the_whole(patches):
    hog, image = Hog(20, 3), noise((41, 33))
    bands = list(hog.bands(image, patches))
    assert max(band.shape[0] * band.shape[1] for band in bands) <= max(patches, 12)
    np.testing.assert_array_equal(np.concatenate(bands).reshape(-1, 512), hog.describe(image))


def test_separate_patches_get_the_descriptors_of_the_grid():
    hog, image = Hog(17, 5), noise((30, 22))
    patches = hog.windows(image).reshape(-1, 17, 17)
    np.testing.assert_array_equal(hog.describe_patches(patches), hog.describe(image))
    assert hog.describe_patches(patches[:0]).shape == (0, 512)


@pytest.mark.parametrize("degrees", [0, 40, 180, 300])
def test_a_ramp_votes_for_its_own_direction(degrees):
    y, x = np.indices((64, 64))
    ramp = 128 + x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    for cell in Hog().describe_patches([ramp]).reshape(16, 32):
        assert np.flatnonzero(cell[:27]).tolist() == [degrees // 20, 18 + degrees % 180 // 20]


def test_only_zero_padding_puts_edges_on_a_flat_image():
    flat = np.full((80, 80), 200)
    assert not Hog().describe(flat).any()
    assert Hog(padding="zero").describe(flat).any()


def test_layout_and_type_of_the_array_do_not_matter():
    hog, image = Hog(12, 4), noise((20, 30))
    frozen = image.copy()
    frozen.flags.writeable = False
    for variant in image.astype(np.uint8), np.asfortranarray(image), frozen, image.tolist():
        np.testing.assert_array_equal(hog.describe(variant), hog.describe(image))


@pytest.mark.parametrize(
    "bad", [{"size": 5}, {"size": 64.0}, {"size": 10**6}, {"stride": 0}, {"padding": "wrap"}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Hog(**bad)


@pytest.mark.parametrize(
    "image, cause",
    [(np.zeros((8, 8, 3)), "2-D"), (np.zeros((0, 8)), "1 x 1"), (np.full((8, 8), np.nan), "NaN")],
)
def test_bad_images_are_refused(image, cause):
    with pytest.raises(ValueError, match=cause):
        Hog().describe(image)


def test_patches_of_another_size_are_refused():
    with pytest.raises(ValueError, match="64, 64"):
        Hog().describe_patches(np.zeros((2, 32, 32)))
