"""``lattice upgrade``: old programs run after it, and nothing else in their files changes."""

import json
import subprocess
import sys
from importlib.util import find_spec

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook

from lattice_tools.cli import main
from lattice_tools.pages.copies import write_copies
from lattice_tools.report import notebook as reports
from lattice_tools.upgrade import upgraded
from lattice_tools.upgrade.files import _GONE_FROM_REPORTS
from lattice_tools.upgrade.imports import MOVED
from lattice_tools.upgrade.written import MANIFEST, file_hash

PROGRAMS = [
    "from lattice_core.rates import Estimate; Estimate",
    "from lattice_core import rates as r, keys, Lattice\nr.Estimate, keys.Layout, Lattice",
    "from lattice_core import (\n    rates,  # mine (not yours)\n    keys,\n)\nrates, keys",
    "from lattice_core import keys, \\\n    rates\nrates, keys",
    "if True:\n    from lattice_core import keys, rates\nrates, keys",
    "if True: from lattice_core import keys, rates\nrates, keys",
    "import lattice_core.rates\nlattice_core.rates.Estimate, lattice_core.Lattice",
    "import os, lattice_core.rates as r\nr.Estimate",
    "import lattice_core as lc\nfrom lattice_core import rates\nlc.rates.Estimate, lc.Lattice",
    "from lattice_core.images import drawing, resize\ndrawing.overlay, resize",
    "from importlib import import_module\nimport_module('lattice_core.rates')",
]
OLD, NEW = "from lattice_core import plots", "from lattice_tools import plots"


def lattice(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result.stderr


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_old_program_runs_after_one_upgrade_and_needs_no_second(program):
    with pytest.raises(ImportError):
        exec(program, {})
    (new,) = upgraded([program])
    exec(new, {})
    assert upgraded([new]) == [new] and ("# mine" in new) == ("# mine" in program)


def test_every_module_is_where_the_table_says():
    for old, new in MOVED.items():
        assert find_spec(f"lattice_tools.{new}") and not find_spec(f"lattice_core.{old}")


def test_what_stayed_and_what_only_looks_alike_are_left():
    program = "import lattice_core as lc\nfrom lattice_core import keys\nmy.lc.plots, lc.reports"
    assert upgraded([program]) == [program]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_file_keeps_its_encoding_and_its_line_ends(tmp_path, encoding):
    script = tmp_path / "mine.py"
    script.write_bytes(f"{OLD}, keys\r\n# café\r\n".encode(encoding))
    assert "Would upgrade" in lattice("upgrade", "--check", tmp_path)
    assert "Upgraded" in lattice("upgrade", tmp_path)
    assert script.read_bytes() == f"{NEW}\r\nfrom lattice_core import keys\r\n# café\r\n".encode(
        encoding
    )
    assert "Nothing" in lattice("upgrade", script)


def test_environments_are_passed_over_and_a_damaged_notebook_stops_all_writing(tmp_path):
    for name in "env/pyvenv.cfg", "env/lib/x.py", ".git/x.py", "mine.py", "z.ipynb":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(OLD)
    assert "z.ipynb: damaged" in lattice("upgrade", tmp_path, status=1)
    assert (tmp_path / "mine.py").read_text() == OLD
    (tmp_path / "z.ipynb").unlink()
    assert lattice("upgrade", tmp_path) == f"Upgraded {tmp_path / 'mine.py'}\n"


@pytest.mark.parametrize("edited", [False, True])
def test_a_report_counts_as_the_users_only_if_it_did_before(tmp_path, edited):
    notebook, path = new_notebook(cells=[new_code_cell(OLD)]), tmp_path / "report.ipynb"
    reports.mark_as_written(notebook)
    notebook.cells += [new_code_cell("mine")] * edited
    nbformat.write(notebook, path)
    lattice("upgrade", path)
    assert nbformat.read(path, 4).cells[0].source == NEW and reports.is_edited(path) == edited


def test_a_report_loses_its_two_removed_sections_and_another_notebook_keeps_the_heading(tmp_path):
    gone = sorted(_GONE_FROM_REPORTS)
    for name, first in ("report", f"# {reports.MARK}\n{OLD}"), ("mine", OLD):
        cells = list(map(new_code_cell, [first, *gone]))
        nbformat.write(new_notebook(cells=cells), tmp_path / f"{name}.ipynb")
    lattice("upgrade", tmp_path)
    assert [len(nbformat.read(x, 4).cells) for x in sorted(tmp_path.iterdir())] == [5, 1]


def test_lab_points_to_the_command_for_a_kept_page_that_needs_it(tmp_path):
    write_copies(tmp_path)
    page = tmp_path / "lattice/pixels-to-keys.ipynb"
    page.write_text(page.read_text("utf-8").replace(NEW, OLD), "utf-8")
    advice = f"{page.name}. Run: lattice upgrade {tmp_path}"
    assert advice in lattice("lab", tmp_path, "--no-start")
    lattice("upgrade", tmp_path)
    assert "upgrade" not in lattice("lab", tmp_path, "--no-start").replace(str(tmp_path), "")


def test_book_stops_for_a_kept_page_and_an_unchanged_one_is_not_made_the_readers(tmp_path):
    lattice("book", tmp_path, "--no-build")
    edited = tmp_path / "book/lattice/pixels-to-keys.md"
    unchanged = tmp_path / "book/lattice/table-of-bins.md"
    today = unchanged.read_text("utf-8")
    for page in edited, unchanged:
        page.write_text(page.read_text("utf-8").replace(NEW, OLD) + "\nMore.\n", "utf-8")
    hashes = json.loads((tmp_path / MANIFEST).read_text())
    hashes["book/lattice/table-of-bins.md"] = file_hash(unchanged)  # as an earlier release wrote it
    (tmp_path / MANIFEST).write_text(json.dumps(hashes))

    assert "Left alone: 1 unchanged" in lattice("upgrade", "--check", tmp_path)
    assert f"{edited.name}. Run: lattice upgrade" in lattice("book", tmp_path, status=1)
    lattice("upgrade", tmp_path)
    assert NEW in edited.read_text("utf-8") and unchanged.read_text("utf-8") == today


def test_the_command_needs_no_extra(tmp_path):
    (tmp_path / "mine.py").write_text(OLD)
    command = [sys.executable, "-X", "importtime", "-m", "lattice_tools", "upgrade", tmp_path]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "Upgraded" in loaded and "jupytext" not in loaded and "sphinx" not in loaded
