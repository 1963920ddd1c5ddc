"""Findings on the classifier's score: what it is, what it covers, or why there is none."""

from collections.abc import Iterator

import numpy as np

from ...evaluation import Rate
from ..collection import SUBFOLDERS
from . import shortcuts
from .finding import CLEAR, NOTE, PROBLEM, WARNING, Finding, Summary, clearly_above, quoted


def headline(summary: Summary) -> Rate | None:
    """Return the balanced accuracy, unless there is none that can be trusted."""
    if "rate" not in summary or Rate(*summary["rate"]).high < summary["chance"]:
        return None
    return Rate(*summary["rate"])


def findings(summary: Summary) -> Iterator[Finding]:
    """Yield them, the score first."""
    yield score(summary)
    yield from _coverage(summary)
    yield from _shift(summary)
    if headline(summary):
        yield from _details(summary)


def score(summary: Summary) -> Finding:
    """Return the finding that gives the score, or says why there is none."""
    return _rate(summary) if "rate" in summary else _no_rate(summary)


def _no_rate(summary: Summary) -> Finding:
    if summary["doubt"]:
        return Finding(PROBLEM, "labels", f"The labels could not be used. {summary['doubt']}.")
    if len(summary["classes"]) < 2:
        text = "This folder has no classes to tell apart."
        advice = "For a score, sort them into a subfolder for each class, or give --labels."
        return Finding(NOTE, "score", text, advice)
    if not summary["tested"]:
        text = (
            "No honest score can be had: fewer than two classes have two separate groups of images."
        )
        advice = "Collect other subjects or photographs. More copies of these would not help."
        return Finding(PROBLEM, "score", text, advice)
    if summary["quick"]:
        return Finding(NOTE, "score", "Nothing was classified.", "For a score, leave out --quick.")
    return Finding(PROBLEM, "score", "Nothing could be classified, as every image is blank.")


def _rate(summary: Summary) -> Finding:
    rate, chance, tested = Rate(*summary["rate"]), summary["chance"], len(summary["tested"])
    classes = f"{tested} classes"
    if tested < len(summary["classes"]):
        classes += f" that could be tested, of {len(summary['classes'])},"
    where = "on the test part" if summary["split"] else "cross-validated"
    figures = f"the balanced accuracy is {rate}, {where}, and guessing gives {chance:.0f}%."
    if headline(summary) is None:
        text = (
            "There is no score to report. On images that it had not seen, the classifier did "
            "worse than guessing, which happens when the groups are few or the labels arbitrary."
        )
        return Finding(WARNING, "score", text, "Check the labels, and collect more subjects.")
    if rate.low <= chance:
        text = f"This does not show that the {classes} can be told apart: {figures}"
        return Finding(WARNING, "score", text, "More subjects would narrow the interval.")
    poorly = " only poorly" if rate.value - chance < (100 - chance) / 2 else ""
    text = f"The {classes} can be told apart{poorly}: {figures}"
    if any(x.severity != NOTE for x in shortcuts.findings(summary)):
        text += " A shortcut above may be the reason."
    if SUBFOLDERS not in summary["sought"]:
        text += " Subjects in subfolders or names were not sought, and may be the reason."
    return Finding(NOTE, "score", text)


def _coverage(summary: Summary) -> Iterator[Finding]:
    if not summary["tested"]:
        return
    if untested := [x for x in summary["classes"] if x not in summary["tested"]]:
        if summary["split"]:
            why, advice = "the test part has no new image of it", "Add some to the test part."
        else:
            why = "all its images are one photograph or one group"
            advice = "Collect others. It was left out, and the other classes are scored as usual."
        each = "each of " if len(untested) > 1 else ""
        text = f"There is no score for {each}{quoted(untested)}, because {why}."
        yield Finding(WARNING, "score", text, advice)
    if alone := [x for x in summary["one thing"] if x in summary["tested"]]:
        text = f"Most images of {quoted(alone)} are one group, so the score rests on few things."
        yield Finding(NOTE, "score", text, "It says little of other specimens. Collect some.")
    if summary["split"] or not summary["parts"]:
        return
    if unseen := [x for x in summary["in test"] if x not in summary["in training"]]:
        text = f"The training part has no image of {quoted(unseen)}, so all parts were"
    elif not summary["in test"]:
        text = "No test image has a label, so the labelled images were"
    else:
        text = "The test part gives no honest score of its own, so all parts were"
    yield Finding(NOTE, "data", f"{text} cross-validated together.")


def _shift(summary: Summary) -> Iterator[Finding]:
    if not summary["split"] or not summary.get("plain"):
        return
    on_test, within = (Rate(*x) for x in summary["plain"])
    if clearly_above(within, on_test):
        text = (
            f"The test images are unlike the training images: a plain SVM scores {within} "
            f"within the training part, and {on_test} on the test part."
        )
        yield Finding(WARNING, "data", text, "Train on every condition that you will test on.")


def _details(summary: Summary) -> Iterator[Finding]:
    rate = Rate(*summary["rate"])
    replaced = summary["testable"] and not summary["split"] and summary["leaky"] is not None
    if replaced and summary["leaky"] < rate.low:
        text = "The test part is harder than this report's folds: it scores less despite its leak."
        yield Finding(WARNING, "data", text, "Expect the lower score on pictures like those.")
    if summary["probe"]:
        text = f"A linear probe of DINOv2 scores {Rate(*summary['probe'])} on the same folds."
        yield Finding(NOTE, "score", text)
    if summary["maps"]:
        maps = summary["maps"].values()
        ours, centre = (np.mean([x[key] for x in maps]) for key in ("map", "centre"))
        text = (
            f"Against the masks, the maps reach {ours:.0f}% precision = recall. Pointing at the "
            f"centre reaches {centre:.0f}%."
        )
        yield Finding(NOTE, "maps", text)
    if rate.low <= summary["chance"]:
        return
    true, taken, share = summary["confused"]
    if share >= CLEAR:
        text = f"The commonest mistake takes “{true}” for “{taken}”, in {share:.0f}% of its images."
        yield Finding(NOTE, "score", text)
    if len(summary["curve"]) > 1:
        (few, before), (many, after) = summary["curve"][-2:]
        if after - before >= CLEAR and few >= 10:
            text = (
                f"More images would probably help: going from {few:.0f} to {many:.0f} a class "
                f"gained {after - before:.0f} points."
            )
            yield Finding(NOTE, "score", text)
