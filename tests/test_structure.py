"""The order of the modules, the lazy top level, and the examples in the docstrings."""

import ast
import doctest
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import lattice_core as lc

ROOT = Path(lc.__file__).parents[1]

# Each part imports only from those before it.
ORDER = {
    "lattice_core": """
        _base images keys hashing selection parallel cluster runner extraction lattice __main__
    """,
    "lattice_tools": """
        __init__ _base resources drawing frames preparation networks folders rates pixel_rates
        evaluation retrieval datasets vocabulary evidence localization estimators inversion storage
        study plots report analysis records upgrade pages download cli __main__
    """,
}
PARTS = [f"{package}.{part}" for package, parts in ORDER.items() for part in parts.split()]


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


FILES = {module_name(path): path for name in ORDER for path in sorted(ROOT.glob(f"{name}/**/*.py"))}
TREES = {name: ast.parse(path.read_text("utf-8")) for name, path in FILES.items()}
CORE = [name for name in FILES if name.startswith("lattice_core")]


def imported_by(name):
    """Return our modules that a module imports: anywhere in it or in its stub, for any reason."""
    stub = FILES[name].with_suffix(".pyi")
    tree = ast.parse(stub.read_text("utf-8")) if stub.exists() else TREES[name]
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            above = [module_name(FILES[name].parents[node.level - 1])] if node.level else []
            home = ".".join(filter(None, [*above, node.module]))
            members = [f"{home}.{alias.name}" for alias in node.names]
            found |= {member if member in FILES else home for member in members}
    return found & FILES.keys()


def rank(name):
    if name == "lattice_core":  # its table of names reaches as far as storage
        return PARTS.index("lattice_tools.storage") + 0.5
    part = ".".join(f"{name}.__init__".split(".")[:2])
    assert part in PARTS, f"give {part} a place in ORDER, and on the map of the library"
    return PARTS.index(part)


def test_each_part_imports_only_from_those_before_it():
    assert "lattice_core.cluster" in imported_by("lattice_core.runner")  # inside a function
    assert "lattice_tools.storage" in imported_by("lattice_core")  # for typing only
    pairs = [(name, other) for name in FILES for other in imported_by(name)]
    assert [(name, other) for name, other in pairs if rank(other) > rank(name)] == []


def test_the_core_is_small_and_only_its_table_of_names_mentions_the_tools():
    texts = {name: FILES[name].read_text("utf-8") for name in CORE}
    assert sum(text.count("\n") for text in texts.values()) <= 4500
    assert [name for name, text in texts.items() if "lattice_tools" in text] == ["lattice_core"]


def test_the_core_counts_and_selects_without_the_tools_or_their_libraries():
    script = f"""
import sys
sys.modules |= dict.fromkeys(["lattice_tools", "sklearn", "matplotlib"])  # importing one fails
import {", ".join(CORE)}
import numpy as np, lattice_core as lc
stripes, lattice = np.tile(np.arange(64) // 4 % 2 * 255, (64, 1)), lc.Lattice(cells=2)
ratios = lc.discriminativity(lattice.count([stripes]), lattice.count([stripes.T]))
words = lc.select_words(ratios, 1)
vectors = lc.VectorLattice(2).fit(np.eye(9)).count([np.eye(9)])
print(*(words[lattice.quantize(x)].max() for x in (stripes, stripes.T)), vectors.total)
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"0", b"-1", b"9"]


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
        f"[mypy]\nmypy_path = {ROOT}\ncache_dir = {tmp_path}\n"
        "follow_imports = silent\nno_site_packages = True\nignore_missing_imports = True\n"
    )
    report, _, _ = api.run(["--config-file", str(tmp_path / "mypy.ini"), str(tmp_path / "use.py")])
    misspelt, mistyped = (line for line in report.splitlines() if ": error:" in line)
    assert '"Latice"' in misspelt and '"cells"' in mistyped
    assert all((ROOT / package / "py.typed").exists() for package in ORDER)


@pytest.mark.parametrize("name", [x for x in FILES if ">>> " in FILES[x].read_text("utf-8")])
def test_the_examples_in_docstrings(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted and not failed


@pytest.mark.parametrize("name", ["library", "api"])
def test_the_examples_in_the_reference(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "book" / "reference" / f"{name}.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_api_lists_names_by_hand_and_gives_each_an_example():
    page = (ROOT / "book" / "reference" / "api.md").read_text("utf-8")
    examples = "".join(x.source for x in doctest.DocTestParser().get_examples(page))
    listed = [path.rpartition(".")[2] for path in re.findall(r"\.\. auto\w+:: (\S+)", page)]
    members = re.findall(r"\w+", " ".join(re.findall(r":members:(.*)", page)))
    assert "automodule" not in page and ":members:\n" not in page and set(lc.__all__) <= set(listed)
    assert [name for name in listed + members if not re.search(rf"\b{name}\b", examples)] == []
