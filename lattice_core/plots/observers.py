"""Recognition rates at the six levels of the observer study."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ..study import LEVELS
from ..study.results import Rate
from .figures import COLOURS


def against_machine(
    machine: Mapping[str, Sequence[float]],
    observers: Mapping[str, Mapping[str, Rate]],
    classes: int = 15,
) -> Axes:
    """Draw observers' rates and intervals beside the bag of words on 15 Scenes.

    Parameters
    ----------
    machine : mapping
        The rates over all splits at each level with a codebook, smallest first.
    observers : mapping
        From a label to the result of `rates`. An observer with no answers is not drawn.
    classes : int
        The number of classes that the observers chose from, which sets the level of guessing.
    """
    ax = plt.subplots(figsize=(8, 4.2))[1]
    places = {level: x for x, level in enumerate(LEVELS)}
    x, splits = [places[level] for level in machine], np.array(list(machine.values()))
    mean, green, right = splits.mean(axis=1), COLOURS["green"], len(LEVELS) - 0.7
    ax.fill_between(x, splits.min(axis=1), splits.max(axis=1), color=green, alpha=0.25, lw=0)
    ax.plot(x, mean, "s-", color=green, label="machine: bag of words, on 15 Scenes")
    ax.hlines(mean[-1], x[-1], right, green, "dashed", lw=1)
    ax.axhline(
        100 / classes, color=COLOURS["grey"], ls=":", label=f"guessing among {classes} classes"
    )

    drawn = {label: found for label, found in observers.items() if found}
    for n, (label, found) in enumerate(drawn.items()):
        rate, low, high, _ = np.transpose(list(found.values()))
        shifted = [places[level] + 0.08 * (n - (len(drawn) - 1) / 2) for level in found]
        style = ("C0o-", "C1^-", "C4D-")[n % 3]
        ax.errorbar(shifted, rate, [rate - low, high - rate], fmt=style, capsize=3, label=label)

    ax.set_xticks(range(len(LEVELS)), LEVELS)
    ax.set(xlim=(-0.3, right), ylim=(0, 101), xlabel="level", ylabel="mean per-class rate (%)")
    ax.figure.legend(loc="outside upper center", ncols=2)
    return ax
