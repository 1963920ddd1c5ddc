"""Curves of rate against distortion."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

from .figures import COLOURS


def rate_curves(ax: Any, curves: Mapping[str, Mapping], unquantized: Mapping, title: str) -> None:
    """Draw each method's points, as `analysis.compression.Patches.score` returns them.

    Level lines mark the unquantized descriptor's likeness, and its floor.
    """
    styles = cycle(zip([*COLOURS.values(), "black"], "osD^vPX*"))
    for (method, points), (colour, marker) in zip(curves.items(), styles):
        columns = ([x[key] for x in points.values()] for key in ("bits", "likeness", "margin"))
        ax.errorbar(*columns, color=colour, marker=marker, label=method, elinewidth=0.5)
    for name, key in ("unquantized", "likeness"), ("shuffled", "floor"):
        ax.axhline(unquantized[key], color="0.4", ls=":")
        place = {"xycoords": ("axes fraction", "data"), "ha": "right", "va": "bottom"}
        ax.annotate(name, (1, unquantized[key]), color="0.3", size=9, **place)
    ax.set(title=title, xlabel="bits per patch", ylabel="correlation of guess and patch")
    ax.set(xscale="log", ylim=(-0.03, unquantized["likeness"] + 0.07))
    ax.set_xticks([2, 5, 10, 20, 50], labels=[2, 5, 10, 20, 50])
    ax.minorticks_off()
