"""The headings that say what a column holds. Each pattern is for a whole heading."""

import re

_ANY_WORDS = r"(.*[\W_])?"


def _heading(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which a space stands for any way of joining two words."""
    return re.compile(pattern.replace(" ", "[-_ .]?"), re.IGNORECASE)


FILE = _heading("((image|img|file|photo|picture|path) )+(name|id|no|number|url)?")
NAME = _heading(_ANY_WORDS + "(name|id)")
COUNTER = _heading("|#|index|idx|row|unnamed.*|(annotation|row) id")
LABEL = _heading(
    _ANY_WORDS + "(labels?|class(es)?|category|target|diagnosis|dx|species|breed)( (name|id))?"
)
GROUP = _heading(
    "(patient|subject|participant|person|group|case|lesion|specimen|slide) (id|no|number)?"
)
SPLIT = _heading("(data )?(split|subset|partition|usage)|k? fold|is (train|val|test).*")
#: The place of an object, and the size of it or of its picture.
BOX = _heading(_ANY_WORDS + "([xy] ([0-2]|min|max|center|centre)?|bbox.*)")
SIZE = _heading(_ANY_WORDS + "(w|h|width|height)")


def may_number_images(heading: str | None, columns: int) -> bool:
    """Say whether bare numbers under a heading, or under none, may be the names of images."""
    if heading is None or FILE.fullmatch(heading):
        return True
    if COUNTER.fullmatch(heading):
        return columns <= 2  # the other holds the classes, so nothing else can name them
    return not any(pattern.fullmatch(heading) for pattern in (LABEL, SPLIT, BOX, SIZE))
