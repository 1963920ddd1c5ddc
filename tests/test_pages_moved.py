"""A reader's folders, when a new edition renames one page and joins another to it."""

import json
import re

import pytest
from click.testing import CliRunner
from small_book import build, prose, replace, write_book

from lattice_tools import plots
from lattice_tools.cli import main
from lattice_tools.pages import sources
from lattice_tools.pages.copies import START, write_copies
from lattice_tools.pages.folder import _FIRST_MARK, write_folder
from lattice_tools.resources import ROOT, moved_pages
from lattice_tools.upgrade.written import MANIFEST, first_manifest

MOVED = {"old/mine": "new/my-page", "old/first": "new/both", "old/second": "new/both"}
OLD_PAGES = {
    "old/mine": "# Mine\n\nSee {doc}`first`, [how](second.md#how) and {doc}`it <../more/notes>`.\n",
    "old/first": "# First\n",
    "old/second": "# Second\n\n## How\n",
}
NEW_PAGES = {"new/my-page": "# Mine\n", "new/both": "# Both\n\n## How\n"}


def write_edition(root, pages):
    write_book(root)
    (root / "book/index.ipynb").unlink()
    (root / "data/results").mkdir(parents=True)
    (root / "data/results/record.json").write_text("{}")
    for name, text in {"index": "# Front\n", "more/notes": "# Notes\n", **pages}.items():
        (root / "book" / name).parent.mkdir(exist_ok=True)
        (root / f"book/{name}.md").write_text(text)
    with (root / "_toc.yml").open("a") as contents:
        contents.writelines(f"      - file: book/{name}\n" for name in pages)
    return root


@pytest.fixture
def old(tmp_path):
    return write_edition(tmp_path / "first edition", OLD_PAGES)


@pytest.fixture
def new(tmp_path, monkeypatch):
    root = write_edition(tmp_path / "second edition", NEW_PAGES)
    (root / "book/moved.json").write_text(json.dumps(MOVED))
    monkeypatch.setattr(moved_pages, "__defaults__", (root,))
    return root


def upgrade(folder):
    assert CliRunner().invoke(main, ["upgrade", str(folder)]).exit_code == 0


def links_in(notebook):
    return re.findall(r"\]\(([^)#]+)", prose(notebook))


@pytest.mark.parametrize("upgrade_first", [True, False])
def test_an_edited_notebook_is_kept_and_linked_and_one_upgrade_mends_it(
    old, new, tmp_path, upgrade_first
):
    folder = tmp_path / "notebooks"
    write_copies(folder, old)
    mine = folder / "old/mine.ipynb"
    replace(mine, "See ", "I see ")
    if upgrade_first:
        upgrade(folder)
    update = write_copies(folder, new)
    assert update.retired == ["old/mine.ipynb"] and "old/mine.ipynb" in links_in(folder / START)
    assert bool(update.upgrade_advice(folder)) != upgrade_first
    if not upgrade_first:
        upgrade(folder)
    assert "I see [First](../new/both.ipynb), [how](../new/both.ipynb#cell-id=how)" in prose(mine)
    assert all((mine.parent / link).exists() for link in links_in(mine))
    assert list(mine.parent.iterdir()) == [mine]


def test_a_link_to_another_edited_notebook_stays(old, new, tmp_path):
    write_copies(tmp_path / "notebooks", old)
    mine, first = (tmp_path / f"notebooks/old/{name}.ipynb" for name in ("mine", "first"))
    replace(mine, "See ", "I see ")
    replace(first, "# First", "# My first")
    write_copies(tmp_path / "notebooks", new)
    upgrade(tmp_path / "notebooks")
    assert links_in(mine)[:2] == ["first.ipynb", "../new/both.ipynb"]


def test_a_folder_that_is_left_empty_goes(old, new, tmp_path):
    for write, folder in (write_copies, tmp_path / "lab"), (write_folder, tmp_path / "built"):
        write(folder, old)
        write(folder, new)
        assert not list(folder.rglob("old"))


@pytest.mark.parametrize("has_manifest", [True, False])
def test_an_edited_chapter_and_table_of_contents_follow(
    old, new, tmp_path, monkeypatch, has_manifest
):
    folder = tmp_path / "mine"
    write_folder(folder, old)
    if not has_manifest:
        first = (folder / MANIFEST).rename(tmp_path / "first.json")
        monkeypatch.setattr("lattice_tools.upgrade.written._FIRST_MANIFEST", first)
        (folder / _FIRST_MARK).parent.mkdir()
        (folder / _FIRST_MARK).touch()
    replace(folder / "book/old/mine.md", "See ", "I see ")
    replace(folder / "_toc.yml", "The rest", "My part")
    upgrade(folder)
    update = write_folder(folder, new)
    assert update.retired == ["book/old/mine.md"] and not update.upgrade_advice(folder)
    listed = sources.parts(folder)["My part"][2:]
    assert listed == [folder / "book/old/mine.md", folder / "book/new/both.md"]
    links = "{doc}`../new/both`, [how](../new/both.md#how) and {doc}`it <../more/notes>`"
    assert links in listed[0].read_text()


def test_the_build_links_an_edited_chapter_and_leads_links_to_its_successor(old, new, tmp_path):
    folder = tmp_path / "mine"
    write_folder(folder, old)
    replace(folder / "book/old/second.md", "## How", "## How\n\nMy way.")
    (folder / "book/index.md").write_text("# Front\n\n{doc}`old/second`, [how](old/second.md#how)")
    assert not write_folder(folder, new).upgrade_advice(folder)
    status, printed = build(folder)
    assert status == 0, printed
    html = (folder / "_build/html/book/index.html").read_text("utf-8")
    assert re.search(r'href="new/both.html"><[^>]*>Both<.*href="new/both.html#how"', html)
    assert 'href="../../../book/old/second.md"' in html


def test_every_page_of_an_earlier_release_is_still_there_or_has_a_successor():
    pages = [page for part in sources.parts(ROOT).values() for page in part]
    names = {page.relative_to(ROOT / "book").with_suffix("").as_posix() for page in pages}
    earlier = {x[len("book/") : -len(".md")] for x in first_manifest() if x.endswith(".md")}
    moved = moved_pages()
    assert earlier - names <= moved.keys() and not names & moved.keys()
    assert set(moved.values()) <= names and _FIRST_MARK in first_manifest()
    for old_name, new_name in moved.items():
        assert plots.quoted(old_name) == plots.quoted(new_name)
