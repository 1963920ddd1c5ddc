"""The classifier: words, an SVM for each class, windows and maps."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._base.checks import positive_number, whole_number
from ..images import ImageLike
from ..lattice import ImageLattice, Lattice
from ..localization import Localizer
from ..vocabulary import (
    LatticeVocabulary,
    encode_labels,
    image_list,
    loaded_settings,
    saved_settings,
)
from ..vocabulary.settings import ImageEstimator
from .features import DAMPING, word_features
from .svm import linear_svms
from .windows import REGIONS, best_scores, even_sample, window_bias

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

_MAX_STRIDE = 16
_LEARNT = "classes", "object", "vocabulary", "coef", "intercept", "localizer"


class LatticeClassifier(ClassifierMixin, ImageEstimator):
    """Classify images, and show where the evidence lies, from image labels alone.

    A `LatticeVocabulary` counts words, the counts are damped and scaled to unit length, and a
    linear SVM separates each class from the rest. `paper` gives the paper's settings.

    Parameters
    ----------
    lattice : Lattice, ColourLattice or a sequence of them
        Each lattice gets words of its own. By default they are `DEFAULT_LATTICES`.
    n_words : int
        The most words for each lattice, and under discriminative selection for each object class.
    neighbours : str
        The bins that join a word, named by the letters E, O, S and D of `lattice_core.neighbours`.
    selection : {"common", "discriminative"}
        Take the bins that occur in the most images, or those that best tell each object class from
        all other images.
    mirror : bool
        Count a bin and its mirror image as one. It takes ``neighbours=""``.
    damping : {"log", "sqrt"}
        A count ``n`` becomes ``log(1 + n)``, or its square root.
    C : float
        The SVM's penalty for a training image on the wrong side of the margin.
    windows : bool
        Average the scores of the whole image, of its best window of 3/4 the width and height,
        and of its best window of 1/2. This finds objects that fill little of it.
    test_stride : int
        Classify from every so-manyth patch along each axis, up to 16. It can be changed after
        fitting, which always takes every patch. 2 nearly halves the time; larger values still rank
        images well, but shift the scores that `predict` relies on.
    maps : {"default", "paper", None}
        The rule of `likelihood_map`. The paper's keeps every bin seen in training, which can take
        gigabytes, and cannot be fitted on a scheduler. None saves the time and gives no maps.
    background : label, optional
        The class that shows no object. By default it is the one called background, bg, negative,
        none or other; failing that, the first of two classes, and none of three or more.
    max_side : int, optional
        Shrink each image until its longer side is at most this many pixels.
    threads : int, optional
        By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
    scheduler : str or distributed.Client, optional
        A Dask scheduler to work on. The result does not depend on it.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    object_ : label or None
        With two classes, the one that is not the ``background``.
    vocabulary_ : LatticeVocabulary
        The words that are counted.
    coef_ : ndarray of shape (SVMs, words)
        The weight of each word. Two classes have one SVM, and more have one each.
    intercept_ : ndarray of shape (SVMs,)
        What each SVM adds to its score.
    localizer_ : Localizer or None
        What makes the maps.

    Examples
    --------
    >>> import numpy as np
    >>> import lattice_core as lc
    >>> stripes = np.tile(np.arange(64) // 4 % 2 * 255, (64, 1))
    >>> model = lc.LatticeClassifier(lc.Lattice(cells=2))
    >>> model = model.fit([stripes, stripes.T], ["upright", "lying"])
    >>> model.predict([stripes[:40, 3:]]).tolist()
    ['upright']
    """

    def __init__(
        self,
        lattice: ImageLattice | Sequence[ImageLattice] = DEFAULT_LATTICES,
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
        images, vocabulary = image_list(X), self.new_vocabulary()
        if len(images) > MAX_IMAGES:
            raise ValueError(
                f"{len(images):,} training images are over the limit of {MAX_IMAGES:,}: take a "
                "sample, or feed a LatticeVocabulary's counts to SGDClassifier.partial_fit"
            )
        if self.maps == "paper" and self.scheduler is not None:
            raise ValueError("maps='paper' needs all bins on one machine: choose 'default' or None")
        classes, labels, background = encode_labels(y, len(images), self.background)
        order = list(range(len(classes)))  # of two classes, the background comes first
        if len(classes) == 2 and background == 1:
            order.reverse()
        objects = order[1:] if len(classes) == 2 else order
        targets = [labels == label for label in objects]

        localizer = self._fit_words_and_maps(vocabulary, images, y, order)
        rows = vocabulary.map_counts(self._features(vocabulary), images)
        coef, intercept = linear_svms(rows, targets, self.C)
        if self.windows:
            sample = even_sample(labels)
            scores = self._window_scores(vocabulary, coef, [images[n] for n in sample])
            intercept -= window_bias(scores, [target[sample] for target in targets])

        self.classes_, self.vocabulary_, self.localizer_ = classes, vocabulary, localizer
        self.object_ = classes.tolist()[objects[0]] if len(classes) == 2 else None
        self.coef_, self.intercept_ = self._sign * coef, self._sign * intercept
        return self

    def decision_function(self, X: Iterable[ImageLike]) -> NDArray[np.float64]:
        """Return the SVM's scores, one column a class.

        With two classes there is one score an image, positive for ``classes_[1]``.
        """
        check_is_fitted(self)
        self._check_settings()
        where = {name: getattr(self, name) for name in ("max_side", "threads", "scheduler")}
        vocabulary = copy(self.vocabulary_).set_params(**where)
        for_object = self._sign * self.coef_  # windows look for the object
        by_window = self._window_scores(vocabulary, for_object, X, int(self.test_stride))
        scores = self._sign * by_window.mean(axis=1) + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Iterable[ImageLike]) -> NDArray:
        """Return the most likely label of each image."""
        scores = self.decision_function(X)
        winners = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return self.classes_[winners]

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
        picture = self.localizer_.lattice.read(image, self.max_side)
        return self.localizer_.likelihood_map(picture, index)

    def new_vocabulary(self) -> LatticeVocabulary:
        """Check the classifier's own settings, and return an unfitted vocabulary with the rest."""
        self._check_settings()
        names = LatticeVocabulary().get_params()
        return LatticeVocabulary(**{name: getattr(self, name) for name in names})

    def state(self) -> dict[str, Any]:
        """Return the settings and all that was learnt, for `lattice_core.save`."""
        check_is_fitted(self)
        return {"settings": saved_settings(self)} | {x: getattr(self, f"{x}_") for x in _LEARNT}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "LatticeClassifier":
        """Rebuild from `state`."""
        self = cls(**loaded_settings(state["settings"]))
        self.new_vocabulary().reader()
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

    @property
    def _sign(self) -> int:
        """What turns a score for the object into one for ``classes_[1]``, and back."""
        return -1 if self.object_ == self.classes_[0] else 1

    def _check_settings(self) -> None:
        if self.windows not in (False, True):
            raise ValueError(f"windows is True or False, not {self.windows!r}")
        whole_number("test_stride", self.test_stride, 1, _MAX_STRIDE)
        if self.damping not in DAMPING:
            raise ValueError(f"damping is 'log' or 'sqrt', not {self.damping!r}")
        positive_number("C", self.C)
        if self.maps not in ("default", "paper", None):
            raise ValueError(f"maps is 'default', 'paper' or None, not {self.maps!r}")
        if self.maps == "paper" and (self.selection != "discriminative" or self.mirror):
            raise ValueError("maps='paper' takes selection='discriminative' and mirror=False")

    def _fit_words_and_maps(
        self, vocabulary: LatticeVocabulary, images: list, y: ArrayLike, order: list[int]
    ) -> Localizer | None:
        """Fit the vocabulary, and return a localizer that has the classes in the given order."""
        if self.maps == "paper":  # these maps come from the counts of the first lattice
            with vocabulary.fitting(images, y) as counts:
                return Localizer.from_counts([counts.gather((0, label)) for label in order])
        vocabulary.fit(images, y)
        if self.maps is None:
            return None
        _, labels, _ = encode_labels(y, len(images), self.background)
        places = np.argsort(order)[labels]
        return Localizer.fit(images, places, self.max_side, self.threads, self.scheduler)

    def _features(self, vocabulary: LatticeVocabulary) -> partial[NDArray]:
        return partial(word_features, sizes=vocabulary.sizes_, damping=self.damping)

    def _window_scores(
        self, vocabulary: LatticeVocabulary, coef: NDArray, X: Iterable[ImageLike], stride: int = 1
    ) -> NDArray[np.float64]:
        """Return the best scores without intercepts, shaped (image, size of window, SVM)."""
        features = self._features(vocabulary)

        def score(counts: NDArray) -> NDArray:
            return best_scores(features, coef, stride**2 * counts)  # as if none were skipped

        regions = REGIONS if self.windows else 1
        return np.array(list(vocabulary.map_counts(score, X, regions, stride)))
