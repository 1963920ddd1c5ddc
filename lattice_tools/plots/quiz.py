"""A multiple-choice quiz on pictures that works in a static page. It stores and sends nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.html import render
from .._base.outputs import show
from .sliders import frame_url


class Question(NamedTuple):
    """A picture, its choices, and what replaces it once answered. Pictures are on 0-255."""

    picture: np.ndarray
    choices: Sequence[str]
    truth: str
    revealed: np.ndarray
    remark: str


def quiz_html(questions: Sequence[Question]) -> str:
    """Return the quiz as a piece of HTML that needs nothing else."""
    for question in questions:
        if question.truth not in question.choices:
            raise ValueError(f"the right answer {question.truth!r} must be among the choices")
    cards = [(x, frame_url(x.picture), frame_url(x.revealed)) for x in questions]
    return render("quiz", "quiz", cards)


def quiz(questions: Sequence[Question]) -> None:
    """Show the quiz. Each question takes one answer."""
    show(quiz_html(questions), f"<quiz: {len(questions)} questions>")
