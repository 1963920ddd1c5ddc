"""Checks of arguments that several modules share."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """Return a whole number within the limits as an int, or raise ValueError."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        limit = "up" if most == math.inf else f"to {most}"
        raise ValueError(f"{name} must be a whole number from {least} {limit}, not {value!r}")
    return int(value)


def truth_value(name: str, value: Any) -> bool:
    """Return True or False, or raise ValueError for anything else."""
    if np.ndim(value) or value not in (False, True):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def positive_number(name: str, value: Any) -> float:
    """Return a finite number above zero as a float, or raise ValueError."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)
