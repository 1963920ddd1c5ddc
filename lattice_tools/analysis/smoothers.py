"""The field's usual ways to make a map follow edges, as rivals of `refinement.along_edges`."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ..localization.refinement import Squares, guide

_LEVELS = 8
_UNIT = 1000  # SciPy's maximum flow takes whole numbers


def superpixels(scores: NDArray, squares: Squares, size: float, count: int) -> NDArray:
    """Give each of about ``count`` SLIC superpixels the mean of its scores."""
    from skimage.segmentation import slic  # comes with the book extra

    labels = slic(guide(squares), count, compactness=0.1, convert2lab=False, start_label=0)
    return ndimage.mean(scores, labels, np.arange(labels.max() + 1))[labels]


def graph_cuts(scores: NDArray, squares: Squares, size: float, strength: float) -> NDArray:
    """Solve a Markov random field at several thresholds. A square scores the highest it passes.

    Parting two neighbours costs ``strength``, and less across an edge of the picture.
    """
    appearance = guide(squares).reshape(scores.size, -1)
    index = np.arange(scores.size).reshape(scores.shape)
    first = np.concatenate([index[:-1].ravel(), index[:, :-1].ravel()])
    second = np.concatenate([index[1:].ravel(), index[:, 1:].ravel()])
    steps = np.linalg.norm(appearance[first] - appearance[second], axis=1)
    costs = strength * np.exp(-steps / (steps.mean() + 1e-6))

    levels = np.linspace(np.median(scores), scores.max(), _LEVELS + 1)[:-1]
    passed = sum(minimum_cut(scores.ravel() - x, first, second, costs) for x in levels)
    rise = (scores.max() - levels[0]) / _LEVELS
    cut = levels[0] + rise * (np.reshape(passed, scores.shape) - 0.5)
    return 0.9 * cut + 0.1 * scores  # the scores break ties


def minimum_cut(
    gains: NDArray, first: NDArray, second: NDArray, costs: NDArray
) -> NDArray[np.bool_]:
    """Choose the nodes with the highest total gain, less the costs of the pairs that are parted."""
    nodes = np.arange(len(gains))
    source, sink = len(gains), len(gains) + 1
    tails = np.concatenate([first, second, np.where(gains > 0, source, nodes)])
    heads = np.concatenate([second, first, np.where(gains > 0, nodes, sink)])
    capacities = np.rint(_UNIT * np.concatenate([costs, costs, np.abs(gains)]))
    entries = capacities.astype(np.int32), (tails.astype(np.int32), heads.astype(np.int32))
    graph = sparse.csr_array(entries, shape=(sink + 1, sink + 1))
    residual = (graph - maximum_flow(graph, source, sink).flow) > 0
    return np.isin(nodes, breadth_first_order(residual, source, return_predecessors=False))
