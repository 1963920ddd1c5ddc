"""Bringing a reader's code to today's import paths."""

import re

#: What has left ``lattice_core``, and its place in ``lattice_tools``.
MOVED = {
    **{
        name: name
        for name in """
            analysis cli datasets download estimators evaluation evidence folders inversion
            localization pages pixel_rates plots preparation rates records report resources
            retrieval storage study vocabulary
            _base.archive _base.csvtext _base.outputs _base.spill
        """.split()  # noqa: SIM905
    },
    "images.drawing": "drawing",
    "drawing": "drawing",
    "copies": "retrieval",
    "listing": "folders.listing",
    "masks": "folders.masks",
}

_CORE, _TOOLS = "lattice_core", "lattice_tools"
_ANY_MOVED = "|".join(map(re.escape, MOVED))
_ALIAS = re.compile(rf"\bimport {_CORE} as (\w+)")
_FROM_IMPORT = re.compile(
    rf"""
    (?P<before>^[ \t]*(?:>>>[ ])?|;[ ]*)
    from[ \t]+(?P<module>{_CORE}(?:\.\w+)?)[ \t]+import[ \t]*
    (?P<names>\((?:\#.*|[^)\#])*\)|(?:[\w, \t]|\\\r?\n)*\w)
    """,
    re.MULTILINE | re.VERBOSE,
)


def upgraded(sources: list[str]) -> list[str]:
    """Return the pieces of one program, such as a notebook's cells, with today's import paths.

    Examples
    --------
    >>> print(*upgraded(["from lattice_core import cluster, plots"]))
    from lattice_core import cluster
    from lattice_tools import plots
    >>> print(*upgraded(["from lattice_core.inversion.hog import Hog"]))
    from lattice_tools.inversion.hog import Hog
    """
    aliases = {_CORE, *_ALIAS.findall("\n".join(sources))}
    return [_with_new_paths(_FROM_IMPORT.sub(_new_imports, x), aliases) for x in sources]


def _with_new_paths(source: str, aliases: set[str]) -> str:
    """Rewrite each dotted path, such as ``lattice_core.plots`` or ``lc.plots``."""
    path = re.compile(rf"(?<![\w.])(?:{'|'.join(aliases)})\.({_ANY_MOVED})\b")
    return path.sub(lambda found: f"{_TOOLS}.{MOVED[found[1]]}", source)


def _new_imports(statement: re.Match[str]) -> str:
    """Part a ``from`` statement into one for each module that its names now lie in."""
    module = statement["module"]
    listed = re.sub(r"#.*|[()\\]", "", statement["names"]).split(",")
    by_module: dict[str, list[str]] = {}
    for entry in filter(None, map(str.split, listed)):
        old_name = entry[0]
        new_path = MOVED.get(f"{module}.{old_name}".removeprefix(f"{_CORE}."))
        if new_path is None:
            by_module.setdefault(module, []).append(" ".join(entry))
            continue
        home, _, name = f"{_TOOLS}.{new_path}".rpartition(".")
        known_as = entry[-1]
        by_module.setdefault(home, []).append(name if name == known_as else f"{name} as {known_as}")
    if set(by_module) <= {module}:
        return statement[0]

    before = statement["before"]
    line_end = "\r\n" if "\r\n" in statement.string else "\n"
    between = before if before.startswith(";") else line_end + before
    lines = [f"from {home} import {', '.join(names)}" for home, names in by_module.items()]
    return before + between.join(lines)
