"""Wrong answers to "soft assignment"."""

import numpy as np
from scipy.spatial.distance import cdist


def shares(exponents):
    weights = np.exp(exponents)
    return np.sum(weights / weights.sum(axis=1, keepdims=True), axis=0)


def wrong_brackets(descriptors, centres, sigma):
    """brackets"""
    return shares(-(cdist(descriptors, centres) ** 2) / 2 * sigma**2)


def wrong_unsquared(descriptors, centres, sigma):
    """square sigma"""
    return shares(-(cdist(descriptors, centres) ** 2) / (2 * sigma))


def wrong_unused(descriptors, centres, sigma):
    """not used"""
    return shares(-(cdist(descriptors, centres) ** 2) / 2)


def wrong_sum_of_differences(descriptors, centres, sigma):
    return shares(-((descriptors[:, None] - centres).sum(axis=2) ** 2) / (2 * sigma**2))


def wrong_underflow(descriptors, centres, sigma):
    """tiny sigma"""
    return shares(-(cdist(descriptors, centres) ** 2) / (2 * sigma**2))
