"""Arrays that start on a cache line."""

import math

import numpy as np
from numpy.typing import NDArray

_LINE = 64  # bytes


def empty_keys(shape: tuple[int, ...]) -> NDArray[np.uint64]:
    """Return uninitialised words. Starting on a cache line, no key of four straddles two lines."""
    size = math.prod(shape)
    raw = np.empty(size + _LINE // 8, np.uint64)
    skip = -raw.ctypes.data % _LINE // 8
    return raw[skip : skip + size].reshape(shape)
