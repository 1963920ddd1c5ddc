"""An audit of any folder of images: what ``lattice report`` runs.

`Collection` reads the folder, and finds its groups and honest folds. `shortcuts` and `validate`
measure. `summarise` gathers the numbers, and `findings` puts them into words. `show` has the
sections, and a `Page` writes them with the tables.
"""

from .collection import Collection
from .page import Page
from .shortcuts import shortcuts
from .summary import summarise
from .validation import check, validate
from .verdict import findings

__all__ = [
    "Collection",
    "Page",
    "check",
    "findings",
    "shortcuts",
    "summarise",
    "validate",
]
