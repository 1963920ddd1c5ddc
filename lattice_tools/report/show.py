"""The sections of the report. Each function shows one, in a notebook or on the page."""

from collections import Counter
from typing import Any

import numpy as np

from ..estimators.choices import describe
from ..estimators.lattices import part_of
from ..estimators.training import WORD_IMAGES
from ..folders.splits import evenly_spaced
from ..retrieval import KINDS, Match
from . import galleries
from .blocks import card, chart, emit, finding, heading, table, text
from .collection import Collection
from .flags import flags
from .folds import METHODS
from .pictures import bin_picture, learning_chart, map_picture, match_card, thumbnail
from .reasons import SHOWN
from .shortcuts import Shortcut
from .summary import summarise
from .tables import settings_of
from .validation import CrossValidation
from .verdict import findings as sentences
from .verdict import not_checked, verdict

_PAIRS, _MISTAKES, _MATRIX = 6, 8, 25
_PARTS = "train", "validation", "test", "unlabelled"
# The title of each flag's gallery: first of those that join images, and then of the others.
_MATCHED = {
    "copy_with_other_label": "Copies with different labels",
    "variant_with_other_label": "Versions of one photograph with different labels",
    "exact_copy": "Exact copies",
    "edited_copy": "Edited copies",
    "related_shot": "Related shots",
}
_SINGLE = {
    "blank": "Blank",
    "dark": "Dark",
    "blurred": "Blurred",
    "unusual": "Unusual",
    "unlabelled": "Without a label",
}


def findings(data: Collection, baselines: dict[str, Shortcut], validation: CrossValidation) -> None:
    """Show the verdict, what was not checked, and the settings."""
    summary = summarise(data, baselines, validation)
    settings = " ".join(f"{x.capitalize()}: {y}." for x, y in settings_of(summary).items())
    bullet_points(summary)
    emit(text(not_checked(summary)), text(f"{settings} Ranges in brackets are 95% intervals."))


def bullet_points(summary: dict[str, Any]) -> None:
    """Show the findings of a summary, worst first."""
    pieces = (finding(x.severity, x.text, x.advice, x.images) for x in verdict(summary))
    emit(*pieces, plain="\n".join(sentences(summary)))


def leaks(data: Collection) -> None:
    """Show the test and validation images whose group is in the training part too."""
    learnt = np.array([x.part == "train" for x in data.entries])
    sides = {
        "test": (data.leaked, data.roles == "train"),
        "validation": (data.leaked_into_validation, learnt),
    }
    for name, (leaked, training) in sides.items():
        if leaked.any():
            words = f"Each {name} image that leaks stands left of a training image of its group."
            emit(text(words), *galleries.leaks(data, leaked, training))


def contents(data: Collection) -> None:
    """Show counts by class and part, sizes and examples."""
    by_part = Counter((label, x.part) for label, x in zip(data.labels.tolist(), data.entries))
    parts = [part for part in _PARTS if any(x.part == part for x in data.entries)]
    rows, examples = [], []
    for label in [*range(len(data.classes)), *([-1] if -1 in data.labels else [])]:
        name, own = [*data.classes, "(no label)"][label], np.flatnonzero(data.labels == label)
        by_area = own[np.argsort(data.shapes[own].prod(axis=1), kind="stable")]
        sizes = (" × ".join(map(str, sorted(data.shapes[n])[::-1])) for n in by_area[[0, -1]])
        in_parts = [by_part[label, part] for part in parts]
        counts = len(own), *in_parts, len(set(data.groups[own])), data.coloured[own].sum()
        masks = sum(data.paths[n] in data.masks.files for n in own)
        rows.append([name, *counts, masks, " to ".join(dict.fromkeys(sizes))])
        if label < SHOWN:
            pictures = [thumbnail(data.paths[n]) for n in evenly_spaced(own, 3)]
            examples.append(card(pictures, name, 105))
    note = f"Pictures are shown for the first {SHOWN} classes." if len(data.classes) > SHOWN else ""
    header = ["class", "images", *parts, "groups", "in colour", "masks", "pixels"]
    emit(table(header, rows), *examples, text(note))


def copies(data: Collection) -> None:
    """Show some matches of every kind, those across classes or parts first."""
    if not data.links.best:
        return

    def agreement(pair: tuple[int, Any]) -> tuple[bool, bool]:
        rows = [pair[0], pair[1].other]
        return len(set(data.labels[rows])) == 1, len(set(data.roles[rows])) == 1

    cards = []
    for kind in KINDS:
        by_group: dict[int, tuple] = {}
        for row, link in sorted(data.links.best.items(), key=agreement):
            if link.kind == kind:
                by_group.setdefault(data.groups[row], (row, link))
        for row, link in list(by_group.values())[: _PAIRS // len(KINDS)]:
            match = Match.of(data.traits[row].sketch, data.traits[link.other].sketch, "", link)
            caption = f"{data.name_of(row)} and {data.name_of(link.other)}"
            cards.append(match_card(match, data.paths[row], data.paths[link.other], caption))
    words = "A few of each kind are shown, each picture with the outline of the other."
    emit(heading("Copies and related shots"), text(words), *cards)


def flagged(data: Collection, validation: CrossValidation) -> None:
    """Show the likeliest wrong labels, and a folded gallery for each other flag but the leaks."""
    pieces, found = [], flags(data, validation)
    if validation.label_check and "doubtful_label" in found:
        pieces.append(heading("The likeliest wrong labels"))
        pieces += galleries.doubtful(data, validation.label_check)
    if not data.classes:  # then the lack of a label sets no image apart
        del found["unlabelled"]
    if found.keys() & {*_MATCHED, *_SINGLE}:
        pieces.append(heading("All images under each flag"))
    for titles, draw in (_MATCHED, galleries.matched), (_SINGLE, galleries.single):
        for flag in filter(found.__contains__, titles):
            pieces += draw(data, titles[flag], found[flag])
    if pieces:
        emit(*pieces)


def shortcuts(
    data: Collection, baselines: dict[str, Shortcut], validation: CrossValidation
) -> None:
    """Show what each clue gives alone, in all and class by class."""
    if not baselines:
        return
    tested = list(next(iter(baselines.values())).classes)
    rows: list[list] = [[f"{name} alone", x.rate] for name, x in baselines.items()]
    rows.append(["guessing", f"{100 / len(tested):.0f}%"])
    rivals = {
        "the classifier": validation.result and validation.result.balanced,
        "the classifier without colour": validation.in_grey,
        "a linear probe of DINOv2": validation.probe,
    }
    rows += [[name, rate] for name, rate in rivals.items() if rate]
    cells = [[x.classes[name] for x in baselines.values()] for name in tested]
    shades = [[max(found.value - wrong, 0) / 100 for found, wrong in row] for row in cells]
    by_class = [
        [name, *(f"{found.value:.0f} / {wrong:.0f}" for found, wrong in row)]
        for name, row in zip(tested, cells)
    ]
    emit(
        text(
            "Each clue is tested on the classifier's own folds. One that does well may be the real "
            "difference, or an accident of how the pictures were taken. The file format includes "
            "its compression, and size whether a picture is upright. The border is the outer 4%."
        ),
        table(["clue", "balanced accuracy"], rows),
        heading("Class by class"),
        text(
            "The percentage of a class that a clue finds, and of the others that it takes for it."
        ),
        table(["class", *baselines], by_class, shades),
    )


def classification(data: Collection, validation: CrossValidation) -> None:
    """Show the rate, the confusion matrix, the learning curve and the worst mistakes."""
    if (result := validation.result) is None or validation.scorer is None:
        return
    mistakes = []
    for n in result.mistakes[:_MISTAKES]:
        row, like = validation.tested[n], validation.nearest[n]
        caption = (
            f"{data.name_of(row)}, taken for {data.scored[result.scores[n].argmax()]} "
            f"({result.scores[n].max():.0%}). Most like it: {data.name_of(like)}"
        )
        mistakes.append(card([thumbnail(data.paths[row]), thumbnail(data.paths[like])], caption))
    count = f"Mistakes: {len(result.mistakes)} in {len(validation.tested)} images."
    if mistakes:
        count += " Each of the most confident stands left of the training image most like it."
    emit(
        text(
            f"Balanced accuracy, the mean of the classes' rates: {result.balanced}. {_method(data)}"
        ),
        heading("Confusion"),
        _confusion(result),
        heading("More training images"),
        chart(
            learning_chart(validation.curve, 100 / len(result.by_class)),
            "Accuracy against training images",
        ),
        heading("The worst mistakes"),
        text(count),
        *mistakes,
    )


def words(validation: CrossValidation, classes: int = SHOWN) -> None:
    """Show the strongest words of the first few classes."""
    if validation.scorer is None:
        return
    chosen = describe(validation.scorer)
    weights = f" It weighs {chosen['evidence']}." if "evidence" in chosen else ""
    pieces = [
        text(
            f"This is the first fold's model.{weights} "
            f"Place: {chosen['place']}. Direction: {chosen['direction']}."
        ),
        text(
            "Each row starts with a word, as arrows from dark to bright or as a colour, and goes "
            "on with real patches from different training images, contrast stretched. These words "
            "count wherever they lie, and whichever way they face. The maps show the rest too."
        ),
    ]
    for name, own in list(validation.words.items())[:classes]:
        pieces.append(heading(f"Words for {name}"))
        if not own:
            pieces.append(text("No strong word is much commoner in this class than in the others."))
        for word in own:
            sizes = " to ".join(map(str, sorted({word.lattice.sizes[0], word.lattice.sizes[-1]})))
            caption = (
                f"{part_of(word.lattice).capitalize()}, {sizes} pixels. In {word.inside:.0f}% of "
                f"its images and {word.outside:.0f}% of the others"
            )
            pieces.append(card([bin_picture(word.lattice, word.levels), *word.tiles], caption, 52))
    emit(*pieces)


def maps(data: Collection, validation: CrossValidation) -> None:
    """Show maps of images that were held out, and score them where there are masks."""
    if not validation.maps:
        return
    pieces = [
        heading("Maps"),
        text(
            "These images were held out, and no mask was used in training. Red marks where the "
            "classifier takes the picture's class to be, and blue the rest."
        ),
    ]
    scored = {name: x.rates for name, x in validation.maps.items() if x.rates}
    if scored:
        rows = [
            [name, x["masks"], *map(_percent, list(x.values())[1:])] for name, x in scored.items()
        ]
        shade = "black" if data.masks.dark_objects else "not black"
        pieces += [
            text(f"Precision = recall of pixels, where the object is what is {shade} in a mask:"),
            table(["class", "masks", "map", "the centre", "chance"], rows),
        ]
    for found in validation.maps.values():
        for row, grey, scores, mask in found.examples:
            pictures = thumbnail(data.paths[row]), map_picture(grey, scores, mask)
            pieces.append(card(pictures, data.name_of(row)))
    emit(*pieces)


def further_reading() -> None:
    """Point to the chapters that study a folder's words, which an audit has no use for."""
    emit(
        text(
            "Two chapters of the book go on from here: lattice/seven-questions takes a census of "
            "your images' patches, and inversion/what-a-bag-keeps paints them back from their "
            "words. Open either with the command “lattice lab”, and set folder or photo in its "
            "cell of parameters."
        )
    )


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{value:.0f}%"


def _method(data: Collection) -> str:
    train, test = data.splits[0]
    if data.is_split:
        words = f"It learnt from {len(train)} images of the training part."
        if dropped := len(data.rows) - len(train) - len(test):
            words += f" Test images with a group among those were left out: {dropped}."
        words += " The training labels were checked by folds within the training part."
    else:
        words = (
            f"There are {len(data.splits)} folds, and no group is parted. {METHODS[data.method]} "
            "Weights, windows and thresholds are chosen afresh in each. The words, which need no "
            f"labels, come from up to {WORD_IMAGES} images of all folds."
        )
    if len(data.rows) < sum(x.label in data.scored for x in data.entries):
        words += f" {len(data.rows):,} images, evenly spaced by name, stand in for all."
    return words


def _confusion(result: Any) -> str:
    names, counts = result.classes, result.confusion
    if len(names) > _MATRIX:
        wrong = counts - np.diag(np.diag(counts))
        worst = np.transpose(np.unravel_index(np.argsort(-wrong, axis=None), wrong.shape))
        rows = [[names[a], names[b], wrong[a, b]] for a, b in worst[:15] if wrong[a, b]]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        squares = np.kron(255 - 255 * shares, np.ones((4, 4))).astype(np.uint8)
        caption = "True classes down and answers across, in order of name. Black is 100%."
        return card([squares], caption, 330) + table(["class", "taken for", "images"], rows)
    rows = [
        [name, result.by_class.get(name, "–"), *(x or "" for x in counts[n])]
        for n, name in enumerate(names)
    ]
    shades = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    note = text("How many images of each class (row) were taken for each class (column).")
    return note + table(["class", "rate", *names], rows, shades)
