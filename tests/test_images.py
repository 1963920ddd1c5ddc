"""The same picture gives the same grey array, or a message that names the file and the cause."""

import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from PIL import Image

import lattice_core as lc
from lattice_tools.datasets import photograph_path
from lattice_tools.folders import image_files

with Image.open(photograph_path("coffee")) as _coffee:
    COLOUR = _coffee.convert("RGB").reduce(8)
GREY = COLOUR.convert("L")
PIXELS = np.asarray(GREY)
DEEP = PIXELS.astype(np.uint16) * 257


def reread(picture, path, **options):
    picture.save(path, **options)
    return lc.read_image(path)


@pytest.mark.parametrize(
    ("name", "picture", "options"),
    [
        ("colour.png", COLOUR, {}),
        ("16-bit.png", Image.fromarray(DEEP), {}),
        ("16-bit.tif", Image.fromarray(DEEP), {}),
        ("16-bit big-endian.tif", Image.fromarray(DEEP.astype(">u2")), {}),
        ("16-bit.pgm", Image.fromarray(DEEP), {}),
        ("float 0-1.tif", Image.fromarray(PIXELS / np.float32(255)), {}),
        ("float 0-255.tif", GREY.convert("F"), {}),
        ("lzw.tiff", COLOUR, {"compression": "tiff_lzw"}),
        ("cmyk.tif", COLOUR.convert("CMYK"), {}),
        ("palette.png", GREY.convert("P"), {}),
        ("animated.gif", GREY, {"save_all": True, "append_images": [GREY.rotate(180)]}),
        ("opaque.png", COLOUR.convert("RGBA"), {}),
        ("grey and alpha.png", GREY.convert("LA"), {}),
        ("lossless.webp", COLOUR, {"lossless": True}),
        ("UPPER.BMP", COLOUR, {}),
        ("grün 猫.pgm", GREY, {}),
        ("really a png.jpg", COLOUR, {"format": "PNG"}),
    ],
)
def test_lossless_files_agree_exactly(tmp_path, name, picture, options):
    grey = reread(picture, tmp_path / name, **options)
    assert grey.dtype == np.float32 and grey.flags.c_contiguous
    np.testing.assert_array_equal(grey, PIXELS)


@pytest.mark.parametrize(("mode", "progressive"), [("CMYK", False), ("RGB", True), ("L", False)])
def test_jpegs_agree_closely(tmp_path, mode, progressive):
    grey = reread(COLOUR.convert(mode), tmp_path / "a.jpg", quality=98, progressive=progressive)
    assert np.abs(grey - PIXELS).mean() < 1.5


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_palette_is_looked_up(tmp_path, name):
    indexed = COLOUR.quantize(64)
    expected = indexed.convert("RGB").convert("L")
    np.testing.assert_array_equal(reread(indexed, tmp_path / name), expected)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pbm"])
def test_one_bit(tmp_path, name):
    grey = reread(Image.fromarray(PIXELS > 99), tmp_path / name)
    np.testing.assert_array_equal(grey, 255 * (PIXELS > 99))


def test_transparency_lies_over_white(tmp_path):
    alpha = np.resize(np.uint8([0, 128, 255]), PIXELS.shape)
    expected = 255 + (PIXELS - 255.0) * alpha / 255
    for layers in np.dstack([PIXELS, alpha]), np.dstack([COLOUR, alpha]):
        grey = reread(Image.fromarray(layers), tmp_path / "a.png")
        np.testing.assert_allclose(grey, expected, atol=0.51)
        np.testing.assert_array_equal(lc.as_grey(layers), grey)
    key = int(PIXELS[0, 0])
    for picture, clear in (GREY.convert("P"), key), (Image.fromarray(DEEP), 257 * key):
        grey = reread(picture, tmp_path / "keyed.png", transparency=clear)
        np.testing.assert_array_equal(grey, np.where(key == PIXELS, 255, PIXELS))


@pytest.mark.parametrize("name", ["phone.jpg", "a.tif", "a.png", "a.webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation_is_applied_once(tmp_path, name, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {} if name == "a.tif" else {"quality": 98}
    grey = reread(Image.fromarray(np.rot90(PIXELS, turns)), tmp_path / name, exif=exif, **options)
    assert grey.shape == PIXELS.shape and np.abs(grey - PIXELS).mean() < 1.5


@pytest.mark.parametrize(
    "image",
    [
        PIXELS,
        DEEP,
        DEEP.astype(">u2"),
        PIXELS.astype(np.int64),
        PIXELS / 255,
        PIXELS / np.float32(255),
        PIXELS.astype(float),
        PIXELS[:, :, None],
        np.asarray(COLOUR),
        np.asarray(COLOUR) / 255,
        np.asarray(COLOUR).astype(np.uint16) * 257,
        np.asfortranarray(COLOUR),
        np.asfortranarray(PIXELS, np.float32),
        np.repeat(PIXELS, 2, axis=1).astype(np.float32)[:, ::2],
        np.broadcast_to(PIXELS.astype(np.float32), PIXELS.shape),  # read-only
        COLOUR,
    ],
)
def test_arrays_give_the_same_picture_and_keys(image):
    np.testing.assert_array_equal(lc.as_grey(image), PIXELS)
    keys = lc.Lattice().quantize(image)
    assert keys.any()
    np.testing.assert_array_equal(keys, lc.Lattice().quantize(PIXELS))


def test_bool_is_black_and_white():
    np.testing.assert_array_equal(lc.as_grey(PIXELS > 99), 255 * (PIXELS > 99))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (PIXELS / 127 - 1, "negative"),
        (np.where(PIXELS > 99, np.nan, 0.5), "NaN"),
        (np.where(PIXELS > 99, np.inf, 0.5), "infinite"),
        (PIXELS / 200, "ambiguous"),
        (PIXELS.astype(np.uint16), "ambiguous"),
        (DEEP.astype(float), "rescale"),
        (DEEP.astype(np.int32), "rescale"),
        (PIXELS.astype(complex), "complex"),
        (np.transpose(np.asarray(COLOUR)), "shape"),
        (PIXELS[0], "shape"),
        (PIXELS[:0], "non-empty"),
        (None, "a path or"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), "80,000,000"),
    ],
)
def test_unclear_arrays_are_refused(array, cause):
    with pytest.raises(ValueError, match=cause):
        lc.as_grey(array)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    hnp.arrays(np.uint8, (3, 4), elements=st.integers(0, 3))
    | hnp.arrays(float, (3, 4), elements=st.floats(0, 0.02))
    | hnp.arrays(float, (3, 4, 3), elements=st.floats(0, 1)),
    st.sampled_from([None, 2]),
)
def test_converting_twice_changes_nothing_however_dark(array, max_side):
    once = lc.as_grey(array, max_side)
    np.testing.assert_array_equal(lc.as_grey(once, max_side), once)


def test_a_nearly_black_file_is_not_stretched_to_white(tmp_path):
    grey = reread(Image.fromarray(PIXELS // 128), tmp_path / "night.png")
    assert lc.as_grey(grey).max() <= 1


def test_max_side_shrinks_and_never_enlarges():
    assert lc.as_grey(PIXELS, 30).shape == (20, 30)
    assert lc.as_grey(PIXELS.T, 30).shape == (30, 20)
    assert lc.as_grey(PIXELS, 30).mean() == pytest.approx(PIXELS.mean(), abs=1)
    np.testing.assert_array_equal(lc.as_grey(PIXELS, 500), PIXELS)
    with pytest.raises(ValueError, match="max_side"):
        lc.as_grey(PIXELS, 0)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("suffix", ["jpg", "png", "gif", "bmp", "tif", "webp", "ppm"])
@pytest.mark.parametrize("share", [0, 0.002, 0.6])
def test_truncated_and_empty_files_are_named(tmp_path, suffix, share):
    path = tmp_path / f"broken.{suffix}"
    COLOUR.save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(OSError, match=rf"broken\.{suffix}: .*(damaged|empty)"):
        lc.read_image(path)


def test_a_float_file_with_nan_is_named(tmp_path):
    with pytest.raises(ValueError, match="depth.tif.*NaN"):
        reread(Image.fromarray(np.full((20, 20), np.nan, np.float32)), tmp_path / "depth.tif")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    path = tmp_path / "huge.png"
    GREY.save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(ValueError, match="huge.png.*80,000,000 pixels"):
        lc.read_image(path)


def test_24_megapixels_count_in_bounded_memory(tmp_path):
    path = tmp_path / "large.jpg"
    Image.fromarray(np.tile(PIXELS[:48, :48], (84, 125))).save(path)
    lattice = lc.Lattice(stride=8)
    lattice.count([PIXELS])
    tracemalloc.start()
    table = lattice.count([path])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.total == sum(len(r) * len(c) for _, r, c in lattice.grid((4032, 6000)))
    assert peak < 250e6  # its integral image alone would take 770 MB


def test_strips_constants_and_portraits(tmp_path):
    lattice = lc.Lattice()
    Image.fromarray(np.resize(PIXELS, (16, 193))).save(tmp_path / "strip.png")
    with pytest.raises(ValueError, match="strip.png.*17 x 17"):
        lattice.count([tmp_path / "strip.png"])
    assert len(lattice.count([np.full((40, 40), 0.5)])) == 1
    assert lattice.count([PIXELS, PIXELS.T]).total == 2 * len(lattice.patches(PIXELS.shape))


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_class_folders_as_people_have_them(tmp_path, caplog):
    images = ["böse Katzen/2024/deep/a b.JPG", "böse Katzen/z.heic", "dogs/=1.PnG"]
    touch(tmp_path, *images, ".DS_Store", "README.txt", ".git/a.png", "__MACOSX/dogs/x.png")
    touch(tmp_path, "dogs/._=1.PnG", "dogs/Thumbs.db", "dogs/notes.txt")
    (tmp_path / "dogs" / "loop").symlink_to(tmp_path / "dogs")
    paths = [tmp_path / name for name in images]
    assert image_files(tmp_path) == paths
    assert "2 file(s)" in caplog.text and "README.txt" in caplog.text


def test_a_broken_link_is_listed_so_that_it_gets_reported(tmp_path):
    (tmp_path / "gone.png").symlink_to(tmp_path / "nowhere")
    assert image_files(tmp_path) == [tmp_path / "gone.png"]
