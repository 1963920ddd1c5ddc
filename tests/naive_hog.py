"""Slow and plain versions of HOG, the nearest word and the chi-squared kernel."""

import numpy as np


def hog(patch):
    """Describe one square patch, a pixel and a cell at a time."""
    patch = np.asarray(patch, float)
    size = len(patch)
    cell = int(size / 6 + 0.5)
    votes = np.zeros((6, 6, 18))
    for y in range(1, size - 1):
        for x in range(1, size - 1):
            dx, dy = patch[y, x + 1] - patch[y, x - 1], patch[y + 1, x] - patch[y - 1, x]
            degrees = np.degrees(np.arctan2(dy, dx))
            # A vertical gradient lies midway between two directions and takes the lower.
            orientation = int(np.ceil(round(degrees / 20 - 0.5, 9))) % 18
            down, across = (y + 0.5) / cell - 0.5, (x + 0.5) / cell - 0.5
            for cy in int(np.floor(down)), int(np.floor(down)) + 1:
                for cx in int(np.floor(across)), int(np.floor(across)) + 1:
                    if 0 <= cy < 6 and 0 <= cx < 6:
                        share = (1 - abs(down - cy)) * (1 - abs(across - cx))
                        votes[cy, cx, orientation] += share * np.hypot(dx, dy)
    unsigned = votes[..., :9] + votes[..., 9:]
    out = np.zeros((4, 4, 32))
    for cy, cx in np.ndindex(4, 4):
        for block, (top, left) in enumerate(np.ndindex(2, 2)):
            around = unsigned[cy + top : cy + top + 2, cx + left : cx + left + 2]
            norm = np.sqrt((around**2).sum() + 1e-4)
            clipped = np.minimum(unsigned[cy + 1, cx + 1] / norm, 0.2)
            out[cy, cx, :18] += np.minimum(votes[cy + 1, cx + 1] / norm, 0.2) / 2
            out[cy, cx, 18:27] += clipped / 2
            out[cy, cx, 27 + block] = clipped.sum() / np.sqrt(18)
    return out.ravel()


def patch(image, top, left, size, padding):
    """Cut out a patch that may reach beyond the image."""

    def mirrored(i, side):
        while side > 1 and not 0 <= i < side:
            i = -i if i < 0 else 2 * (side - 1) - i
        return i if side > 1 else 0

    out = np.zeros((size, size))
    for y, x in np.ndindex(size, size):
        row, column = mirrored(top + y, image.shape[0]), mirrored(left + x, image.shape[1])
        if padding == "reflect" or (row, column) == (top + y, left + x):
            out[y, x] = image[row, column]
    return out


def nearest(descriptors, centres):
    centres = np.asarray(centres, float)
    return np.array([((centres - row) ** 2).sum(axis=1).argmin() for row in descriptors])


def chi2_kernel(x, y, gamma):
    return sum(2 * a * b / (a + b) * (a * b) ** ((gamma - 1) / 2) for a, b in zip(x, y) if a and b)
