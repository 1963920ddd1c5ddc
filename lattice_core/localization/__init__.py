"""Likelihood maps, learnt from image labels alone (lattice paper, section 4.1)."""

from .localizer import Localizer

__all__ = ["Localizer"]
