"""A cache for numba's machine code that notices a change to any kernel.

numba's own misses a change to a callee in another file. This one builds on numba's private
classes, so whatever goes wrong here only means that the kernel is compiled again.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from .atomic import replacing

_CORE = __name__.partition(".")[0]


def kernel_sources(package: str) -> dict[Path, bytes]:
    """Return the text of each file in a package that holds kernels or the means to build them."""
    folders = getattr(sys.modules[package], "__path__", [])
    files = [file for folder in folders for file in sorted(Path(folder).rglob("[!.]*.py"))]
    texts = {file: file.read_bytes() for file in files}
    return {file: text for file, text in texts.items() if b"jit import" in text or b"numba" in text}


@cache
def _sources_hash(package: str) -> bytes:
    """Hash all that a package's kernels may call: its own kernels, and those of the core."""
    sources = kernel_sources(_CORE) | kernel_sources(package)
    return hashlib.sha256(b"".join(sources.values()) + numba.__version__.encode()).digest()


class _SealedFiles:
    """A file for each compiled version of a kernel, headed by a hash of it and of all sources.

    A file that is stale, damaged or missing has no valid seal, so the kernel is compiled again.
    """

    def __init__(self, folder: str, name: str, sources_hash: bytes) -> None:
        self.folder, self.name, self.sources_hash = Path(folder), name, sources_hash

    def seal(self, content: bytes) -> bytes:
        return hashlib.sha256(self.sources_hash + content).digest()

    def path(self, key: Any) -> Path:
        version = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self.folder / f"{self.name}.{version}.nbc"

    def load(self, key: Any) -> Any:
        try:
            stored = self.path(key).read_bytes()
        except OSError:
            return None
        seal, content = stored[:32], stored[32:]
        return pickle.loads(content) if seal == self.seal(content) else None

    def save(self, key: Any, code: Any) -> None:
        content = dumps(code)
        with replacing(self.path(key)) as file:
            file.write(self.seal(content) + content)


class Cache(FunctionCache):
    """numba's cache, in numba's choice of folder, but with sealed files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources_hash = _sources_hash(function.__module__.partition(".")[0])
        self._cache_file: Any = _SealedFiles(
            self.cache_path, self._impl.filename_base, sources_hash
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole compiler, which costs 30 MB and most of the start-up.
        # Finished machine code only needs the memory allocator.
        with suppress(Exception):
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # such as a full or read-only disk
            super().save_overload(sig, data)
