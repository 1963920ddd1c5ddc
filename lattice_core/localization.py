"""Likelihood maps from image labels alone (lattice paper, section 4.1)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._jit import kernel
from .hashing import BinTable
from .images import ImageLike, as_grey
from .lattice import Lattice
from .selection import ranked


@kernel
def _mark(
    rows: NDArray, scores: NDArray, top: int, left: int, step: int, size: int, out: NDArray
) -> None:
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            if rows[i, j] >= 0:
                y, x, score = top + i * step, left + j * step, scores[rows[i, j]]
                out[y, x] += score
                out[y, x + size] -= score
                out[y + size, x] -= score
                out[y + size, x + size] += score


class Localizer:
    """Log ratios of bins, for each class against the rest."""

    def __init__(self, table: BinTable, rule: str) -> None:
        self.table, self.rule, self.n_classes = table, rule, table.values.shape[1]

    @classmethod
    def from_counts(cls, tables: Sequence[BinTable], smoothing: float = 1.0) -> "Localizer":
        """Build the paper's rule from one table of counts a class."""
        union = sum(tables[1:], tables[0])
        scores = np.empty((len(union), len(tables)), np.float32)
        for label, table in enumerate(tables):
            own = table[union.keys]
            ratio = (own + smoothing) / (union.counts - own + smoothing)
            scores[:, label] = np.log(ratio * (union.total - table.total) / table.total)
        return cls(union.with_values(scores), "paper")

    @classmethod
    def fit(
        cls,
        images: Sequence[ImageLike],
        labels: ArrayLike,
        max_side: int | None = None,
        threads: int | None = None,
    ) -> "Localizer":
        """Learn from images and their class indices."""
        y, lattice = np.asarray(labels), Lattice(cells=2, stride=2)
        tables = [
            lattice.count(
                (as_grey(images[i], max_side) for i in np.flatnonzero(y == label)), threads=threads
            )
            for label in range(y.max() + 1)
        ]
        return cls(cls.from_counts(tables).pruned(200_000).table, "default")

    def pruned(self, bins: int) -> "Localizer":
        """Keep the bins with the strongest scores."""
        strength = self.table.with_values(np.abs(self.table.values).max(axis=1))
        return Localizer(self.table.subset(ranked(strength, bins)), self.rule)

    def likelihood_map(self, image: ImageLike, label: int = 1) -> NDArray[np.float32]:
        """Return each pixel's sum of log ratios."""
        grey = as_grey(image)
        out = np.zeros(grey.shape)
        for size, rows, columns, keys in self.table.lattice.blocks(grey):
            _mark(
                self.table.rows(keys),
                self.table.values[:, label],
                rows[0],
                columns[0],
                rows.step,
                size,
                out,
            )
        return out.cumsum(axis=0).cumsum(axis=1).astype(np.float32)

    def state(self) -> dict[str, Any]:
        """Return the contents, for `lattice_core.save`."""
        return {"table": self.table, "rule": self.rule}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Localizer":
        """Rebuild from `state`."""
        return cls(state["table"], state["rule"])
