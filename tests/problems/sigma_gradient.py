"""Wrong answers to `sigma_gradient`, in the assignment on Fisher vectors."""

import numpy as np


def wrong_sum(descriptors, mixture, *, solution):
    """not the sum"""
    return len(descriptors) * solution(descriptors, mixture)


def wrong_variable(descriptors, mixture, *, solution):
    """not by the variance"""
    return solution(descriptors, mixture) / (2 * np.sqrt(mixture.covariances_))


def wrong_without_the_normaliser(descriptors, mixture):
    squares = (descriptors[:, None] - mixture.means_) ** 2 / mixture.covariances_**1.5
    return np.mean(mixture.predict_proba(descriptors)[..., None] * squares, axis=0)
