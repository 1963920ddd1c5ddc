"""The check that codebooks and inverters make on the arrays they are given."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def bounded_matrix(values: ArrayLike, name: str, limit: float) -> NDArray[np.float32]:
    """Return a contiguous float32 matrix, or raise if any value is not within the limit."""
    matrix = np.ascontiguousarray(values, np.float32)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be a 2-D array, one a row, not shape {matrix.shape}")
    if not -limit <= matrix.min(initial=0) <= matrix.max(initial=0) <= limit:
        raise ValueError(f"{name} must be finite and between {-limit:g} and {limit:g}")
    return matrix
