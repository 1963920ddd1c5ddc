"""The order of the modules, the lazy top level, and the examples in the docstrings."""

import ast
import doctest
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import lattice_core as lc

PACKAGE = Path(lc.__file__).parent

CORE = "keys", "hashing", "selection", "extraction", "lattice"
# Each part imports only from those before it. __init__ is the top level, lattice_core itself.
ORDER = """
    _base resources images preparation folders
    keys hashing selection parallel cluster runner extraction lattice
    retrieval datasets vocabulary evidence localization estimators inversion
    rates pixel_rates evaluation analysis storage __init__ records study plots report __main__
""".split()  # noqa: SIM905


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in sorted(PACKAGE.rglob("*.py"))}
FILES = {name: path for name, path in FILES.items() if ".bundle." not in name}
TREES = {name: ast.parse(path.read_text("utf-8")) for name, path in FILES.items()}


def imported_by(name):
    """Return the library's modules that a module imports: anywhere in it, for any reason."""
    found = set()
    for node in ast.walk(TREES[name]):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            above = [module_name(FILES[name].parents[node.level - 1])] if node.level else []
            home = ".".join(filter(None, [*above, node.module]))
            members = [f"{home}.{alias.name}" for alias in node.names]
            found |= {member if member in FILES else home for member in members}
    return found & FILES.keys()


def rank(name):
    part = f"{name}.__init__".split(".")[1]
    assert part in ORDER, f"give {part} a place in ORDER, and on the map of the library"
    return ORDER.index(part)


def test_each_part_imports_only_from_those_before_it():
    assert "lattice_core.cluster" in imported_by("lattice_core.runner")  # inside a function
    assert "lattice_tools.storage" in imported_by("lattice_core")  # for typing only
    pairs = [(name, other) for name in FILES for other in imported_by(name)]
    assert [(name, other) for name, other in pairs if rank(other) > rank(name)] == []


def test_the_core_is_small_and_imports_nothing_of_recognition():
    core = [name for name in FILES if f"{name}.".split(".")[1] in CORE]
    assert sum(FILES[name].read_text("utf-8").count("\n") for name in core) < 2500
    script = f"import sys, {', '.join(core)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    later = [x for x in loaded if x.startswith("lattice_core.") and rank(x) > rank("x.lattice")]
    assert "lattice_core.hashing" in loaded and later == [] and "sklearn" not in loaded


def test_the_library_imports_none_of_its_tools():
    tools = {"click", "flask", "lattice_tools", "nbformat", "pooch", "sphinx", "waitress"}
    for name, tree in TREES.items():
        nodes = list(ast.walk(tree))
        imported = [x.name for node in nodes if isinstance(node, ast.Import) for x in node.names]
        imported += [x.module for x in nodes if isinstance(x, ast.ImportFrom) and not x.level]
        assert not tools & {module.partition(".")[0] for module in imported}, name


def test_there_is_no_circle_of_imports_within_a_part():
    order = TopologicalSorter({name: imported_by(name) for name in FILES}).static_order()
    assert set(order) == set(FILES)  # a circle raises CycleError


def test_no_class_or_function_calls_a_private_method_of_another_class():
    def private_methods(tree):
        classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
        names = {f.name for c in classes for f in c.body if isinstance(f, ast.FunctionDef)}
        return {name for name in names if name.startswith("_") and not name.endswith("__")}

    private = set().union(*map(private_methods, TREES.values()))
    strays = [
        (name, ast.unparse(node))
        for name, tree in TREES.items()
        for top in tree.body
        for node in ast.walk(top)
        if isinstance(node, ast.Attribute) and node.attr in private - private_methods(top)
        if ast.unparse(node.value) not in ("self", "super()")
    ]
    assert private and strays == []


def test_import_loads_no_heavy_package():
    script = "import sys, lattice_core; print({'numpy', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_type_checkers_see_the_public_names_and_no_others(tmp_path):
    api = pytest.importorskip("mypy.api")
    lines = ["import lattice_core as lc", "lc.Latice", *(f"lc.{name}" for name in lc.__all__)]
    (tmp_path / "use.py").write_text("\n".join([*lines, "lc.Lattice(cells='four')"]))
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {PACKAGE.parent}\ncache_dir = {tmp_path}\n"
        "follow_imports = silent\nno_site_packages = True\nignore_missing_imports = True\n"
    )
    report, _, _ = api.run(["--config-file", str(tmp_path / "mypy.ini"), str(tmp_path / "use.py")])
    misspelt, mistyped = (line for line in report.splitlines() if ": error:" in line)
    assert '"Latice"' in misspelt and '"cells"' in mistyped
    assert (PACKAGE / "py.typed").exists()


@pytest.mark.parametrize("name", [x for x in FILES if ">>> " in FILES[x].read_text("utf-8")])
def test_the_examples_in_docstrings(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted and not failed


def test_the_examples_on_the_map_of_the_library():
    page = PACKAGE.parent / "book" / "reference" / "library.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed
