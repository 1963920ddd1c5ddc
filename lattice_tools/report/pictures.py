"""The report's thumbnails, glyphs and charts. No text of the user's is drawn into them."""

import os

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import binary_erosion

from lattice_core.images import at_full_depth
from lattice_core.lattice import ColourLattice, ImageLattice

from ..drawing import balanced, overlay
from ..evaluation import Rate
from ..plots import COLOURS, glyph
from ..preparation import Prepared
from ..retrieval import Match
from .blocks import card


def thumbnail(path: str | os.PathLike) -> Image.Image:
    """Return an image as it looks. One of over 8 bits is stretched, or it might be black."""
    pixels = at_full_depth(path)
    picture = Image.fromarray(pixels if pixels.dtype == np.uint8 else Prepared(pixels).colour)
    picture.thumbnail((400, 400))
    return picture


def match_card(
    match: Match, query: str | os.PathLike, found: str | os.PathLike, caption: str
) -> str:
    """Draw a match on the two files that it joins."""
    picture = match.draw(thumbnail(query), thumbnail(found))
    return card([picture], f"{match.kind.capitalize()}, {match.score:.2f}: {caption}", 360)


def bin_picture(lattice: ImageLattice, levels: NDArray) -> Image.Image:
    """Draw a bin: as arrows, or as the colour at its middle."""
    if isinstance(lattice, ColourLattice):
        middle = 255 * (levels[: lattice.descriptor.channels] + 0.5) / lattice.n_levels
        return Image.new("YCbCr", (8, 8), (128, *map(int, middle))[-3:]).convert("RGB")
    figure = Figure((1, 1), dpi=120)
    figure.set_layout_engine("none")
    glyph(figure.add_axes((0.03, 0.03, 0.94, 0.94)), levels)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.array(canvas.buffer_rgba()))


def map_picture(grey: NDArray, scores: NDArray, mask: NDArray | None) -> NDArray[np.uint8]:
    """Tint a picture by its map, and outline the true mask."""
    picture = np.array(overlay(grey, balanced(scores)))
    if mask is not None:
        picture[mask & ~binary_erosion(mask, iterations=1 + max(mask.shape) // 200)] = 0
    return picture


def learning_chart(curve: dict[float, Rate], chance: float) -> Figure:
    """Plot balanced accuracy against the number of training images."""
    figure = Figure((4.4, 2.9), layout="constrained")
    ax = figure.add_subplot(xlabel="training images a class", ylabel="balanced accuracy, %")
    ax.spines[["top", "right"]].set_visible(False)
    values, lows, highs = np.transpose(list(curve.values()))
    errors = np.abs([values - lows, highs - values])
    ax.errorbar(list(curve), values, errors, fmt="o-", color=COLOURS["blue"], capsize=3)
    ax.axhline(chance, color=COLOURS["grey"], linestyle="--", label="guessing")
    ax.set(xscale="log", ylim=(0, 102))
    ax.set_xticks(list(curve), [f"{size:.0f}" for size in curve])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.legend(frameon=False, loc="lower right")
    return figure
