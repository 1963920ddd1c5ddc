"""Likelihood maps, learnt from image labels alone (lattice paper, section 4.1)."""

from .localizer import Localizer
from .prior import Prior

__all__ = ["Localizer", "Prior"]
