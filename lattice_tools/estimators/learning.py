"""Learning heads: the training images choose kernel weights and pooling, and set the thresholds."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.parallel import imap

from .bags import Bags, KernelWeights
from .calibration import calibrate, midpoints
from .heads import Head
from .holding_out import held_out_folds, held_out_sample, may_train
from .linear import Features, Weights
from .mixing import Mixer
from .settings import Settings
from .svms import LeastSquares, hinge_duals
from .windows import Pooling, pooled


class Fit(NamedTuple):
    """Least-squares SVMs under some kernel weights."""

    kernel_weights: KernelWeights
    #: Their duals from all images.
    duals: NDArray[np.float64]
    #: Those without each fold of the held-out images.
    without_fold: list[NDArray[np.float64]]


class HeldOutScores(NamedTuple):
    """The (window, SVM) scores of held-out images, each under its place among the rows."""

    #: From all patches.
    dense: dict[int, NDArray]
    #: From every second patch, for the few images that were also counted so.
    sparse: dict[int, NDArray]


@dataclass(frozen=True)
class Learner:
    """Fits the heads that the settings ask for to some images.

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

    settings: Settings
    bags: Bags
    rows: NDArray
    labels: NDArray
    groups: NDArray
    background: int | None

    def heads(self) -> list[Head]:
        """Return a head, and a second one for grey pictures if the first uses colour."""
        if self.settings.is_plain:
            return [self._papers_head()]
        folds = list(held_out_folds(self.labels, self.groups))
        fits = [self._fit(kernel_weights, folds) for kernel_weights in self._mixtures()]
        heads = list(map(self._calibrated, fits, self._held_out_scores(fits, folds)))
        if self.settings.selection == "discriminative":
            # Its words have seen the labels of the held-out images, so it would be too sure.
            return [replace(head, slope=None) for head in heads]
        return heads

    def _papers_head(self) -> Head:
        """Fit SVMs with the hinge loss, score whole images, and keep the SVMs' own thresholds."""
        shares = self.bags.shares
        gram = self.bags.gram(shares, self.rows)
        duals, intercepts = hinge_duals(gram, self.labels, self.settings.C)
        weights, intercept = (
            self.bags.primal(shares, self.rows, duals),
            intercepts.astype(np.float32),
        )
        return Head(weights, intercept, np.zeros_like(intercept), Pooling.WHOLE, None, shares)

    def _mixtures(self) -> list[KernelWeights]:
        sample = held_out_sample(self.labels)
        images = self.rows[sample], self.labels[sample], self.groups[sample]
        return Mixer(self.settings, self.bags, *images).mixtures()

    def _fit(self, kernel_weights: KernelWeights, folds: list[NDArray]) -> Fit:
        svms = LeastSquares(self.bags.gram(kernel_weights, self.rows), self.labels, self.settings.C)
        without = [svms.duals_from(may_train(self.labels, self.groups, held)) for held in folds]
        return Fit(kernel_weights, svms.duals, without)

    def _poolings(self) -> list[Pooling]:
        """List the poolings to choose from. The one SVM of two classes may seek either."""
        if self.labels.max() > 1 or self.background == 0:
            by_windows = [Pooling.HIGHEST]
        elif self.background == 1:
            by_windows = [Pooling.LOWEST]
        else:
            by_windows = [Pooling.HIGHEST, Pooling.LOWEST]
        if self.settings.windows == "auto":
            return [Pooling.WHOLE, *by_windows]
        return by_windows if self.settings.windows else [Pooling.WHOLE]

    def _held_out_scores(self, fits: list[Fit], folds: list[NDArray]) -> list[HeldOutScores]:
        """For each fit, score the held-out images by the SVMs that have not seen their fold."""
        found = [HeldOutScores({}, {}) for _ in fits]
        for fold, held in enumerate(folds):
            duals = [fit.without_fold[fold] for fit in fits]
            weights = [
                self.bags.primal(x.kernel_weights, self.rows, y) for x, y in zip(fits, duals)
            ]
            sparser = np.array([n for n in held if self.bags.has(self.rows[n], stride=2)], int)
            dense, sparse = self._scores(weights, held, 1), self._scores(weights, sparser, 2)
            for number, scores in enumerate(found):
                intercept = duals[number].sum(axis=0)
                scores.dense.update({n: own[number] + intercept for n, own in dense.items()})
                scores.sparse.update({n: own[number] + intercept for n, own in sparse.items()})
        return found

    def _scores(
        self, fitted: list[Weights], held: NDArray, stride: int
    ) -> dict[int, list[NDArray]]:
        """Score the windows of some images by each of several sets of SVMs."""
        levels = {name: self.bags.levels[name] for weights in fitted for name in weights.levels}

        def score(n: int) -> list[NDArray]:
            bag = self.bags.bag(self.rows[n], stride, directed=bool(levels))
            features = Features.of(bag, levels, self.bags.damping)
            return [weights.scores(features) for weights in fitted]

        return dict(zip(held, imap(score, held, self.bags.threads, "calibrating")))

    def _calibrated(self, fit: Fit, held_out: HeldOutScores) -> Head:
        """Give SVMs the pooling, the thresholds and the slope that suit the held-out images."""
        scores = np.stack(list(held_out.dense.values()), axis=1)
        truth = self.labels[list(held_out.dense)]
        tried = {pooling: calibrate(pooled(scores, pooling), truth) for pooling in self._poolings()}
        pooling = min(tried, key=lambda each: tried[each].loss)
        thresholds, slope, _ = tried[pooling]
        intercept = (fit.duals.sum(axis=0) - thresholds).astype(np.float32)
        drift = self._drift(held_out, pooling, len(intercept))
        weights = self.bags.primal(fit.kernel_weights, self.rows, fit.duals)
        return Head(weights, intercept, drift, pooling, slope, dict(fit.kernel_weights))

    def _drift(self, held_out: HeldOutScores, pooling: Pooling, svms: int) -> NDArray[np.float32]:
        """Return how much higher each SVM scores from every second patch than from all."""
        labels = self.labels[list(held_out.sparse)]
        if set(labels) != set(self.labels):
            return np.zeros(svms, np.float32)
        rises = [
            pooled(scores, pooling) - pooled(held_out.dense[n], pooling)
            for n, scores in held_out.sparse.items()
        ]
        return midpoints(np.array(rises), labels).astype(np.float32)
