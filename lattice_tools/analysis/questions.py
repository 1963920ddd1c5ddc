"""The measurements behind the seven questions of the lattice paper (its section 3)."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import KMeans

from lattice_core.hashing import BinTable
from lattice_core.images import ImageLike, resize
from lattice_core.lattice import ImageLattice
from lattice_core.selection import discriminativity, ranked

from ..rates import Estimate


def emptiness(table: BinTable) -> dict[str, Any]:
    """Count the patches, their bins, and the percentage of bins that hold a single one."""
    return {"patches": table.total, "bins": len(table), "once": 100 * np.mean(table.counts == 1)}


def spread(vectors: NDArray, labels: NDArray) -> NDArray[np.float64]:
    """Return the root of each cluster's total variance, or NaN for one with a single member."""
    sizes, count = np.bincount(labels), len(labels)
    members = csr_array((np.ones(count, np.float32), (labels, np.arange(count))))
    sums = members @ vectors
    energies = members @ np.einsum("ij,ij->i", vectors, vectors)
    scatter = energies - np.einsum("ij,ij->i", sums, sums) / np.maximum(sizes, 1)
    return np.sqrt(np.maximum(scatter, 0) / np.where(sizes > 1, sizes - 1, np.nan))


def compactness(lattice: Any, vectors: NDArray, centres: Sequence[int]) -> dict[str, Any]:
    """Compare the `spread` of a lattice's bins with that of k-means clusters of the same vectors.

    k-means is fitted to at most 300,000 of them, and only where that gives 15 for each centre.
    """
    bins = np.unique(lattice.encode(vectors), axis=0, return_inverse=True)[1].ravel()
    shared = np.bincount(bins)[bins] > 1
    fitted_to = vectors[:: max(1, len(vectors) // 150_000)]
    methods = {}
    for k in centres:
        if 15 * k <= len(fitted_to):
            kmeans = KMeans(k, init="random", n_init=1, max_iter=10, random_state=0)
            methods[f"k-means, {k:,}"] = kmeans.fit(fitted_to).predict(vectors)
    rows = {}
    for name, labels in (methods | {"lattice": bins}).items():
        sigma = spread(vectors, labels)
        same = spread(vectors[shared], labels[shared])[labels[shared]] if shared.any() else np.nan
        rows[name] = {
            "over clusters": np.nanmean(sigma),
            "over patches": np.nanmean(sigma[labels]),
            "over the same patches": np.mean(np.nan_to_num(same)),
        }
    return {"rows": rows, "patches": len(vectors), "shared": shared.mean()}


def frequencies(train: BinTable, test: BinTable) -> dict[str, Any]:
    """Rank the training bins by count, and add up the share of both tables that they cover."""
    order = np.argsort(-train.counts, kind="stable")
    steps = np.geomspace(1, len(order), 90).round().astype(int)
    ranks = np.unique([*steps, min(10_000, len(order))])
    shown = np.array([1, *5 * 10 ** np.arange(7)])
    shown = shown[shown <= len(order)]
    covered = train.counts[order].cumsum() / train.total
    return {
        "ranks": ranks,
        "counts": train.counts[order[ranks - 1]],
        "train": covered[ranks - 1],
        "test": test[train.keys][order].cumsum()[ranks - 1] / test.total,
        "top 10,000": covered[:10_000][-1],
        "shown": shown,
        "keys": train.keys[order[shown - 1]],
    }


def thinned(table: BinTable, patches: int) -> BinTable:
    """Drop patches at random, until about ``patches`` are left. A smaller table stays whole."""
    counts = np.random.default_rng(0).binomial(table.counts, min(patches / table.total, 1))
    return BinTable(table.lattice, table.keys[counts > 0], counts[counts > 0])


def similarity(pairs: Mapping[str, tuple[BinTable, BinTable]]) -> dict[str, Any]:
    """Count bins by their discriminativity in each pair of tables, all `thinned` to one size."""
    size = min(table.total for pair in pairs.values() for table in pair)
    ratios = [discriminativity(thinned(a, size), thinned(b, size)) for a, b in pairs.values()]
    rows = {
        name: {
            "histogram": np.histogram(np.log2(r.values), np.arange(-10.5, 11))[0],
            "below 0.1": np.sum(_above(1 / r.values, 10)),
            "above 10": np.sum(_above(r.values, 10)),
            "above 20": np.sum(_above(r.values, 20)),
        }
        for name, r in zip(pairs, ratios)
    }
    return {"rows": rows, "patches": size}


def _above(ratios: NDArray, limit: float) -> NDArray[np.bool_]:
    """Many bins lie on the limit itself. Noise in the totals must not tip them over."""
    return ratios > 1.005 * limit


def best_bins(target: BinTable, background: BinTable, count: int) -> BinTable:
    """Return the ``count`` most discriminative bins with their ratios, the best first."""
    ratios = discriminativity(target, background)
    return ratios.subset(ranked(ratios, count))


def on_masks(
    lattice: ImageLattice,
    choices: Mapping[str, BinTable],
    images: Sequence[ImageLike],
    masks: Sequence[NDArray[np.bool_]],
) -> dict[str, dict[str, list[float] | None]]:
    """Return the percentage of patches centred on the object: of all, and of each choice of bins.

    As a control, each image is also given the mask of another, stretched to fit. A percentage
    comes with its 95% bootstrap interval over the images, and is None if there is no such patch.
    """
    tallies: dict[str, list[list[int]]] = {name: [] for name in [*choices, "all patches"]}
    for place, (image, mask) in enumerate(zip(images, masks, strict=True)):
        other = masks[(place + len(masks) // 2) % len(masks)]
        stretched = resize(other.astype(np.float32), mask.shape, "bilinear") > 0.5
        keys, patches = lattice.quantize(image), lattice.patches(mask.shape)
        rows, columns = (patches[:, axis] + patches[:, 2] // 2 for axis in (0, 1))
        on_own, on_other = mask[rows, columns], stretched[rows, columns]
        members = [bins.rows(keys) >= 0 for bins in choices.values()]
        for name, member in zip(tallies, [*members, np.ones(len(keys), bool)]):
            counted = member, member & on_own, member & on_other
            tallies[name].append([int(np.count_nonzero(x)) for x in counted])
    shares = {}
    for name, tally in tallies.items():
        total, own, others = np.transpose(tally)
        shares[name] = {"own mask": _pooled(own, total), "another's mask": _pooled(others, total)}
    return shares


def _pooled(hits: NDArray, totals: NDArray, draws: int = 2000) -> list[float] | None:
    """Return all images' hits in per cent of their totals, and the ends of its 95% interval."""
    hits, totals = hits[totals > 0], totals[totals > 0]
    if len(totals) == 0:
        return None
    drawn = np.random.default_rng(0).integers(len(totals), size=(draws, len(totals)))
    resampled = 100 * hits[drawn].sum(axis=1) / totals[drawn].sum(axis=1)
    estimate = Estimate(100 * hits.sum() / totals.sum(), resampled)
    return [estimate.value, estimate.low, estimate.high]


def winners(
    target: BinTable, background: BinTable, keys: Iterable[NDArray], count: int = 8
) -> dict[str, Any]:
    """Return the most discriminative bins, and how many of the images' ``keys`` contain each."""
    top = best_bins(target, background, count)
    found = [np.isin(range(len(top)), top.rows(image)) for image in keys]
    return {"keys": top.keys, "r": top.values, "images": np.sum(found, axis=0), "of": len(found)}


def overlap(tables: Mapping[str, BinTable], patches: int = 100_000) -> dict[str, float]:
    """Return the share of patches that each two tables have in common.

    All are `thinned` to ``patches``, or to the size of the smallest if that is less.
    """
    size = min(patches, *(table.total for table in tables.values()))
    small = {name: thinned(table, size) for name, table in tables.items()}
    return {
        f"{a} and {b}": np.minimum(p.counts / p.total, q[p.keys] / q.total).sum()
        for (a, p), (b, q) in combinations(small.items(), 2)
    }
