"""A small book, built with the real settings and opened in Chromium straight from its files."""

import re
import shutil
import subprocess
from urllib.parse import urlencode

import nbformat
import pytest
import yaml
from playwright.sync_api import expect
from small_book import RECORDED, build, tab, write_book  # noqa: F401

from lattice_tools.pages import freshness, sources
from lattice_tools.pages.notebooks import for_download
from lattice_tools.resources import ROOT

PHONE = {"width": 390, "height": 800}
REPOSITORY = "https://example.org/someone/visual-words"
# The theme scrolls smoothly, so a jump takes a while.
UNTIL_STILL = """async () => {
  let before;
  do {
    before = scrollY;
    await new Promise((resolve) => setTimeout(resolve, 300));
  } while (scrollY !== before);
}"""
# The contrast ratio of WCAG 2 between each element's text and the first opaque ground behind it.
CONTRASTS = """elements => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (x) => (x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4);
  const luminance = (colour) => {
    const [red, green, blue] = channels(colour).map((x) => linear(x / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const ground = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour).length === 3 ? colour : ground(element.parentElement);
  };
  return elements.map((element) => {
    const pair = [getComputedStyle(element).color, ground(element)].map(luminance);
    return [(Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05), element.textContent];
  });
}"""


def fill_in_repository(root):
    """Run the step of the Pages workflow that gives the book its repository's address."""
    workflow = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text("utf-8"))
    fill_in, make = [step["run"] for step in workflow["jobs"]["build"]["steps"] if "run" in step]
    assert make == "make book"
    given = "GITHUB_SERVER_URL=https://example.org; GITHUB_REPOSITORY=someone/visual-words\n"
    subprocess.run(["sh", "-ec", given + fill_in], cwd=root, check=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = write_book(tmp_path_factory.mktemp("site") / "a [1]")
    (root / "README.md").write_text("This is no page of the book.")
    fill_in_repository(root)
    # A first build, on a machine that is slow to list its fonts.
    (root / "fc-list").write_text("#!/bin/sh\nsleep 6\n")
    (root / "fc-list").chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPLCONFIGDIR", str(root / ".matplotlib"))
        patch.setenv("PATH", str(root), prepend=":")
        status, printed = build(root)
    assert status == 0 and "building the font cache" in printed, printed
    return root / "_build" / "html"


@pytest.fixture
def page(site, tab):  # noqa: F811
    errors = []
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.goto((site / "book/index.html").as_uri())
    yield tab
    assert not errors


def test_a_page_has_its_numbers_one_caption_a_figure_and_no_empty_box(page):
    expect(page.get_by_text("Twice that is")).to_have_text("Twice that is 42 *things*.")
    expect(page.locator("figcaption .caption-text")).to_have_text(["A line: it “rises”."])
    expect(page.locator("figure img")).to_have_attribute("alt", "A line: it “rises”.")
    expect(page.locator(".cell_output")).to_have_count(4)
    expect(page.locator("p.origin.recorded")).to_have_text(RECORDED)
    expect(page.get_by_text("Passed.")).to_be_hidden()
    expect(page.locator(".btn-source-repository-button")).to_have_attribute("href", REPOSITORY)
    expect(page.locator("figure table, .unseen")).to_have_count(0)


def test_the_menu_the_contents_and_enlarging_work_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog").get_by_role("link", name="The result").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.get_by_role("heading", name="The result")).to_be_in_viewport()
    page.locator("figure img").click()
    assert page.locator("dialog.enlarged img").bounding_box()["width"] > 800
    page.get_by_role("button", name="Close").click()
    page.wait_for_function("!history.state?.enlarged")
    page.locator("figure img").click()
    page.go_back()
    expect(page.locator("dialog.enlarged")).to_have_count(0)
    expect(page.locator("figure img")).to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    page.locator("dialog").get_by_role("link", name="Notes").click()
    expect(page).to_have_url(re.compile("notes.html$"))
    page.set_viewport_size(PHONE | {"height": 160})  # too short for the menu
    page.locator(".primary-toggle:visible").click()
    expect(page.locator("dialog").get_by_role("link", name="Notes")).to_be_in_viewport()


@pytest.mark.parametrize("way", ["Escape", "Close", "Back"])
def test_closing_a_figure_keeps_the_place_at_an_address_with_a_section(page, way):
    page.set_viewport_size(PHONE)
    address = f"{page.url}#the-result"
    page.goto("about:blank")
    page.goto(address)
    page.evaluate(UNTIL_STILL)
    page.locator("figure img").click()
    place = page.evaluate("scrollY")
    {
        "Escape": lambda: page.keyboard.press("Escape"),
        "Close": page.get_by_role("button", name="Close").click,
        "Back": page.go_back,
    }[way]()
    page.wait_for_function("!history.state?.enlarged && history.scrollRestoration === 'auto'")
    page.evaluate(UNTIL_STILL)
    expect(page.locator("dialog.enlarged")).to_have_count(0)
    assert page.url == address and page.evaluate("scrollY") == place


def test_on_a_phone_a_wide_formula_says_that_it_scrolls_and_long_code_is_whole(page, site):
    page.set_viewport_size(PHONE)
    page.goto((site / "book/more/notes.html").as_uri())
    expect(page.locator("div.math mjx-container")).to_have_count(2)
    expect(page.locator(".scroll-hint:visible + div.math .more-to-the-right")).to_have_count(1)
    expect(page.locator(".scroll-hint:visible")).to_have_count(1)
    assert page.locator("#spelling pre").evaluate("box => box.scrollWidth <= box.clientWidth")
    page.set_viewport_size({"width": 1400, "height": 800})
    expect(page.locator(".scroll-hint:visible")).to_have_count(0)


def test_on_a_phone_a_wide_table_says_that_it_scrolls_and_code_keeps_its_indentation(page):
    page.set_viewport_size(PHONE)
    expect(page.locator(".scroll-hint:visible")).to_have_count(1)
    table = page.locator(".more-to-the-right")
    name = table.locator("tbody th").first
    before = name.bounding_box()["x"]
    table.evaluate("box => box.scrollLeft = box.scrollWidth")
    expect(table).to_have_count(0)
    assert page.locator(".scrolls tbody th").first.bounding_box()["x"] == pytest.approx(before, 0.1)

    tokens = page.locator(".code-line", has_text="The verdict").locator("span")
    first, *others = tokens.evaluate_all("all => all.map(token => token.getClientRects()[0])")
    assert others[-1]["y"] > first["y"] and all(token["x"] > first["x"] for token in others)


def test_the_colours_follow_the_device_and_all_output_can_be_read(page):
    texts = page.locator(".cell_output :is(p, h3, li, th, td, em, strong, label)")
    for scheme in "dark", "light":
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_attribute("data-theme", scheme)
        contrasts = texts.evaluate_all(CONTRASTS)
        assert "The verdict" in [text for _, text in contrasts]
        assert [(ratio, text) for ratio, text in contrasts if ratio < 4.5] == []


def test_the_one_search_box_finds_a_section_with_an_excerpt_and_highlights(page):
    page.locator(".search-button__button:visible").click()  # fails if there are two
    page.keyboard.type("lattice train\n")
    results = page.locator("#search-results li")
    titles = ["Notes › lattice train", "Notes › Training on a lattice"]
    expect(results.get_by_role("link")).to_have_text(titles)
    expect(results.first).to_contain_text("Give it a folder with two classes.")
    expect(results.last.locator(".highlighted").first).to_have_text("lattice")
    results.first.get_by_role("link").click()
    expect(page.locator("#lattice-train .highlighted").first).to_be_in_viewport()


def search(page, site, query):
    page.goto(f"{(site / 'search.html').as_uri()}?{urlencode({'q': query})}")
    expect(page.locator("#search-results .search-summary")).to_be_visible()
    return page.locator("#search-results li")


def test_on_a_phone_the_search_gives_readable_excerpts_and_the_entry_itself(page, site):
    page.set_viewport_size(PHONE)
    for query, title, excerpt in [
        ("Model", "made_up.Model", "A model."),
        ("homogeneity", "made_up.Model", "stride=1, levels=4, homogeneity=4.0"),
        ("attribute", "Spelling", "attribute.attribute"),
        ("naive", "Spelling", "the neighbours α and […] one centre."),
        ("stride", "Stride", "The distance between patches."),
        ("tf-idf", "Tf-idf", "A word’s weight."),
    ]:
        best = search(page, site, query).first
        expect(best.get_by_role("link")).to_have_text(f"Notes › {title}")
        expect(best.locator("p")).to_contain_text(excerpt)
        assert "\\" not in best.inner_text()
        assert best.evaluate("item => item.scrollWidth") <= PHONE["width"]
    best.get_by_role("link").click()
    expect(page.locator("dt", has_text="Tf-idf")).to_be_in_viewport()


def test_the_search_knows_other_spellings_and_marks_ours(page, site):
    for theirs, ours in {
        "color": "colour",
        "neighbors": "neighbours",
        "quantisation": "quantization",
        "naïve": "naive",
        "Centered": "centre",
    }.items():
        results = search(page, site, f"{theirs} gives")
        expect(results.get_by_role("link")).to_have_text(["Notes › Spelling"])
        expect(results.locator(".highlighted", has_text=ours)).to_be_visible()
    results.get_by_role("link").click()
    expect(page.locator("#spelling .highlighted", has_text="centre")).to_be_in_viewport()


def test_the_slider_moves_and_the_quiz_marks_the_wrong_choice(page):
    slider = page.get_by_role("slider", name="Shade", exact=True)
    expect(slider).to_have_attribute("aria-valuetext", "black")
    slider.press("End")
    expect(slider).to_have_attribute("aria-valuetext", "white")
    expect(page.locator(".slider img:visible")).to_have_attribute("alt", "Shade: white")
    page.get_by_role("button", name="day").click()
    expect(page.get_by_role("button", name="✗ day")).to_have_css("border-top-style", "dashed")
    expect(page.get_by_role("button", name="✓ night")).to_be_visible()


def test_the_download_is_a_notebook_for_any_viewer(page):
    with page.expect_download() as download:
        page.locator(".btn-download-notebook-button").click()
    assert download.value.suggested_filename == "index.ipynb"
    notebook = nbformat.read(download.value.path(), 4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r"\}`|:::|\]\(|Photographs of a data set", text)
    for piece in (
        f'pip install "lattice-core[lab] @ git+{REPOSITORY}"',
        "<summary><b>Solution</b> (click to open)</summary>\n\n```python\nplots.grade(",
        "See *Notes*,",
        "Twice that is 42 &#42;things&#42;.",
        "**Term**\nIts meaning,\non two lines.",
        "> **Note**\n>\n> Mind $x^2$.",
        "</summary>\n\nAdd it to itself.\n\n```python\n# not a heading\n",
    ):
        assert piece in text
    outputs = [output.data for cell in notebook.cells for output in cell.get("outputs", [])]
    assert ["image/png" in output for output in outputs] == [False, True] + [False] * 8
    assert outputs[4]["text/plain"] == RECORDED[0] and "Passed." not in str(notebook)


def test_a_chapter_offers_binder_and_a_page_without_code_does_not(page):
    address = "https://mybinder.org/v2/git/https%3A%2F%2Fexample.org%2Fsomeone%2Fvisual-words"
    address += "/HEAD?urlpath=lab%2Ftree%2Fnotebooks%2Findex.ipynb"
    expect(page.locator(".btn-binder-button")).to_have_attribute("href", address)
    page.get_by_role("link", name="the evidence").click()
    expect(page.locator(".btn-source-repository-button")).to_be_visible()
    expect(page.locator(".btn-binder-button")).to_have_count(0)


def test_without_a_repository_the_download_says_to_install_from_a_clone(site):
    book = site.parents[1] / "book"
    notebook = for_download(sources.read(book / "index.md"), book / "index.md", book, "")
    assert 'pip install ".[lab]"' in notebook.cells[1].source


def test_a_link_reaches_its_section_and_docstrings_keep_underscores_and_colons(page):
    page.get_by_role("link", name="the evidence").click()
    expect(page.get_by_role("heading", name="Why 1,433,254?")).to_be_in_viewport()
    expect(page.locator("dl.class")).to_contain_text("coef_, intercept_ (ndarray) – The weights.")
    expect(page.locator("dl.property dd")).to_have_text("Side of a cell: a sixth.")


def test_a_build_runs_only_what_changed_and_a_failed_page_fails_again(tmp_path):
    def chapter(name, code):
        header = "---\nkernelspec: {name: python3, display_name: Python 3}\n"
        header += "jupytext: {text_representation: {format_name: myst}}\n---\n"
        text = f"{header}# {name}\n\n```{{code-cell}}\n{code}\n```\n"
        (root / "book" / f"{name}.md").write_text(text)

    def run():
        status, printed = build(root)
        return status, re.findall(r"(\w+)\.md: Starting inline", printed)

    root = write_book(tmp_path)
    chapter("index", "1 + 1")
    chapter("more/notes", "1 / 0")
    assert run() == (1, ["index", "notes"])
    assert run() == (1, ["notes"])
    chapter("more/notes", "1 / 2")
    assert run() == (0, ["notes"])
    (root / "data").mkdir()
    (root / "data" / "record.json").write_text("{}")
    assert run() == (0, ["index", "notes"])


def test_the_library_and_the_data_sets_count_among_a_pages_inputs(tmp_path, monkeypatch):
    library = shutil.copytree(freshness._PACKAGES[1] / "plots", tmp_path / "library")
    monkeypatch.setattr(freshness, "_PACKAGES", [library, library])
    (tmp_path / "sets").mkdir()
    before = freshness._surroundings(tmp_path)
    assert freshness._surroundings(tmp_path) == before
    for change in (
        lambda: (library / "page.py").write_text(""),
        lambda: monkeypatch.setenv("LATTICE_DATA", str(tmp_path / "sets")),
        lambda: (tmp_path / "sets" / "graz02").mkdir(),
    ):
        change()
        assert before != (before := freshness._surroundings(tmp_path))
