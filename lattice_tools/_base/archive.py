"""The format of saved work: a zip of ``manifest.json`` and ``.npy`` arrays, with no pickle.

A savable class has ``state() -> dict`` and a classmethod ``from_state(state)``, which checks
everything that a kernel relies on. Callers say which classes a file may name.
"""

import json
import math
import os
import zipfile
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from lattice_core._base.atomic import replacing

VERSION = 4

#: Gives the function that rebuilds a kind of object from its state, or None for an unknown kind.
BuilderOf = Callable[[str], Callable[[Any], Any] | None]

_FORMAT = "lattice-core"
_MANIFEST = "manifest.json"
_MANIFEST_BYTES = 64 << 20


def write(obj: Any, path: str | os.PathLike, versions: Mapping[str, int]) -> None:
    """Save an object in the oldest version of the format that knows all its parts.

    ``versions`` maps the name of each savable class to the version that introduced it.
    """
    encoder = _Encoder(versions)
    content = encoder.encode(obj)
    manifest = {"format": _FORMAT, "version": encoder.version, "content": content}
    text = json.dumps(manifest, allow_nan=False, indent=1)
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_MANIFEST, "w") as member:
            member.write(text.encode())
        for number, array in enumerate(encoder.arrays):
            archive.compresslevel = 3 if array.nbytes < 32 << 20 else 1
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def read(path: str | os.PathLike, builder_of: BuilderOf, without: Collection[str] = ()) -> Any:
    """Load what `write` saved. Objects of the kinds ``without`` are not read, and become None."""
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
            return _Decoder(archive, builder_of, without).decode(manifest["content"])
        except (ImportError, MemoryError):
            raise
        except Exception as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"{path}: damaged lattice file ({cause})") from error


class _Encoder:
    """Turns an object into JSON values, and collects its arrays on the way."""

    def __init__(self, versions: Mapping[str, int]) -> None:
        self.versions = versions
        self.version = 1
        self.arrays: list[np.ndarray] = []

    def encode(self, value: Any) -> Any:
        kind = type(value).__name__
        if kind in self.versions:
            self.version = max(self.version, self.versions[kind])
            return {"$kind": kind, "state": self.encode(value.state())}
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biufSU":
                raise TypeError(f"cannot save an array of {value.dtype}; only numbers and strings")
            self.arrays.append(np.asarray(value, order="C"))
            return {"$array": f"{len(self.arrays) - 1}.npy"}
        if isinstance(value, dict):
            if not all(isinstance(key, str) and not key.startswith("$") for key in value):
                raise TypeError("cannot save a dict unless its keys are strings with no leading $")
            return {key: self.encode(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value


class _Decoder(NamedTuple):
    """Turns JSON values back into an object."""

    archive: zipfile.ZipFile
    builder_of: BuilderOf
    without: Collection[str]

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError("a number is not finite")
        if not isinstance(value, dict):
            return value
        if "$array" in value:
            return _read_array(self.archive, value["$array"])
        if "$kind" not in value:
            return {key: self.decode(item) for key, item in value.items()}
        if value["$kind"] in self.without:
            return None
        build = self.builder_of(value["$kind"])
        if build is None:
            raise ValueError(f"unknown kind of object {value['$kind']!r}")
        return build(self.decode(value["state"]))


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
