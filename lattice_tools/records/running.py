"""`record`: show an analysis from its record, or run it live, or recompute, verify or check it."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..datasets import LOADERS, DataSet, sample
from . import models, origin, results
from .digest import source_digest
from .provenance import provenance
from .results import Tolerance

Tolerances = dict[str, Tolerance | tuple[Tolerance, Tolerance]]


class StaleRecordError(RuntimeError):
    """A record is missing, or is not what the chapter's code computes."""


class Result(dict):
    """A dict of results that knows where it came from.

    Attributes
    ----------
    data : str
        The name of the data set, as prose would have it.
    recorded : bool
        Whether it comes from a record on one of the papers' data sets.
    """

    data: str
    recorded: bool
    analysis: "Analysis | None"


def record(
    name: str,
    function: Callable[..., Any],
    loader: Callable[[], Any] | DataSet,
    *,
    on_sample: dict[str, Any] | None = None,
    slack: Tolerances | None = None,
    **settings: Any,
) -> Any:
    """Return ``function(data, **settings)`` as JSON values, and say what ``data`` was.

    The result comes from the record ``name`` as long as the settings, the function, and every
    function and constant from outside the libraries that these use are unchanged. Comments,
    docstrings and layout do not count. After a change, the function runs on the sample.

    Parameters
    ----------
    name : str
        The record's name.
    function : callable
        The analysis. If it returns a dict, that becomes a `Result`. It puts whatever depends on
        the machine's speed under the key ``"times"``, at any depth, where no check looks.
    loader : callable or DataSet
        The loader of the record's data set, such as `graz02`. A data set itself, such as a
        `Folder`, is always analysed live.
    on_sample : dict, optional
        Settings that replace others on the sample, where those need a download or a long time.
    slack : dict, optional
        The tolerance of the numbers under some keys when the record is verified: an amount, or a
        `Share` of them. It is for what rounding can tip over, such as one image's answer or the
        course of k-means. A pair gives the sample a tolerance too, with its second member.
    """
    analysis = Analysis(name, function, loader, settings, on_sample or {}, slack or {})
    if isinstance(loader, DataSet):
        return analysis.live(loader)
    recompute = os.environ.get("LATTICE_RECOMPUTE", "").split(",")
    if {"1", name} & set(recompute) or "stale" in recompute and analysis.faults():
        analysis.recompute()
    elif name in os.environ.get("LATTICE_VERIFY", "").split(","):
        analysis.verify()
    elif os.environ.get("LATTICE_CHECK"):
        for fault in analysis.faults():
            print(f"Stale record: {name}: {fault}. Run `make reproduce ONLY={name}`.")
        for weakness in analysis.weaknesses():
            print(f"Weak check: {name}: {weakness}.")
    if not analysis.unchanged():
        return analysis.live(None, ", because the code or a setting is not the record's")
    stored = results.read(name)
    origin.say_recorded(name, stored["data"])
    return _result(_restored(stored), stored["data"], True, analysis)


def alike(*found: Result) -> list[Result]:
    """Return results that can be compared: if one was computed live, so are the others."""
    if all(result.recorded for result in found):
        return list(found)
    reason = ", to match a result that it is compared with"
    return [
        result.analysis.live(None, reason) if result.recorded and result.analysis else result
        for result in found
    ]


def recorded(name: str, like: Result | None = None) -> Any:
    """Return the result of a record that another chapter computes and keeps fresh.

    If the result ``like`` was computed on the sample, return the record's own run on the sample.
    """
    stored = results.read(name)
    if "sample_result" not in stored:
        raise FileNotFoundError(f"there is no record {name!r} in this release's format")
    if like is None or like.recorded:
        return _result(_restored(stored), stored["data"], True)
    if like.data != sample().name:
        raise ValueError(f"the record {name!r} cannot be compared with a result on {like.data}")
    origin.say_recorded(name, like.data)
    return _result(_restored(stored, "sample_"), like.data, False)


@dataclass
class Analysis:
    """One call of `record`, which explains the fields."""

    name: str
    function: Callable[..., Any]
    loader: Any
    settings: dict[str, Any]
    on_sample: dict[str, Any]
    tolerances: Tolerances

    def digest(self) -> str:
        return source_digest(self.function, [self.settings, self.on_sample])

    def unchanged(self) -> bool:
        try:
            return results.read(self.name).get("source_digest") == self.digest()
        except TypeError:  # no record can have been written with such a value
            return False

    def run(self, data: Any | None) -> Any:
        """Run on a data set, or with None on the sample."""
        if data is None:
            return results.plain(self.function(sample(), **self.settings | self.on_sample))
        return results.plain(self.function(data, **self.settings))

    def live(self, data: Any | None, reason: str = "") -> Any:
        if data is None and self.loader not in LOADERS:  # the sample stands in for these alone
            data = self.loader()
        if data is None and self.on_sample:
            reason = f" with quicker settings{reason}"
        name = sample().name if data is None else data.name
        result = self.run(data)
        origin.say_live(name, reason, results.read(self.name).get("data"))
        return _result(result, name, False, self)

    def recompute(self) -> None:
        code, data = self.code_fields(), self.loader()
        start = time.process_time()
        with models.collecting() as hashes:
            result = self.run(data)
        computed = {
            "data": data.name,
            "data_digest": data.digest(),
            **provenance(),
            "models": hashes,
            "cpu_seconds": round(time.process_time() - start),
            "times": results.take_times(result),
            "result": result,
        }
        results.write(self.name, computed | code)

    def code_fields(self) -> dict[str, Any]:
        """Return the fields of a record that tie it to today's code."""
        digest = self.digest()
        fingerprint = self.run(None) if self.loader in LOADERS else None
        return {
            "settings": {key: _label(value) for key, value in self.settings.items()},
            "source_digest": digest,
            "sample_times": results.take_times(fingerprint),
            "sample_result": fingerprint,
        }

    def faults(self) -> list[str]:
        """List the reasons to distrust the record that can be found without its data set."""
        stored = results.read(self.name)
        if stored.get("source_digest") != self.digest():
            return ["its code or settings have changed" if stored else "it is missing"]
        faults = [
            f"the shipped model {model!r} is not the one that it trained (see `make models`)"
            for model in models.replaced(stored["models"])
        ]
        if stored["sample_result"] is not None and (moved := self.moved(None, "sample_result")):
            faults.append(f"the library gives another result on the sample: {moved}")
        return faults

    def weaknesses(self) -> list[str]:
        """List the reasons why `faults` or `verify` could hardly fail."""
        stored = results.read(self.name)
        return [
            f"in {field}, {weakness}"
            for field in ("result", "sample_result")
            if stored.get(field) is not None
            for weakness in results.weaknesses(stored[field], self.tolerances_of(field))
        ]

    def tolerances_of(self, field: str) -> dict[str, Tolerance]:
        pairs = {key: x if isinstance(x, tuple) else (x, 0) for key, x in self.tolerances.items()}
        return {key: full if field == "result" else small for key, (full, small) in pairs.items()}

    def verify(self) -> None:
        stored, data = results.read(self.name), self.loader()
        if stored.get("source_digest") != self.digest():
            raise StaleRecordError(
                f"the record {self.name!r} is {'stale' if stored else 'missing'}"
            )
        if data.digest() != stored["data_digest"]:
            raise StaleRecordError(f"{self.name!r} was recorded on another copy of {data.name}")
        if moved := self.moved(data, "result"):
            raise StaleRecordError(f"recomputing gave another result: {moved}")
        print(f"Verified {self.name}.")

    def moved(self, data: Any | None, field: str) -> str | None:
        """Run again, and describe the first difference from the stored result."""
        result = self.run(data)
        results.take_times(result)
        stored = results.read(self.name)[field]
        return next(results.differences(stored, result, self.name, self.tolerances_of(field)), None)


def _restored(stored: dict[str, Any], prefix: str = "") -> Any:
    return results.with_times(stored[f"{prefix}result"], stored[f"{prefix}times"])


def _result(values: Any, data: str, recorded: bool, analysis: Analysis | None = None) -> Any:
    if not isinstance(values, dict):
        return values
    result = Result(values)
    result.data, result.recorded, result.analysis = data, recorded, analysis
    return result


def _label(value: Any) -> str:
    """Describe a setting, without the memory addresses that a function's repr has."""
    text = getattr(value, "__name__", None) or " ".join(repr(value).split())
    return re.sub(r" at 0x\w+", "", re.sub(r"<function (\S+) at 0x\w+>", r"\1", text))
