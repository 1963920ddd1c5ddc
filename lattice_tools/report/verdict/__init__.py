"""From a summary of numbers to findings: what is wrong, how badly, and what to do about it."""

from . import files, leaks, scores, shortcuts
from .finding import NOTE, SEVERITIES, Finding, Summary, listed
from .scores import headline

__all__ = ["SEVERITIES", "Finding", "findings", "headline", "not_checked", "verdict"]


def verdict(summary: Summary) -> list[Finding]:
    """Return the findings of a `summarise`, worst first."""
    found = [x for topic in (leaks, scores, shortcuts, files) for x in topic.findings(summary)]
    score = next((x for x in found if x.topic == "score"), None)  # it leads the notes
    return sorted(
        found, key=lambda x: (SEVERITIES.index(x.severity), x.severity == NOTE and x != score)
    )


def findings(summary: Summary) -> list[str]:
    """Return the `verdict` as sentences."""
    return [f"{x.severity.capitalize()}: {x.text}" for x in verdict(summary)]


def not_checked(summary: Summary) -> str:
    """Say what the report could not see."""
    unseen = ["subjects that neither copies, folders, tables nor names give away"]
    if not summary["shortcuts"]:
        unseen.append("shortcuts")
    if headline(summary) is None:
        unseen.append("wrong labels")
    elif summary["classified"] < summary["images"]:
        unseen.append(f"wrong labels beyond the {summary['classified']:,} images classified")
    if not summary.get("maps"):
        unseen.append("whether the classifier looks at the object")
    unseen.append("whether these pictures are like those on which a model will be used")
    return f"Not checked: {listed(unseen, most=len(unseen), comma='; ')}."
