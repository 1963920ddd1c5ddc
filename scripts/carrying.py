"""Carry records over a change of form, for ``make carry``. It runs one chapter's script.

    python carrying.py trace SCRIPT SAMPLE TRACES   # under the old commit's library
    python carrying.py carry SCRIPT SAMPLE TRACES   # under today's

SAMPLE is today's sample as a folder. The first call writes a file into TRACES for each record. The
second ties a stale record to today's code, if that does on the sample just what the old code did.
"""

import json
import os
import runpy
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from lattice_tools import records
from lattice_tools.datasets import DataSet, Folder
from lattice_tools.records import models, results
from lattice_tools.records.digest import Outliner, hashed
from lattice_tools.records.running import Analysis


def trace(analysis: Analysis, sample: DataSet, traces: Path) -> None:
    """Write down what a recorded analysis does on the sample."""
    if analysis.unchanged():
        found = {"source_digest": analysis.digest(), "trace": _behaviour(analysis, sample)}
        (traces / f"{analysis.name}.json").write_text(json.dumps(found))


def carry(analysis: Analysis, sample: DataSet, traces: Path) -> None:
    """Tie a stale record to today's code, unless that behaves otherwise than its trace."""
    if not analysis.faults():
        return
    name, stored = analysis.name, results.read(analysis.name)
    file = traces / f"{name}.json"
    old = json.loads(file.read_text("utf-8")) if file.exists() else {}
    if not old or old["source_digest"] != stored.get("source_digest"):
        print(f"Not carried: {name}: the old commit does not show this record.")
        return
    new = _behaviour(analysis, sample)
    if changed := [aspect for aspect in new if new[aspect] != old["trace"][aspect]]:
        print(f"Not carried: {name}: a {changed[0]} has changed.")
        return
    results.write(name, stored | analysis.code_fields())
    print(f"Carried {name}.")


def before_each_record(step: Callable[[Analysis], None]) -> Any:
    """Return a context in which `record` first hands its analysis to ``step``."""
    record = records.record

    def intercepted(
        name: str, function: Any, loader: Any, *, on_sample: Any = None, slack: Any = None, **given
    ) -> Any:
        step(Analysis(name, function, loader, given, on_sample or {}, slack or {}))
        return record(name, function, loader, on_sample=on_sample, slack=slack, **given)

    return patch.object(records, "record", intercepted)


def _behaviour(analysis: Analysis, sample: DataSet) -> dict[str, Any]:
    """Run an analysis on the sample, and return all that it gave, with every digit."""
    with TemporaryDirectory() as folder:
        with patch.dict(os.environ, LATTICE_SHIP_TO=folder), models.collecting():
            result = analysis.function(sample, **analysis.settings | analysis.on_sample)
        trained = {file.stem: _checksums(file) for file in Path(folder).iterdir()}
    exact = json.loads(json.dumps(result, default=lambda array: array.tolist()))
    results.take_times(exact)
    return {
        "result on the sample": exact,
        "model trained on the sample": trained,
        "setting that the sample replaces": _unseen_digest(analysis),
    }


def _checksums(model: Path) -> list[int]:
    with zipfile.ZipFile(model) as archive:
        return [member.CRC for member in archive.infolist()]


class _ForgivingOutliner(Outliner):
    """Knows some functions by their place alone, whatever their code and their name."""

    def __init__(self, vouched_for: dict[int, Any]) -> None:
        super().__init__()
        self.places = {key: place for place, key in enumerate(vouched_for)}

    def of(self, value: Any) -> Any:
        return self.places[id(value)] if id(value) in self.places else super().of(value)


def _unseen_digest(analysis: Analysis) -> str:
    """Digest the settings that a run on the sample replaces, and so cannot vouch for."""
    used = Outliner()
    used.of([analysis.function, analysis.settings | analysis.on_sample])
    replaced = [analysis.settings[key] for key in analysis.on_sample if key in analysis.settings]
    return hashed(_ForgivingOutliner(used.seen).of(replaced))


def main(step: str, script: str, folder: str, traces: str) -> None:
    sample = Folder(folder)
    sample.name = "the sample"
    work = {"trace": trace, "carry": carry}[step]
    with before_each_record(partial(work, sample=sample, traces=Path(traces))):
        runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
