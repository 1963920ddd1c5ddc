"""From the many layouts of a TIFF to one picture."""

import logging
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

_PILLOW_MODES = {
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.YCBCR: "YCbCr",
}
_PLAIN = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB
_JPEGS = COMPRESSION.JPEG, COMPRESSION.OJPEG  # their decoder turns YCbCr into RGB
_FULL_RANGE = np.bool_, np.uint8, np.uint16  # the types whose largest value is white
_MOST_BANDS = 16  # a page no wider than this is too narrow to be a picture

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # an odd tag is no news


def main_series(file: BinaryIO, max_pixels: int) -> Any:
    """Return a TIFF's first stack that is no thumbnail. Other files that it names stay shut."""
    tiff = TiffFile(file, _multifile=False, is_mmstack=False, is_ndtiff=False)
    series = next((x for x in tiff.series if not x.keyframe.is_reduced), tiff.series[0])
    if np.prod(picture_shape(series)) > max_pixels:
        raise Image.DecompressionBombError
    return series


def picture_shape(series: Any) -> tuple[int, int]:
    """Return the stored rows and columns of a series' picture."""
    page = series.keyframe
    return series.shape[:2] if _has_bands_last(series) else (page.imagelength, page.imagewidth)


def read_tiff(series: Any) -> tuple[Image.Image | np.ndarray, int]:
    """Return a series' first frame, with at most three bands or channels, and its orientation."""
    bands = np.dstack([read_plane(series, n) for n in shown_planes(series)])
    if _has_bands_last(series):
        bands = bands.transpose(2, 0, 1)
    return _as_picture(bands, series.keyframe), series.keyframe.tags.valueof("Orientation", 1)


def shown_planes(series: Any) -> range:
    """Return the numbers of the pages that make up the first frame."""
    if series.keyframe.samplesperpixel > 1 or "C" not in series.axes[:-2]:
        return range(series.shape[0] if _has_bands_last(series) else 1)
    axis = series.axes.index("C")
    step = int(np.prod(series.shape[axis + 1 : -2]))
    return range(0, min(series.shape[axis], 3) * step, step)


def read_plane(series: Any, number: int) -> np.ndarray:
    """Return one page as (row, column, band). ImageJ may describe only the first of a stack."""
    page, tiff = series.keyframe, series.parent
    if series.is_truncated:
        tiff.filehandle.seek(series.dataoffset + number * page.nbytes)
        values = tiff.filehandle.read_array(tiff.byteorder + page.dtype.char, page.size)
    else:
        values = series[number].asarray()
    return np.dstack(list(values.reshape(page.shaped)[:, 0]))


def _has_bands_last(series: Any) -> bool:
    """Say whether an array of (row, column, band) was saved with a page for each row."""
    return series.axes == "QYX" and series.shape[2] <= _MOST_BANDS < series.shape[0]


def _as_picture(bands: np.ndarray, page: Any) -> Image.Image | np.ndarray:
    kind = PHOTOMETRIC(page.photometric)
    if kind == PHOTOMETRIC.YCBCR and page.compression in _JPEGS:
        kind = PHOTOMETRIC.RGB
    if kind == PHOTOMETRIC.PALETTE and page.bitspersample <= 8:
        picture = Image.fromarray(bands[..., 0].astype(np.uint8))
        colours = page.colormap >> 8 if page.colormap.max() > 255 else page.colormap
        picture.putpalette(colours.T.astype(np.uint8).tobytes())
        return picture
    if kind in _PILLOW_MODES and bands.dtype.kind in "ui":
        mode = _PILLOW_MODES[kind]
        bytes_ = (bands[..., : Image.getmodebands(mode)] >> page.bitspersample - 8).astype(np.uint8)
        return Image.frombytes(mode, bands.shape[1::-1], bytes_.tobytes())
    if kind not in _PLAIN:
        raise NotImplementedError(f"a TIFF whose colours are {kind.name}")

    if bands.dtype in (np.uint8, np.uint16) and page.bitspersample < 8 * bands.itemsize:
        gain = np.iinfo(bands.dtype).max / (2**page.bitspersample - 1)
        bands = np.rint(bands * np.float32(gain)).astype(bands.dtype)
    own = bands.shape[2] - len(page.extrasamples)
    alphas = [n for n, x in enumerate(page.extrasamples, own) if x != EXTRASAMPLE.UNSPECIFIED]
    colours = np.delete(bands, alphas, axis=2)[..., :3]
    if "GDAL_NODATA" in page.tags and colours.dtype not in _FULL_RANGE:
        colours = _filled(colours, page.tags.valueof("GDAL_NODATA"))
    if kind == PHOTOMETRIC.MINISWHITE:
        colours = _negative(colours)
    colours = _on_a_known_scale(colours)
    if colours.shape[2] == 2:
        colours = np.dstack([colours, np.zeros_like(colours[..., 0])])
    if not alphas:
        return colours
    alpha = bands[..., alphas[:1]]
    if alpha.dtype not in _FULL_RANGE:  # each of the two may have a scale of its own
        colours, alpha = _as_shares(colours), _as_shares(alpha)
    if page.extrasamples[alphas[0] - own] == EXTRASAMPLE.ASSOCALPHA:  # the colours include it
        opaque = 1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max
        colours = (opaque * np.minimum(colours / np.maximum(alpha, 1e-9), 1)).astype(alpha.dtype)
    return np.dstack([colours, alpha])


def _filled(values: np.ndarray, no_data: str) -> np.ndarray:
    """Give the pixels that a map marks as missing the lowest measured value."""
    missing = np.isclose(values, float(no_data), rtol=1e-6, atol=0, equal_nan=True)
    return np.where(missing, 0 if missing.all() else values[~missing].min(), values)


def _as_shares(values: np.ndarray) -> np.ndarray:
    """Bring values on 0-1, on 0-255 or on their type's whole range to 0-1."""
    high, is_float = float(values.max()), values.dtype.kind == "f"
    if high > 255.001:
        full = high if is_float else np.iinfo(values.dtype).max
    else:
        full = 1 if is_float and high <= 1.00001 else 255
    return (values / full).astype(np.float32)


def _negative(values: np.ndarray) -> np.ndarray:
    if values.dtype in _FULL_RANGE:
        return ~values
    return (1 if values.dtype.kind == "f" and values.max() <= 1 else 255) - values.astype("f4")


def _on_a_known_scale(values: np.ndarray) -> np.ndarray:
    """Stretch measurements, such as CT's, to 0-1. Values on 0-1 or 0-255 stay as they are."""
    if values.dtype in _FULL_RANGE or not np.isfinite(values).all():
        return values
    low, high = float(values.min()), float(values.max())
    if low >= 0 and (high <= 1.00001 or 2 <= high <= 255.001):
        return values
    return ((values.astype(float) - low) / (high - low or 1)).astype(np.float32)
