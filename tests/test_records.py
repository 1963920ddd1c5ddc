import json
import runpy

import pytest

from lattice_core.records import StaleRecordError, recorded

CHAPTER = """
import numpy as np
from lattice_core.records import record

FACTOR = 2

class Data:
    name, value = "numbers", 21
    def digest(self):
        return "abc"

def helper(x):
    return FACTOR * x

def measure(data, extra):
    return {"answer": np.array([helper(data.value) + extra])}

result = record("answer", measure, Data, extra=0)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("LATTICE_RESULTS", str(tmp_path))

    def run(old="", new="", recompute="", verify=""):
        monkeypatch.setenv("LATTICE_RECOMPUTE", recompute)
        monkeypatch.setenv("LATTICE_VERIFY", verify)
        script = tmp_path / f"chapter{len(list(tmp_path.iterdir()))}.py"
        script.write_text(CHAPTER.replace(old, new) if old else CHAPTER)
        return runpy.run_path(str(script))["result"]

    return run


def test_a_record_is_written_on_request_and_then_read(run, tmp_path):
    with pytest.raises(StaleRecordError, match="missing.*make reproduce ONLY=answer"):
        run()
    assert run(recompute="1") == run("21", "5") == recorded("answer") == {"answer": [42]}
    stored = json.loads((tmp_path / "answer.json").read_text())
    assert (stored["data_digest"], stored["settings"]) == ("abc", {"extra": "0"})


@pytest.mark.parametrize(
    "edit", [("+ extra", "- extra"), ("* x", "+ x"), ("= 2\n", "= 3\n"), ("extra=0", "extra=1")]
)
def test_a_change_of_code_constant_or_setting_makes_it_stale(run, edit):
    run(recompute="stale")
    with pytest.raises(StaleRecordError, match="stale"):
        run(*edit)


def test_comments_and_layout_do_not(run):
    run(recompute="answer")
    assert run("return FACTOR * x", '"Doc."\n    return (FACTOR*x)  # note') == {"answer": [42]}


def test_verifying_finds_another_result_or_other_data(run):
    run(recompute="1")
    assert run(verify="answer") == {"answer": [42]}
    with pytest.raises(StaleRecordError, match="was 42, and is now 10"):
        run("21", "5", verify="answer")
    with pytest.raises(StaleRecordError, match="another copy"):
        run("abc", "xyz", verify="answer")
