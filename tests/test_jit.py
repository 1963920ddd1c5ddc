"""Cached machine code is used when it is right, and never gets in the way when it is not."""

import ast
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import lattice_core as lc
from lattice_core._base.machine_code import kernel_sources

CALLEE = "from ._base.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = """
from ._base.jit import kernel
from .callee import inner
@kernel
def outer():
    return inner()
"""


@pytest.fixture
def package(tmp_path):
    """A package of two kernels in two files, on a copy of the library's base."""
    folder = tmp_path / "toy"
    base = Path(lc.__file__).parent / "_base"
    shutil.copytree(base, folder / "_base", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "__init__.py").touch()
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(package, before="pass", **environment):
    """Return the outer kernel's result, and whether it came from the cache."""
    script = f"from toy.caller import outer; {before}; print(outer(), len(outer.stats.cache_hits))"
    env = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")} | environment
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", script], env=env, cwd=package.parent
    )
    return tuple(map(int, printed.split()))


def test_a_change_to_a_callee_in_another_file_is_noticed(package):
    assert [run(package), run(package)] == [(1, False), (1, True)]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert run(package) == (2, False)


def test_a_change_to_the_core_is_noticed_by_the_kernels_of_another_package(package):
    other = package.with_name("other")
    other.mkdir()
    (other / "caller.py").write_text(CALLER.replace("from .", "from toy."))
    theirs = "from other.caller import outer"
    assert [run(package, theirs), run(package, theirs)] == [(1, False), (1, True)]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert run(package, theirs) == (2, False)
    (other / "caller.py").write_text(CALLER.replace("from .", "from toy.") + "    # changed")
    assert run(package, theirs) == (2, False)


def test_compiling_is_announced_once_and_kept_off_a_progress_bars_clock(package):
    script = """
import logging, sys, time
sys.modules["ipykernel"] = None  # so that the bar takes itself to be watched
logging.basicConfig(level=logging.INFO)
from toy._base.progress import progress_bar
from toy.caller import outer
with progress_bar(2, "work") as bar:
    start = time.time()
    outer()
    print(bar.format_dict["elapsed"] / (time.time() - start))
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")}
    env.pop("TQDM_DISABLE", None)
    command = [sys.executable, "-B", "-c", script]
    first, second = (
        subprocess.run(command, env=env, cwd=package.parent, capture_output=True, text=True)
        for _ in range(2)
    )
    assert [x.stderr.count("Compiling") for x in (first, second)] == [1, 0]
    assert float(first.stdout) < 0.5 < float(second.stdout)


def test_empty_and_damaged_files_are_replaced(package):
    run(package)
    inner, outer = sorted((package.parent / "cache").rglob("*.nbc"))
    inner.write_bytes(b"")
    content = bytearray(outer.read_bytes())
    content[len(content) // 4] ^= 1
    outer.write_bytes(content)
    assert [run(package), run(package)] == [(1, False), (1, True)]


def test_kernels_run_where_no_cache_can_be_written(package):
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(package / "callee.py" / "cache"),
    }
    assert run(package, **nowhere) == (1, False)


def test_kernels_run_when_the_disk_is_full(package):
    pytest.importorskip("resource")
    assert run(package, "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (9, 9))") == (1, False)
    assert not [path for path in (package.parent / "cache").rglob("*") if path.is_file()]


def test_all_that_kernels_import_lies_in_the_files_that_the_cache_watches():
    import_module("lattice_tools")
    sources, checked = kernel_sources("lattice_core") | kernel_sources("lattice_tools"), 0
    for path, text in sources.items():
        nodes = list(ast.walk(ast.parse(text)))
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
        kernels = [f for f in functions if "kernel" in str([*map(ast.unparse, f.decorator_list)])]
        kernels += [f for f in functions if f.name.endswith("_kernel")]
        used = {node.id for f in kernels for node in ast.walk(f) if isinstance(node, ast.Name)}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and (node.level or "lattice_" in node.module):
                above = path.parents[node.level - 1] if node.level else Path(lc.__file__).parents[1]
                home = above.joinpath(*(node.module or "").split("."))
                for name in (x.name for x in node.names if (x.asname or x.name) in used):
                    assert {home.with_suffix(".py"), home / f"{name}.py"} & set(sources), name
                    checked += 1
    assert checked > 10


@pytest.mark.parametrize(
    "change",
    [
        "del caching.CacheImpl.filename_base",
        "caching.FunctionCache.__init__ = lambda self, function: None",
        "del caching.Cache._load_overload",
        "del caching.Cache._save_overload",
    ],
)
def test_kernels_run_when_numba_changes_its_private_cache(package, change):
    (package / "__init__.py").write_text(f"import numba\nfrom numba.core import caching\n{change}")
    assert [run(package), run(package)] == [(1, False)] * 2
