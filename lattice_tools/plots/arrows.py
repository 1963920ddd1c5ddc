"""Bins and descriptors drawn as arrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from .figures import WIDTH, panels


def glyph(ax: Any, levels: ArrayLike, colour: Any = "black", frame: bool = True) -> None:
    """Draw one bin: in each cell an arrow from dark to bright, heavier for a higher level.

    ``levels`` has 32 or 128 elements, whole or not. ``colour`` is one colour, or one for each.
    """
    values = np.asarray(levels, float)
    cells = int(np.sqrt(values.size // 8))
    if frame:
        lines = [[(0, n), (cells, n)] for n in range(cells + 1)]
        lines += [[(n, 0), (n, cells)] for n in range(cells + 1)]
        ax.add_collection(LineCollection(lines, colors="0.78", linewidths=0.7, clip_on=False))
        ax.set(xlim=(0, cells), ylim=(cells, 0), aspect="equal")
        ax.set_axis_off()
    drawn = np.flatnonzero(values)
    row, column, orientation = np.unravel_index(drawn, (cells, cells, 8))
    centre, heading = column + 0.5 + 1j * (row + 0.5), np.exp(1j * np.pi / 4 * orientation)
    strength = values[drawn]
    alone = np.count_nonzero(values.reshape(-1, 8), axis=1)[drawn // 8] == 1
    length = 0.44 * np.minimum(strength, 1)
    tail, tip = centre - alone * length * heading, centre + length * heading
    barb = heading * length * 0.5
    path = np.stack([tail, tip, tip - barb * np.exp(0.5j), tip, tip - barb * np.exp(-0.5j)], axis=1)
    inches = ax.get_position().width * ax.figure.get_figwidth() / cells
    ax.add_collection(
        LineCollection(
            list(np.stack([path.real, path.imag], axis=-1)),
            linewidths=np.maximum(strength, 0.3) * np.clip(4 * inches, 0.8, 1.5),
            colors=colour if isinstance(colour, str) else np.asarray(colour)[drawn],
            capstyle="round",
            joinstyle="round",
        )
    )


def glyphs(
    levels: ArrayLike,
    titles: Sequence[str] | None = None,
    columns: int | None = None,
    width: float = WIDTH,
) -> list[Any]:
    """Draw a `glyph` for each row of ``lattice.levels(keys)``."""
    rows = np.asarray(levels)
    axes = panels(len(rows), columns, 1, width)
    for ax, row, title in zip(axes, rows, titles or [""] * len(rows), strict=True):
        glyph(ax, row)
        ax.set_title(title, fontsize=9)
    return axes
