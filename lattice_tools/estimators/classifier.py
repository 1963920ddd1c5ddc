"""The classifier's scikit-learn face. `training` fits it, and a `Scorer` gives its answers."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lattice_core.images import ImageLike
from lattice_core.lattice import ImageLattice, Lattice
from lattice_core.runner import Runner, Skip, runner

from ..localization.prior import Evidence, Prior
from ..vocabulary import LatticeVocabulary, image_list, saved_settings
from ..vocabulary.base import ImageEstimator
from . import saved
from .choices import describe
from .explanation import Explanation
from .heads import by_class
from .scorer import Scorer
from .settings import Settings


class LatticeClassifier(ClassifierMixin, ImageEstimator):
    """Classify images, and show where the evidence lies, from image labels alone.

    A `LatticeVocabulary` counts words, the counts are damped and scaled to unit length, and a
    linear SVM separates each class from the rest. The training images decide what the settings
    leave open, and scores on held-out ones set the thresholds. `paper` gives the paper's settings.

    Parameters
    ----------
    lattice : Lattice, ColourLattice or a sequence of them, optional
        Each lattice gets words of its own, and the same weight. By default there are lattices for
        shape, fine texture and colour, whose weights cross-validation chooses. A grey picture is
        then judged without colour.
    n_words : int
        The most words for each lattice, and under discriminative selection for each object class.
    neighbours : str
        The bins that join a word, named by the letters E, O, S and D of `lattice_core.neighbours`.
    selection : {"common", "discriminative"}
        Take the bins that occur in the most images, or those that best tell each object class from
        all other images.
    mirror : bool
        Count a bin and its mirror image as one word. It takes ``neighbours=""``. ``direction`` may
        still tell the two apart.
    damping : {"log", "sqrt"}
        A count ``n`` becomes ``log(1 + n)``, or its square root.
    C : float
        The SVM's penalty for errors on the training images. Their squares count, except with the
        paper's discriminative words and no windows, where the usual hinge loss does.
    windows : {"auto", True, False}
        Average the scores of the whole image, of its best window of 3/4 the width and height,
        and of its best window of 1/2. This finds objects that fill little of it. By default
        cross-validation decides.
    test_stride : int
        Classify from every so-manyth patch along each axis. It can be changed after fitting, which
        always takes every patch. `predict` and `predict_proba` take 1 or 2. `decision_function`
        takes up to 16: its scores then still rank images, but zero is no threshold.
    maps : {"default", "paper", None}
        The rule of `likelihood_map`. The paper's keeps every bin seen in training, which can take
        gigabytes, and cannot be fitted on a scheduler. None saves the time and gives no maps.
    background : label, optional
        The class that shows no object. Windows then seek the other of two classes, and maps show
        it. A class called background, bg, negative, none or other, or the False or 0 of two, is
        taken for it in maps and in discriminative selection. Among labels 0, 1, ... only a
        background of 0 sways the scores, because ``cross_val_predict`` renumbers any labels so.
    max_side : int, optional
        Shrink each image until its longer side is at most this many pixels. It can be changed
        after fitting, and then also limits a model that resizes.
    threads : int, optional
        By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
    scheduler : str or distributed.Client, optional
        A Dask scheduler to work on. The result does not depend on it.
    colour : bool
        Whether the default lattices may include one for colour.
    rotate : bool
        Count a bin's four quarter turns as one word, for pictures that have no way up.
    resize : {"auto", True, False}
        True if a larger file shows the same view in finer pixels: every image is then brought to
        the model's size. False if it shows a wider view. By default a camera's pictures and
        widely mixed sizes are resized, and a size that could mean either raises `ScaleError`.
        It can be changed after fitting.
    stretch : bool
        Stretch each image to the full range from black to white, so that exposure and bit depth
        do not matter.
    place : {"auto", True, False}
        Whether it counts where in the picture a word lies, as in a spatial pyramid. By default it
        does if that clearly helps on held-out training images, and never with ``rotate``.
    direction : {"auto", True, False}
        Likewise whether it counts which way a word faces. With False a picture and its mirror
        image get nearly the same score, and ``place`` means only how high a word lies.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    background_ : label or None
        The class that shows no object, if that is known.
    vocabulary_ : LatticeVocabulary
        The words that are counted.
    heads_ : list of Head
        The SVMs and what was chosen for them. If there are two, the second serves grey pictures.
    survey_ : Statistics or None
        The sizes, fingerprints and looks of the training images. A file of version 1 has none.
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
        lattice: ImageLattice | Sequence[ImageLattice] | None = None,
        n_words: int = 20_000,
        neighbours: str = "",
        selection: str = "common",
        mirror: bool = True,
        damping: str = "log",
        C: float = 100.0,
        windows: bool | str = "auto",
        test_stride: int = 1,
        maps: str | None = "default",
        background: Any = None,
        max_side: int | None = None,
        threads: int | None = None,
        scheduler: Any = None,
        *,
        colour: bool = True,
        rotate: bool = False,
        resize: bool | str = "auto",
        stretch: bool = True,
        place: bool | str = "auto",
        direction: bool | str = "auto",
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
        self.colour = colour
        self.rotate = rotate
        self.resize = resize
        self.stretch = stretch
        self.place = place
        self.direction = direction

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
            "resize": False,
            "stretch": False,
            "maps": "paper" if changes.get("scheduler") is None else None,
        }
        return cls(**(settings | changes))

    def fit(
        self,
        X: Iterable[ImageLike],
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        skip: Skip | None = None,
    ) -> "LatticeClassifier":
        """Learn from images and their labels.

        Every file's header is checked before the work starts. The word counts wait in a temporary
        file, at about half a megabyte for a picture of 640 x 480.

        Parameters
        ----------
        X : iterable of paths or arrays
            The images.
        y : array
            Their labels.
        groups : array, optional
            A value for each image, such as its patient. Images with the same value stay in one
            fold when the classifier chooses and calibrates. So do copies.
        skip : callable, optional
            It gets the error of each unusable image, which is then left out. Without it they raise.
        """
        from .training import train  # its solvers are slow to import

        self._take(train(self.checked_settings(), image_list(X), y, groups, self._runner(), skip))
        return self

    @property
    def object_(self) -> Any:
        """Of two classes, the one that is not the background. None if that is not known."""
        names = self.classes_.tolist()
        known = len(names) == 2 and self.background_ is not None
        return names[1 - names.index(self.background_)] if known else None

    @property
    def coef_(self) -> NDArray[np.float32]:
        """The weight of each word (column) in each SVM: one for two classes, or else one each."""
        return self.heads_[0].coef

    @property
    def intercept_(self) -> NDArray[np.float32]:
        """What each SVM adds to its score."""
        return self.heads_[0].intercept

    def decision_function(self, X: Iterable[ImageLike]) -> NDArray[np.float64]:
        """Return the SVM's scores, one column a class.

        With two classes there is one score an image, positive for ``classes_[1]``. A blank
        picture scores 0, unless the model was trained on such.
        """
        scores = self.judge().answers(image_list(X), self._runner()).scores
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Iterable[ImageLike]) -> NDArray:
        """Return the most likely label of each image.

        A blank picture has none. It gets the background or else the first class, and a warning.
        """
        scores, _ = self.answers(X)
        blank = ~scores.any(axis=1)
        if blank.any():
            message = "%d blank picture(s) show no class: their labels mean nothing"
            logging.getLogger(__name__).warning(message, blank.sum())
        return self.classes_[self._break_ties(by_class(scores), blank).argmax(axis=1)]

    def _is_calibrated(self) -> bool:
        if hasattr(self, "heads_") and self.heads_[0].slope is None or self.selection != "common":
            raise AttributeError(
                "probabilities need selection='common', and a model from a file of version 1 has "
                "none: fit it again"
            )
        return True

    @available_if(_is_calibrated)
    def predict_proba(self, X: Iterable[ImageLike]) -> NDArray[np.float64]:
        """Return each image's probability of each class (column), calibrated out of fold.

        They take all classes to be equally common, and every image to show one of them.
        """
        scores, probabilities = self.answers(X)
        assert probabilities is not None
        return self._break_ties(probabilities, blank=~scores.any(axis=1))

    def answers(self, X: Iterable[ImageLike]) -> tuple[NDArray[np.float64], NDArray | None]:
        """Return a column of scores for each SVM, and the probabilities if there are such."""
        scorer = self.judge()
        scorer.check_stride()
        _, scores, probabilities = scorer.answers(image_list(X), self._runner())
        return scores, probabilities

    def unfamiliar(self, X: Iterable[ImageLike]) -> NDArray[np.bool_]:
        """Say which images are unlike all training images, so that their answers mean little.

        It notices another kind of picture, and not another object in the same kind. It says no
        if the model's file holds no looks.
        """
        scorer = replace(self.judge(), localizer=None)
        found = scorer.map(lambda _, x: scorer.is_unfamiliar(x), image_list(X), self._runner())
        return np.array([strange for _, strange in found])

    def explain(self, image: ImageLike, label: Any = None) -> Explanation:
        """Return the words behind an image's score for a class, by default the predicted one."""
        scorer = self.judge()
        return scorer.explain(scorer.prepare(image), label)

    def likelihood_map(self, image: ImageLike, label: Any = None) -> NDArray[np.float32]:
        """Return a score for each pixel, which is positive where it shows a class.

        The default map adds up the evidence of shape, fine texture and colour, and follows the
        picture's own colours and edges. It takes the object to be about as large, and to lie about
        where, it did in training. Scores rank pixels, also across images, but are no probabilities.

        ``label`` is by default ``object_`` with two classes, and else the likeliest class that is
        not the background. The map has the image's own shape.
        """
        scorer = self.judge()
        return scorer.likelihood_map(scorer.prepare(image), label)

    def map_evidence(self, image: ImageLike, label: Any = None) -> tuple[Prior, Evidence]:
        """Return what the default `likelihood_map` is made from: ``prior.map(evidence)``."""
        scorer = self.judge()
        prepared = scorer.prepare(image)
        return scorer.map_evidence(prepared, scorer.sought(prepared) if label is None else label)

    def sought(self, image: ImageLike) -> Any:
        """Return the class that `likelihood_map` shows by default."""
        scorer = self.judge()
        return scorer.sought(scorer.prepare(image))

    def choices(self) -> dict[str, str]:
        """Put into words what was settled in training: such as evidence, place and direction."""
        return describe(self.judge())

    def checked_settings(self) -> Settings:
        """Return the settings as plain data, or raise ValueError for a bad one."""
        return Settings(**saved_settings(self))

    def new_vocabulary(self) -> LatticeVocabulary:
        """Check the settings, and return an unfitted vocabulary with those that concern it."""
        settings = vars(self.checked_settings().for_words())
        return LatticeVocabulary(**settings, threads=self.threads, scheduler=self.scheduler)

    def judge(self) -> Scorer:
        """Return the fitted classifier as a `Scorer`, with the settings as they are now."""
        check_is_fitted(self)
        learnt = self.vocabulary_.fitted(), self.heads_, self.survey_, self.localizer_
        return Scorer(self.checked_settings(), self.classes_, self.background_, *learnt)

    def state(self) -> dict[str, Any]:
        """Return the settings and all that was learnt, for `lattice_core.save`."""
        check_is_fitted(self)
        return {
            "settings": saved_settings(self),
            "classes": self.classes_,
            "background": self.background_,
            "vocabulary": self.vocabulary_,
            "localizer": self.localizer_,
            **saved.learnt_state(self.heads_, self.survey_),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "LatticeClassifier":
        """Rebuild from `state`."""
        if not isinstance(state["vocabulary"], LatticeVocabulary):
            raise ValueError("a classifier needs a vocabulary")
        scorer = saved.scorer_from(state | {"vocabulary": state["vocabulary"].fitted()})
        self = cls(**vars(scorer.settings))
        self._take(scorer)
        return self

    def _take(self, scorer: Scorer) -> None:
        self.classes_, self.background_ = scorer.classes, scorer.background
        self.heads_, self.survey_ = scorer.heads, scorer.statistics
        self.localizer_ = scorer.localizer
        self.vocabulary_ = LatticeVocabulary.from_words(scorer.words)
        self.vocabulary_.set_params(threads=self.threads, scheduler=self.scheduler)

    def _runner(self) -> Runner:
        return runner(self.threads, self.scheduler)

    def _break_ties(self, beliefs: NDArray, blank: Any) -> NDArray:
        """Let the background win on blank pictures, by the least step that a float can take."""
        if self.background_ is not None:
            column = self.classes_.tolist().index(self.background_)
            beliefs[blank, column] = np.nextafter(beliefs[blank, column], 1)
        return beliefs
