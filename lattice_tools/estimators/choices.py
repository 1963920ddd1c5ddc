"""What a classifier's training settled, in words."""

from typing import Any

from .heads import Head
from .pyramid import DESIGNS, Design
from .scorer import Scorer
from .windows import Pooling


def describe(scorer: Scorer) -> dict[str, str]:
    """Return a phrase under each topic that a fitted classifier has something to say about."""
    head, names = scorer.heads[0], scorer.classes.tolist()
    found = {"background": _background(scorer), "windows": _windows(head, names)}
    if scorer.statistics is not None:
        scale = scorer.statistics.scale
        found["size"] = (
            f"every picture is resized to about {scale.area:,} pixels"
            if scale.resized
            else f"pictures are taken as they are, with {scale.sides} pixels"
        )
    if "shape" in head.kernel_weights:
        found["evidence"] = _mixture(head)
    designs = [DESIGNS[name] for name in head.weights.levels]
    found["place"] = _place(designs)
    found["direction"] = _direction(designs, scorer.settings.mirror)
    return found


def _mixture(head: Head) -> str:
    """Say how a head weighs shape, texture, colour and the levels of the pyramid."""
    return ", ".join(f"{share:.0%} {part}" for part, share in head.kernel_weights.items())


def _place(designs: list[Design]) -> str:
    placed = [design for design in designs if design.knows_place]
    if not placed:
        return "ignored, a word may lie anywhere"
    if any(design.knows_direction for design in placed):
        return "it counts where a word lies"
    return "it counts how high a word lies"


def _direction(designs: list[Design], mirror: bool) -> str:
    if mirror and not any(design.knows_direction for design in designs):
        return "ignored, a picture and its mirror image are alike"
    return "it counts, a picture and its mirror image differ"


def _background(scorer: Scorer) -> str:
    if scorer.background is None:
        return "none, so a map needs a label" if len(scorer.classes) == 2 else "none"
    if scorer.settings.background is None:
        return f"{scorer.background}, by its name"
    return str(scorer.background)


def _windows(head: Head, names: list[Any]) -> str:
    if head.pooling is Pooling.WHOLE:
        return "none, the whole picture counts"
    if len(names) > 2:
        return "they seek each class"
    return f"they seek {names[1] if head.pooling is Pooling.HIGHEST else names[0]}"
