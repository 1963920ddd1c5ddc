"""Saving and loading: one file format for all saved work, with no pickle in it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._base import archive
from .resources import model_path

if TYPE_CHECKING:
    from .estimators import Scorer

#: The newest version of the format. `save` writes the oldest one that can hold the object.
VERSION = archive.VERSION

# A file can name these classes and no others. Each has its module, and the oldest version
# that holds all of its state.
_KINDS = {
    "Lattice": ("lattice_core.lattice", 1),
    "ColourLattice": ("lattice_core.lattice", 2),
    "VectorLattice": ("lattice_core.lattice", 2),
    "BinTable": ("lattice_core.hashing", 1),
    "Localizer": (".localization", 1),
    "Prior": (".localization", 3),
    "LatticeVocabulary": (".vocabulary", 2),
    "LatticeClassifier": (".estimators", 4),
    "ImageIndex": (".retrieval", 3),
    "Codebook": (".inversion", 1),
    "RidgeInverter": (".inversion", 1),
    "PairedDictionary": (".inversion", 1),
    "NetworkInverter": (".inversion", 1),
    "Jigsaw": (".inversion", 2),
}


def save(obj: Any, path: str | os.PathLike) -> None:
    """Write one of the library's lattices, tables, indexes or fitted models to a file.

    The file holds the object's settings too. It appears whole or not at all, and the same object
    gives the same bytes. Any other kind of object raises TypeError.
    """
    if type(obj).__name__ not in _KINDS:
        raise TypeError(f"cannot save a {type(obj).__name__}; only a {', '.join(_KINDS)}")
    archive.write(obj, path, {kind: version for kind, (_, version) in _KINDS.items()})


def load(path: str | os.PathLike) -> Any:
    """Read what `save` wrote. Nothing in the file is executed.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, foreign or from a newer version.
    """
    return archive.read(path, _builder_of)


def load_scorer(path: str | os.PathLike, maps: bool = True) -> "Scorer":
    """Read a saved classifier as a `Scorer`, which starts far sooner than scikit-learn does.

    Without ``maps`` its localizer is not read. Any other kind of object raises ValueError.
    """
    from .estimators.saved import Scorer, scorer_from
    from .vocabulary.words import Words

    plain: dict[str, Any] = {
        "LatticeClassifier": scorer_from,
        "LatticeVocabulary": Words.from_state,
    }
    without = () if maps else ("Localizer",)
    found = archive.read(path, lambda kind: plain.get(kind) or _builder_of(kind), without)
    if not isinstance(found, Scorer):
        raise ValueError(f"{path} holds a {type(load(path)).__name__}, not a classifier")
    return found


def shipped_names() -> list[str]:
    """List the names that `shipped` takes."""
    return sorted(file.stem for file in model_path("any").parent.glob("*.lattice"))


def shipped(name: str) -> Any:
    """Load a model that comes with the package, such as ``"bike"``, ``"car"`` or ``"person"``."""
    if name not in shipped_names():
        raise ValueError(f"no shipped model {name!r}; choose from {', '.join(shipped_names())}")
    return load(model_path(name))


def _builder_of(kind: str) -> Any:
    if kind not in _KINDS:
        return None
    module, _ = _KINDS[kind]
    return getattr(import_module(module, __package__), kind).from_state
