"""Bringing a reader's scripts and notebooks up to date: what ``lattice upgrade`` runs."""

from .files import needs_upgrade, programs_in, upgraded_file
from .imports import upgraded

__all__ = ["needs_upgrade", "programs_in", "upgraded", "upgraded_file"]
