"""The sources' normal form, the reader's copies, and the check of the platform."""

import ast
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import jupytext
import nbformat
import numpy as np
import pytest
from check_platform import problem
from click.testing import CliRunner
from small_book import prose, replace, write_book

from lattice_tools._base.outputs import collecting
from lattice_tools.cli import lab, main
from lattice_tools.pages import sources
from lattice_tools.pages.buttons import binder_address
from lattice_tools.pages.copies import START, write_copies
from lattice_tools.pages.server import trust_plain_numbers
from lattice_tools.plots.page import quotes_in, table
from lattice_tools.rates import Estimate
from lattice_tools.records import origin
from lattice_tools.resources import ROOT

PAGES = [page for part in sources.parts(ROOT).values() for page in part]


@pytest.fixture
def root(tmp_path):
    return write_book(tmp_path / "root")


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    assert CliRunner().invoke(main, ["lab", str(folder), "--no-start"]).exit_code == 0
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_saving_a_source_from_jupyterlab_would_change_nothing(page):
    text = page.read_text("utf-8")
    if "{code-cell}" in text:
        assert text == sources.normal_form(page), "run `make snapshots` on this page"
    else:
        assert "\n:::" not in text, "use backticks: jupytext takes colons for Pandoc's Markdown"
        assert text == jupytext.writes(jupytext.reads(text, "md"), "md")


def test_the_normal_form_is_stable_and_keeps_cells_and_captions(root):
    page = root / "book/index.md"
    assert sources.normal_form(page) == page.read_text("utf-8")
    assert sources.read(page).cells[2].metadata == {
        "tags": ["hide-input"],
        "mystnb": {"figure": {"name": "line", "caption": 'A line: it "rises".'}},
    }


def test_the_start_page_links_each_page_once_and_in_order(copies):
    names = [page.relative_to(ROOT / "book").with_suffix(".ipynb").as_posix() for page in PAGES]
    assert re.findall(r"\]\((.*?)\)", prose(copies / START)) == names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_copy_has_its_numbers_no_dead_link_and_no_markup_that_jupyterlab_lacks(copies, page):
    copy = copies / page.relative_to(ROOT / "book").with_suffix(".ipynb")
    text = prose(copy)
    assert set(re.findall(r"(?<!`)\{([\w:-]+)\}`", text)) <= {"eval"}
    directives = set(re.findall(r"^(?:```|:::)+:*\{(.*?)\}", text, re.MULTILINE))
    assert directives <= {"dropdown", "admonition", "note", "warning"}
    for file, place in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
        target = nbformat.read(copy.parent / file if file else copy, 4)
        assert place in ["", *(f"cell-id={cell.id}" for cell in target.cells)]
    for cell in nbformat.read(copy, 4).cells:
        for quoted in cell.metadata.get("user_expressions", []):
            assert quoted.result.data["text/plain"] != "…", (
                f"no {quoted.expression} in the snapshot"
            )


def test_a_copy_resolves_citations_and_captions_and_folds_all_but_the_parameters(root, tmp_path):
    write_copies(tmp_path / "mine", root)
    text = prose(tmp_path / "mine/index.ipynb")
    assert r"Tuytelaars and Schmid \[2007\] round" in text
    assert r"\[Lowe, 2004, Freytag et al., 2014\]. See [Notes](more/notes.ipynb)" in text
    assert "- Alexander Freytag, Johannes Rühle" in text
    assert '***Figure.*** A line: it "rises".' in text
    assert "***Figure, if the cell above draws one.*** Photographs" in text
    cells = nbformat.read(tmp_path / "mine/index.ipynb", 4).cells
    folded = ["jupyter" in cell.metadata for cell in cells if cell.cell_type == "code"]
    assert folded == [False, True, False, False, False, True]


def test_unchanged_copies_follow_the_book_and_changed_ones_are_kept(root, tmp_path):
    folder = tmp_path / "mine"
    chapter, notes = folder / "index.ipynb", folder / "more/notes.ipynb"
    assert write_copies(folder, root).kept == []
    replace(chapter, '"execution_count": null', '"execution_count": 7')
    assert write_copies(folder, root).kept == []
    assert '"execution_count": 7' in chapter.read_text("utf-8")

    replace(chapter, "number = 21", "number = 5")
    (folder / START).write_text("{ half a file")
    mine = chapter.read_bytes()
    replace(root / "book/index.md", "Twice that", "Double that")
    replace(root / "book/more/notes.md", "the grid", "the stride")
    update = write_copies(folder, root)
    assert update.kept == ["index.ipynb"] and update.retired == [START]
    assert chapter.read_bytes() == mine and "the stride" in prose(notes)

    chapter.rename(folder / "my index.ipynb")
    write_copies(folder, root)
    assert "Double that" in prose(chapter) and (folder / "my index.ipynb").read_bytes() == mine


@pytest.mark.parametrize("kind, trusted", [("text/plain", True), ("text/html", False)])
def test_saving_trusts_a_paragraph_only_if_its_numbers_are_plain_text(kind, trusted):
    cell = nbformat.v4.new_markdown_cell()
    cell.metadata.user_expressions = [{"result": {"status": "ok", "data": {kind: "42"}}}]
    trust_plain_numbers({"type": "notebook", "content": {"cells": [cell]}})
    assert cell.metadata.get("trusted", False) == trusted


def names_in(cells):
    """Return the names that some code cells define, and those that they use."""
    defined, used = set(), set()
    for node in ast.walk(ast.parse("\n".join(cell.source for cell in cells))):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias):
            defined.add(getattr(node, "asname", None) or node.name)
        elif isinstance(node, ast.arg):
            defined.add(node.arg)
    return defined, used


def test_no_cell_needs_a_solution_since_the_copies_do_not_run_it():
    for page in PAGES:
        if "[solution" not in page.read_text("utf-8"):
            continue
        cells = [cell for cell in sources.read(page).cells if cell.cell_type == "code"]
        solutions = [cell for cell in cells if "solution" in cell.metadata.get("tags", [])]
        defined, used = names_in([cell for cell in cells if cell not in solutions])
        assert not (used - defined) & names_in(solutions)[0], page


def test_the_start_page_says_what_it_has_restored(root, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(write_copies, "__defaults__", (root,))
    write_copies(tmp_path / "mine")
    monkeypatch.chdir(tmp_path / "mine")
    restore = nbformat.read(START, 4).cells[-1].source
    Path("index.ipynb").rename("my index.ipynb")
    for said in "Restored: index.ipynb\n", "No notebook is missing or changed.\n":
        exec(restore, {})
        assert capsys.readouterr().out == said


@pytest.mark.parametrize("ending", ["", "/", ".git"])
def test_binder_opens_a_copy_that_its_build_has_written(copies, ending):
    page = PAGES[1].relative_to(ROOT).with_suffix("").as_posix()
    address = urlsplit(binder_address(f"https://github.com/someone/words{ending}", page))
    assert address.path == "/v2/gh/someone/words/HEAD"
    folder, name = parse_qs(address.query)["urlpath"][0].removeprefix("lab/tree/").split("/", 1)
    assert f"lattice lab {folder} --no-start" in (ROOT / "postBuild").read_text("utf-8")
    assert nbformat.read(copies / name, 4).metadata.kernelspec.name == "python3"


def test_outputs_list_three_data_sets_with_a_comma_and_put_no_minus_before_a_zero():
    with collecting() as shown:
        with origin.together():
            for name in "Graz-02", "MSRC", "KTH-TIPS", "MSRC":
                origin.say_recorded(name, name)
        table({"gain": [-0.04, -0.06]}, index=False)
    assert shown[0].text.startswith("Recorded on Graz-02, MSRC and KTH-TIPS (")
    assert shown[1].text.split() == ["gain", "0.0", "-0.1"]
    assert f"{Estimate(-0.04, np.full(9, -0.06)):+.1f}" == "+0.0 (−0.1 to −0.1)"


def test_copies_never_go_among_the_sources(root):
    with pytest.raises(ValueError, match="among the book's sources"):
        write_copies(root / "book" / "more", root)


def test_lab_names_its_extra_before_writing(tmp_path, monkeypatch):
    monkeypatch.setattr(lab, "find_spec", lambda name: None)
    assert "lattice-core[lab]" in CliRunner().invoke(main, ["lab", str(tmp_path / "new")]).stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "system, machine, version, served",
    [
        ("glibc", "x86_64", (3, 10), False),
        ("glibc", "x86_64", (3, 11), True),
        ("glibc", "aarch64", (3, 15), True),
        ("glibc", "x86_64", (3, 16), False),
        ("Linux", "x86_64", (3, 12), False),
        ("Darwin", "x86_64", (3, 13), True),
        ("Darwin", "x86_64", (3, 14), False),
    ],
)
def test_a_platform_without_wheels_is_told_what_works(system, machine, version, served):
    advice = problem(system, machine, version)
    assert advice is None if served else "PYTHON=python3.13" in advice


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_name_is_quoted_before_its_use_and_keeps_its_text(page):
    """A run of all cells shows each name's last text, and a run cell by cell its text so far."""
    snapshot = page.with_suffix(".ipynb")
    cells = nbformat.read(snapshot, 4).cells if snapshot.exists() else []
    last = quotes_in({"cells": cells})
    for n, cell in enumerate(cells):
        so_far = quotes_in({"cells": cells[: n + 1]})
        for name in re.findall(r"\{eval\}`plots\.said\.(\w+)`", f"{cell.source} {cell.metadata}"):
            assert so_far.get(name) == last[name], name
