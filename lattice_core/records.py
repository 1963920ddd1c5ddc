"""Results measured on the data sets, stored so that the book builds without them.

A record is a JSON file that holds a function's result, with digests of the function and of the
data. ``LATTICE_RECOMPUTE`` (1, ``stale``, or names with commas) writes records afresh, and
``LATTICE_VERIFY`` (names with commas) recomputes them and fails if they differ.
"""

import ast
import dataclasses
import dis
import hashlib
import inspect
import json
import math
import os
import textwrap
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from .resources import ROOT

#: Another processor rounds differently, so verified floats may differ by this share.
TOLERANCE = 1e-3


class StaleRecordError(RuntimeError):
    """A record is missing, or is not what the chapter's code computes."""


def record(
    name: str, function: Callable[..., Any], loader: Callable[[], Any], **settings: Any
) -> Any:
    """Return ``function(loader(), **settings)`` as JSON values, from the stored record.

    The record is stale once the settings change, or the function, or any function or constant of
    its notebook that it uses. Comments, docstrings and layout do not count.
    """
    path = _path(name)
    stored = json.loads(path.read_text("utf-8")) if path.exists() else {}
    notebook = inspect.unwrap(function).__globals__
    source = hashlib.sha256(repr(_outline([function, settings], notebook, set())).encode())
    fresh = stored.get("source_digest") == source.hexdigest()[:16]
    recompute, verify = (
        os.environ.get(f"LATTICE_{x}", "").split(",") for x in ("RECOMPUTE", "VERIFY")
    )
    if {"1", name} & set(recompute) or "stale" in recompute and not fresh:
        data, start = loader(), time.process_time()
        result = _plain(function(data, **settings))
        stored = {
            "data": data.name,
            "data_digest": data.digest(),
            "settings": {key: _label(value) for key, value in settings.items()},
            "source_digest": source.hexdigest()[:16],
            "cpu_seconds": round(time.process_time() - start),
            "result": result,
        }
        lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in stored.items()]
        draft = path.with_suffix(".partial")
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
        draft.replace(path)
    elif not fresh:
        raise StaleRecordError(
            f"the record {name!r} is {'stale' if stored else 'missing'}: with LATTICE_DATA set, "
            f"run `make reproduce ONLY={name}`"
        )
    elif name in verify:
        data = loader()
        if data.digest() != stored["data_digest"]:
            raise StaleRecordError(f"{name!r} was recorded on another copy of {data.name}")
        for difference in _differences(stored["result"], _plain(function(data, **settings)), name):
            raise StaleRecordError(f"recomputing gave another result: {difference}")
        print(f"Verified {name}.")
    print(f"Recorded on {stored['data']} (data/results/{name}.json).")
    return stored["result"]


def recorded(name: str) -> Any:
    """Return the result of a record that another chapter computes and keeps fresh."""
    return json.loads(_path(name).read_text("utf-8"))["result"]


def _path(name: str) -> Path:
    return Path(os.environ.get("LATTICE_RESULTS") or ROOT / "data" / "results") / f"{name}.json"


def _label(value: Any) -> str:
    return getattr(value, "__name__", None) or repr(value)


def _plain(result: Any) -> Any:
    """Return the result as JSON would bring it back, with floats cut to seven digits."""
    text = json.dumps(result, default=lambda array: array.tolist(), allow_nan=False)
    return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.7g}"))


def _differences(old: Any, new: Any, where: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _differences(old[key], new[key], f"{where}[{key!r}]")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for n, pair in enumerate(zip(old, new)):
            yield from _differences(*pair, f"{where}[{n}]")
    elif old != new:
        floats = isinstance(old, float) and isinstance(new, float)
        if not (floats and math.isclose(old, new, rel_tol=TOLERANCE)):
            yield f"{where} was {old!r:.80}, and is now {new!r:.80}"


def _syntax(node: Any) -> Any:
    """Like `ast.dump`, but without docstrings, and alike in every version of Python."""
    if isinstance(node, list):
        prose = [n for n in node if isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant)]
        return [_syntax(n) for n in node if n not in prose]
    if not isinstance(node, ast.AST):
        return node
    fields = [(key, _syntax(x)) for key, x in ast.iter_fields(node) if x not in (None, [])]
    return type(node).__name__, fields


def _global_names(code: CodeType) -> set[str]:
    names = {op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"}
    return names.union(*(_global_names(c) for c in code.co_consts if isinstance(c, CodeType)))


def _outline(value: Any, notebook: dict[str, Any], seen: set[int]) -> Any:
    """Return whatever about a value could change a result, in a form with a stable repr."""
    if isinstance(value, dict):
        return _outline(list(value.items()), notebook, seen)
    if isinstance(value, list | tuple):
        return [_outline(item, notebook, seen) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value)
    if isinstance(value, str | int | float | range | None):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value).__name__, _outline(dataclasses.astuple(value), notebook, seen)
    if hasattr(value, "get_params") and not isinstance(value, type):
        return type(value).__name__, _outline(value.get_params(deep=False), notebook, seen)
    if isinstance(value, type) and value.__module__ == notebook["__name__"]:
        return _outline([x for x in vars(value).values() if callable(x)], notebook, seen)
    function = inspect.unwrap(value) if callable(value) else value
    if getattr(function, "__globals__", None) is not notebook or id(function) in seen:
        return getattr(value, "__name__", type(value).__name__)
    seen.add(id(function))
    text = textwrap.dedent(inspect.getsource(function))
    code = "".join(text.split()) if function.__name__ == "<lambda>" else _syntax(ast.parse(text))
    used = [notebook[n] for n in sorted(_global_names(function.__code__)) if n in notebook]
    return code, _outline([used, function.__defaults__], notebook, seen)
