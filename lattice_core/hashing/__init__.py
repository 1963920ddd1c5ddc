"""A table of the non-empty bins of a lattice (lattice paper, section 2.3)."""

from .table import MAX_BINS, MAX_COUNT, BinTable

__all__ = ["MAX_BINS", "MAX_COUNT", "BinTable"]
