"""One file format for all saved work: a zip of ``manifest.json`` and ``.npy`` arrays, no pickle.

A savable class has ``state() -> dict`` and a classmethod ``from_state(state)``, which checks
everything that a kernel relies on.
"""

import json
import math
import os
import zipfile
from importlib import import_module
from typing import Any

import numpy as np

from .atomic import replacing
from .resources import model_path

#: The version of the format that `save` writes, and the newest that `load` reads.
VERSION = 1

_FORMAT = "lattice-core"
_MANIFEST = "manifest.json"
_MANIFEST_BYTES = 64 << 20

# A file can name these classes and no others.
_KINDS = {
    "Lattice": "lattice",
    "BinTable": "hashing",
    "Localizer": "localization",
    "LatticeVocabulary": "vocabulary",
    "LatticeClassifier": "estimators",
    "Codebook": "inversion",
    "RidgeInverter": "inversion",
    "PairedDictionary": "inversion",
    "NetworkInverter": "inversion",
}


def save(obj: Any, path: str | os.PathLike) -> None:
    """Write a lattice, table, vocabulary, classifier, localizer, codebook or inverter to a file.

    The file holds the object's settings too. It appears whole or not at all, and the same object
    gives the same bytes. Any other kind of object raises TypeError.
    """
    if type(obj).__name__ not in _KINDS:
        raise TypeError(f"cannot save a {type(obj).__name__}; only a {', '.join(_KINDS)}")
    arrays: list[np.ndarray] = []
    manifest = {"format": _FORMAT, "version": VERSION, "content": _encode(obj, arrays)}
    text = json.dumps(manifest, allow_nan=False, indent=1)
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_MANIFEST, "w") as member:
            member.write(text.encode())
        for number, array in enumerate(arrays):
            archive.compresslevel = 6 if array.nbytes < 32 << 20 else 1
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def load(path: str | os.PathLike) -> Any:
    """Read what `save` wrote. Nothing in the file is executed.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, foreign or from a newer version.
    """
    with open(path, "rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if archive.getinfo(_MANIFEST).file_size > _MANIFEST_BYTES:
                raise ValueError
            manifest = json.loads(archive.read(_MANIFEST))
            version = manifest["version"]
            if manifest["format"] != _FORMAT or type(version) is not int or version < 1:
                raise ValueError
        except Exception:  # zipfile, zlib and json raise many types on damaged files
            raise ValueError(f"{path}: not a lattice file, or truncated or damaged") from None
        if version > VERSION:
            raise ValueError(
                f"{path}: written in the newer format version {version}, while this lattice-core "
                f"reads version {VERSION}; upgrade it"
            )
        try:
            if "$kind" not in manifest["content"]:
                raise ValueError("it holds no object")
            return _decode(manifest["content"], archive)
        except (ImportError, MemoryError):
            raise
        except Exception as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"{path}: damaged lattice file ({cause})") from error


def shipped_names() -> list[str]:
    """List the names that `shipped` takes."""
    return sorted(file.stem for file in model_path("any").parent.glob("*.lattice"))


def shipped(name: str) -> Any:
    """Load a model that comes with the package, such as ``"bike"``, ``"car"`` or ``"person"``."""
    if name not in shipped_names():
        raise ValueError(f"no shipped model {name!r}; choose from {', '.join(shipped_names())}")
    return load(model_path(name))


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if type(value).__name__ in _KINDS:
        return {"$kind": type(value).__name__, "state": _encode(value.state(), arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biufSU":
            raise TypeError(f"cannot save an array of {value.dtype}; only numbers and strings")
        arrays.append(np.asarray(value, order="C"))
        return {"$array": f"{len(arrays) - 1}.npy"}
    if isinstance(value, dict):
        if not all(isinstance(key, str) and not key.startswith("$") for key in value):
            raise TypeError("cannot save a dict unless its keys are strings without a leading $")
        return {key: _encode(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number is not finite")
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return _read_array(archive, value["$array"])
    if "$kind" in value:
        kind = value["$kind"]
        if kind not in _KINDS:
            raise ValueError(f"unknown kind of object {kind!r}")
        cls = getattr(import_module(f"{__package__}.{_KINDS[kind]}"), kind)
        return cls.from_state(_decode(value["state"], archive))
    return {key: _decode(item, archive) for key, item in value.items()}


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in "biufSU":
            raise ValueError(f"{name} holds neither numbers nor strings")
        # Checked before allocating. It also makes the read end where zipfile tests the CRC.
        if member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not as long as its header says")
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    return np.asarray(array, dtype.newbyteorder("="), order="C")
