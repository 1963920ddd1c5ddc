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
    return fisher_vector(descriptors, mixture, improved=True)
