"""Likelihood maps by plain loops over patches, pixels and dictionaries."""

import math
from collections import Counter

import numpy as np


def named_patches(lattice, image):
    """Yield (row, column, size, key) for every patch."""
    for box, key in zip(lattice.patches(image.shape).tolist(), lattice.quantize(image)):
        yield *box, key.tobytes()


def paper_map(lattice, inside, outside, image, smoothing=1.0):
    own, rest = (
        Counter(key for picture in pictures for *_, key in named_patches(lattice, picture))
        for pictures in (inside, outside)
    )
    scale, out = rest.total() / own.total(), np.zeros(image.shape)
    for row, column, size, key in named_patches(lattice, image):
        if key in own or key in rest:
            ratio = (own[key] + smoothing) / (rest[key] + smoothing) * scale
            out[row : row + size, column : column + size] += math.log(ratio)
    return out


def mean_gradient(image):
    dx, dy = np.zeros((2, *image.shape))
    dx[:, 1:-1] = image[:, 2:] - image[:, :-2]
    dy[1:-1] = image[2:] - image[:-2]
    length = np.hypot(dx, dy)
    rows, columns = (range(0, side, 8) for side in image.shape)
    return np.array([[length[y : y + 8, x : x + 8].mean() for x in columns] for y in rows])


def words(lattice, image, contrasts):
    """Yield each patch's square, its share of a square, and its two words."""
    for row, column, size, key in named_patches(lattice, image):
        square = (row + size // 2) // 8, (column + size // 2) // 8
        band = int(contrasts[square] >= 15) + int(contrasts[square] >= 30)
        step = lattice.stride * max(size // 16, 1)
        yield square, step**2 / 64, ((size, key), (size, key, band))


def evidence(lattice, inside, outside, image, contrast, floor=0.5):
    own, rest = Counter(), Counter()
    for seen, pictures in (own, inside), (rest, outside):
        for picture in pictures:
            seen.update({w for *_, two in words(lattice, picture, contrast(picture)) for w in two})
    fewer, contrasts = min(len(inside), len(outside)), contrast(image)
    out = np.zeros(contrasts.shape)
    for square, area, two in words(lattice, image, contrasts):
        for word in two:
            ratio = (fewer * own[word] / len(inside) + 1) / (fewer * rest[word] / len(outside) + 1)
            out[square] += area * max(math.log(ratio) - floor, 0) / len(lattice.sizes)
    return out


def bilateral(values, guide, sigma):
    """The exact filter, with the 0.05 that damps lone squares and no fading."""
    ys, xs = np.indices(values.shape)
    out = np.empty(values.shape)
    for y, x in np.ndindex(values.shape):
        near = np.exp(-((ys - y) ** 2 + (xs - x) ** 2) / (2 * sigma**2)) / (2 * np.pi * sigma**2)
        weights = near * np.exp(-0.5 * (6 * (guide - guide[y, x])) ** 2)
        out[y, x] = np.sum(weights * values) / (weights.sum() + 0.05)
    return out
