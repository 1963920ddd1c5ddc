"""The check that both rules make on their tables, before a kernel sees them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lattice_core.hashing import BinTable

MAX_SCORE = 1000


def within(scores: NDArray, least: float) -> bool:
    """Say whether all scores run from ``least`` to `MAX_SCORE`."""
    return bool(least <= scores.min(initial=0) and scores.max(initial=0) <= MAX_SCORE)


def check_scores(
    tables: Sequence[BinTable], n_classes: int, shape: tuple[int, ...], least: float
) -> None:
    """Raise ValueError unless every bin holds float32 scores of this shape, and within bounds."""
    for table in tables:
        tables[0].check_lattice(table)
        scores = table.values
        valid = scores.dtype == np.float32 and scores.shape[1:] == shape and within(scores, least)
        if not valid or n_classes < 2:
            raise ValueError("a localizer needs finite float32 scores for two or more classes")
