"""Rewriting the import paths that have moved from ``lattice_core`` to ``lattice_tools``.

It works on text, since a chapter or a notebook's cell need not be valid Python.
"""

import re
from functools import partial

_CORE, _TOOLS = "lattice_core", "lattice_tools"
_KEPT_THEIR_NAMES = """
    analysis cli datasets download estimators evaluation evidence folders inversion localization
    pages pixel_rates plots preparation rates records report resources retrieval storage study
    vocabulary _base.archive _base.csvtext _base.outputs _base.spill
"""

#: Each module that has left ``lattice_core``, and its place in ``lattice_tools``.
MOVED = {name: name for name in _KEPT_THEIR_NAMES.split()} | {
    "copies": "retrieval",
    "drawing": "drawing",
    "images.drawing": "drawing",
    "listing": "folders.listing",
    "masks": "folders.masks",
}

_ANY_MOVED = rf"({'|'.join(map(re.escape, MOVED))})\b"
_START = r"(?P<before>^[ \t]*(?:>>>[ ])?|[;:][ ]*)"  # of a statement
_IMPORT = re.compile(rf"{_START}import (?P<modules>[\w., ]*\b{_CORE}\b(?:[\w., ]*\w)?)", re.M)
_FROM_IMPORT = re.compile(
    rf"""{_START}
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
    program = "\n".join(sources)
    aliases = "|".join([_CORE, *re.findall(rf"\b{_CORE} as (\w+)", program)])
    dotted_path = re.compile(rf"(?<![\w./])(?:{aliases})\.{_ANY_MOVED}")
    code = _FROM_IMPORT.sub("", _IMPORT.sub("", program))

    def upgrade(source: str) -> str:
        source = _FROM_IMPORT.sub(_new_from_imports, source)
        source = _IMPORT.sub(partial(_with_needed_imports, code=code), source)
        return dotted_path.sub(lambda found: f"{_TOOLS}.{MOVED[found[1]]}", source)

    return list(map(upgrade, sources))


def _new_from_imports(statement: re.Match[str]) -> str:
    """Part a ``from`` statement into one for each module that its names now lie in."""
    module, names = statement["module"], statement["names"]
    entries = re.sub(r"#.*|[()\\]", "", names).split(",")
    by_module: dict[str, list[str]] = {}
    for words in filter(None, map(str.split, entries)):
        old_name, known_as = words[0], words[-1]
        moved = MOVED.get(f"{module}.{old_name}".removeprefix(f"{_CORE}."))
        path = f"{module}.{old_name}" if moved is None else f"{_TOOLS}.{moved}"
        home, _, name = path.rpartition(".")
        by_module.setdefault(home, []).append(name if name == known_as else f"{name} as {known_as}")
    if set(by_module) <= {module}:
        return statement[0]
    lines = [f"from {home} import {', '.join(own)}" for home, own in by_module.items()]
    comments = [f"  {comment}" for comment in re.findall(r"#[^\r\n]*", names)]
    return _in_place_of(statement, lines) + "".join(comments)


def _with_needed_imports(statement: re.Match[str], code: str) -> str:
    """Add what the rest of the ``code`` reaches through the name that an ``import`` binds."""
    needed = []
    uses_core = re.search(rf"\b{_CORE}\.(?!{_ANY_MOVED})", code)  # as in lattice_core.Lattice
    for words in map(str.split, statement["modules"].split(",")):
        if words[:1] == [_CORE]:  # as in lc.plots.table
            used = re.findall(rf"(?<![\w./]){words[-1]}\.{_ANY_MOVED}", code)
            needed += [f"{_TOOLS}.{MOVED[name]}" for name in used]
        elif uses_core and len(words) == 1 and re.match(rf"{_CORE}\.{_ANY_MOVED}", words[0]):
            needed.append(_CORE)
    modules = [statement["modules"], *dict.fromkeys(needed)]
    return _in_place_of(statement, [f"import {module}" for module in modules])


def _in_place_of(statement: re.Match[str], lines: list[str]) -> str:
    """Lay some statements out as the one that they replace was."""
    before = statement["before"]
    if before.startswith((";", ":")):
        return before + "; ".join(lines)
    line_end = "\r\n" if "\r\n" in statement.string else "\n"
    return line_end.join(before + line for line in lines)
