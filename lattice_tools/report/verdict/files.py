"""Findings on single files: doubtful labels, poor pictures, and what could not be used."""

from collections.abc import Iterator, Sequence

from .finding import NOTE, PROBLEM, WARNING, Finding, Summary, count, listed

_LOOK = "Look at them, and remove those that do not belong."
# Under each flag: its severity, its topic, what the images are, and what to do.
_FLAGS = {
    "copy_with_other_label": (
        WARNING,
        "labels",
        "Copies of one photograph have different labels",
        "At most one label of each is right. Correct the others.",
    ),
    "blank": (WARNING, "data", "Blank, with no texture", _LOOK),
    "doubtful_label": (
        NOTE,
        "labels",
        "The likeliest wrong labels, where the classifier is sure of another class",
        "Look at them. Many are just hard cases, so correct only what is plainly wrong.",
    ),
    "dark": (NOTE, "data", "Far darker than the rest of their class", _LOOK),
    "blurred": (NOTE, "data", "Far more blurred than the rest of their class", _LOOK),
    "unusual": (NOTE, "data", "Unusual, and unlike any other picture here", _LOOK),
}


def findings(summary: Summary) -> Iterator[Finding]:
    """Yield one for each kind of file."""
    for flag, (severity, topic, what, advice) in _FLAGS.items():
        names = summary["flags"].get(flag, [])
        many = severity == WARNING and len(names) >= summary["images"] / 10
        yield from _naming(PROBLEM if many else severity, topic, what, advice, names)
    if summary["classes"]:
        unlabelled = summary["flags"].get("unlabelled", [])
        advice = "They are searched for copies and leaks, but not classified."
        yield from _naming(NOTE, "labels", "Without a label", advice, unlabelled)
    if summary["labelled by"] not in ("", "its folders"):
        text = f"The labels come from {summary['labelled by']}."
        yield Finding(NOTE, "labels", text, "For others, give --labels or --label-column.")
    if skipped := summary["skipped"]:
        text = f"{count(len(skipped), 'file')} could not be read, such as {skipped[0]}."
        yield Finding(WARNING, "data", text, "Mend or remove them. They were left out.", skipped)
    advice = "They were left out. Save each at the size of its image."
    what = "Masks of another size than their image"
    yield from _naming(WARNING, "maps", what, advice, summary["misfits"], "mask")
    what, advice = "In the table, but not in the folder", "Check that no file was lost."
    yield from _naming(NOTE, "labels", what, advice, summary["absent"], "name")
    what, advice = "Without any photograph", "If one should be a class, its files are missing."
    yield from _naming(NOTE, "data", what, advice, summary["empty"], "folder")
    if summary.get("assumed resize"):
        text = "One class has larger files than another. All were brought to one size."
        advice = (
            "That is right only if a larger file shows the same view. If not, give --no-resize."
        )
        yield Finding(NOTE, "data", text, advice)


def _naming(
    severity: str, topic: str, what: str, advice: str, names: Sequence[str], noun: str = "image"
) -> Iterator[Finding]:
    if names:
        text = f"{what} ({count(len(names), noun)}): {listed(names)}."
        yield Finding(severity, topic, text, advice, names)
