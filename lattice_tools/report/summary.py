"""The report's results as plain numbers and names."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..folders.splits import merged
from ..retrieval import EDITED, EXACT, RELATED
from .collection import Collection, group_sizes
from .flags import flags
from .names import Marker
from .shortcuts import Shortcut
from .validation import CrossValidation


def summarise(
    data: Collection, clues: dict[str, Shortcut], trial: CrossValidation
) -> dict[str, Any]:
    """Gather what `findings` needs, as values that JSON can hold."""
    return {
        **_layout(data),
        **_groups(data),
        "flags": {x: list(map(data.name_of, rows)) for x, rows in flags(data, trial).items()},
        "neighbours": _neighbours(data),
        "shortcuts": {name: clue._asdict() for name, clue in clues.items()},
        "backdrop": float(np.median([x.backdrop for x in data.measures])),
        "encodings": _encodings(data),
        "quick": trial.quick,
        "settings": trial.settings,
        **_scores(data, trial),
    }


def _layout(data: Collection) -> dict[str, Any]:
    listing = data.listing

    def classes(role: str) -> list[str]:
        return sorted({x.label for x in data.entries if x.role == role} - {""})

    def names_of(paths: list[Path]) -> list[str]:
        return [path.relative_to(data.root).as_posix() for path in paths]

    tested = [
        data.scored[n] for n in np.unique([data.targets[x] for _, y in data.splits for x in y])
    ]
    return {
        "images": len(data),
        "classes": data.classes,
        "tested": tested,
        "chance": 100 / len(tested or data.classes) if len(data.classes) > 1 else None,
        "labelled by": listing.labelled_by,
        "split by": listing.split_by,
        "doubt": listing.doubt,
        "unused": listing.unused,
        "notes": listing.notes,
        "parts": dict(Counter(x.part for x in data.entries if x.part)),
        "in training": classes("train"),
        "in test": classes("test"),
        "testable": data.has_test_part,
        "split": data.is_split,
        "labelled": int(np.sum(data.labels >= 0)),
        "classified": len(data.rows),
        "skipped": data.skipped,
        "absent": listing.absent,
        "empty": listing.empty,
        "misfits": names_of(data.misfits),
        "masks": names_of(listing.masks.left_out),
    }


def _groups(data: Collection) -> dict[str, Any]:
    distinct, photographs, things = (
        len(set(data.links.groups(kind))) for kind in (EXACT, EDITED, RELATED)
    )
    largest = [
        np.bincount(data.groups[data.labels == n]).max() / np.sum(data.labels == n)
        for n in range(len(data.classes))
    ]
    failed, undecided = data.guess.failed, data.guess.undecided
    return {
        "copies": len(data) - distinct,
        "near copies": distinct - photographs,
        "related": photographs - things,
        "kept": int(data.keep.sum()),
        "one thing": [name for name, share in zip(data.classes, largest) if share > 0.5],
        "groups": len(set(data.groups)),
        "grouped": int(np.sum(group_sizes(data.groups) > 1)),
        "sought": data.sought,
        "compared": len(data.compared),
        "ties": list(data.ties),
        "markers": [_marker(data, marker) for marker in data.guess.markers],
        "failed guess": failed and _marker(data, failed),
        "undecided guess": undecided and _marker(data, undecided),
        "test images": int(np.sum(data.roles == "test")),
        "leaked": int(data.leaked.sum()),
        "spanning": len(set(data.groups[data.leaked])),
        "spanning ties": _spanning_ties(data),
        "mended test images": int(np.sum(data.parts == "test")),
        "leaked into validation": _names(data, data.leaked_into_validation),
    }


def _spanning_ties(data: Collection) -> dict[str, int]:
    """Count the test images that leak by each tie, and by none before it.

    If only chains of several ties cross the split, those are named, each with 0.
    """
    train, rest, counts = data.roles == "train", data.leaked, {}
    for reason, groups in data.ties.items():
        if (leaking := data.shared(groups, train, rest)).any():
            counts[reason], rest = int(leaking.sum()), rest & ~leaking
    spanning = np.flatnonzero(np.isin(data.groups, data.groups[data.leaked]))
    return counts or {reason: 0 for row in spanning for reason in data.grouped_by[row]}


def _names(data: Collection, chosen: NDArray[np.bool_]) -> list[str]:
    return [data.names[row] for row in np.flatnonzero(chosen)]


def _marker(data: Collection, marker: Marker) -> dict[str, Any]:
    counts = Counter(filter(None, marker.values.tolist()))
    ((commonest, _),) = counts.most_common(1)
    example = data.paths[marker.values.tolist().index(commonest)].name
    shares = {"found": marker.found, "chance": marker.chance}
    spans = data.shared(merged(marker.values), data.roles == "train", data.roles == "test").any()
    piece = {"piece": commonest, "example": example, "values": len(counts)}
    return piece | shares | {"spans the split": bool(spans)}


def _encodings(data: Collection) -> dict[str, str]:
    """Return the commonest kind of file in each class."""
    kinds: dict[str, Counter] = {name: Counter() for name in data.classes}
    for entry, x in zip(data.entries, data.measures):
        kind = f"{x.encoding} with steps of {x.compression:.0f}" if x.compression else x.encoding
        kinds.get(entry.label, Counter())[kind] += 1
    return {name: counts.most_common(1)[0][0] for name, counts in kinds.items()}


def _neighbours(data: Collection) -> tuple[float, float]:
    """Return how often the most alike classmate of another group is next by name, and chance."""
    hits: list[NDArray] = []
    for label in np.unique(data.labels):
        own = np.flatnonzero(data.labels[data.compared] == label)
        own = np.sort(own[np.unique(data.groups[data.compared][own], return_index=True)[1]])
        if len(own) > 3:
            apart = data.distances[np.ix_(own, own)] + 2 * np.eye(len(own))
            beside = abs(apart.argmin(axis=1) - np.arange(len(own))) == 1
            hits.append(np.column_stack([beside, np.full(len(own), 2 / len(own))]))
    found, chance = 100 * np.concatenate(hits).mean(axis=0) if hits else (0, 0)
    return float(found), float(chance)


def _scores(data: Collection, trial: CrossValidation) -> dict[str, Any]:
    result, check = trial.result, trial.label_check
    if result is None or check is None:
        return {}
    wrong = result.confusion * (1 - np.eye(len(data.scored), dtype=int))
    shares = wrong / np.maximum(np.bincount(result.truth, minlength=len(wrong)), 1)[:, None]
    true, taken = np.unravel_index(shares.argmax(), shares.shape)
    return {
        "rate": result.balanced,
        "in grey": trial.in_grey,
        "leaky": trial.leaky,
        "probe": trial.probe,
        "assumed resize": trial.assumed_resize,
        "plain": trial.plain,
        "confused": [data.scored[true], data.scored[taken], 100 * shares.max()],
        "curve": [[size, rate.value] for size, rate in trial.curve.items()],
        "label check": {
            "model": check.model,
            "images": len(check.rows) if check.is_informed else 0,
            "rate": check.result.balanced,
            "sensitivity": check.sensitivity,
        },
        "maps": {name: maps.rates for name, maps in trial.maps.items() if maps.rates},
    }
