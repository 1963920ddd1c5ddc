"""Files as cameras and scientific software write them: read rightly."""

import hashlib
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import lattice_core as lc
from lattice_core.images import at_full_depth, shape_of
from lattice_tools.preparation import Prepared

GREY = np.add.outer(np.arange(20) * 3, np.arange(32) * 2).astype(np.uint8)
RGB = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
KINDS = {"u1": 1, "i1": 1, "u2": 257, "i2": 1, "u4": 1, "i4": 1, "f2": 1, "f4": 1, "f8": 1}


def tag(number, kind, count, value):
    return struct.pack("<HHI", number, kind, count) + value.ljust(4, b"\0")


@pytest.mark.parametrize(
    "odd",
    [
        tag(0x011A, 2, 3, b"72") + bytes(4),  # a resolution as text
        tag(0x8825, 4, 1, struct.pack("<I", 38))  # a GPS block, with an altitude below zero
        + struct.pack("<IH", 0, 1)
        + tag(6, 10, 1, struct.pack("<I", 56))
        + struct.pack("<Iii", 0, -5, 1),
    ],
)
def test_an_odd_exif_tag_does_not_stop_a_portrait_from_turning(tmp_path, odd):
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tag(0x0112, 3, 1, b"\x06") + odd
    Image.fromarray(GREY).save(tmp_path / "a.jpg", exif=exif, quality=100)
    with Image.open(tmp_path / "a.jpg") as picture:
        for image in tmp_path / "a.jpg", picture:
            np.testing.assert_allclose(lc.as_grey(image), np.rot90(GREY, -1), atol=2)


def test_a_large_colour_profile_and_avif(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png", icc_profile=bytes(2_000_000))
    assert np.array_equal(lc.read_image(tmp_path / "a.png"), GREY)
    Image.fromarray(GREY).save(tmp_path / "a.avif", quality=100)
    np.testing.assert_allclose(lc.read_image(tmp_path / "a.avif"), GREY, atol=2)


@pytest.mark.parametrize(("bits", "row", "white"), [(2, b"\x1b", 3), (4, b"\x01\x23", 15)])
def test_transparency_in_a_shallow_png(tmp_path, bits, row, white):
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 4, 1, bits, 0, 0, 0, 0),
        b"tRNS": b"\0\x01",
        b"IDAT": zlib.compress(b"\0" + row),
        b"IEND": b"",
    }
    content = b"".join(
        struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        for name, body in chunks.items()
    )
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + content)
    assert lc.read_image(tmp_path / "a.png").tolist() == [[0, 255, 510 / white, 765 / white]]


def test_a_deep_pgm_as_a_pillow_image(tmp_path):
    Image.fromarray(257 * GREY.astype(np.uint16)).save(tmp_path / "a.pgm")
    with Image.open(tmp_path / "a.pgm") as picture:
        np.testing.assert_allclose(lc.as_grey(picture), GREY, atol=1e-3)


@pytest.mark.parametrize(("compression", "big"), [(None, True), ("lzw", False)])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", ["minisblack", "miniswhite", "contig", "separate"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_tiff_is_misread(tmp_path, kind, layout, order, compression, big):
    pixels = GREY.astype(kind) * KINDS[kind]
    options = {"photometric": layout}
    if layout == "miniswhite":
        kind = "i2" if kind == "i1" else kind  # a signed byte cannot hold white
        pixels = (255 - GREY.astype(int)).astype(kind) * KINDS[kind]
    if layout in ("contig", "separate"):
        pixels = np.stack([pixels] * 3, axis=-1 if layout == "contig" else 0)
        options = {"photometric": "rgb", "planarconfig": layout}
    tifffile.imwrite(
        tmp_path / "a.tif", pixels, byteorder=order, compression=compression, bigtiff=big, **options
    )
    np.testing.assert_allclose(lc.read_image(tmp_path / "a.tif"), GREY, atol=1e-3)


PLANES = np.moveaxis(RGB, 2, 0)
FOUR = np.dstack([RGB, GREY // 2])
TIFFS = {
    "three bands": (RGB, {"photometric": "minisblack", "planarconfig": "contig"}),
    "a fourth band": (FOUR, {"photometric": "rgb", "extrasamples": ["unspecified"]}),
    "four grey bands": (FOUR, {"photometric": "minisblack", "planarconfig": "contig"}),
    "channels": (PLANES, {"imagej": True, "metadata": {"axes": "CYX"}}),
    "a stack of channels": (np.stack([PLANES, 0 * PLANES]), {"imagej": True}),
    "channels of stacks": (
        np.stack([PLANES, 0 * PLANES], axis=1),
        {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CZYX"}},
    ),
    "pages": (np.stack([RGB, 0 * RGB]), {"photometric": "rgb"}),
    "tiles": (RGB, {"tile": (16, 16), "compression": "zstd"}),
    "ink": (np.dstack([~RGB, 0 * GREY]), {"photometric": "separated"}),
}


@pytest.mark.parametrize("name", TIFFS)
def test_every_layout_of_a_tiff_gives_the_same_colours(tmp_path, name):
    pixels, options = TIFFS[name]
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert np.array_equal(lc.as_colour(tmp_path / "a.tif"), RGB)
    assert shape_of(tmp_path / "a.tif") == GREY.shape


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA", "CMYK", "YCbCr", "LAB", "jpeg"])
def test_a_tiff_from_pillow_is_read_as_pillow_reads_it(tmp_path, mode):
    picture = Image.fromarray(FOUR if "A" in mode and mode != "LAB" else RGB)
    if mode == "jpeg":
        picture.save(tmp_path / "a.tif", compression=mode, quality=100)
    else:
        (picture := picture.convert(mode)).save(tmp_path / "a.tif")
    np.testing.assert_allclose(lc.as_grey(tmp_path / "a.tif"), lc.as_grey(picture), atol=2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_a_png_is(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(tmp_path / "a.png", exif=exif)
    tifffile.imwrite(tmp_path / "a.tif", RGB, extratags=[(0x0112, "H", 1, orientation)])
    assert np.array_equal(lc.as_colour(tmp_path / "a.tif"), lc.as_colour(tmp_path / "a.png"))


def test_a_thumbnail_before_the_picture_is_passed_over(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RGB[::4, ::4], subfiletype=1)
        file.write(RGB)
    assert np.array_equal(lc.as_colour(tmp_path / "a.tif"), RGB)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_bad_exif_does_not_make_a_picture_damaged(tmp_path, suffix):
    options = {"exif": b"Exif\0\0" + bytes(40), "dpi": (72, 72), "quality": 100}
    Image.fromarray(GREY).save(tmp_path / f"a.{suffix}", **options)
    np.testing.assert_allclose(Prepared(tmp_path / f"a.{suffix}", stretch=False).grey, GREY, atol=2)


def test_ten_bits_of_colour_are_kept(tmp_path):
    deep = 4 * np.dstack([0 * GREY, GREY, GREY]).astype(np.uint16)
    (tmp_path / "a.ppm").write_bytes(b"P6 32 20 65535\n" + deep.astype(">u2").tobytes())
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    (tmp_path / "b.png").write_bytes(imagecodecs.png_encode(np.dstack([deep, ~deep[..., 0]])))
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(deep, 2, 0), imagej=True)
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(257 * at_full_depth(path), deep, atol=0.01)
        assert not Prepared(path).blank


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_a_white_shape_on_transparency_is_laid_over_black(tmp_path, mode):
    shape = np.where(GREY > 60, 255, 0).astype(np.uint8)
    Image.fromarray(np.dstack([shape] * 4)).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(lc.read_image(tmp_path / "a.png"), shape)
    assert np.array_equal(lc.as_colour(tmp_path / "a.png")[..., 0], shape)


FULL = np.rint(GREY * (255 / GREY.max())).astype(np.uint8)
MEASURED = {
    "twelve bits": ((FULL * (4095 / 255)).round().astype("u2"), {"bitspersample": 12}),
    "six bits": (FULL >> 2, {"bitspersample": 6}),
    "CT": (FULL.astype("i2") * 8 - 1000, {}),
    "counts": (FULL.astype("f4") * 16, {}),
    "wide counts": (FULL.astype("u4") * 70_000 + 5, {}),
    "reflectance": (FULL / 200, {}),
    "five bands": (np.dstack([FULL] * 5), {}),
    "one page for a stack": (
        np.stack([FULL] * 3),
        {"imagej": True, "truncate": True, "metadata": {"axes": "CYX"}},
    ),
}


@pytest.mark.parametrize("name", MEASURED)
def test_a_tiff_is_read_on_its_own_scale(tmp_path, name):
    pixels, options = MEASURED[name]
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert shape_of(tmp_path / "a.tif") == FULL.shape
    np.testing.assert_allclose(lc.read_image(tmp_path / "a.tif"), FULL, atol=3)


def test_each_file_of_a_microscope_set_is_read_by_itself(tmp_path):
    images = "".join(
        f'<Image ID="Image:{n}"><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="32" SizeY="20" '
        f'SizeC="1" SizeZ="1" SizeT="1"><TiffData><UUID FileName="{n}.tif">urn:uuid:{n}</UUID>'
        "</TiffData></Pixels></Image>"
        for n in range(4)
    )
    for n, plane in enumerate(PLANES):
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{n}">{images}</OME>'
        tifffile.imwrite(tmp_path / f"{n}.tif", plane, description=xml, metadata=None)
    for n, plane in enumerate(PLANES):
        assert np.array_equal(lc.read_image(tmp_path / f"{n}.tif"), plane)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "tif"])
def test_the_digest_covers_every_frame(tmp_path, suffix):
    first, second, third = map(Image.fromarray, PLANES)
    clips = {"a": [second, third], "again": [second, third], "b": [second, first], "still": []}
    digests = {}
    for name, rest in clips.items():
        path = tmp_path / f"{name}.{suffix}"
        first.save(path, save_all=True, append_images=rest, lossless=True, description=name)
        digests[name] = Prepared(path).digest
    assert digests["a"] == digests["again"] and len(set(digests.values())) == 3


@pytest.mark.parametrize("name", ["three bands", "channels", "tiles"])
def test_the_digest_of_one_frame_is_that_of_its_pixels(tmp_path, name):
    pixels, options = TIFFS[name]
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert Prepared(tmp_path / "a.tif").digest == hashlib.sha256(RGB.tobytes()).digest()[:8]


@pytest.mark.parametrize(
    ("kind", "gain", "opaque"),
    [("f4", 40, 255), ("f4", 40, 1), ("f4", 1, 1), ("i2", 40, 2**15 - 1), ("u4", 40, 2**32 - 1)],
)
def test_measurements_with_an_opaque_alpha_read_as_without_it(tmp_path, kind, gain, opaque):
    values = (gain * GREY.astype(float)).astype(kind)
    both = np.dstack([values, np.full_like(values, opaque)])
    tifffile.imwrite(tmp_path / "a.tif", both, photometric="minisblack", extrasamples=[2])
    tifffile.imwrite(tmp_path / "b.tif", values)
    with_alpha, without = (lc.read_image(tmp_path / name) for name in ("a.tif", "b.tif"))
    np.testing.assert_allclose(with_alpha, without, atol=0.51)  # alpha is resolved at 8 bits


@pytest.mark.parametrize(
    ("kind", "no_data"), [("f4", "-9999"), ("f4", "-3.4e38"), ("f4", "nan"), ("i2", "-32768")]
)
def test_a_value_for_missing_data_does_not_flatten_the_rest(tmp_path, kind, no_data):
    values = (40 * GREY.astype(float)).astype(kind)
    tifffile.imwrite(tmp_path / "b.tif", values[2:])
    values[:2] = float(no_data)
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(42113, "s", 0, no_data)])
    read = lc.read_image(tmp_path / "a.tif")
    np.testing.assert_allclose(read[2:], lc.read_image(tmp_path / "b.tif"), atol=0.01)
    assert not read[:2].any()
