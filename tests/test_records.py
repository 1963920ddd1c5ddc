import json
import runpy
from functools import partial
from importlib import import_module

import carrying
import numpy as np
import pytest

import lattice_core as lc
from lattice_tools.analysis import maps
from lattice_tools.datasets import Folder, sample
from lattice_tools.records import Share, StaleRecordError, alike, models, recorded, running
from lattice_tools.records.digest import source_digest
from lattice_tools.records.results import differences, weaknesses

CHAPTER = """
from functools import partial

import numpy as np

import lattice_core as lc
from lattice_tools.records import record, ship

FACTOR = 2

def helper(x, offset=0, *, scale=1):
    return FACTOR * x * scale + offset

def closure(step):
    return lambda x: x + step

class Shift:
    by = 0
    def __call__(self, x):
        return x + self.by

bump = closure(0)

def measure(data, extra, adjust):
    ship(lc.Lattice(stride=FACTOR), "grid")
    answer = Shift()(bump(adjust(len(data.train)))) + extra
    patches = len(lc.Lattice().patches((17, 17)))
    return {"answer": np.array([answer]), "runs": [{"patches": patches, "times": clock()}]}

def clock():
    import time
    return time.perf_counter()

result = record("answer", measure, loader, extra=0, adjust=partial(helper, offset=0))
"""
HELPERS = """
from functools import wraps

STEP = 0

def doubled(f):
    @wraps(f)
    def wrapper(x):
        return 2 * f(x)
    return wrapper

@doubled
def rule(x):
    return x + 1 + STEP
"""


class Numbers:
    name, train, content = "numbers", range(21), "abc"

    def digest(self):
        return self.content


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the chapter, with `Numbers` in the role of one of the papers' data sets."""
    monkeypatch.setenv("LATTICE_RESULTS", str(tmp_path))
    monkeypatch.setattr(running, "LOADERS", (Numbers,))
    monkeypatch.setattr(models, "model_path", lambda name: tmp_path / f"{name}.lattice")

    def run(old="", new="", loader=Numbers, base=CHAPTER, **settings):
        for name in "recompute", "verify", "check", "ship_to":
            monkeypatch.setenv(f"LATTICE_{name.upper()}", str(settings.get(name, "")))
        assert old in base
        script = tmp_path / f"chapter{len(list(tmp_path.iterdir()))}.py"
        script.write_text(base.replace(old, new) if old else base)
        return runpy.run_path(str(script), {"loader": loader})["result"]

    return run


def test_a_record_is_written_on_request_and_then_read(run, tmp_path, monkeypatch, capsys):
    assert run()["answer"] == [64] and not (tmp_path / "answer.json").exists()
    run(recompute="1")
    monkeypatch.setattr(Numbers, "train", range(5))
    capsys.readouterr()
    result = run()
    assert (result["answer"], result.data, result.recorded) == ([42], "numbers", True)
    assert result == recorded("answer")
    assert "Recorded on numbers" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [
        ("+ extra", "+ extra + 1", 65),
        ("FACTOR * x", "FACTOR + x", 34),
        ("= 2\n", "= 3\n", 96),
        ("extra=0", "extra=1", 65),
        ("helper, offset=0", "helper, offset=1", 65),
        ("scale=1", "scale=2", 128),
        ("closure(0)", "closure(1)", 65),
        ("by = 0", "by = 1", 65),
    ],
)
def test_any_change_runs_live_on_the_sample_and_fails_the_checks(run, capsys, old, new, answer):
    run(recompute="stale")
    capsys.readouterr()
    result = run(old, new)
    assert (result["answer"], result.data, result.recorded) == ([answer], "the sample", False)
    printed = capsys.readouterr().out
    assert "Computed live on the sample" in printed and "Recorded" not in printed
    run(old, new, check=1)
    assert "Stale record: answer: its code or settings" in capsys.readouterr().out
    with pytest.raises(StaleRecordError, match="stale"):
        run(old, new, verify="answer")


def test_comments_and_layout_do_not_count(run):
    run(recompute="answer")
    assert run("return x + self.by", '"Doc."\n        return (x+self.by)  # note').recorded


@pytest.mark.parametrize("value", ["Shift()", "np.random.default_rng(0)", "iter([0])"])
def test_what_cannot_be_digested_is_never_recorded(run, value):
    setup = "bump = closure(0)\n\ndef measure(data, extra, adjust):\n"
    edit = setup, f"opaque = {value}\n{setup}    opaque\n"
    with pytest.raises(TypeError, match="cannot notice a change"):
        run(*edit, recompute="1")
    run(recompute="1")
    assert not run(*edit).recorded


def test_a_data_set_is_analysed_live_and_never_recorded(run, tmp_path):
    result = run(loader=Folder(sample().root), recompute="1")
    assert result["answer"] == [64] and result.data.startswith("the folder")
    assert not (tmp_path / "answer.json").exists()


def test_results_that_are_compared_come_from_the_same_data(run):
    stored = run(recompute="1")
    assert alike(stored, stored) == [stored, stored]
    live = run("extra=0", "extra=1")
    assert [result["answer"] for result in alike(stored, live)] == [[64], [65]]
    assert recorded("answer", like=live)["answer"] == [64]


def test_a_check_notices_a_change_in_the_library(run, tmp_path, monkeypatch, capsys):
    run(recompute="1", ship_to=tmp_path)
    run(check=1)
    assert "Stale" not in capsys.readouterr().out
    monkeypatch.setattr(lc.Lattice, "patches", lambda self, shape: [])
    run(check=1)
    assert "answer['runs'][0]['patches'] was 1, and is now 0" in capsys.readouterr().out
    assert run(recompute="stale")["runs"][0]["patches"] == 0


@pytest.mark.parametrize(("slack", "flagged"), [("1", True), ("(0, 1)", False)])
def test_the_sample_has_slack_only_where_it_is_given(run, monkeypatch, capsys, slack, flagged):
    run(recompute="1")
    monkeypatch.setattr(lc.Lattice, "patches", lambda self, shape: [])
    run("loader, ", f"loader, slack={{'patches': {slack}}}, ", check=1)
    assert ("another result on the sample" in capsys.readouterr().out) == flagged


def test_only_the_explicit_command_writes_a_model(run, tmp_path, capsys):
    shipped = tmp_path / "grid.lattice"
    shipped.write_bytes(b"the shipped model")
    run(recompute="1"), run(verify="answer"), run("extra=0", "extra=1", ship_to=tmp_path)
    run(check=1)
    assert shipped.read_bytes() == b"the shipped model"
    assert "'grid' is not the one that it trained" in capsys.readouterr().out
    run(recompute="1", ship_to=tmp_path)
    run(check=1)
    assert lc.load(shipped) == lc.Lattice(stride=2) and "Stale" not in capsys.readouterr().out


def test_times_are_kept_apart_and_come_back(run, tmp_path):
    result = run(recompute="1")
    stored = json.loads((tmp_path / "answer.json").read_text())
    assert stored["result"]["runs"] == [{"patches": 1}]
    assert stored["times"] == [[["runs", 0], result["runs"][0]["times"]]]
    assert run(verify="answer") == result


def test_verifying_finds_another_result_or_other_data(run, monkeypatch):
    run(recompute="1")
    monkeypatch.setattr(Numbers, "train", range(5))
    with pytest.raises(StaleRecordError, match="was 42, and is now 10"):
        run(verify="answer")
    monkeypatch.setattr(Numbers, "content", "xyz")
    with pytest.raises(StaleRecordError, match="another copy"):
        run(verify="answer")


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ({"score": 0.3655}, {"score": 0.3654}, True),
        ({"margin": 0.02358}, {"margin": 0.02362}, True),
        ({"score": 0.365}, {"score": 0.37}, False),
        ({"rate": 88.4}, {"rate": 88.1}, False),
        ({"bins": 15_000_000}, {"bins": 15_000_001}, False),
        ({"confusion": [[5, 1]]}, {"confusion": [[4, 2]]}, True),
        ({"confusion": [[5, 1]]}, {"confusion": [[3, 3]]}, False),
        ({"scores": [1.0]}, {"scores": [1.0, 2.0]}, False),
    ],
)
def test_rounding_passes_and_a_real_change_does_not(old, new, same):
    assert (not list(differences(old, new, "record", {"confusion": 1}))) == same


@pytest.mark.parametrize(
    ("old", "new"), [("x + 1", "x + 2"), ("STEP = 0", "STEP = 1"), ("2 * f(x)", "3 * f(x)")]
)
def test_a_readers_own_module_counts_even_if_only_the_library_calls_it(
    tmp_path, monkeypatch, old, new
):
    def digests(text):
        name = f"helpers{len(list(tmp_path.iterdir()))}"
        (tmp_path / f"{name}.py").write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        helpers = import_module(name)
        return source_digest(maps.tested_maps, [helpers.rule]), source_digest(map, [helpers])

    before = digests(HELPERS)
    assert digests(HELPERS + "# a note") == before
    assert not set(digests(HELPERS.replace(old, new))) & set(before)


def test_a_record_names_its_code_and_no_memory_address(run, tmp_path):
    run(recompute="1")
    stored = json.loads((tmp_path / "answer.json").read_text())
    assert stored["settings"]["adjust"] == "functools.partial(helper, offset=0)"
    assert stored["versions"]["numpy"] == np.__version__ and "commit" in stored


@pytest.fixture
def carry(run, tmp_path, capsys):
    """Return a function that changes the chapter, tries to carry its record, and says if it did."""

    def carry(old, new, setting=""):
        edit = "loader, ", f"loader, {setting}"
        analysis = run(*edit, recompute="1", ship_to=tmp_path).analysis
        before = json.loads((tmp_path / "answer.json").read_text()) | {"commit": "long ago"}
        (tmp_path / "answer.json").write_text(json.dumps(before))
        places = {"sample": sample(), "traces": tmp_path / "traces"}
        places["traces"].mkdir()
        carrying.trace(analysis, **places)
        with carrying.before_each_record(partial(carrying.carry, **places)):
            result = run(old, new, base=CHAPTER.replace(*edit))
        after = json.loads((tmp_path / "answer.json").read_text())
        assert all(after[x] == before[x] for x in ("commit", "versions", "result", "times"))
        assert ("Carried answer" in capsys.readouterr().out) == result.recorded
        return result.recorded

    return carry


@pytest.mark.parametrize("setting", ["", "on_sample={'adjust': partial(helper, offset=5)}, "])
def test_a_record_is_carried_past_a_new_name(carry, setting):
    assert carry("helper", "assistant", setting)


@pytest.mark.parametrize(
    ("old", "new", "setting"),
    [
        ("+ extra", "+ extra + 1e-12", "slack={'answer': (5, 5)}, "),
        ("stride=FACTOR", "stride=FACTOR + 1", ""),
        ("extra=0", "extra=1", "on_sample={'extra': 7}, "),
    ],
)
def test_no_record_is_carried_past_a_change_however_small_or_hidden(carry, old, new, setting):
    assert not carry(old, new, setting)


@pytest.mark.parametrize(
    ("result", "tolerances", "weak"),
    [
        ({"scores": [0.1, -2.0]}, {"scores": 0.05}, False),
        ({"runs": [{"right": [0, 1]}]}, {"right": Share(0.1)}, False),
        ({"runs": [{"right": [0, 1]}]}, {"right": 1}, True),
        ({"runs": [{"right": [0, 1]}]}, {"right": Share(0.5)}, True),
        ({"scores": [0.1, -2.0]}, {"scores": np.inf}, True),
        ({"methods": {}}, {}, True),
    ],
)
def test_a_check_that_could_hardly_fail_is_named(result, tolerances, weak):
    assert bool(list(weaknesses(result, tolerances))) == weak


@pytest.mark.parametrize(("flips", "same"), [(0, True), (2, True), (3, False)])
def test_a_share_of_the_answers_may_flip(flips, same):
    old, new = {"right": [1] * 15}, {"right": [0] * flips + [1] * (15 - flips)}
    assert (not list(differences(old, new, "record", {"right": Share(0.1)}))) == same
