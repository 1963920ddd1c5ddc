"""Learning heads: the training images choose kernel weights and pooling, and set the thresholds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from lattice_core.parallel import imap

from ..folders.splits import FOLDS, even_sample, interleaved_folds
from .bags import Bags, KernelWeights
from .calibration import calibrate, midpoints, targets
from .heads import Head
from .settings import Settings
from .windows import pooled, window_features, window_scores

#: The shares of the whole weight that are tried for a part, in the order in which parts join.
SHARES = {"texture": (0.2, 0.5, 0.75), "colour": (0.1, 0.2, 0.35, 0.5)}


def held_out_sample(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the rows of the images that `fit_heads` chooses and calibrates on."""
    return even_sample(labels, 400, 20)


def fit_svm(gram: NDArray, truth: NDArray, penalty: float) -> SVC:
    """Fit an SVM to the Gram matrix of some images, with all classes weighing alike."""
    return SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(gram, truth)


def leave_one_out(gram: NDArray, labels: NDArray, groups: NDArray, penalty: float) -> NDArray:
    """Score each image by a least-squares SVM that was fitted to all the other groups.

    One inverse gives every such score exactly, for all classes at once.
    """
    wanted = 2.0 * targets(labels) - 1
    inverse = np.linalg.inv(gram + 1 + np.eye(len(labels)) / penalty)
    duals = inverse @ wanted
    residuals = duals / np.diag(inverse)[:, None]
    names, sizes = np.unique(groups, return_counts=True)
    for name in names[sizes > 1]:
        own = np.flatnonzero(groups == name)
        residuals[own] = np.linalg.solve(inverse[np.ix_(own, own)], duals[own])
    return wanted - residuals


def fit_heads(
    settings: Settings,
    bags: Bags,
    rows: NDArray,
    labels: NDArray,
    groups: NDArray,
    background: int | None,
) -> list[Head]:
    """Fit the heads that the settings ask for.

    Parameters
    ----------
    settings : Settings
        The classifier's settings.
    bags : Bags
        The words of all images.
    rows, labels, groups : arrays of int
        The images to learn from, with the class and the group of each. No image is scored by an
        SVM that has seen its group, unless that is all that its class has.
    background : int or None
        The number of the class that the user has said shows no object.
    """
    if settings.is_plain:  # whole images and the SVMs' own thresholds, as in the paper
        (coef,), (intercept,) = fit_svms(bags, [bags.shares], rows, labels, settings.C)
        return [Head(coef, intercept, np.zeros_like(intercept), 0, None, bags.shares)]

    mixtures: list[KernelWeights] = [bags.shares]
    if settings.lattice is None and settings.selection == "common":
        sample = held_out_sample(labels)
        mixtures = _choose_weights(bags, rows[sample], labels[sample], groups[sample], settings.C)
    elif settings.lattice is None and "colour" in bags.shares:
        mixtures.append({name: x for name, x in bags.shares.items() if name != "colour"})
    sides = [1] if labels.max() > 1 else {None: [1, -1], 0: [1], 1: [-1]}[background]
    poolings = {False: [0], True: sides, "auto": [0, *sides]}[settings.windows]
    heads = _calibrated_heads(bags, rows, labels, groups, settings.C, mixtures, poolings)
    if settings.selection == "discriminative":  # its words have seen the held-out images' labels
        return [replace(head, slope=None) for head in heads]
    return heads


def _choose_weights(
    bags: Bags, rows: NDArray, labels: NDArray, groups: NDArray, penalty: float
) -> list[KernelWeights]:
    """Add texture and then colour to shape, each at the share that predicts held-out images best.

    If colour is of use, the weights for grey pictures follow those with colour.
    """

    def loss(weights: KernelWeights) -> float:
        scores = leave_one_out(bags.gram(weights, rows), labels, groups, penalty)
        return calibrate(scores, labels).loss

    def best_with(part: str, weights: KernelWeights) -> KernelWeights:
        shares = SHARES[part] if part in bags.shares else ()
        tried = [{name: (1 - x) * weights[name] for name in weights} | {part: x} for x in shares]
        return min([weights, *tried], key=loss)

    grey = best_with("texture", {"shape": 1.0})
    coloured = best_with("colour", grey)
    return [grey] if coloured == grey else [coloured, grey]


def _calibrated_heads(
    bags: Bags,
    rows: NDArray,
    labels: NDArray,
    groups: NDArray,
    penalty: float,
    mixtures: list[KernelWeights],
    poolings: Sequence[int],
) -> list[Head]:
    """Fit a head for each mixture. Scores out of fold choose its pooling and calibrate it."""
    dense: dict[int, NDArray] = {}  # the (mixture, window, SVM) scores of each held-out image
    sparse: dict[int, NDArray] = {}  # the same from every second patch, for a few of them
    for held, train in _folds(labels, groups):
        svms = fit_svms(bags, mixtures, rows[train], labels[train], penalty)
        dense |= _window_scores(bags, rows, held, 1, *svms)
        sparse |= _window_scores(bags, rows, [n for n in held if bags.has(rows[n], 2)], 2, *svms)

    heads, truth = [], labels[list(dense)]
    for h, (coef, intercept) in enumerate(zip(*fit_svms(bags, mixtures, rows, labels, penalty))):
        scores = np.stack([each[h] for each in dense.values()], axis=1)
        fits = {pooling: calibrate(pooled(scores, pooling), truth) for pooling in poolings}
        pooling, fit = min(fits.items(), key=lambda item: item[1].loss)
        drift = np.zeros(len(coef))
        if set(labels[list(sparse)]) == set(labels):
            rises = [pooled(sparse[n][h], pooling) - pooled(dense[n][h], pooling) for n in sparse]
            drift = midpoints(np.array(rises), labels[list(sparse)])
        offsets = (intercept - fit.thresholds).astype(np.float32), drift.astype(np.float32)
        heads.append(Head(coef, *offsets, pooling, fit.slope, dict(mixtures[h])))
    return heads


def _folds(labels: NDArray, groups: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield some of the sample, and the images that may train the SVMs which score them."""
    sample, sizes = held_out_sample(labels), np.bincount(labels)
    count = ceil(FOLDS * np.max(np.bincount(labels[sample]) / sizes))  # fewer for many images
    folds = interleaved_folds(labels[sample], groups[sample], count)
    for fold in np.unique(folds):
        held = sample[folds == fold]
        train = ~np.isin(groups, groups[held])
        missing = ~np.isin(labels, labels[train])  # a class of one group cannot spare it
        yield held, train | missing


def fit_svms(
    bags: Bags, mixtures: list[KernelWeights], rows: NDArray, labels: NDArray, penalty: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the weights (mixture, SVM, word) and the intercepts (mixture, SVM)."""
    wanted = targets(labels).T
    duals = np.zeros((len(mixtures), len(wanted), bags.count))
    intercepts = np.zeros(duals.shape[:2], np.float32)
    for m, weights in enumerate(mixtures):
        gram = bags.gram(weights, rows)
        for s, truth in enumerate(wanted):
            sign = 1 if truth[0] else -1  # so that the solver's course does not depend on names
            svm = fit_svm(gram, truth == truth[0], penalty)
            duals[m, s, rows[svm.support_]] = sign * svm.dual_coef_[0]
            intercepts[m, s] = sign * svm.intercept_[0]
    return bags.primal(mixtures, duals), intercepts


def _window_scores(
    bags: Bags, rows: NDArray, held: Sequence[int] | NDArray, stride: int, *svms: NDArray
) -> dict[int, NDArray]:
    """Score the windows of the images ``rows[held]`` by each mixture's `fit_svms`."""

    def score(n: int) -> NDArray:
        bag = bags.bag(rows[n], stride)
        features = window_features(bag, bags.damping)
        return np.array([window_scores(bag.words, features, w) + b for w, b in zip(*svms)])

    return dict(zip(held, imap(score, held, bags.threads, "calibrating")))
