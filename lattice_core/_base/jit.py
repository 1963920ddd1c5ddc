"""The one way this package compiles a function, and keeps the machine code for the next run."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any
from weakref import WeakSet

import numba
from numba.core import event

from .progress import restart_clocks

_kernels: WeakSet = WeakSet()


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba, without the GIL, and cache the machine code where that is possible."""
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(Exception):  # numba has no folder to write to, or has changed its private cache
        from .machine_code import Cache

        compiled._cache = Cache(function)
    _kernels.add(compiled)
    return compiled


class _Compiling(event.Listener):
    """Logs that kernels are being compiled, and keeps that time out of the progress bars."""

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"] in _kernels:
            _say_once()

    def on_end(self, event: Any) -> None:
        restart_clocks()


@cache
def _say_once() -> None:
    logging.getLogger(__name__).info("Compiling for this machine. Later runs will start sooner.")


event.register("numba:compile", _Compiling())
