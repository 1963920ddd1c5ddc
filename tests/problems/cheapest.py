"""Wrong answers to "assign with the rate in mind"."""

import numpy as np
from scipy.spatial.distance import cdist


def wrong_price_ignored(points, centres, probabilities, price):
    """whatever the price"""
    return cdist(points, centres).argmin(axis=1)


def wrong_base(points, centres, probabilities, price):
    """base 2"""
    return np.argmin(cdist(points, centres) ** 2 - price * np.log(probabilities), axis=1)


def wrong_sign(points, centres, probabilities, price):
    """must cost more"""
    return np.argmin(cdist(points, centres) ** 2 + price * np.log2(probabilities), axis=1)


def wrong_unsquared(points, centres, probabilities, price):
    return np.argmin(cdist(points, centres) - price * np.log2(probabilities), axis=1)
