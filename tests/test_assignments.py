"""With its solutions, each assignment runs to a result that beats its baseline.

The tables in ``solutions/answers.md`` must hold the figures of those runs.
``test_problems.py`` tries the checks on wrong answers, and nbval runs the unsolved pages.
"""

import ast
import re
import runpy
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from chapters import ROOT, with_parameters

from lattice_tools.plots.assignments import all_pass
from lattice_tools.study.results import to_csv
from lattice_tools.study.store import Answer

SOLUTIONS = Path(__file__).with_name("solutions")
PAGES = ROOT / "book" / "assignments"


def stated(name):
    """Return the table of figures in the answers to an assignment."""
    title = re.search("^# (.*)", (PAGES / f"{name}.md").read_text("utf-8"), re.MULTILINE)[1]
    answers = (SOLUTIONS / "answers.md").read_text("utf-8")
    section = answers.split(f"## {title}\n")[1].split("\n## ")[0]
    return {label: float(x) for label, x in re.findall(r"\| (.+) \| ([\d.]+) \|", section)}


@pytest.fixture
def solved(capsys, monkeypatch):
    """Return a function that runs an assignment with its solutions, and gives its variables.

    Its ``edit`` is a piece of the page's code, and what a student writes in its place.
    """

    def run(name, edit=("", ""), **parameters):
        code = with_parameters(PAGES / f"{name}.md", parameters)
        assert edit[0] in code
        solutions = runpy.run_path(str(SOLUTIONS / f"{name}.py"))
        variables = {"__name__": name}
        for statement in ast.parse(code.replace(*edit)).body:
            if ast.unparse(statement).endswith("raise NotImplementedError"):
                variables[statement.name] = solutions[statement.name]
            else:
                exec(ast.unparse(statement), variables)
        printed = capsys.readouterr().out
        assert printed.count("Passed.") == 3 and ": False" not in printed, printed
        return variables

    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    with plt.rc_context():
        yield run


def test_the_hash_gives_the_probes_of_random_homes(solved):
    page = solved("hashing")
    means = {name: row["mean probes"] for name, row in page["result"].items()}
    assert means["your hash"] == pytest.approx((1 + 1 / (1 - page["load"])) / 2, rel=0.25)
    assert means["the library"] < means["your hash"] < means["lowest bits"] / 10

    figures = {
        "Lowest bits": means["lowest bits"],
        "Multiplicative hash": means["your hash"],
        "The library": means["the library"],
    }
    assert figures == pytest.approx(stated("hashing"), rel=0.1)


def test_the_fisher_vector_beats_its_counts_on_the_chessboard_but_not_a_long_bag(solved):
    board = solved("fisher")["result"]
    halves = solved("fisher", edit=("(row + column) % 2 == 0", "column < 5"))["result"]
    assert (board["Fisher vector"] - board["counts of the Gaussians"]).low > 0
    assert (halves["Fisher vector"] - halves["counts of the Gaussians"]).low < 0

    figures = {
        f"{split}, {method}": accuracy.value
        for split, result in [("Chessboard", board), ("Left halves", halves)]
        for method, accuracy in result.items()
    }
    assert figures == pytest.approx(stated("fisher"), abs=2.5)  # rounding can steer k-means


def test_the_maps_owe_their_score_to_the_labels(solved):
    result = solved("maps")["result"]
    for scores in result.values():
        assert scores["your map"] > max(scores["shuffled labels"], scores["a constant map"])
    assert result["brick"]["your map"] > result["brick"]["the middle"]

    figures = {f"The map of {name}": scores["your map"] for name, scores in result.items()}
    figures["The middle"] = np.mean([scores["the middle"] for scores in result.values()])
    assert figures == pytest.approx(stated("maps"), abs=1.5)


def test_the_search_beats_thumbnails_and_needs_the_true_places(solved):
    result = solved("search")["result"]
    for measure, score in result["verified"].items():
        assert score > max(result["thumbnails"][measure], result["places shuffled"][measure])

    noisy = solved("search", noise="15")["result"]
    coarse = solved("search", edit=("n_levels=4", "n_levels=2"), noise="15")["result"]
    rows = {
        "Cosine": result["cosine"],
        "Verified": result["verified"],
        "Cosine, noise 15": noisy["cosine"],
        "Cosine, noise 15, two levels": coarse["cosine"],
    }
    figures = {label: row["original first (%)"] for label, row in rows.items()}
    assert figures == pytest.approx(stated("search"), abs=2.5)  # one query may flip


def test_the_inverters_beat_shuffled_patches_and_an_export_draws_its_curve(solved, tmp_path):
    marks = [("32 words", "a", "a"), ("32 words", "a", "b"), ("32 words", "b", "a")]
    marks += [("original", "a", "a"), ("original", "b", "b")]
    answers = [Answer(1, n + 1, f"{n}.png", *mark) for n, mark in enumerate(marks)]
    export = tmp_path / "answers.csv"
    export.write_text(to_csv(answers, "average", classes=2), "utf-8", newline="")
    page = solved("inverting", answers_file=repr(str(export)))
    assert all(row["yours"] > abs(row["shuffled"]) for row in page["result"].values())
    assert page["curve"] == {"32 words": 25, "original": 100}

    figures = {
        "The student's, 2048 words": page["result"]["2048 words"]["yours"],
        "The library's, 2048 words": page["result"]["2048 words"]["library"],
        "The student's, unquantized": page["result"]["unquantized"]["yours"],
    }
    assert figures == pytest.approx(stated("inverting"), abs=0.02)


def test_a_result_waits_for_the_answers_that_fail(capsys):
    def check(function):
        assert function(-1) == 1

    assert all_pass({check: abs})
    assert not all_pass({check: abs, lambda function: check(function): round})
    assert capsys.readouterr().out == "Not yet: the result waits for round.\n"


def test_no_solution_is_in_the_book_or_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    included = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    assert not any(SOLUTIONS.is_relative_to(ROOT / folder) for folder in included)
    for file in SOLUTIONS.glob("*.py"):
        page = (PAGES / f"{file.stem}.md").read_text("utf-8")
        returns = [x for x in ast.walk(ast.parse(file.read_text())) if isinstance(x, ast.Return)]
        assert not [line for line in map(ast.unparse, returns) if len(line) > 20 and line in page]
