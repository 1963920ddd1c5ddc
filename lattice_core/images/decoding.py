"""Open image files: TIFF with tifffile, and the others with Pillow."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

#: The formats that Pillow is asked to read.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "PPM")

#: A decoded file. What Pillow has no mode for is an array, as `as_grey` takes them.
Decoded = Image.Image | np.ndarray

PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # colour profiles can exceed 1 MB

TIFF_MARKS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = 5, 6, 7, 8
_STRETCH = {"L;2": 85, "L;4": 17}  # Pillow stretches these PNGs' greys, but not the transparent one


def decode(path: Path, max_pixels: int, reduction: int = 1) -> Decoded:
    """Return a file's first frame, upright. Over ``max_pixels``, raise DecompressionBombError.

    A JPEG may come up to ``reduction`` times smaller each way, which is much quicker.
    """
    with opened(path) as file:
        if file.peek(4).startswith(TIFF_MARKS):
            from .tiff import main_series, read_tiff  # slow to import

            return _turned(*read_tiff(main_series(file, max_pixels)))
        picture = _header(file, max_pixels)
        if (deep := _deep_colour(picture, file)) is not None:
            return _turned(deep, _orientation(picture))
        if reduction > 1:
            picture.draft(None, (picture.width // reduction or 1, picture.height // reduction or 1))
        stretch = _STRETCH.get(str(picture.tile[0].args), 1) if picture.format == "PNG" else 1
        picture.load()
        if stretch > 1 and "transparency" in picture.info:
            picture.info["transparency"] *= stretch
        return upright(picture)


def stored_shape(path: Path, max_pixels: int) -> tuple[int, int]:
    """Return the rows and columns that a file's header gives, or raise as `decode` would.

    A JPEG's are those of the upright picture. Other formats may keep their orientation at the end.
    """
    with opened(path) as file:
        if file.peek(4).startswith(TIFF_MARKS):
            from .tiff import main_series, picture_shape

            return picture_shape(main_series(file, max_pixels))
        picture = _header(file, max_pixels)
        sideways = isinstance(picture, JpegImageFile) and _orientation(picture) in _SIDEWAYS
        return picture.size if sideways else (picture.height, picture.width)


def encoding_of(path: Path) -> tuple[str, float]:
    """Return a file's format and mode, and for a JPEG the mean step of its quantization."""
    with opened(path) as file:
        if file.peek(4).startswith(TIFF_MARKS):
            return "TIFF", 0
        picture = Image.open(file, formats=FORMATS)
        steps = getattr(picture, "quantization", {}).get(0, [0])
        return f"{picture.format} {picture.mode}", float(np.mean(steps))


def upright(picture: Image.Image) -> Image.Image:
    """Apply the EXIF orientation. Pillow's own way rewrites all tags, and fails on odd ones."""
    picture.load()  # a TIFF turns itself as it loads
    turn = _TURNS.get(_orientation(picture))
    return picture if turn is None else picture.transpose(turn)


@contextmanager
def opened(path: Path) -> Iterator[BufferedReader]:
    """Open a file, and name it in any error from decoding it."""
    with path.open("rb") as file:
        if not file.peek(1):
            raise OSError(f"{path}: the file is empty")
        try:
            yield file
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise Image.DecompressionBombError from None
        except UnidentifiedImageError:
            kinds = "JPEG, PNG, TIFF, WebP, AVIF, GIF, BMP or PNM"
            raise OSError(f"{path}: damaged, or not a {kinds} image") from None
        except NotImplementedError as error:
            raise OSError(f"{path}: cannot read {error}; save it as a PNG") from None
        except Exception as error:  # decoders raise many types on damaged files
            raise OSError(f"{path}: damaged image ({error})") from None


def _header(file: BufferedReader, max_pixels: int) -> ImageFile:
    picture = Image.open(file, formats=FORMATS)
    if picture.width * picture.height > max_pixels:
        raise Image.DecompressionBombError
    return picture


def _orientation(picture: Image.Image) -> int:
    try:
        return int(picture.getexif().get(Tag.Orientation, 1))
    except Exception:  # damaged EXIF raises many types, and leaves the pixels whole
        return 1


def _turned(pixels: Decoded, orientation: int) -> Decoded:
    if orientation not in _TURNS:
        return pixels
    if isinstance(pixels, Image.Image):
        return pixels.transpose(_TURNS[orientation])
    if orientation in _SIDEWAYS:
        pixels = pixels.swapaxes(0, 1)
    pixels = pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
    return pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels


def _deep_colour(picture: ImageFile, file: BufferedReader) -> np.ndarray | None:
    """Read a PNG or PPM with several channels of over 8 bits, which Pillow would cut to 8."""
    if picture.format == "PNG" and picture.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
        from imagecodecs import png_decode  # slow to import

        file.seek(0)
        return png_decode(file.read())
    if picture.format == "PPM" and picture.mode == "RGB" and picture.tile[0].codec_name == "ppm":
        tile: Any = picture.tile[0]
        white, shape = tile.args[-1], (picture.height, picture.width, 3)
        if white > 255:
            file.seek(tile.offset)
            values = np.frombuffer(file.read(), ">u2", np.prod(shape)).reshape(shape)
            return np.rint(np.minimum(values, white) * (65535 / white)).astype(np.uint16)
    return None
