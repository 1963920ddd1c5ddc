"""``lattice evaluate``."""

import json
from pathlib import Path
from typing import Any

import click

from . import options
from .models import on_bad_file, open_model, say_layout, say_masks

_MISTAKES, _CLASSES, _WIDTH = 10, 20, 100
_EXPOSURES = {
    "exact": "The model was trained on {count} of these images, such as {example}. "
    "That flatters these rates.",
    "edited": "The model was trained on edited copies of {count} of these images, such as "
    "{example}. That flatters these rates.",
    "related": "Other shots of the same thing or scene were among the training images, for {count} "
    "of these, such as {example}.",
    "subject": "The training part has the group or the subfolder of {count} of these images, "
    "such as {example}. That flatters these rates.",
    "alike": "A training image has the coarse pattern of {count} of these, such as {example}. "
    "They are near copies, or shots from the same spot.",
}


@click.command()
@click.argument("model")
@options.folder
@click.option("--json", "as_json", is_flag=True, help="Write JSON, with every mistake.")
@click.option(
    "--trained-on",
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The training images, to search for edited copies.  [default: FOLDER's train]",
)
@options.layout
@options.resize
@options.max_side
@options.skip_bad
@options.threads
@options.scheduler
def evaluate(
    model: str,
    folder: Path,
    as_json: bool,
    trained_on: Path | None,
    labels: Path | None,
    label_column: str | None,
    group_by: str | None,
    skip_bad: bool,
    threads: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Score MODEL on FOLDER, which has one subfolder a class, or a table of labels.

    It gives rates with 95% intervals, the confusion matrix and the mistakes. It says so if the
    model was trained on some of these images, or on edited copies. If FOLDER holds train and test,
    it takes test. Given a report's images.csv as --labels, it takes the test images that are kept.

    \b
    Example:
      lattice evaluate pets.lattice new-pets
    """
    import numpy as np

    from lattice_core.runner import runner

    from ..estimators.exposure import exposure
    from ..estimators.heads import by_class
    from ..estimators.scorer import Answers
    from ..evaluation import Evaluation
    from ..folders import list_folder, subjects
    from ..retrieval import Copies, Traits

    scorer = open_model(model, **settings)
    names = [str(name) for name in scorer.classes.tolist()]
    listing = list_folder(folder, labels, label_column, group_by)
    say_layout(listing)
    if not (entries := listing.labelled("test")):
        raise ValueError(f"{folder}: no test image has a class, by a subfolder or in a table")
    number_of = {x.path: _number(x.label, names, scorer.background) for x in entries}
    files, where = list(number_of), runner(threads, scheduler)
    skip = on_bad_file(skip_bad, files, scorer.reader.prepare, threads)
    found = dict(scorer.map(lambda _, x: (scorer.score(x), Traits.of(x)), files, where, skip))

    rows, scores, probabilities = Answers.of({row: score for row, (score, _) in found.items()})
    paths, traits = [files[row] for row in rows], [found[row][1] for row in rows]
    beliefs = by_class(scores) if probabilities is None else probabilities
    truth = np.array([number_of[x] for x in paths])
    tested = [entries[row] for row in rows]
    groups = Copies([x.sketch for x in traits], threads).for_folds(truth, subjects(tested))
    result = Evaluation(names, truth, beliefs, groups)

    beside = [x for x in listing.entries if x.role == "train"]
    training = [x.path for x in beside]
    if trained_on and not (beside and trained_on.samefile(folder)):
        training = _training_images(trained_on)
    seen = exposure(scorer.statistics, traits, training, bool(trained_on), where, threads)
    named = {kind: [str(paths[n]) for n in rows] for kind, rows in seen.rows.items()}
    named["subject"] = _sharing_a_subject(tested, beside)
    summary = {
        "images": len(paths),
        "balanced_accuracy": result.balanced._asdict(),
        "chance": result.chance,
        "classes": names,
        "rates": {name: rate._asdict() for name, rate in result.by_class.items()},
        "confusion": result.confusion.tolist(),
        "trained_on": None if seen.unknown else _trained_on(named),
        "related_to_training": named["related"],
        "subject_in_training": named["subject"],
        "training_images_searched": seen.searched,
        "unfamiliar": [str(x) for x, own in zip(paths, traits) if scorer.is_strange(own.look)],
        "mistakes": [
            {
                "path": str(paths[n]),
                "label": names[result.truth[n]],
                "answer": names[result.answers[n]] if result.answers[n] >= 0 else None,
                "probability": None if probabilities is None else probabilities[n].max(),
            }
            for n in result.mistakes
        ],
    }
    text = json.dumps(summary, indent=1) if as_json else "\n".join(_lines(summary, result, named))
    options.write_result(text + "\n")


def _number(label: str, names: list[str], background: Any) -> int:
    from ..folders import background_among

    if label not in names and background_among([label]) and background is not None:
        label = str(background)
    if label not in names:
        raise ValueError(f"the model has no class {label!r}; its classes are {', '.join(names)}")
    return names.index(label)


def _training_images(folder: Path) -> list[Path]:
    """List the photographs below a folder, but for those of a test part."""
    from ..folders import list_folder

    listing = list_folder(folder)
    say_masks(listing.masks)
    return [x.path for x in listing.entries if x.part not in ("test", "unlabelled")]


def _sharing_a_subject(tested: list[Any], training: list[Any]) -> list[str]:
    from ..folders import subjects

    numbers = subjects(tested + training).tolist()
    trained_on = set(numbers[len(tested) :])
    return [str(x.path) for x, number in zip(tested, numbers) if number in trained_on]


def _trained_on(seen: dict[str, list[str]]) -> dict[str, list[str]]:
    return {"copies": seen["exact"], "near_copies": sorted(seen["edited"] + seen["alike"])}


def _lines(summary: dict[str, Any], result: Any, seen: dict[str, list[str]]) -> list[str]:
    """Put the summary into words and a table."""
    count = summary["images"]
    lines = [f"Balanced accuracy on {count} images: {result.balanced}."]
    lines += [f"Guessing gives {result.chance:.0f}%. Brackets hold 95% intervals."]
    for kind, sentence in _EXPOSURES.items():
        if seen[kind]:
            lines += [sentence.format(count=len(seen[kind]), example=seen[kind][0])]
    if summary["trained_on"] is None:
        lines += ["This model's file does not record its training images: give --trained-on."]
    elif not summary["training_images_searched"]:
        lines += ["Cropped, turned and mirrored copies were not sought: give --trained-on."]

    if strangers := summary["unfamiliar"]:
        lines += [f"Unlike all training images: {len(strangers)}, such as {strangers[0]}."]

    lines += ["", *_rates(result)]

    mistakes = summary["mistakes"]
    lines += ["", f"Mistakes: {len(mistakes)}. The most confident:" if mistakes else "Mistakes: 0"]
    for x in mistakes[:_MISTAKES]:
        belief = "" if x["probability"] is None else f" ({x['probability']:.0%})"
        answer = "blank" if x["answer"] is None else f"taken for {x['answer']}{belief}"
        lines += [f"{x['path']}: {answer}"]
    return lines


def _rates(result: Any) -> list[str]:
    """Give the confusion matrix if it fits on a screen, and else the weakest classes."""
    names, counts = result.classes, result.confusion
    margin = max(map(len, names)) + 2
    widths = [max(len(name), len(str(counts.max()))) + 2 for name in names]
    if margin + 18 + sum(widths) <= _WIDTH:
        lines = ["Each class's rate, and how often it was taken for each class:"]
        lines += [" " * (margin + 18) + "".join(map(str.rjust, names, widths))]
        for name, rate in result.by_class.items():
            row = "".join(map(str.rjust, map(str, counts[names.index(name)]), widths))
            lines += [f"{name:<{margin}}{rate!s:<18}{row}"]
        return lines

    weakest = sorted(result.by_class, key=lambda name: result.by_class[name].value)[:_CLASSES]
    lines = ["Each class's rate, and what it was most often taken for:"]
    if len(weakest) < len(result.by_class):
        lines = [f"The {_CLASSES} weakest of {len(result.by_class)} classes (--json has all):"]
    for name in weakest:
        wrong = {x: count for x, count in zip(names, counts[names.index(name)]) if x != name}
        most = max(wrong, key=wrong.__getitem__)
        taken = f"taken for {most} ({wrong[most]})" if wrong[most] else ""
        lines += [f"{name:<{margin}}{result.by_class[name]!s:<18}{taken}".rstrip()]
    return lines
