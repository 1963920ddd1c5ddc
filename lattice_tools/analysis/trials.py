"""Small tools for setting one method against another."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from lattice_core.lattice import Lattice

T = TypeVar("T")


def timed(function: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """Return what a call returns, and the seconds of processor time that it takes."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def both_descriptors(lattice: Lattice) -> dict[int, Lattice]:
    """Return a lattice with 4 x 4 and with 2 x 2 cells. Sizes grow to multiples of 4 if need be."""
    sizes = tuple(sorted({size + size % 4 for size in lattice.sizes}))
    return {4: replace(lattice, cells=4, sizes=sizes), 2: replace(lattice, cells=2)}
