"""Which records of each chapter go live when a reader changes one of its parameters.

Only the statements that lead to a record are run, and a live run is noted in place of being made.
"""

import ast
import runpy

import pytest
from chapters import SETTINGS, chapters, code, with_parameters

from lattice_tools.datasets import photograph_path, sample
from lattice_tools.records import recorded, running

SPLITS = " ".join(f"scenes-split-{seed:02}" for seed in range(25))
QUESTIONS = (
    "emptiness compactness frequencies other-guesses similarity on-object"
    " discriminative-bins overlap"
)
PIXELS = "pixels-maps pixels-4x4 pixels-2x2 pixels-context pixels-limits"
IMAGES = "images-4x4 images-2x2 images-cost"
# A parameter that is not listed, such as every `photo`, leaves all records as they are.
LIVE = {
    "table-of-bins": dict.fromkeys(["lattice", "folder"], "table-costs"),
    "neighbours-and-words": dict.fromkeys(
        ["lattice", "folder"], "neighbour-counts neighbour-moves"
    ),
    "seven-questions": {"lattice": f"{QUESTIONS} msrc-questions", "folder": QUESTIONS},
    "where-is-the-object": {"lattice": PIXELS, "folder": f"{PIXELS} pixels-centre"},
    "is-there-a-bicycle": {"lattice": f"{IMAGES} images-msrc", "folder": IMAGES},
    "finding-a-picture": {"folder": "copies-within"},
    "rounding-and-counting": {"lattice": "theory-scenes"},
    "what-a-bag-keeps": {"folder": "inverters-trained inverters-compared"},
    "what-a-machine-makes": {"folder": SPLITS},
    "size-stride-codebook": {"folder": "parameters-words parameters-size parameters-stride"},
    "rivals": {
        "lattice": "league-coarse offsets-coarse league-times",
        "racing": "tradeoffs-graz tradeoffs-scenes",
    },
    "hashing-features": {"signs": "today-census"},
    "through-the-glasses": {"lattice": "meeting-inverters meeting-rate-graz"},
    "maps-that-follow": {"lattice": "maps-outlines maps-steps maps-test maps-msrc maps-scratches"},
    "beyond-one-machine": dict.fromkeys(["lattice", "folder"], "cluster-cost cluster-growth"),
}
PAGES = {page.stem: page for page in chapters() if "record(" in code(page)}


def other_values():
    return {
        "lattice": "lc.Lattice(cells=2, sizes=(16, 32), stride=3, n_levels=2)",
        "photo": repr(str(photograph_path("rocket"))),
        "folder": repr(str(sample().root)),
        "racing": "lc.Lattice(cells=2, sizes=(16, 32))",
        "signs": "7",
    }


def names_in(node):
    return {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}


def changed_by(statement):
    """Return the names that a statement at a script's top level binds or alters."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    stores = [x for x in ast.walk(statement) if isinstance(getattr(x, "ctx", None), ast.Store)]
    inner = [x.target for x in ast.walk(statement) if isinstance(x, ast.comprehension)]
    return set().union(*map(names_in, stores)) - set().union(*map(names_in, inner))


def used_by(statement):
    """Return the names that a statement reads, but for a function's own."""
    if not isinstance(statement, ast.FunctionDef):
        return names_in(statement)
    arguments = {x.arg for x in ast.walk(statement) if isinstance(x, ast.arg)}
    names = [x for x in ast.walk(statement) if isinstance(x, ast.Name)]
    return names_in(statement) - arguments - {x.id for x in names if isinstance(x.ctx, ast.Store)}


def leading_to_records(script):
    """Cut a script down to its imports, its calls of `record`, and what those need."""
    statements, kept, needed = ast.parse(script).body, [], set()
    functions = {x.name: used_by(x) for x in statements if isinstance(x, ast.FunctionDef)}
    recorders = {"record", *(name for name, used in functions.items() if "record" in used)}
    for statement in reversed(statements):
        defines = isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef)
        if defines:
            kept.append(statement)
        elif recorders & names_in(statement) or changed_by(statement) & needed:
            kept.append(statement)
            needed |= used_by(statement)
            for _ in functions:  # as deep as calls can go
                needed = needed.union(*(functions[name] for name in needed & functions.keys()))
    kept = [x for x in kept if not isinstance(x, ast.FunctionDef) or x.name in needed]
    return ast.unparse(ast.Module(kept[::-1], []))


@pytest.fixture
def gone_live(tmp_path, monkeypatch):
    """Return a function that runs a chapter's code, and names the records that go live."""
    live = set()

    def note(analysis, data, reason=""):
        live.add(analysis.name)
        return recorded(analysis.name)

    def run(script):
        live.clear()
        file = tmp_path / f"chapter{len(list(tmp_path.iterdir()))}.py"
        file.write_text(leading_to_records(script), "utf-8")
        runpy.run_path(str(file))
        return live

    monkeypatch.setattr(running.Analysis, "live", note)
    for name in [*SETTINGS, "LATTICE_CHECK"]:
        monkeypatch.delenv(name, raising=False)
    return run


@pytest.mark.parametrize("name", PAGES)
def test_a_parameter_makes_live_just_the_records_that_use_it(name, gone_live):
    page, expected = PAGES[name], LIVE.get(name, {})
    assert gone_live(code(page)) == set()
    scripts = {key: with_parameters(page, {key: x}) for key, x in other_values().items()}
    tried = {key for key, script in scripts.items() if script != with_parameters(page, {})}
    assert tried and tried >= expected.keys()
    for key in tried:
        assert gone_live(scripts[key]) == set(expected.get(key, "").split()), key


def test_a_rule_that_only_the_library_calls_counts_too(gone_live):
    script, rule = code(PAGES["maps-that-follow"]), '"default": model.likelihood_map'
    assert rule in script
    negated = script.replace(rule, '"default": -model.likelihood_map')
    assert gone_live(negated) == {"maps-test", "maps-msrc", "maps-scratches"}
