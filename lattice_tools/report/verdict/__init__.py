"""From a summary of numbers to findings: what is wrong, how badly, and what to do about it."""

from . import files, labels, leaks, scores, shortcuts
from .finding import NOTE, SEVERITIES, Finding, Summary
from .limits import not_checked
from .scores import headline

__all__ = ["SEVERITIES", "Finding", "digest", "findings", "headline", "not_checked", "verdict"]


def verdict(summary: Summary) -> list[Finding]:
    """Return the findings of a `summarise`, worst first. The score leads the notes."""
    topics = leaks, scores, shortcuts, labels, files
    found = [x for topic in topics for x in topic.findings(summary)]
    score = scores.score(summary)
    return sorted(
        found, key=lambda x: (SEVERITIES.index(x.severity), x.severity == NOTE and x != score)
    )


def findings(summary: Summary) -> list[str]:
    """Return the `verdict` as sentences."""
    return list(map(_sentence, verdict(summary)))


def digest(summary: Summary) -> list[str]:
    """Return the lines for a terminal: alarms, the score, what was left out or not checked."""
    always = [scores.score(summary), *files.masks(summary), *labels.reading(summary)]
    shown = [x for x in verdict(summary) if x.severity != NOTE or x in always]
    return [*map(_sentence, shown), not_checked(summary)]


def _sentence(finding: Finding) -> str:
    return f"{finding.severity.capitalize()}: {finding.text}"
