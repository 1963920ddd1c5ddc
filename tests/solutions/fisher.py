"""Solutions to "From a bag of words to a Fisher vector"."""

import numpy as np
from sklearn.mixture import GaussianMixture


def em_step(descriptors: np.ndarray, mixture: GaussianMixture) -> tuple[np.ndarray, ...]:
    shares = mixture.predict_proba(descriptors)
    averaging = (shares / shares.sum(axis=0)).T
    means = averaging @ descriptors
    return shares.mean(axis=0), means, averaging @ descriptors**2 - means**2


def sigma_gradient(descriptors: np.ndarray, mixture: GaussianMixture) -> np.ndarray:
    shares, sigmas = mixture.predict_proba(descriptors), np.sqrt(mixture.covariances_)
    standardised = (descriptors[:, None] - mixture.means_) / sigmas
    return np.mean(shares[..., None] * (standardised**2 - 1), axis=0) / sigmas


def fisher(descriptors: np.ndarray, mixture: GaussianMixture) -> np.ndarray:
    shares, variances = mixture.predict_proba(descriptors), mixture.covariances_
    weights, residuals = mixture.weights_, descriptors[:, None] - mixture.means_
    mean_gradient = np.mean(shares[..., None] * residuals, axis=0) / variances
    information = weights[:, None] / variances
    blocks = [
        (shares.mean(axis=0) - weights) / np.sqrt(weights),
        mean_gradient / np.sqrt(information),
        sigma_gradient(descriptors, mixture) / np.sqrt(2 * information),
    ]
    vector = np.concatenate(blocks, axis=None)
    rooted = np.sign(vector) * np.sqrt(np.abs(vector))
    return rooted / np.linalg.norm(rooted)
