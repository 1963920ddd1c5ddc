"""Findings on images that belong together: groups across a split, subjects, and copies."""

from collections.abc import Iterator

from ...evaluation import Rate
from ..collection import COPIES, NAMES, SHOTS, SUBFOLDERS
from .finding import CLEAR, NOTE, PROBLEM, WARNING, Finding, Summary, clearly_above, count, listed

_USE_FOLDS = "Split by the column “group” of images.csv, or take its folds."
_LEAST_GROUPS = 40  # fewer say nothing of the order of their names


def findings(summary: Summary) -> Iterator[Finding]:
    """Yield them, the leak between the folder's parts first."""
    for topic in _across_parts, _within_one_part, _names, _neighbours, _copies:
        yield from topic(summary)


def _across_parts(summary: Summary) -> Iterator[Finding]:
    if summary["leaked"]:
        counts = summary["spanning ties"]
        ties = list(counts)
        reasons = [f"{x} ({n:,})" if n and len(ties) > 1 else x for x, n in counts.items()]
        proviso = ", if the names mark subjects" if ties == [NAMES] else ""
        text = (
            f"The test part leaks{proviso}. Groups of images span train and test: "
            f"{summary['spanning']:,} of {summary['groups']:,}, with {summary['leaked']:,} of the "
            f"{count(summary['test images'], 'test image')}. "
            f"They are joined by {listed(reasons, most=5)}."
        )
        if summary["testable"] and summary.get("leaky") is not None:
            how = "on the other test images" if summary["split"] else "with whole groups held out"
            text += (
                f" With the leak the classifier scores {summary['leaky']:.0f}%. Without it, {how}, "
                f"it scores {Rate(*summary['rate'])}."
            )
        advice = (
            "Do not report a score on this test part. The column “part” of images.csv is the "
            f"split without the leak, with {count(summary['mended test images'], 'test image')}. "
            "Give that file to train and evaluate as --labels."
        )
        if {SUBFOLDERS, NAMES} & set(ties):
            advice += " If those subfolders or names mark no subjects, give --no-groups."
        severity = WARNING if ties == [SHOTS] else PROBLEM
        validating = set(summary["leaked into validation"])
        names = [x for x in summary["flags"].get("leaked", []) if x not in validating]
        yield Finding(severity, "leak", text, advice, names)
    if names := summary["leaked into validation"]:
        text = f"The validation part leaks: train has the group of {len(names):,} of its images."
        yield Finding(
            WARNING, "leak", text, f"Settings chosen on it may mislead. {_USE_FOLDS}", names
        )


def _within_one_part(summary: Summary) -> Iterator[Finding]:
    if summary["leaked"] or not summary["grouped"]:
        return
    text = (
        f"The {summary['images']:,} images form {count(summary['groups'], 'group')}, joined by "
        f"{listed(summary['ties'], most=5)}. This report never parts a group."
    )
    copied = summary["copies"] + summary["near copies"] >= summary["images"] / 10
    harmful = copied and not summary["parts"]
    if summary.get("leaky") is not None:
        rate = Rate(*summary["rate"])
        harmful |= summary["leaky"] - rate.value >= CLEAR
        text += f" A random split does, and scores {summary['leaky']:.0f}% in place of {rate}."
    if harmful:
        yield Finding(
            PROBLEM if copied else WARNING, "leak", f"A random split would leak. {text}", _USE_FOLDS
        )
    elif summary["ties"] != [COPIES]:  # which have a finding of their own
        yield Finding(NOTE, "data", text)


def _names(summary: Summary) -> Iterator[Finding]:
    for marker in summary["markers"]:
        text = (
            "This report guesses that a piece of the file names marks subjects, such as "
            f"“{marker['piece']}” in “{marker['example']}”. It has {marker['values']:,} values. "
            f"For {marker['found']:.0f}% of the photographs the most similar one of their class "
            f"shares it, where chance gives {marker['chance']:.0f}%."
        )
        advice = (
            "These were kept together. If you know the subjects, --group-by replaces the guess."
        )
        yield Finding(NOTE, "leak", text, advice)
    if marker := summary["failed guess"]:
        text = (
            "A guess at subjects from the file names failed. Images look alike if they share a "
            f"piece such as “{marker['piece']}” in “{marker['example']}”, but that would make one "
            "group of a large part of them, so it was not used."
        )
        yield Finding(NOTE, "data", text, "If it does mark subjects, give it to --group-by.")
    if marker := summary["undecided guess"]:
        text = (
            f"Images look alike if their names share a piece such as “{marker['piece']}” in "
            f"“{marker['example']}”, which has {marker['values']:,} values. Without labels it "
            "could mark subjects or classes, so it was not used."
        )
        severity = NOTE
        if marker["spans the split"]:
            severity, text = WARNING, f"{text} If it marks subjects, the test part leaks."
        yield Finding(severity, "data", text, "If it marks subjects, give it to --group-by.")


def _neighbours(summary: Summary) -> Iterator[Finding]:
    if summary["groups"] < _LEAST_GROUPS:
        return
    found, chance = summary["neighbours"]
    alike = found > 2 * chance + CLEAR
    sentences, severity = [], NOTE
    if alike:
        sentences.append(
            f"Neighbouring file names look alike. For {found:.0f}% of the images the most similar "
            f"one of their class is next by name, where chance gives {chance:.0f}%."
        )
    if summary.get("plain") and not summary["split"]:
        ours, interleaved = (Rate(*x) for x in summary["plain"])
        gain = interleaved.value - ours.value
        if (alike and gain >= CLEAR) or clearly_above(interleaved, ours):
            severity = WARNING if gain >= 2 * CLEAR else NOTE
            sentences.append(
                f"Folds that parted runs of names, as a random split does, would look {gain:.0f} "
                "points better than this report's."
            )
    if sentences:
        advice = (
            "Take the folds of images.csv. If runs of names are subjects or sessions, name them "
            "with --group-by."
        )
        topic = "leak" if severity == WARNING else "data"
        yield Finding(severity, topic, " ".join(sentences), advice)


def _copies(summary: Summary) -> Iterator[Finding]:
    exact, near, flags = summary["copies"], summary["near copies"], summary["flags"]
    images = count(summary["images"], "image")
    if exact + near:
        kinds = {"exact": exact, "edited": near}
        copies = [count(n, f"{kind} copy", f"{kind} copies") for kind, n in kinds.items() if n]
        text = (
            f"The {images} include {listed(copies)}, which leaves "
            f"{count(summary['images'] - exact - near, 'different photograph')}."
        )
        names = sorted({*flags.get("exact_copy", []), *flags.get("edited_copy", [])})
        severity = WARNING if exact + near >= summary["images"] / 10 else NOTE
        advice = "Keep each with its original. Augment only after splitting."
        if spare := summary["images"] - summary["kept"]:
            advice += (
                f" The column “keep” of images.csv is 0 for {count(spare, 'file')} that a better "
                "one holds whole."
            )
        yield Finding(severity, "copies", text, advice, names)
    else:
        yield Finding(NOTE, "copies", f"In the {images} here, no copies were found.")
    if names := flags.get("related_shot"):
        text = f"Another shot of the same thing was found for {count(len(names), 'image')}."
        yield Finding(NOTE, "copies", text, "These are not copies to delete.", names)
