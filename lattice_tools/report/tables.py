"""The report for programs: ``findings.json`` and ``images.csv``."""

import csv
import io
from collections import defaultdict
from typing import Any

from .._base.csvtext import as_text
from .collection import Collection
from .validation import CrossValidation
from .verdict import headline, not_checked, verdict

#: The columns of ``images.csv``.
HEADER = "path", "label", "group", "fold", "predicted", "probability", "flags"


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
    return {
        "labels": summary["labelled by"] or "none",
        "groups": ", ".join(summary["ties"]) or "none",
        "classifier": "none" if changed is None else f"LatticeClassifier({arguments})",
    }


def images_csv(data: Collection, validation: CrossValidation, summary: dict[str, Any]) -> str:
    """Return a row for every image, the unreadable ones too."""
    flags = defaultdict(list)
    for flag, names in summary["flags"].items():
        for name in names:
            flags[name].append(flag)
    answers = {}
    if (result := validation.result) is not None:
        for row, answer, beliefs in zip(validation.tested, result.answers, result.scores):
            if answer >= 0:
                answers[row] = as_text(data.scored[answer]), f"{beliefs[answer]:.4f}"

    text, rows = io.StringIO(), {path: row for row, path in enumerate(data.paths)}
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(HEADER)
    for entry in data.listing.entries:
        name = entry.path.relative_to(data.root).as_posix()
        rest: list[Any] = ["", "", "", "", "unreadable"]
        if (row := rows.get(entry.path)) is not None:
            answer = answers.get(row, ("", ""))
            rest = [data.groups[row] + 1, data.folds[row], *answer, " ".join(flags[name])]
        writer.writerow([as_text(name, guard="./"), as_text(entry.label), *rest])
    return text.getvalue()
