"""Likelihood maps beside their photographs."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lattice_core.images import as_grey

from ..datasets import DataSet
from .figures import DIVERGING, WIDTH, gallery


def map_rows(
    photographs: Sequence[NDArray],
    maps: Sequence[Sequence[ArrayLike]],
    titles: Sequence[str],
    limits: Sequence[float],
    label: str,
    masks: Sequence[NDArray] | None = None,
) -> None:
    """Draw a row for each photograph: itself, then each of its maps laid over it.

    A map may be coarser than its photograph. Each column of maps has a colour bar that runs from
    minus to plus its entry of ``limits``; a single limit gives one bar for all. Masks are outlined.
    """
    heights = [picture.shape[0] / picture.shape[1] for picture in photographs]
    columns = len(titles) + 1
    size = WIDTH, sum(heights) * WIDTH / columns + 1
    figure, axes = plt.subplots(
        len(heights), columns, figsize=size, height_ratios=heights, squeeze=False
    )
    for n, (picture, row) in enumerate(zip(photographs, axes)):
        for ax in row:
            ax.imshow(picture, vmin=0, vmax=255)
            ax.set_axis_off()
        extent = row[0].images[0].get_extent()
        for ax, scores, limit in zip(row[1:], maps[n], np.resize(limits, len(titles)), strict=True):
            colours = {"cmap": DIVERGING, "vmin": -limit, "vmax": limit, "alpha": 0.8}
            ax.imshow(scores, extent=extent, interpolation="bilinear", **colours)
            if masks is not None:
                ax.contour(masks[n], [0.5], colors="black", linewidths=0.7)
    for ax, title in zip(axes[0], ["photograph", *titles]):
        ax.set_title(title)
    for group in np.split(axes[:, 1:], len(limits), axis=1):
        shape = {"aspect": 14 * group.shape[1], "shrink": 0.9, "pad": 0.02, "extend": "both"}
        figure.colorbar(group[0, 0].images[1], ax=group, location="bottom", label=label, **shape)
    for ax in axes.flat:
        ax.set_anchor("C")  # a colour bar pulls its own axes towards it


def overlaid_maps(
    photographs: Sequence[NDArray],
    maps: Sequence[ArrayLike | None],
    titles: Sequence[str],
    masks: Sequence[NDArray | None] | None = None,
) -> None:
    """Lay each map over its photograph, from blue at -1 to red at 1, with three in a row.

    The photograph turns grey, so that all colour is the map's. A map of None leaves it as it is.
    Masks are outlined. A map may be coarser than its photograph.
    """
    beneath = [x if scores is None else as_grey(x) for x, scores in zip(photographs, maps)]
    axes = gallery(beneath, titles, columns=3, cmap="gray", vmin=0, vmax=255)
    colours = {"cmap": DIVERGING, "vmin": -1, "vmax": 1, "alpha": 0.6}
    for n, (ax, scores) in enumerate(zip(axes, maps, strict=True)):
        if scores is not None:
            ax.imshow(scores, extent=ax.images[0].get_extent(), interpolation="bilinear", **colours)
        if masks is not None and masks[n] is not None:
            ax.contour(masks[n], [0.5], colors="black", linewidths=0.9)


def draw_examples(
    data: DataSet, examples: Mapping[str, Mapping[str, tuple[int, ArrayLike]]], limit: float
) -> None:
    """Lay recorded maps over their test images, from blue at ``-limit`` to red at ``limit``.

    Under its class and a title, each example is the image's place among the test images and its
    map. The class's mask is outlined, if the image has one.
    """
    cases = []
    for name, own in examples.items():
        for title, (place, scores) in own.items():
            path = data.test.paths[place]
            mask = data.mask(path, name) if data.has_mask(path) else None
            cases.append((as_grey(path), np.divide(scores, limit), f"{name}: {title}", mask))
    overlaid_maps(*zip(*cases))
    plt.show()
