"""Recognition rates at the levels of the observer study."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ..study import HISTOGRAM, LEVELS
from ..study.results import Recognition
from .figures import COLOURS


def against_machine(
    machine: Mapping[str, Sequence[float]],
    observers: Mapping[str, Mapping[str, Recognition]],
    classes: int | None = 15,
) -> Axes:
    """Draw observers' rates and intervals beside the bag of words on 15 Scenes.

    Parameters
    ----------
    machine : mapping
        The rates over all splits at each level with a codebook, smallest first.
    observers : mapping
        From a label to the result of `rates`. An observer with no answers is not drawn.
    classes : int or None
        The number of classes that the observers chose from, which sets the level of guessing. If
        it is not known, no such level is drawn.
    """
    ax = plt.subplots(figsize=(8, 4.2))[1]
    places = {level: x for x, level in enumerate(LEVELS)}
    x, splits = [places[level] for level in machine], np.array(list(machine.values()))
    mean, green, right = splits.mean(axis=1), COLOURS["green"], len(LEVELS) - 0.7
    ax.fill_between(x, splits.min(axis=1), splits.max(axis=1), color=green, alpha=0.25, lw=0)
    ax.plot(x, mean, "s-", color=green, label="bag of words, on 15 Scenes")
    ax.hlines(mean[-1], x[-1], right, green, "dashed", lw=1)
    if classes is not None:
        guessing = f"guessing among {classes} classes"
        ax.axhline(100 / classes, color=COLOURS["grey"], ls=":", label=guessing)

    drawn = {label: found for label, found in observers.items() if found}
    if any(HISTOGRAM in found for found in drawn.values()):
        places[HISTOGRAM] = -1
    for n, (label, found) in enumerate(drawn.items()):
        style, shift = ("C0o-", "C1^-", "C4D-")[n % 3], 0.08 * (n - (len(drawn) - 1) / 2)
        for joined in LEVELS, [HISTOGRAM]:  # the histogram is no step on the way to more words
            if levels := [level for level in joined if level in found]:
                rate, low, high, _ = np.transpose([found[level] for level in levels])
                shifted, bars = [places[x] + shift for x in levels], [rate - low, high - rate]
                ax.errorbar(shifted, rate, bars, fmt=style, capsize=3, label=label)
                label = ""  # once in the legend

    ax.set_xticks(list(places.values()), list(places))
    ax.set(xlim=(min(places.values()) - 0.3, right), ylim=(0, 101))
    ax.set(xlabel="level", ylabel="balanced accuracy (%)")
    ax.figure.legend(loc="outside upper center", ncols=2)
    return ax
