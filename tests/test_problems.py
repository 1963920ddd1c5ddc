"""The check of every problem passes its solution, and fails wrong answers and slips.

``tests/problems/NAME.py`` belongs to the problem whose starter is called NAME. Each function there
whose name begins with ``wrong_`` is a wrong answer. Its keyword-only parameters receive the
chapter's functions of those names, and its docstring, if it has one, must occur in its hint.
``SAME`` maps the slips that leave the solution right to the reason why.
"""

import ast
import functools
import inspect
import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jupytext
import numpy as np
import pytest
from chapters import ROOT
from slips import slips, timed_verdict

from lattice_tools import plots
from lattice_tools.plots.problems import PASSED

ANSWERS = Path(__file__).with_name("problems")
pytestmark = pytest.mark.filterwarnings("ignore")  # wrong answers divide by zero, and worse


def defined(statement: ast.stmt) -> set[str]:
    """Return the names that an import, a definition or a constant binds, and none for the rest."""
    match statement:
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return {(alias.asname or alias.name).partition(".")[0] for alias in names}
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=targets):
            return {name for x in targets for name in mentioned(x) if name.isupper()}
    return set()


def mentioned(node: ast.AST) -> set[str]:
    return {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}


def needed(statements: list[ast.stmt], names: set[str]) -> str:
    """Return the source of the definitions that the names depend on."""
    while True:
        chosen = [x for x in statements if defined(x) & names]
        wider = names.union(*map(mentioned, chosen))
        if wider == names:
            return "\n".join(map(ast.unparse, chosen))
        names = wider


@dataclass
class Problem:
    """A problem, cut out of its chapter so that nothing else need run."""

    name: str
    check: str
    chapter: list[ast.stmt]
    solution_cell: list[ast.stmt]

    @property
    def solution(self) -> str:
        return needed(self.solution_cell, {"solution"})

    def namespace(self, *names: str) -> dict[str, Any]:
        """Define the check, the solution, the given names and whatever these use."""
        wanted = {self.check, *names} | mentioned(ast.parse(self.solution))
        space: dict[str, Any] = {"__name__": __name__}
        exec(needed(self.chapter, wanted - {self.name}), space)
        exec(self.solution, space)
        return space


def kept_apart(page: Path, name: str) -> list[ast.stmt]:
    """Read an assignment's solutions, and call the one of the given name ``solution``."""
    statements = ast.parse((ANSWERS.with_name("solutions") / f"{page.stem}.py").read_text()).body
    (function,) = (x for x in statements if isinstance(x, ast.FunctionDef) and x.name == name)
    function.name = "solution"
    return statements


def problems() -> list[Problem]:
    found = []
    for page in sorted((ROOT / "book").rglob("*.md")):
        if "[starter]" not in page.read_text("utf-8"):
            continue
        statements: list[ast.stmt] = []
        for cell in jupytext.read(page).cells:
            if cell.cell_type != "code":
                continue
            body = ast.parse(cell.source).body
            if "solution" in cell.metadata.get("tags", []):
                check, name = (x.id for x in statements[-1].value.args[:2])  # of `plots.grade`
                found.append(Problem(name, check, list(statements), body))
            statements += body
            if page.parent.name == "assignments" and "check" in cell.metadata.get("tags", []):
                check, name = (x.id for x in body[-1].value.args)
                found.append(Problem(name, check, list(statements), kept_apart(page, name)))
    return found


PROBLEMS = problems()
EACH = pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.name)


def answers(problem: Problem) -> dict[str, Any]:
    return runpy.run_path(str(ANSWERS / f"{problem.name}.py"))


def test_every_problem_has_its_own_file_of_wrong_answers():
    assert sorted(x.name for x in PROBLEMS) == sorted(x.stem for x in ANSWERS.glob("*.py"))


@EACH
def test_the_solution_passes_and_a_forgotten_return_gets_its_hint(problem):
    space = problem.namespace()
    assert timed_verdict(space[problem.check], space["solution"]) == PASSED
    assert "`return`" in timed_verdict(space[problem.check], lambda *_, **__: None)


@EACH
def test_plausible_wrong_answers_fail_with_the_right_hint(problem):
    wrong = {name: x for name, x in answers(problem).items() if name.startswith("wrong_")}
    assert len(wrong) >= 3
    for name, answer in wrong.items():
        borrowed = inspect.getfullargspec(answer).kwonlyargs
        space = problem.namespace(*borrowed)
        complete = functools.partial(answer, **{x: space[x] for x in borrowed})
        hint = timed_verdict(space[problem.check], complete)
        assert hint != PASSED, name
        assert "could not use" not in hint, f"{name} should be wrong, and not broken: {hint}"
        assert (answer.__doc__ or "") in hint, name


@EACH
def test_a_slip_in_the_solution_fails_unless_it_is_the_same_function(problem):
    space = problem.namespace()
    passed = set()
    for line, source in slips(problem.solution):
        changed = dict(space)
        try:
            exec(source, changed)
        except Exception:
            continue  # a reader would see this error before any check
        if timed_verdict(space[problem.check], changed["solution"]) == PASSED:
            passed.add(line)
    same = set(answers(problem).get("SAME", {}))
    assert passed == same, "\n".join(["these slips pass:", *sorted(passed)])


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        (lambda x: None, "Is a `return` missing?"),
        (lambda x: x.sum(), "expected an array of shape (3,), and got a single number"),
        (lambda x: x / 0, "NaN or infinity"),
        (lambda x: x[7], "line 1 of your function raised IndexError"),
        (lambda x: list("six"), "right type and shape"),
        (lambda x: x + 2, "you added"),
        (lambda x: np.where(x < 3, x + 2, 0), "expected [0 2 4], and got [2 3 4]"),
        (lambda x: np.multiply(x, 2, out=x), PASSED),
    ],
)
def test_grade_gives_a_hint_and_goes_on_only_after_a_pass(answer, hint, capsys):
    def check(double):
        cases = [(np.arange(3),), (np.arange(3, 6),)]
        plots.compare(double, lambda x: 2 * x, cases, {"you added.": lambda x: x + 2})

    used = []
    plots.grade(check, answer, then=used.append)
    assert hint in capsys.readouterr().out
    assert used == ([answer] if hint == PASSED else [])
