"""What a report did not see, derived from what it ran."""

from collections.abc import Iterator

from ..collection import NAMES, SUBFOLDERS
from .finding import Summary, count, listed


def not_checked(summary: Summary) -> str:
    """Say what the report could not see."""
    unseen = [*_of_groups(summary), *_of_classes(summary)]
    unseen.append("whether these pictures are like those on which a model will be used")
    return f"Not checked: {'; '.join(unseen)}."


def _of_groups(summary: Summary) -> Iterator[str]:
    sought = summary["sought"]
    if SUBFOLDERS not in sought:
        yield "subjects in subfolders and in file names, because of --no-groups"
    elif NAMES not in sought:
        yield "subjects in file names, since groups were given"
    elif summary["compared"] < summary["images"] - summary["copies"] - summary["near copies"]:
        yield f"subjects that only show beyond the {summary['compared']:,} names that were tested"
    yield f"subjects that are not found by {listed(sought, most=5, last='or')}"
    if not summary["test images"]:
        yield "leaks into a test part, since none was found"


def _of_classes(summary: Summary) -> Iterator[str]:
    labelled, classified = summary["labelled"], summary["classified"]
    if not summary["shortcuts"]:
        yield "shortcuts"
    elif classified < labelled:
        yield f"shortcuts beyond {classified:,} of the {labelled:,} labelled images"

    if "label check" not in summary:
        yield "wrong labels, except among copies"
    elif not (checked := summary["label check"]["images"]):
        yield "wrong labels, except among copies, since no model was clearly better than guessing"
    elif checked < labelled:
        yield f"the labels of {count(labelled - checked, 'image')} that no model was tested on"

    if summary["test images"] and not (summary["split"] and summary.get("plain")):
        yield "whether the test images are like the training images"
    if "rate" in summary and not summary["maps"]:
        yield "whether the classifier looks at the object"
