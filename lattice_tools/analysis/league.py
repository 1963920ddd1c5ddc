"""One protocol for all image classifiers: the same splits, windows, colour and tuning."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from lattice_core.images import as_colour, as_grey
from lattice_core.parallel import imap

from ..datasets import DataSet, Part
from ..estimators import LatticeClassifier
from ..estimators.calibration import calibrate
from ..estimators.mixing import SHARES
from ..estimators.svms import fit_svm
from ..estimators.windows import Pooling, pooled
from .encoders import SUPERVISED, Encoder, colours
from .svms import folds
from .trials import timed

#: The values of the SVM's C that a rival may choose from.
PENALTIES = (1, 10, 100)

Split = tuple[Part, Part]
#: A classifier, or one of the `encoders` with its settings.
Method = LatticeClassifier | partial


def blocked_split(data: DataSet, run: int, offset: int = 0) -> Split:
    """Split each class by name into alternate blocks of ``run``. The first is ``offset`` short."""
    labels = {x: y for part in (data.train, data.test) for x, y in zip(part.paths, part.labels)}
    sides: list[dict] = [{}, {}]
    side_of_group: dict[Any, int] = {}
    for name in dict.fromkeys(labels.values()):
        own = sorted((path for path in labels if labels[path] == name), key=lambda x: x.name)
        for place, path in enumerate(own, offset):
            side = side_of_group.setdefault(data.group_of(path), place // run % 2)
            sides[side][path] = name
    return Part(data, sides[0]), Part(data, sides[1])


def both_splits(data: DataSet, run: int) -> dict[str, Split]:
    """Return a data set's own split, and its `blocked_split`."""
    return {"own": (data.train, data.test), "blocked": blocked_split(data, run)}


def scores(data: DataSet, split: Split, method: Method) -> dict[str, Any]:
    """Return each class's test scores, in colour and in grey, and the true answers."""
    if isinstance(method, LatticeClassifier):
        return classifier_scores(data, split, method)
    return encoder_scores(data, split, method, method.func in SUPERVISED)


def cost(data: DataSet, method: Method, count: int) -> dict[str, Any]:
    """Time one class's model: learning from half its images, and then some decoded test images.

    Returns both under ``"times"``, the latter as the best of three passes, and the mean size of
    what was computed. Of an encoder, only learning its words is timed.
    """
    images, truth = (x[::2] for x in data.train.task(data.classes[0]))
    pictures = [as_colour(x) for x in data.test.paths[:: max(len(data.test) // count, 1)]]
    look: Callable[..., Any]
    if isinstance(method, LatticeClassifier):
        model, learning = timed(clone(method).fit, images, truth)
        scorer = model.judge()
        look = lambda picture: scorer(picture)[0]  # noqa: E731
    else:
        look, learning = timed(method, images, truth)
    outputs, seconds = zip(*(timed(list, map(look, pictures)) for _ in range(3)))
    size = np.mean([np.abs(output).sum() for output in outputs[0]])
    times = {"learn_s": learning, "image_ms": 1000 * min(seconds) / len(pictures)}
    return {"output": float(size), "times": times}


def classifier_scores(data: DataSet, split: Split, model: LatticeClassifier) -> dict[str, Any]:
    """Fit a classifier for each class, and score the test images in colour and in grey."""
    train, test = split
    found = {}
    for name in data.classes:
        fitted = clone(model).fit(*train.task(name))
        images, truth = test.task(name)
        greys = [as_grey(image).astype(np.uint8) for image in images]
        both = {
            "colour": fitted.decision_function(images),
            "grey": fitted.decision_function(greys),
        }
        found[name] = {"truth": truth.astype(int)} | {k: x.round(3) for k, x in both.items()}
    return found


def encoder_scores(
    data: DataSet, split: Split, learn: Callable[..., Encoder], supervised: bool = False
) -> dict[str, Any]:
    """Do `classifier_scores` for an SVM on any encoder's vectors.

    For each class, held-out training images choose C, windows and the share of colour. They come
    from five folds. ``supervised`` words would have seen those folds' labels, so they are learnt
    once more on half of the training images, and the other half chooses.
    """
    train, test = split
    known, paths = len(train), train.paths + test.paths
    own = _gram(learn(train.paths, train.labels), paths, known)
    colour, tuning, half = _colour_gram(tuple(paths), known), own, np.arange(known) % 2 == 0
    if supervised:
        tuning = _gram(learn(train.paths[::2], train.labels[::2]), train.paths, known)

    found = {}
    for name in data.classes:
        (seen, truth), (new, answers) = train.task(name), test.task(name)
        rows, tested = (np.array([paths.index(path) for path in x]) for x in (seen, new))
        cuts = [half[rows]] if supervised else list(folds(truth))
        losses = dict(_losses(tuning, colour, rows, truth, cuts))
        found[name] = {"truth": answers.astype(int)}
        for kind, settings in ("colour", losses), ("grey", [x for x in losses if not x[0]]):
            share, penalty, pooling = min(settings, key=losses.__getitem__)
            windows = _scores(own, colour, share, penalty, rows, truth, tested)
            found[name][kind] = pooled(windows, pooling).round(3)
    return found


def _gram(encode: Encoder, paths: list, known: int) -> NDArray[np.float32]:
    """Return the inner products of each window of each image with the first ``known`` images."""
    features = list(imap(encode, paths))
    whole = np.array([windows[0] for windows in features[:known]])
    blocks = (np.concatenate(features[n : n + 64]) @ whole.T for n in range(0, len(paths), 64))
    return np.concatenate(list(blocks)).reshape(len(paths), -1, known)


@lru_cache(2)
def _colour_gram(paths: tuple, known: int) -> NDArray[np.float32]:
    return _gram(colours(paths[:known]), list(paths), known)


def _scores(
    own: NDArray,
    colour: NDArray,
    share: float,
    penalty: float,
    rows: NDArray,
    truth: NDArray,
    tested: NDArray,
) -> NDArray:
    """Train on whole images, and score each window (row) of the tested ones (column)."""

    def mixed(images: NDArray, windows: slice) -> NDArray:
        gram = (1 - share) * own[images, windows] + share * colour[images, windows]
        return gram[..., rows]

    svm = fit_svm(mixed(rows, np.s_[:1])[:, 0], truth, penalty)
    return (mixed(tested, np.s_[:])[..., svm.support_] @ svm.dual_coef_[0] + svm.intercept_).T


def _losses(
    own: NDArray, colour: NDArray, rows: NDArray, truth: NDArray, cuts: list[NDArray]
) -> Iterator[tuple[tuple[float, float, Pooling], float]]:
    """Yield each setting, with the loss by which the default classifier chooses too."""
    held_out = np.concatenate([truth[~cut] for cut in cuts]).astype(np.intp)
    for share, penalty in product((0, *SHARES["colour"]), PENALTIES):
        each = [_scores(own, colour, share, penalty, rows[x], truth[x], rows[~x]) for x in cuts]
        for pooling in Pooling.WHOLE, Pooling.HIGHEST:
            joined = pooled(np.hstack(each), pooling)[:, None]
            yield (share, penalty, pooling), calibrate(joined, held_out).loss
