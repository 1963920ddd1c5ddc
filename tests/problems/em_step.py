"""Wrong answers to `em_step`, in the assignment on Fisher vectors."""

import numpy as np


def wrong_old_means(descriptors, mixture, *, solution):
    """new means"""
    weights, means, variances = solution(descriptors, mixture)
    return weights, means, variances + (means - mixture.means_) ** 2


def wrong_standard_deviations(descriptors, mixture, *, solution):
    """not standard deviations"""
    weights, means, variances = solution(descriptors, mixture)
    return weights, means, np.sqrt(variances)


def wrong_hard_cells(descriptors, mixture):
    cells = mixture.predict(descriptors)
    groups = [descriptors[cells == k] for k in range(mixture.n_components)]
    weights = [len(group) / len(descriptors) for group in groups]
    return weights, [x.mean(axis=0) for x in groups], [x.var(axis=0) for x in groups]
