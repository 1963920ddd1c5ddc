"""The lattice paper's questions, on a fixed number of patches so that data sets compare."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lattice_core.hashing import BinTable
from lattice_core.lattice import Lattice
from lattice_core.parallel import imap

from .. import analysis
from ..folders.splits import even_sample
from ..preparation import Prepared
from .collection import Collection

#: The most classes that are looked at one by one.
SHOWN = 12
_IMAGES, _CLUSTERED = 200, 30_000


def seven_questions(
    data: Collection, lattice: Lattice | None = None, patches: int = 2_000_000
) -> dict[str, Any]:
    """Draw random patches from up to 200 images, and answer questions 1 to 6 from them.

    Within each class the images go by turns to two halves. The first is the census, and the
    second tests it. The seventh question is how these answers compare with another set's.
    """
    lattice = lattice or Lattice()
    labelled = np.flatnonzero((data.labels >= 0) | (not data.classes))
    rows = labelled[even_sample(data.labels[labelled], _IMAGES, 2)]
    rows = rows[np.argsort(data.labels[rows], kind="stable")]
    each = -(-patches // len(rows))

    def draw(row: int) -> tuple[NDArray, NDArray]:
        grey = Prepared(data.paths[row], max_side=max(640, _least_side(data, row))).grey
        found = lattice.describe(grey, lattice.sample(grey.shape, min(each, 100_000), row))
        textured = found[found.any(axis=1)]
        return lattice.encode(found), textured[
            :: max(1, len(found) * len(rows) // _CLUSTERED)
        ].copy()

    keys, vectors = zip(*imap(draw, rows, label="seven questions"))
    labels, first = data.labels[rows], np.arange(len(rows)) % 2 == 0

    def table(chosen: NDArray) -> BinTable:
        return _counted(lattice, [keys[n] for n in np.flatnonzero(chosen)])

    census, textured = table(first), np.concatenate(vectors)
    answers: dict[str, Any] = {"images": len(rows), "emptiness": analysis.emptiness(census)}
    compact = analysis.compactness(lattice, textured, [1000]) if len(textured) > 15_000 else None
    if compact and compact["shared"]:
        spreads = [row["over the same patches"] for row in compact["rows"].values()]
        answers["spreads"] = dict(zip(["k-means", "lattice"], spreads))
    answers["frequencies"] = analysis.frequencies(
        census, table(~first) if len(rows) > 1 else census
    )
    if len(data.classes) > 1:
        names = dict(enumerate(data.classes[:SHOWN]))
        halves = {n: [table((labels == n) & side) for side in (first, ~first)] for n in names}
        others = {n: table((labels != n) & ~first) for n in names}
        answers["overlap"] = {
            "within": np.mean([_overlap(*halves[n]) for n in names]),
            "between": np.mean([_overlap(halves[n][0], others[n]) for n in names]),
        }
        answers["winners"] = {
            name: analysis.winners(
                table(labels == n),
                table(labels != n),
                [k for k, x in zip(keys, labels) if x == n],
                4,
            )
            for n, name in names.items()
        }
    return answers


def _least_side(data: Collection, row: int) -> int:
    """Return the longer side at which a thin strip still holds a patch."""
    return int(np.ceil(18 * data.shapes[row].max() / data.shapes[row].min()))


def _counted(lattice: Lattice, keys: Sequence[NDArray]) -> BinTable:
    table = BinTable(lattice)
    for some in keys:
        table.add(some)
    return table


def _overlap(one: BinTable, other: BinTable) -> float:
    return analysis.overlap({"a": one, "b": other}, 20_000)["a and b"]
