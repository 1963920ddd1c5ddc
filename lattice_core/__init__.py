"""Visual words on a regular lattice, and what quantization throws away.

Names load on first use, so that importing the package costs neither numba nor scikit-learn.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "read_image": "images",
    "as_grey": "images",
    "Lattice": "lattice",
    "BinTable": "hashing",
    "discriminativity": "selection",
    "neighbours": "selection",
    "ranked": "selection",
    "select_words": "selection",
    "Localizer": "localization",
    "LatticeVocabulary": "vocabulary",
    "LatticeClassifier": "estimators",
    "save": "storage",
    "load": "storage",
    "shipped": "storage",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
