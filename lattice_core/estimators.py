"""Image classification with lattice words and a linear SVM (lattice paper, section 4.2)."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from numbers import Integral, Real
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from .images import ImageLike, as_grey
from .lattice import Lattice
from .localization import Localizer
from .vocabulary import (
    LatticeVocabulary,
    encode_labels,
    image_list,
    loaded_settings,
    saved_settings,
)

#: The lattices of the default classifier: coarser than the paper's, each on a band of sizes.
DEFAULT_LATTICES = (
    Lattice(cells=2, sizes=(8, 12), stride=2, n_levels=3),
    Lattice(cells=2, sizes=(16, 20, 24, 28), stride=2, n_levels=3),
    Lattice(cells=2, sizes=(32, 40, 48, 56), n_levels=3),
    Lattice(cells=2, sizes=(32, 36, 40, 48, 56), n_levels=3, thresholds=(0.3, 0.5)),
    Lattice(cells=2, sizes=(64, 76, 88, 104)),
    Lattice(cells=4, sizes=(16, 24), stride=2, n_levels=2, thresholds=(0.3,)),
    Lattice(cells=4, sizes=(32, 48), n_levels=2, thresholds=(0.3,)),
)

#: The most training images. The SVM works on a matrix of 8 bytes for each pair of them.
MAX_IMAGES = 20_000

_DAMPING = {"sqrt": np.sqrt, "log": np.log1p}
_BLOCK_BYTES = 64 << 20
_MAX_STRIDE = 16
_CALIBRATION = 40  # images a class that show how much the best windows raise a score


class LatticeClassifier(ClassifierMixin, BaseEstimator):
    """Classify images, and show where the evidence lies, from image labels alone.

    A `LatticeVocabulary` counts words, the counts are damped and scaled to unit length, and a
    linear SVM separates each class from the rest. `paper` gives the paper's settings.

    Parameters
    ----------
    lattice, n_words, neighbours, selection, mirror, background, max_side, threads, scheduler
        As for `LatticeVocabulary`, with other defaults.
    damping : {"log", "sqrt"}
        A count ``n`` becomes ``log(1 + n)``, or its square root.
    C : float
        The SVM's penalty for a training image on the wrong side of the margin.
    windows : bool
        Average three scores: the whole image's, that of its best window of 3/4 the width and
        height, and that of its best window of 1/2. This finds objects that fill little of it.
    test_stride : int
        Classify from every so-manyth patch along each axis, up to 16. It can be changed after
        fitting, which always takes every patch. 2 nearly halves the time; larger values still rank
        images well, but shift the scores that `predict` relies on.
    maps : {"default", "paper", None}
        The rule of `likelihood_map`. The paper's keeps every bin seen in training, which can take
        gigabytes, and cannot be fitted on a scheduler. None saves the time and gives no maps.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    object_ : label or None
        With two classes, the one that is not the ``background``.
    vocabulary_ : LatticeVocabulary
    coef_, intercept_ : ndarray
        The SVM's weights: one row with two classes, and else one for each class.
    localizer_ : Localizer or None
    """

    def __init__(
        self,
        lattice: Lattice | Sequence[Lattice] = DEFAULT_LATTICES,
        n_words: int = 20_000,
        neighbours: str = "",
        selection: str = "common",
        mirror: bool = True,
        damping: str = "log",
        C: float = 100.0,
        windows: bool = True,
        test_stride: int = 1,
        maps: str | None = "default",
        background: Any = None,
        max_side: int | None = None,
        threads: int | None = None,
        scheduler: Any = None,
    ) -> None:
        self.lattice = lattice
        self.n_words = n_words
        self.neighbours = neighbours
        self.selection = selection
        self.mirror = mirror
        self.damping = damping
        self.C = C
        self.windows = windows
        self.test_stride = test_stride
        self.maps = maps
        self.background = background
        self.max_side = max_side
        self.threads = threads
        self.scheduler = scheduler

    @classmethod
    def paper(cls, cells: int = 4, **changes: Any) -> "LatticeClassifier":
        """Return a classifier with the paper's settings, but for any ``changes``.

        They are every patch, 10,000 discriminative words with O, S and D neighbours, and maps that
        sum log ratios. The paper gives no damping and no C: we take square roots, and 10.
        With a ``scheduler`` there are no maps, since they need all bins on one machine.
        """
        settings: dict[str, Any] = {
            "lattice": Lattice(cells),
            "n_words": 10_000,
            "neighbours": "OSD",
            "selection": "discriminative",
            "mirror": False,
            "damping": "sqrt",
            "C": 10.0,
            "windows": False,
            "maps": "paper" if changes.get("scheduler") is None else None,
        }
        return cls(**(settings | changes))

    def fit(self, X: Iterable[ImageLike], y: ArrayLike) -> "LatticeClassifier":
        """Learn from the images ``X`` (paths or arrays) and their labels ``y``.

        Every image is read once before the work starts, so that a bad file is reported early.
        Each image's word counts wait in a temporary file, at 4 bytes a word.
        """
        images, vocabulary = image_list(X), self._vocabulary()
        if len(images) > MAX_IMAGES:
            raise ValueError(
                f"{len(images):,} training images are over the limit of {MAX_IMAGES:,}: take a "
                "sample, or feed a LatticeVocabulary's counts to SGDClassifier.partial_fit"
            )
        if self.maps == "paper" and self.scheduler is not None:
            raise ValueError("maps='paper' needs all bins on one machine: choose 'default' or None")
        classes, labels, background = encode_labels(y, len(images), self.background)
        counts = vocabulary._fit(images, y)

        flip = len(classes) == 2 and background == 1  # a localizer's object is its class 1
        localizer = None
        if self.maps == "paper":
            tables = [counts[0, label] for label in range(len(classes))]
            localizer = Localizer.from_counts(tables[::-1] if flip else tables)
            del tables
        del counts
        if self.maps == "default":
            localizer = Localizer.fit(
                images, labels ^ flip, self.max_side, self.threads, self.scheduler
            )

        features = partial(word_features, sizes=vocabulary.sizes_, damping=self.damping)
        targets = [labels == label for label in range(len(classes))]
        sought = [targets[not flip]] if len(classes) == 2 else targets
        coef, intercept = _linear_svms(vocabulary._each(features, images), sought, self.C)
        if self.windows:  # the best of several scores is biased upwards: move the threshold along
            picks = [np.flatnonzero(t)[:: -(-t.sum() // _CALIBRATION)] for t in targets]
            sample = np.concatenate(picks)
            score = partial(_scores, features, coef)
            levels = np.array(list(vocabulary._each(score, [images[i] for i in sample], 4)))
            rises = levels.mean(axis=1) - levels[:, 0]
            for row, target in enumerate(sought):
                inside = target[sample]
                intercept[row] -= (rises[inside, row].mean() + rises[~inside, row].mean()) / 2
        self.coef_, self.intercept_ = (-coef, -intercept) if flip else (coef, intercept)
        self.classes_, self.vocabulary_, self.localizer_ = classes, vocabulary, localizer
        self.object_ = classes.tolist()[not flip] if len(classes) == 2 else None
        return self

    def decision_function(self, X: Iterable[ImageLike]) -> NDArray[np.float64]:
        """Return the SVM's scores, one column a class.

        With two classes there is one score an image, positive for ``classes_[1]``.
        """
        check_is_fitted(self)
        self._vocabulary()
        where = {name: getattr(self, name) for name in ("max_side", "threads", "scheduler")}
        vocabulary, weight = copy(self.vocabulary_).set_params(**where), int(self.test_stride) ** 2
        features = partial(word_features, sizes=vocabulary.sizes_, damping=self.damping)
        sign = -1 if self.object_ == self.classes_[0] else 1  # windows look for the object
        score = partial(_scores, lambda counts: features(weight * counts), sign * self.coef_)
        levels = vocabulary._each(score, image_list(X), 4 if self.windows else 1, self.test_stride)
        scores = sign * np.array(list(levels)).mean(axis=1) + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Iterable[ImageLike]) -> NDArray:
        """Return the most likely label of each image."""
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]

    def likelihood_map(self, image: ImageLike, label: Any = None) -> NDArray[np.float32]:
        """Return the evidence for a class at each pixel: positive for it, negative against.

        ``label`` is by default ``object_`` with two classes, and else the predicted class. The map
        has the image's shape, after any shrinking to ``max_side``.
        """
        check_is_fitted(self)
        if self.localizer_ is None:
            raise ValueError("this classifier was fitted with maps=None; fit it with 'default'")
        names = self.classes_.tolist()
        if label is None:
            label = self.object_ if len(names) == 2 else self.predict([image])[0]
        if label not in names:
            raise ValueError(f"no class {label!r}; choose from {names}")
        index = int(label == self.object_) if len(names) == 2 else names.index(label)
        return self.localizer_.likelihood_map(as_grey(image, self.max_side), index)

    def state(self) -> dict[str, Any]:
        """Return the settings and all that was learnt, for `lattice_core.save`."""
        check_is_fitted(self)
        return {"settings": saved_settings(self)} | {x: getattr(self, f"{x}_") for x in _LEARNT}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "LatticeClassifier":
        """Rebuild from `state`."""
        self = cls(**loaded_settings(state["settings"]))
        self._vocabulary()._check_settings()
        classes, chosen, vocabulary, coef, intercept, localizer = (state[x] for x in _LEARNT)
        if np.ndim(classes) != 1 or len(classes) < 2 or not np.all(classes[:-1] < classes[1:]):
            raise ValueError("a classifier needs two or more distinct classes, sorted")
        if chosen not in (classes.tolist() if len(classes) == 2 else [None]):
            raise ValueError("the object must be one of two classes")
        if not isinstance(vocabulary, LatticeVocabulary):
            raise ValueError("a classifier needs a vocabulary")
        rows = 1 if len(classes) == 2 else len(classes)
        for weights, shape in (coef, (rows, sum(vocabulary.sizes_))), (intercept, (rows,)):
            if weights.dtype != np.float32 or weights.shape != shape:
                raise ValueError(f"the SVM's weights must be float32 of shape {shape}")
            if not np.isfinite(weights).all():
                raise ValueError("the SVM's weights must be finite")
        if localizer is not None and getattr(localizer, "n_classes", 0) != len(classes):
            raise ValueError("the localizer must know the classifier's classes")
        for name in _LEARNT:
            setattr(self, f"{name}_", state[name])
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def _vocabulary(self) -> LatticeVocabulary:
        """Check the classifier's own settings, and return an unfitted vocabulary with the rest."""
        settings = self.get_params(deep=False)
        damping, penalty, maps = (settings.pop(name) for name in ("damping", "C", "maps"))
        windows, stride = settings.pop("windows"), settings.pop("test_stride")
        if windows not in (False, True):
            raise ValueError(f"windows is True or False, not {windows!r}")
        if not isinstance(stride, Integral) or not 1 <= int(stride) <= _MAX_STRIDE:
            raise ValueError(
                f"test_stride must be a whole number from 1 to {_MAX_STRIDE}, not {stride!r}"
            )
        if damping not in _DAMPING:
            raise ValueError(f"damping is 'log' or 'sqrt', not {damping!r}")
        if not isinstance(penalty, Real) or not 0 < float(penalty) < np.inf:
            raise ValueError(f"C must be a positive number, not {penalty!r}")
        if maps not in ("default", "paper", None):
            raise ValueError(f"maps is 'default', 'paper' or None, not {maps!r}")
        if maps == "paper" and (self.selection != "discriminative" or self.mirror):
            raise ValueError("maps='paper' takes selection='discriminative' and mirror=False")
        return LatticeVocabulary(**settings)


_LEARNT = "classes", "object", "vocabulary", "coef", "intercept", "localizer"


def word_features(counts: ArrayLike, sizes: Sequence[int], damping: str = "log") -> NDArray:
    """Damp word counts along the last axis, and give each table's part the same length.

    ``sizes`` are the tables' numbers of words. A row has length 1 if each table has a word in it.
    """
    features = _DAMPING[damping](np.asarray(counts, np.float32))
    for part in np.split(features, np.cumsum(sizes)[:-1], axis=-1):
        energy = len(sizes) * np.square(part).sum(axis=-1, keepdims=True)
        part /= np.sqrt(np.where(energy > 0, energy, 1))
    return features


def window_counts(regions: NDArray, side: int) -> NDArray:
    """Add up (row, column, word) counts over each square of ``side`` regions: (window, word)."""
    corners = np.ndindex(len(regions) - side + 1, len(regions) - side + 1)
    squares = (regions[y : y + side, x : x + side] for y, x in corners)
    return np.array([square.sum(axis=(0, 1), dtype=regions.dtype) for square in squares])


def _scores(features: Any, coef: NDArray, regions: NDArray) -> NDArray[np.float64]:
    """Return each class's best score (column) for each size of window (row), largest first."""
    best = []
    for side in (4, 3, 2) if len(regions) > 1 else (1,):
        rows = features(window_counts(regions, side))
        best.append(np.einsum("wd,cd->wc", rows, coef).max(axis=0))  # BLAS would spawn threads
    return np.array(best, np.float64)


def _linear_svms(rows: Iterable[NDArray], targets: list[NDArray], penalty: float) -> tuple:
    """Return the weights and intercepts of one SVM a target, holding few rows in memory.

    There are far more words than images, so the SVMs are solved on the images' inner products.
    """
    count = len(targets[0])
    with TemporaryFile() as file:
        for row in rows:
            file.write(row.tobytes())
        step = max(_BLOCK_BYTES // (2 * row.nbytes), 1)

        def blocks(first: int = 0) -> Iterator[tuple[slice, NDArray]]:
            for start in range(first, count, step):
                file.seek(start * row.nbytes)
                block = np.frombuffer(file.read(step * row.nbytes), np.float32)
                yield slice(start, start + step), block.reshape(-1, row.size).astype(np.float64)

        gram = np.empty((count, count))
        for these, left in blocks():
            for those, right in blocks(these.start):
                gram[these, those] = left @ right.T
                gram[those, these] = gram[these, those].T
        duals, intercepts = np.zeros((len(targets), count)), []
        for dual, target in zip(duals, targets):
            svm = SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(gram, target)
            dual[svm.support_] = svm.dual_coef_[0]
            intercepts.append(svm.intercept_[0])
        weights = sum(duals[:, these] @ block for these, block in blocks())
    return np.asarray(weights, np.float32), np.array(intercepts, np.float32)
