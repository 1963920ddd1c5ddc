"""Wrong answers to `fisher`, in the assignment on Fisher vectors."""

import numpy as np
from skimage.feature import fisher_vector


def wrong_unrooted(descriptors, mixture, *, solution):
    """before you scale"""
    rooted = solution(descriptors, mixture)
    return rooted * np.abs(rooted) / np.linalg.norm(rooted**2)


def wrong_unsigned(descriptors, mixture, *, solution):
    """keep the sign"""
    return np.abs(solution(descriptors, mixture))


def wrong_borrowed(descriptors, mixture):
    """block of the standard deviations"""
    return fisher_vector(descriptors, mixture, improved=True)


def wrong_unscaled(descriptors, mixture, *, solution):
    """unit length"""
    return 2 * solution(descriptors, mixture)


def wrong_without_the_two(descriptors, mixture, *, solution):
    """constant factor"""
    vector = solution(descriptors, mixture)
    vector[-mixture.means_.size :] *= 2**0.25
    return vector / np.linalg.norm(vector)
