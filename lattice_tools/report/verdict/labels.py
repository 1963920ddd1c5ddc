"""Findings on labels: where they come from, what was passed over, and which may be wrong."""

from collections.abc import Iterator

from ...evaluation import Rate
from ...folders.entries import BY_FOLDERS
from .finding import NOTE, WARNING, Finding, Summary, by_share, naming

_RELIABLE = 85  # below this balanced accuracy, a model's own mistakes crowd its list of doubts


def findings(summary: Summary) -> Iterator[Finding]:
    """Yield them, those on the reading of the folder first."""
    for topic in reading, _among_copies, _doubtful, _missing:
        yield from topic(summary)


def reading(summary: Summary) -> Iterator[Finding]:
    """Yield how the labels were read, and whatever looked like labels or a split and is unused."""
    advice = "If it holds the labels or the split, this report is about other ones."
    for sentence in summary["unused"]:
        yield Finding(WARNING, "labels", _with_full_stop(sentence), advice)
    if summary["labelled by"] not in ("", BY_FOLDERS):
        text = f"The labels come from {summary['labelled by']}."
        yield Finding(NOTE, "labels", text, "For others, give --labels or --label-column.")
    for sentence in summary["notes"]:
        yield Finding(NOTE, "labels", _with_full_stop(sentence))


def _with_full_stop(sentence: str) -> str:
    return f"{sentence.removesuffix('.')}."


def _among_copies(summary: Summary) -> Iterator[Finding]:
    names = summary["flags"].get("copy_with_other_label", [])
    what = "Pictures that agree everywhere have different labels"
    advice = "At most one label of each is right. Correct the others."
    yield from naming(by_share(summary, names), "labels", what, advice, names)

    names = summary["flags"].get("variant_with_other_label", [])
    what = "Versions of one photograph that differ somewhere have different labels"
    advice = "Compare them. Both labels may be right, as for a part with and without a defect."
    yield from naming(NOTE, "labels", what, advice, names)


def _doubtful(summary: Summary) -> Iterator[Finding]:
    names = summary["flags"].get("doubtful_label", [])
    for finding in naming(NOTE, "labels", "The likeliest wrong labels", "", names):
        check = summary["label check"]
        rate = Rate(*check["rate"])
        trust = (
            f"They are ranked by {check['model']}, which scores {rate.value:.0f}% on held-out "
            f"images. At that accuracy the list would catch {check['sensitivity']:.0f}% of labels "
            "that were swapped at random, and fewer of those that a person would confuse."
        )
        if rate.value < _RELIABLE:
            trust += " Unless many labels are wrong, most of the list is just hard cases."
        advice = "Correct only what is plainly wrong. For more, sort images.csv by label_score."
        yield finding._replace(text=f"{finding.text} {trust}", advice=advice)


def _missing(summary: Summary) -> Iterator[Finding]:
    if summary["classes"]:
        unlabelled = summary["flags"].get("unlabelled", [])
        advice = "They are searched for copies and leaks, but not classified."
        yield from naming(NOTE, "labels", "Without a label", advice, unlabelled)
    what, advice = "In the table, but not in the folder", "Check that no file was lost."
    yield from naming(NOTE, "labels", what, advice, summary["absent"], "name")
