"""A digest of an analysis, and of all that it uses from outside the installed libraries."""

import ast
import dataclasses
import dis
import hashlib
import inspect
import sys
import sysconfig
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np


def source_digest(function: Callable[..., Any], settings: Any) -> str:
    """Return 16 hexadecimal digits that change with the function, or a value that it uses.

    A reader's own functions count by their code, whoever calls them. Comments, docstrings and
    layout do not count. What a library provides counts by its name.

    Raises
    ------
    TypeError
        If a value is of a kind whose changes would go unnoticed.
    """
    return hashed(Outliner().of([function, settings]))


def hashed(outline: Any) -> str:
    """Return 16 hexadecimal digits for what an `Outliner` gave."""
    return hashlib.sha256(repr(outline).encode()).hexdigest()[:16]


def _is_library(module: str | None) -> bool:
    """Say whether a module is ours, Python's or an installed one, and not a reader's own."""
    if module == "__main__" or module not in sys.modules:
        return False
    file = getattr(sys.modules[module], "__file__", None)
    if file is None or module.partition(".")[0] in ("lattice_core", "lattice_tools"):
        return True
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return bool(installed) or Path(file).is_relative_to(sysconfig.get_path("stdlib"))


class Outliner:
    """Reduces values to whatever about them could change a result, in a form with a stable repr."""

    def __init__(self) -> None:
        self.seen: dict[int, Any] = {}  # holding the values keeps their ids apart

    def of(self, value: Any) -> Any:
        """Return the outline of a value."""
        match value:
            case np.ndarray() | np.generic():
                return self.of(value.tolist())
            case float():
                return f"{value:.9g}"  # processors differ in the last digits of a computed constant
            case None | str() | bytes() | int() | complex() | range() | slice():
                return value
            case PurePath():
                return value.as_posix()
            case dict():
                return self.of(list(value.items()))
            case list() | tuple():
                return [self.of(item) for item in value]
            case set() | frozenset():
                return sorted(repr(self.of(item)) for item in value)
            case ModuleType():
                return self._module(value)
            case np.ufunc():
                return value.__name__
            case partial():
                return self.of([value.func, value.args, value.keywords])
            case MethodType():
                return self.of([value.__func__, value.__self__])
            case property():
                return self.of(value.fget)
            case type():
                return self._class(value)
            case FunctionType() if not _is_library(value.__globals__.get("__name__")):
                return self._own_function(value)
        if hasattr(value, "__wrapped__"):
            return self.of(value.__wrapped__)
        if inspect.isroutine(value):
            return self._library_function(value)
        return self._instance(value)

    def _instance(self, value: Any) -> Any:
        if dataclasses.is_dataclass(value):
            fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
            return self.of([type(value), fields])
        fitted = any(name.endswith("_") for name in getattr(value, "__dict__", ()))
        if hasattr(value, "get_params") and not fitted:
            return self.of([type(value), value.get_params(deep=False)])
        if hasattr(value, "state"):
            return self.of([type(value), value.state()])
        raise TypeError(f"a record cannot notice a change in a {type(value).__name__}")

    def _module(self, module: ModuleType) -> Any:
        if _is_library(module.__name__) or self._met(module):
            return module.__name__
        return self.of({name: x for name, x in vars(module).items() if not name.startswith("__")})

    def _class(self, kind: type) -> Any:
        if self._met(kind) or _is_library(kind.__module__):
            return _name(kind)
        members = {
            name: member
            for name, member in vars(kind).items()
            if not name.startswith("__") or isinstance(member, FunctionType)
        }
        if dataclasses.is_dataclass(kind):  # it has generated methods, which have no source
            members = {name: x for name, x in members.items() if not name.startswith("__")}
        return self.of([kind.__bases__, members])

    def _library_function(self, function: Any) -> Any:
        if "<" in function.__qualname__:
            raise TypeError(f"a record cannot notice a change in {function.__qualname__}")
        self._met(function)
        bound_to = getattr(function, "__self__", None)
        return _name(function), None if inspect.ismodule(bound_to) else self.of(bound_to)

    def _own_function(self, function: FunctionType) -> Any:
        if self._met(function):
            return _name(function)
        try:
            text = textwrap.dedent(inspect.getsource(function.__code__))
        except OSError:
            raise TypeError(f"a record cannot read the source of {function.__name__}") from None
        lone_lambda = function.__name__ == "<lambda>"  # its lines may not parse on their own
        code = "".join(text.split()) if lone_lambda else _syntax(ast.parse(text))
        names = sorted(_global_names(function.__code__) & function.__globals__.keys())
        used = [function.__globals__[name] for name in names]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        return code, self.of([used, enclosed, function.__defaults__, function.__kwdefaults__])

    def _met(self, value: Any) -> bool:
        met = id(value) in self.seen
        self.seen[id(value)] = value
        return met


def _name(value: Any) -> str:
    """Name a function or a class without its module, so that it can move within its library."""
    return value.__qualname__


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
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {op.argval for op in dis.get_instructions(code) if op.opname in loads}
    return names.union(*(_global_names(c) for c in code.co_consts if isinstance(c, CodeType)))
