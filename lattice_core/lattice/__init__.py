"""Lattices: each puts a descriptor and a quantizer together, and counts the keys into a table."""

from .colour import ColourLattice
from .dense import MAX_SIZE, Block, ImageLattice
from .gradients import PAPER_SIZES, Lattice
from .vectors import VectorLattice

__all__ = [
    "MAX_SIZE",
    "PAPER_SIZES",
    "Block",
    "ColourLattice",
    "ImageLattice",
    "Lattice",
    "VectorLattice",
]
