"""Which words made a score, and where they lie."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

from ..drawing import overlay, with_tiles
from ..preparation import Prepared
from ..vocabulary.finder import Finder
from .heads import Head, by_class
from .linear import Features
from .settings import Settings
from .windows import best_windows

_SHOWN = 6
_SIDE = 560


@dataclass(frozen=True, repr=False)
class Explanation:
    """The words behind one score. A notebook shows it as a picture.

    ``contributions.sum() + intercept`` is ``score``, and so is ``evidence.sum() + intercept``.

    Attributes
    ----------
    label : label
        The class that is explained.
    score : float
        Its entry in `decision_function`. Of two classes, it is positive for ``label``.
    intercept : float
        The part of the score that no word gave.
    words : ndarray of int
        The words in the image, as columns of the vocabulary, from the one most for the class to
        the one most against.
    contributions : ndarray of float
        What each adds to the score, by its count and, where those matter, its place and direction.
    evidence : ndarray of float
        The same, shared out among the centres of the words' patches. It has the shape of
        ``picture``.
    picture : ndarray of uint8
        The image in RGB, as the model saw it: upright, resized and brightened.
    """

    label: Any
    score: float
    intercept: float
    words: NDArray[np.int32]
    contributions: NDArray[np.float64]
    evidence: NDArray[np.float64]
    picture: NDArray[np.uint8]
    _finder: Finder
    _image: Prepared
    _stride: int

    def __repr__(self) -> str:
        gains = self.contributions.clip(min=0).sum()
        losses = self.contributions.clip(max=0).sum()
        return (
            f"<{self.label}: {self.score:+.2f} = {gains:.2f} from words for it, {losses:+.2f} "
            f"from words against, and an intercept of {self.intercept:+.2f}>"
        )

    def patches(self, word: int) -> NDArray[np.int64]:
        """Return the row, column and size in `picture` of every patch that falls in a word."""
        return self._finder.patches_of([word], self._image, self._stride)[0]

    def draw(self) -> Image.Image:
        """Tint the picture red for the class and blue against, above some of its strongest words.

        The best word of each lattice comes first, or colours alone would fill the row.
        """
        smooth = gaussian_filter(self.evidence, max(self.evidence.shape) / 60)
        tinted = overlay(self._image.grey, smooth / (np.abs(smooth).max() or 1))
        tables = np.searchsorted(self._finder.starts, self.words, "right")
        first = np.isin(np.arange(len(tables)), np.unique(tables, return_index=True)[1])
        shown = np.argsort(~(first & (self.contributions > 0)), kind="stable")[:_SHOWN]
        found = self._finder.patches_of(self.words[shown], self._image, self._stride)
        boxes = [patches[len(patches) // 2] for patches in found]
        captions = [f"{x:+.3f}" for x in self.contributions[shown]]
        return with_tiles(tinted, self.picture, boxes, captions, _SIDE)

    def _repr_png_(self) -> bytes:
        file = BytesIO()
        self.draw().save(file, "PNG")
        return file.getvalue()


def explain(
    finder: Finder,
    settings: Settings,
    head: Head,
    image: Prepared,
    features: Features,
    names: list[Any],
    index: int | None,
) -> Explanation:
    """Take apart an image's score for the class with this index, or for the best one."""
    stride, words = settings.test_stride, features.bag.words
    scores = head.scores(features, stride)
    index = int(by_class(scores).argmax()) if index is None else index
    svm, sign = head.svm_of(index)

    windows = best_windows(head.weights.scores(features), head.pooling)[:, svm]
    contributions = sign * head.weights.per_word(features, svm, windows)
    per_patch = sign * head.weights.per_patch(features, svm, windows)
    (evidence,) = finder.deposit(
        finder.look_up(image, stride), words, per_patch[..., None], image.shape
    )
    order = np.argsort(-contributions, kind="stable")
    return Explanation(
        names[index],
        sign * float(scores[svm]),
        sign * float(head.offset(stride)[svm]),
        words[order],
        contributions[order],
        evidence,
        image.colour,
        finder,
        image,
        stride,
    )
