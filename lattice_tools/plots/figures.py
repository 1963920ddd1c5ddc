"""The shared matplotlib style, and rows of pictures."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from numpy.typing import NDArray

#: The palette of Okabe and Ito with Paul Tol's red, in the order in which curves use it.
COLOURS = {
    "blue": "#0072B2",
    "red": "#CC3311",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "grey": "#666666",
}
#: The colour map for signed values: blue below zero, red above.
DIVERGING = "RdBu_r"
WIDTH = 8.0  # inches; fills the page's column


def style() -> None:
    """Set the book's style for all later figures."""
    settings: Any = {
        "figure.figsize": (WIDTH, 3.4),
        "figure.dpi": 110,
        "figure.facecolor": "white",
        "figure.constrained_layout.use": True,
        "font.size": 10,
        "axes.titlesize": 10,
        "axes.prop_cycle": cycler(color=list(COLOURS.values())),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "legend.fontsize": 9,
        "lines.markersize": 4,
        "image.cmap": "gray",
    }
    plt.rcParams.update(settings)


def panels(count: int, columns: int | None, aspect: float, width: float = WIDTH) -> list[Any]:
    """Return ``count`` bare axes in a grid, each ``aspect`` times as high as wide, plus a title."""
    columns = columns or count
    rows = -(-count // columns)
    size = width, rows * (width / columns * aspect + 0.3)
    axes = list(plt.subplots(rows, columns, figsize=size, squeeze=False)[1].flat)
    for ax in axes:
        ax.set_axis_off()
    return axes[:count]


def gallery(
    pictures: Sequence[NDArray],
    titles: Sequence[str] | None = None,
    columns: int | None = None,
    width: float = WIDTH,
    **imshow: Any,
) -> list[Any]:
    """Show pictures side by side, each on its own range unless vmin and vmax are given."""
    aspect = float(np.median([picture.shape[0] / picture.shape[1] for picture in pictures]))
    axes = panels(len(pictures), columns, aspect, width)
    for ax, picture, title in zip(axes, pictures, titles or [""] * len(pictures), strict=True):
        ax.imshow(picture, **imshow)
        ax.set_title(title)
    return axes
