"""Files as cameras and scientific software write them: read rightly, or refused by their cause."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

import lattice_core as lc

GREY = np.add.outer(np.arange(20) * 3, np.arange(32) * 2).astype(np.uint8)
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


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", ["minisblack", "miniswhite", "contig", "separate"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_tiff_is_misread(tmp_path, kind, layout, order, compression):
    pixels = GREY.astype(kind) * KINDS[kind]
    options = {"photometric": layout}
    if layout == "miniswhite":
        pixels = (255 - GREY.astype(int)).astype(kind) * KINDS[kind]
    if layout in ("contig", "separate"):
        pixels = np.stack([pixels] * 3, axis=-1 if layout == "contig" else 0)
        options = {"photometric": "rgb", "planarconfig": layout}
    tifffile.imwrite(
        tmp_path / "a.tif", pixels, byteorder=order, compression=compression, **options
    )
    ordinary = kind == "u1" or kind == "u2" and layout in ("minisblack", "contig")
    try:
        np.testing.assert_allclose(lc.read_image(tmp_path / "a.tif"), GREY, atol=1e-3)
    except OSError as error:
        assert (
            not ordinary and "a TIFF with" in str(error) and f"{8 * int(kind[1])}-bit" in str(error)
        )
