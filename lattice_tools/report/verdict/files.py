"""Findings on single files: poor pictures, and what could not be used."""

from collections.abc import Iterator

from .finding import NOTE, WARNING, Finding, Summary, by_share, count, naming

_LOOK = "Look at them, and remove those that do not belong."
_POOR = {
    "dark": "Far darker than the rest of their class",
    "blurred": "Far more blurred than the rest of their class",
    "unusual": "Unusual, and unlike any other picture here",
}


def findings(summary: Summary) -> Iterator[Finding]:
    """Yield one for each kind of file."""
    blank = summary["flags"].get("blank", [])
    yield from naming(by_share(summary, blank), "data", "Blank, with no texture", _LOOK, blank)
    for flag, what in _POOR.items():
        yield from naming(NOTE, "data", what, _LOOK, summary["flags"].get(flag, []))
    if skipped := summary["skipped"]:
        text = f"{count(len(skipped), 'file')} could not be read, such as {skipped[0]}."
        yield Finding(WARNING, "data", text, "Mend or remove them. They were left out.", skipped)
    yield from masks(summary)
    what, advice = "Without any photograph", "If one should be a class, its files are missing."
    yield from naming(NOTE, "data", what, advice, summary["empty"], "folder")
    if summary.get("assumed resize"):
        text = "One class has larger files than another. All were brought to one size."
        advice = (
            "That is right only if a larger file shows the same view. If not, give --no-resize."
        )
        yield Finding(NOTE, "data", text, advice)


def masks(summary: Summary) -> Iterator[Finding]:
    """Yield what was taken for masks, and which of those fit no image."""
    what = "Taken for masks, and so left out of the images"
    advice = "If they are photographs, give them or their folder another name."
    yield from naming(NOTE, "data", what, advice, summary["masks"], "file")
    what = "Masks of another size than their image"
    advice = "They were left out. Save each at the size of its image."
    yield from naming(WARNING, "maps", what, advice, summary["misfits"], "mask")
