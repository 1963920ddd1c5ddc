"""A classifier's state in a file: writing it, checking it, and reading version 1."""

from dataclasses import asdict
from typing import Any

import numpy as np

from lattice_core._base.checks import truth_value

from ..retrieval.fingerprints import FINGERPRINT_WORDS
from ..retrieval.looks import Familiar
from ..vocabulary.words import Words, loaded_settings
from .heads import Head
from .linear import Weights
from .pyramid import levels_of
from .scale import Scale
from .scorer import Scorer
from .settings import Settings
from .statistics import Statistics
from .windows import Pooling

# The key in a file of each field of a head, but for its weights.
_HEAD_KEYS = {
    "intercept": "intercept",
    "drift": "drift",
    "pooling": "seek",
    "slope": "slope",
    "kernel_weights": "mix",
}


def learnt_state(heads: list[Head], statistics: Statistics | None) -> dict[str, Any]:
    """Return a classifier's heads and statistics as plain values."""
    return {
        "heads": list(map(_head_state, heads)),
        "survey": statistics and asdict(statistics),
    }


def scorer_from(state: dict[str, Any]) -> Scorer:
    """Rebuild what a classifier saved, with `Words` for its vocabulary. Refuse what is unusable."""
    if "heads" not in state:
        state = _migrated(state)
    classes, background = state["classes"], state["background"]
    words, localizer = state["vocabulary"], state["localizer"]
    if np.ndim(classes) != 1 or len(classes) < 2 or not np.all(classes[:-1] < classes[1:]):
        raise ValueError("a classifier needs two or more distinct classes, sorted")
    if background not in [None, *classes.tolist()]:
        raise ValueError("the background must be one of the classes")
    if not isinstance(words, Words):
        raise ValueError("a classifier needs a vocabulary")
    if localizer is not None and getattr(localizer, "n_classes", 0) != len(classes):
        raise ValueError("the localizer must know the classifier's classes")
    heads = list(map(_head_from, state["heads"]))
    if len(heads) not in (1, 2):
        raise ValueError("a classifier has one head, or one for colour and one for grey")
    for head in heads:
        head.check(1 if len(classes) == 2 else len(classes), sum(words.sizes), levels_of(words))
    settings = Settings(**loaded_settings(state["settings"]))
    statistics = None if state["survey"] is None else _statistics_from(state["survey"])
    return Scorer(settings, classes, background, words, heads, statistics, localizer)


def _head_state(head: Head) -> dict[str, Any]:
    weights = {"coef": head.weights.words, "levels": head.weights.levels}
    return weights | {key: getattr(head, field) for field, key in _HEAD_KEYS.items()}


def _head_from(state: dict[str, Any]) -> Head:
    fields = {field: state[key] for field, key in _HEAD_KEYS.items()}
    fields["pooling"] = Pooling(fields["pooling"])
    return Head(Weights(state["coef"], state.get("levels", {})), **fields)


def _statistics_from(state: dict[str, Any]) -> Statistics:
    fingerprints = state["fingerprints"]
    if fingerprints.dtype != np.uint64 or fingerprints.shape[1:] != (FINGERPRINT_WORDS,):
        raise ValueError(f"a fingerprint is {FINGERPRINT_WORDS} words of uint64")
    familiar = None if state.get("familiar") is None else Familiar(**state["familiar"])
    knows_blanks = truth_value("knows_blanks", state["knows_blanks"])
    return Statistics(Scale(**state["scale"]), fingerprints, knows_blanks, familiar)


def _migrated(state: dict[str, Any]) -> dict[str, Any]:
    """Turn the state of version 1 into today's, with the settings that give the same answers."""
    names, chosen, settings = state["classes"].tolist(), state["object"], state["settings"]
    if chosen not in (names if len(names) == 2 else [None]):
        raise ValueError("the object must be one of two classes")
    by_windows = Pooling.LOWEST if chosen == names[0] else Pooling.HIGHEST
    pooling = by_windows if settings["windows"] else Pooling.WHOLE
    head = {"coef": state["coef"], "intercept": state["intercept"], "seek": pooling}
    head |= {"drift": np.zeros_like(state["intercept"]), "slope": None, "mix": {}}
    return state | {
        "settings": settings | {"colour": True, "rotate": False, "resize": False, "stretch": False},
        "background": None if chosen is None else names[1 - names.index(chosen)],
        "heads": [head],
        "survey": None,
    }
