"""Findings on images that belong together: groups across a split, subjects, and copies."""

from collections.abc import Iterator

from ...evaluation import Rate
from .finding import CLEAR, NOTE, PROBLEM, WARNING, Finding, Summary, count, listed

_USE_FOLDS = "Split by the column group of images.csv, or take its folds."


def findings(summary: Summary) -> Iterator[Finding]:
    """Yield them, the leak between the folder's parts first."""
    for topic in _across_parts, _within_one_part, _names, _neighbours, _copies:
        yield from topic(summary)


def _across_parts(summary: Summary) -> Iterator[Finding]:
    if summary["leaked"]:
        ties = summary["spanning ties"] or summary["ties"]
        text = (
            "The test part leaks. Groups of images that belong together span train and test: "
            f"{summary['spanning']:,} of {summary['groups']:,}, with {summary['leaked']:,} of the "
            f"{count(summary['test images'], 'test image')}. They are joined by {listed(ties, 5)}."
        )
        if summary["testable"] and summary.get("leaky") is not None:
            how = "on the other test images" if summary["split"] else "with whole groups held out"
            text += (
                f" With the leak the classifier scores {summary['leaky']:.0f}%. Without it, {how}, "
                f"it scores {Rate(*summary['rate'])}."
            )
        advice = f"Do not report a score on this test part. {_USE_FOLDS}"
        if {"subfolders", "names"} & set(ties):
            advice += " If those subfolders or names mark no subjects, give --no-groups."
        severity = WARNING if ties == ["related shots"] else PROBLEM
        yield Finding(severity, "leak", text, advice, summary["flags"].get("leaked", []))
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
    else:
        yield Finding(NOTE, "data", text)


def _names(summary: Summary) -> Iterator[Finding]:
    for marker in summary["markers"]:
        text = (
            f"A piece of the file names marks subjects, such as “{marker['piece']}” in "
            f"“{marker['example']}”. It has {marker['values']:,} values. For "
            f"{marker['found']:.0f}% of the images the most similar one of their class shares it, "
            f"where chance gives {marker['chance']:.0f}%."
        )
        advice = "These were kept together. If you know the subjects better, give --group-by."
        yield Finding(NOTE, "leak", text, advice)


def _neighbours(summary: Summary) -> Iterator[Finding]:
    found, chance = summary["neighbours"]
    ours, interleaved = summary.get("plain") or (0, 0)
    gain = 0 if summary["split"] else interleaved - ours
    advice = "If runs of names are subjects or sessions, name them with --group-by."
    if found > 2 * chance + CLEAR and summary["groups"] >= 40:
        text = (
            f"Neighbouring file names look alike. For {found:.0f}% of the images the most similar "
            f"one of their class is next by name, where chance gives {chance:.0f}%."
        )
        if gain >= 1:
            text += f" Folds that parted them would look {count(round(gain), 'point')} better."
        yield Finding(NOTE, "data", text, advice)
    elif gain >= 2 * CLEAR and summary["groups"] >= 40:
        text = (
            "The images change along the order of their names. Interleaved folds would look "
            f"{gain:.0f} points better."
        )
        yield Finding(NOTE, "data", text, advice)


def _copies(summary: Summary) -> Iterator[Finding]:
    exact, near, flags = summary["copies"], summary["near copies"], summary["flags"]
    images = count(summary["images"], "image")
    if exact + near:
        text = (
            f"Among the {images} are {count(exact, 'exact copy', 'exact copies')} and "
            f"{count(near, 'edited copy', 'edited copies')}, which leaves "
            f"{count(summary['images'] - exact - near, 'different photograph')}."
        )
        names = sorted({*flags.get("exact_copy", []), *flags.get("edited_copy", [])})
        severity = WARNING if exact + near >= summary["images"] / 10 else NOTE
        advice = "Keep each with its original. Augment only after splitting."
        yield Finding(severity, "copies", text, advice, names)
    else:
        yield Finding(NOTE, "copies", f"In the {images} here, no copies were found.")
    if names := flags.get("related_shot"):
        text = f"Another shot of the same thing was found for {count(len(names), 'image')}."
        if frames := summary["in a scene"]:
            text += f" A fixed camera took {frames:,} of them, each of one scene with many others."
        yield Finding(NOTE, "copies", text, "These are not copies to delete.", names)
