"""The report for programs: ``findings.json`` and ``images.csv``."""

import csv
import io
from collections import defaultdict
from typing import Any

from .._base.csvtext import as_text
from .collection import Collection
from .validation import CrossValidation
from .verdict import headline, not_checked, verdict
from .verdict.finding import listed

#: The columns of ``images.csv``.
HEADER = (
    *("path", "label", "group", "fold", "predicted", "probability", "flags"),
    *("part", "keep", "label_score", "grouped_by"),
)


def findings_json(summary: dict[str, Any]) -> dict[str, Any]:
    """Return the verdict and its numbers."""

    def rate(values: Any) -> dict[str, float] | None:
        return values and dict(zip(["value", "low", "high"], values))

    return {
        "classes": summary["classes"],
        "chance": summary["chance"],
        "accuracy": rate(headline(summary)),
        "findings": [finding._asdict() for finding in verdict(summary)],
        "not_checked": not_checked(summary),
        "settings": settings_of(summary),
        "images": summary["images"],
        "groups": summary["groups"],
        "tested_classes": summary["tested"],
        "accuracy_with_leak": summary.get("leaky"),
        "accuracy_without_colour": rate(summary.get("in grey")),
        "accuracy_of_dinov2": rate(summary.get("probe")),
        "shortcuts": {
            name: {
                "accuracy": rate(clue["rate"]),
                "classes": {
                    label: {"found": found[0], "wrongly": wrongly}
                    for label, (found, wrongly) in clue["classes"].items()
                },
            }
            for name, clue in summary["shortcuts"].items()
        },
        "maps": summary.get("maps", {}),
    }


def settings_of(summary: dict[str, Any]) -> dict[str, str]:
    """Put into words the settings that a report was made with."""
    changed = summary["settings"]
    arguments = ", ".join(f"{name}={value}" for name, value in (changed or {}).items())
    sought, found = (listed(summary[x], most=5) for x in ("sought", "ties"))
    return {
        "labels": summary["labelled by"] if len(summary["classes"]) > 1 else "none",
        "split": summary["split by"] or "none",
        "groups": f"sought by {sought}; found by {found}" if found else f"sought by {sought}",
        "classifier": "none" if changed is None else f"LatticeClassifier({arguments})",
    }


def images_csv(data: Collection, validation: CrossValidation, summary: dict[str, Any]) -> str:
    """Return a row for every image, the unreadable ones too."""
    flags = defaultdict(list)
    for flag, names in summary["flags"].items():
        for name in names:
            flags[name].append(flag)
    cells: list[dict[str, Any]] = [
        {
            "group": data.groups[row] + 1,
            "fold": data.folds[row],
            "flags": " ".join(flags[name]),
            "part": data.parts[row],
            "keep": int(data.keep[row]),
            "grouped_by": "; ".join(data.grouped_by[row]),
        }
        for row, name in enumerate(data.names)
    ]
    if held_out := validation.held_out:
        result = held_out.result
        for row, answer, probabilities in zip(held_out.rows, result.answers, result.scores):
            if answer >= 0:
                cells[row]["predicted"] = as_text(data.scored[answer])
                cells[row]["probability"] = f"{probabilities[answer]:.4f}"
    if check := validation.label_check:
        for row, label_score in zip(check.rows, check.label_scores):
            cells[row]["label_score"] = f"{label_score:.6f}"

    text, by_path = io.StringIO(), dict(zip(data.paths, cells))
    writer = csv.DictWriter(text, HEADER, lineterminator="\n")
    writer.writeheader()
    for entry in data.listing.entries:
        name = entry.path.relative_to(data.root).as_posix()
        first = {"path": as_text(name, guard="./"), "label": as_text(entry.label)}
        writer.writerow(first | by_path.get(entry.path, {"flags": "unreadable", "keep": 0}))
    return text.getvalue()
