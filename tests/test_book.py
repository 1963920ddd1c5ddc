"""The chapters, their snapshots and their records agree. nbval then runs the snapshots."""

import hashlib
import json
import re
import shutil
import subprocess
import sys

import jupytext
import nbformat
import pytest
from chapters import BULKY, ROOT, chapters


@pytest.mark.parametrize("page", chapters(), ids=lambda page: page.stem)
def test_the_snapshot_is_the_chapter_with_text_output_only(page):
    advice = f"run `make snapshots PAGES={page.relative_to(ROOT)}`"
    source, snapshot = jupytext.read(page), nbformat.read(page.with_suffix(".ipynb"), 4)
    assert [c.source for c in source.cells] == [c.source for c in snapshot.cells], advice
    for cell in snapshot.cells:
        if cell.cell_type == "code":
            assert cell.execution_count, advice
            assert not {kind for o in cell.outputs for kind in o.get("data", {})} & set(BULKY), (
                advice
            )


def test_every_record_belongs_to_a_chapter():
    printed = "".join(page.with_suffix(".ipynb").read_text("utf-8") for page in chapters())
    used = set(re.findall(r"data/results/([\w.-]+\.json)", printed))
    assert used == {path.name for path in (ROOT / "data" / "results").iterdir()}


def test_records_and_models_stay_small():
    assert sum(path.stat().st_size for path in (ROOT / "data").rglob("*.*")) <= 25_000_000


def test_nbval_notices_a_changed_threshold(tmp_path):
    shutil.copytree(
        ROOT / "lattice_core", tmp_path / "lattice_core", ignore=lambda *_: ["__pycache__"]
    )
    for name in "book/index.ipynb", "book/conftest.py", "scripts/chapters.py":
        shutil.copy(ROOT / name, tmp_path)
    settings = tmp_path / "lattice_core" / "lattice" / "gradients.py"
    source = settings.read_text("utf-8")
    settings.write_text(
        source.replace("homogeneity: float = 4.0", "homogeneity: float = 5.0"), "utf-8"
    )
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "index.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "Cell outputs differ" in done.stdout
    assert "The commonest name takes" in done.stdout


@pytest.mark.parametrize("page", chapters(), ids=lambda page: page.stem)
def test_a_chapter_has_one_short_cell_of_parameters_near_its_top(page):
    cells = [cell for cell in jupytext.read(page).cells if cell.cell_type == "code"]
    tagged = [n for n, cell in enumerate(cells) if "parameters" in cell.metadata.get("tags", [])]
    assert tagged == ([] if page.stem in ("scoreboard", "benchmarks", "verdicts") else [1])
    for n in tagged:
        assert re.fullmatch(r"(\w+ = .+\n){1,3}", cells[n].source + "\n")


def test_every_shipped_model_is_the_one_that_a_record_trained():
    hashes = {}
    for record in (ROOT / "data" / "results").iterdir():
        hashes |= json.loads(record.read_text("utf-8"))["models"]
    models = (ROOT / "data" / "models").iterdir()
    assert hashes == {x.stem: hashlib.sha256(x.read_bytes()).hexdigest() for x in models}


def test_every_record_names_its_commit_and_no_memory_address():
    for record in (ROOT / "data" / "results").iterdir():
        text = record.read_text("utf-8")
        assert re.fullmatch("[0-9a-f]{7,}", json.loads(text)["commit"]) and " at 0x" not in text


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@pytest.mark.parametrize("page", chapters(), ids=lambda page: page.stem)
def test_each_check_fails_on_its_starter_and_passes_on_its_solution(page):
    """nbval runs these cells, and compares what they print with the snapshot."""
    cells = nbformat.read(page.with_suffix(".ipynb"), 4).cells
    starters = [n for n, cell in enumerate(cells) if "starter" in cell.metadata.get("tags", [])]
    assert starters or page.stem in ("index", "scoreboard", "benchmarks", "verdicts")
    for n in starters:
        check = cells[n + 1]
        assert check.metadata.tags == ["check", "hide-input"]
        assert printed(check).startswith("Not yet")
        if page.parent.name == "assignments":  # their solutions are among the tests
            continue
        solution = cells[n + 2]
        assert solution.metadata.tags == ["solution", "hide-cell"]
        assert "Passed.\n" in printed(solution)
        assert "then=" in check.source and "then=" in solution.source, "use it on a picture"
    assert not re.search(r"\{dropdown\}[^`]*```python", page.read_text("utf-8")), "nothing runs it"


@pytest.mark.parametrize("page", chapters(), ids=lambda page: page.stem)
def test_every_comparison_with_the_library_holds(page):
    cells = nbformat.read(page.with_suffix(".ipynb"), 4).cells
    lines = [line for x in cells if x.cell_type == "code" for line in printed(x).splitlines()]
    assert [line for line in lines if line.endswith(": False")] == []


def test_no_chapter_needs_a_later_one():
    order = chapters()
    for place, page in enumerate(order[1:], 1):
        needs = re.findall(r"(?:You need|It assumes)\s.*?\n\n", page.read_text("utf-8"), re.DOTALL)
        named = re.findall(r"\{doc\}`([^`]+)`", "".join(needs[:1]))
        needed = {
            (page.parent / f"{name}.md").resolve() for name in named if "reference" not in name
        }
        assert needed <= set(order[:place]), page.stem


def test_open_cells_hold_no_bookkeeping():
    for page in chapters():
        for cell in jupytext.read(page).cells:
            folded = {"hide-input", "hide-cell", "remove-input", "remove-cell"}
            if cell.cell_type == "code" and not folded & set(cell.metadata.get("tags", [])):
                found = re.search(
                    r"slack|on_sample|partial\(|plots\.(quote|check)|noqa", cell.source
                )
                assert not found, f"{page.stem}: {found[0]}"
