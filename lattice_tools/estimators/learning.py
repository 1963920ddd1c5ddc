"""Learning heads: the training images choose kernel weights and pooling, and set the thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core.parallel import imap

from .bags import Bags, KernelWeights
from .calibration import calibrate, midpoints
from .heads import Head
from .holding_out import held_out_folds, held_out_sample, may_train
from .settings import Settings
from .svms import Svms, fit_svms, leave_one_out
from .windows import Pooling, pooled, window_features, window_scores

#: The shares of the whole weight that are tried for a part, in the order in which parts join.
SHARES = {"texture": (0.2, 0.5, 0.75), "colour": (0.1, 0.2, 0.35, 0.5)}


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
        mixtures = self._mixtures()
        held_out = self._held_out_scores(mixtures)
        heads = list(map(self._calibrated, mixtures, self._fit(mixtures), held_out))
        if self.settings.selection == "discriminative":
            # Its words have seen the labels of the held-out images, so it would be too sure.
            return [replace(head, slope=None) for head in heads]
        return heads

    def _fit(self, mixtures: Sequence[KernelWeights], train: NDArray | None = None) -> list[Svms]:
        """Fit the SVMs of each mixture to the images that are true in ``train``, or to all."""
        chosen = np.s_[:] if train is None else train
        rows, labels = self.rows[chosen], self.labels[chosen]
        return fit_svms(self.bags, mixtures, rows, labels, self.settings.C)

    def _papers_head(self) -> Head:
        """Score whole images, and keep the SVMs' own thresholds."""
        weights = self.bags.shares
        (svms,) = self._fit([weights])
        no_drift = np.zeros_like(svms.intercept)
        return Head(svms.coef, svms.intercept, no_drift, Pooling.WHOLE, None, weights)

    def _mixtures(self) -> list[KernelWeights]:
        """Return the kernel weights of each head."""
        shares = self.bags.shares
        if self.settings.lattice is not None:
            return [shares]
        if self.settings.selection == "common":
            grey = self._best_with("texture", {"shape": 1.0})
            coloured = self._best_with("colour", grey)
        else:
            grey = {part: share for part, share in shares.items() if part != "colour"}
            coloured = shares
        return [grey] if coloured == grey else [coloured, grey]

    def _best_with(self, part: str, weights: KernelWeights) -> KernelWeights:
        """Add a part at the share that predicts held-out images best, which may be none."""
        tried = [weights]
        for share in SHARES[part] if part in self.bags.shares else ():
            others = {name: (1 - share) * weight for name, weight in weights.items()}
            tried.append(others | {part: share})
        return min(tried, key=self._loss)

    def _loss(self, weights: KernelWeights) -> float:
        """Return the cross-entropy of leave-one-out scores under some kernel weights."""
        sample = held_out_sample(self.labels)
        gram, labels = self.bags.gram(weights, self.rows[sample]), self.labels[sample]
        scores = leave_one_out(gram, labels, self.groups[sample], self.settings.C)
        return calibrate(scores, labels).loss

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

    def _held_out_scores(self, mixtures: Sequence[KernelWeights]) -> list[HeldOutScores]:
        """Under each mixture, score the held-out images by SVMs that have not seen their fold."""
        found = [HeldOutScores({}, {}) for _ in mixtures]
        for held in held_out_folds(self.labels, self.groups):
            fitted = self._fit(mixtures, may_train(self.labels, self.groups, held))
            sparser = [n for n in held if self.bags.has(self.rows[n], stride=2)]
            for scores, own in zip(found, self._window_scores(fitted, held, stride=1)):
                scores.dense.update(own)
            for scores, own in zip(found, self._window_scores(fitted, sparser, stride=2)):
                scores.sparse.update(own)
        return found

    def _window_scores(
        self, fitted: Sequence[Svms], held: Sequence[int] | NDArray, stride: int
    ) -> list[dict[int, NDArray]]:
        """Score the windows of some images by each of several sets of SVMs."""

        def score(n: int) -> list[NDArray]:
            bag = self.bags.bag(self.rows[n], stride)
            features = window_features(bag, self.bags.damping)
            return [window_scores(bag.words, features, x.coef) + x.intercept for x in fitted]

        by_image = imap(score, held, self.bags.threads, "calibrating")
        return [dict(zip(held, scores)) for scores in zip(*by_image)]

    def _calibrated(self, weights: KernelWeights, svms: Svms, held_out: HeldOutScores) -> Head:
        """Give SVMs the pooling, the thresholds and the slope that suit the held-out images."""
        scores = np.stack(list(held_out.dense.values()), axis=1)
        truth = self.labels[list(held_out.dense)]
        fits = {pooling: calibrate(pooled(scores, pooling), truth) for pooling in self._poolings()}
        pooling = min(fits, key=lambda tried: fits[tried].loss)
        intercept = (svms.intercept - fits[pooling].thresholds).astype(np.float32)
        drift = self._drift(held_out, pooling, len(intercept))
        return Head(svms.coef, intercept, drift, pooling, fits[pooling].slope, dict(weights))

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
