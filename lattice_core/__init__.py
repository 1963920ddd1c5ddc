"""Visual words on a regular lattice, and what quantization throws away.

This package holds the lattice paper's method. The table below also names the few things that users
need most from what is built on it. Every name loads on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # editors and type checkers see these names, and no others
    from lattice_tools.estimators import LatticeClassifier as LatticeClassifier
    from lattice_tools.localization import Localizer as Localizer
    from lattice_tools.retrieval import ImageIndex as ImageIndex
    from lattice_tools.storage import load as load
    from lattice_tools.storage import save as save
    from lattice_tools.storage import shipped as shipped
    from lattice_tools.vocabulary import LatticeVocabulary as LatticeVocabulary

    from .hashing import BinTable as BinTable
    from .images import as_colour as as_colour
    from .images import as_grey as as_grey
    from .images import read_image as read_image
    from .lattice import ColourLattice as ColourLattice
    from .lattice import Lattice as Lattice
    from .lattice import VectorLattice as VectorLattice
    from .selection import discriminativity as discriminativity
    from .selection import neighbours as neighbours
    from .selection import ranked as ranked
    from .selection import select_words as select_words
else:
    _HOMES = {
        "read_image": ".images",
        "as_grey": ".images",
        "as_colour": ".images",
        "Lattice": ".lattice",
        "ColourLattice": ".lattice",
        "VectorLattice": ".lattice",
        "BinTable": ".hashing",
        "discriminativity": ".selection",
        "neighbours": ".selection",
        "ranked": ".selection",
        "select_words": ".selection",
        "ImageIndex": "lattice_tools.retrieval",
        "Localizer": "lattice_tools.localization",
        "LatticeVocabulary": "lattice_tools.vocabulary",
        "LatticeClassifier": "lattice_tools.estimators",
        "save": "lattice_tools.storage",
        "load": "lattice_tools.storage",
        "shipped": "lattice_tools.storage",
    }
    __all__ = list(_HOMES)

    # lazy_loader would serve here, but it cannot reach into a second package.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__
