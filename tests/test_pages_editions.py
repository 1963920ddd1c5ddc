"""A reader's folders, when a new edition of the book drops a page."""

import json
import re

import pytest
from small_book import build, prose, replace, write_book

from lattice_tools.pages.copies import START, write_copies
from lattice_tools.pages.folder import _FIRST_MARK, write_folder
from lattice_tools.upgrade.written import MANIFEST

# This page was in the last release whose folders did not list their files.
OLD = "beyond/observer"
HEADER = """\
---
kernelspec: {name: python3, display_name: Python 3}
jupytext: {text_representation: {format_name: myst}}
---
"""
LABELLED = "(levels)=\n## Levels\n"


@pytest.fixture
def root(tmp_path):
    """The old edition."""
    root = write_book(tmp_path / "root")
    (root / "book/index.ipynb").unlink()
    (root / "book/beyond").mkdir()
    (root / "data/results").mkdir(parents=True)
    (root / "data/results/observer.json").write_text("{}")
    (root / f"book/{OLD}.md").write_text(f"# Observer\n\nA model looks.\n\n{LABELLED}")
    links = f"{{doc}}`{OLD}`, [its levels]({OLD}.md#levels) and [why](more/notes.md#why)"
    (root / "book/index.md").write_text(f"# Front\n\nSee {links}.\n")
    (root / "book/more/notes.md").write_text("# Notes\n\n## Why\n")
    replace(root / "_toc.yml", "chapters:\n", f"chapters:\n      - file: book/{OLD}\n")
    return root


def drop_the_page(root):
    (root / f"book/{OLD}.md").unlink()
    (root / "data/results/observer.json").unlink()
    (root / "book/index.md").write_text("# Front\n")
    (root / "book/more/notes.md").write_text(f"# Notes\n\n{LABELLED}")
    replace(root / "_toc.yml", f"      - file: book/{OLD}\n", "")


@pytest.fixture(params=["listed", "released"])
def copies(request, root, tmp_path):
    """A folder of ``lattice lab``, with its list of notebooks or without."""
    folder = tmp_path / "mine"
    write_copies(folder, root)
    if request.param == "released":
        (folder / ".notebooks.json").unlink()
    drop_the_page(root)
    return folder


def test_an_unchanged_copy_leaves_with_its_page_but_the_readers_duplicate_stays(root, copies):
    duplicate = copies / f"{OLD}-Copy1.ipynb"
    duplicate.write_bytes((copies / f"{OLD}.ipynb").read_bytes())
    assert write_copies(copies, root).removed == [f"{OLD}.ipynb"]
    assert list((copies / "beyond").iterdir()) == [duplicate]
    assert OLD not in prose(copies / START)


def test_a_changed_copy_stays_and_is_named_and_linked(root, copies):
    mine = copies / f"{OLD}.ipynb"
    replace(mine, "A model looks", "I look")
    before = mine.read_bytes()
    for _ in range(2):
        (message,) = write_copies(copies, root).messages(copies)
        assert message == f"Kept as you changed it, though the book no longer has it: {mine}"
        assert mine.read_bytes() == before and f"]({OLD}.ipynb)" in prose(copies / START)


def test_a_changed_start_page_gets_a_successor_once_its_links_are_out_of_date(root, copies):
    replace(copies / START, "Start here", "My notes")
    for _ in range(2):
        assert write_copies(copies, root).start == "start-2.ipynb"
        assert "My notes" in prose(copies / START)
        assert f"]({START})" in prose(copies / "start-2.ipynb")
    replace(copies / "start-2.ipynb", "Start here", "More notes")
    assert write_copies(copies, root).start == "start-2.ipynb"


@pytest.fixture
def folder(root, tmp_path):
    """A folder of ``lattice book``."""
    write_folder(tmp_path / "mine", root)
    drop_the_page(root)
    return tmp_path / "mine"


def test_unchanged_files_leave_a_folder_that_has_no_manifest(root, folder, tmp_path, monkeypatch):
    first = (folder / MANIFEST).rename(tmp_path / "first.json")
    monkeypatch.setattr("lattice_tools.upgrade.written._FIRST_MANIFEST", first)
    (folder / _FIRST_MARK).parent.mkdir()
    (folder / _FIRST_MARK).write_text("The mark of a folder that we wrote.")
    assert write_folder(folder, root).removed == [f"book/{OLD}.md", "data/results/observer.json"]
    assert not (folder / f"book/{OLD}.md").exists()
    assert write_folder(folder, root).messages(folder) == []


def test_a_changed_source_stays_with_the_records_that_it_may_need(root, folder):
    replace(folder / f"book/{OLD}.md", "A model looks", "I look")
    for _ in range(2):
        update = write_folder(folder, root)
        assert update.retired == [f"book/{OLD}.md"] and update.removed == []
    assert "I look" in (folder / f"book/{OLD}.md").read_text()


def test_changed_pages_of_the_old_edition_still_build(root, folder):
    # The reader has also changed a second page that has left the book.
    written = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(written | {"book/gone.md": "the old hash"}))
    (folder / "book/gone.md").write_text("# Mine\n")
    mine = f"{HEADER}# My front\n\n```{{code-cell}}\n1 + 1\n```\n\n{LABELLED}"
    replace(folder / "book/index.md", "# Front\n", mine)
    replace(folder / "_toc.yml", "The rest", "My part")
    assert write_folder(folder, root).removed == [f"book/{OLD}.md"]

    status, printed = build(folder)
    assert status == 0, printed
    front = folder / "_build/html/book/index.html"
    html = front.read_text("utf-8")
    assert "<em>its levels</em>" in html and "source-repository-button" not in html
    assert "See *observer*" in (folder / "_build/html/_sources/book/index.ipynb").read_text("utf-8")
    link = re.search(r'href="([^"]*gone.md)"', html)[1]
    assert (front.parent / link).read_text() == "# Mine\n"
