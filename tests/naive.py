"""Slow, obvious versions of the lattice kernels."""

import itertools

import numpy as np


def votes(image):
    image = np.asarray(image, float)
    dx, dy = np.zeros((2, *image.shape))
    dx[:, 1:-1] = image[:, 2:] - image[:, :-2]
    dy[1:-1] = image[2:] - image[:-2]
    direction = np.round(np.arctan2(dy, dx) / (np.pi / 4)) % 8
    return np.hypot(dx, dy)[..., None] * (direction[..., None] == np.arange(8))


def patches(lattice, shape):
    return [
        (row, column, size)
        for size in lattice.sizes
        for row in range(0, shape[0] - size, lattice.stride * max(size // 16, 1))
        for column in range(0, shape[1] - size, lattice.stride * max(size // 16, 1))
    ]


def describe(lattice, image, boxes):
    """Return descriptors, and for each how far it is from the homogeneity threshold."""
    planes, cells, descriptors, margins = votes(image), lattice.cells, [], []
    for row, column, size in boxes:
        side = size // cells
        patch = planes[row : row + size, column : column + size]
        sums = patch.reshape(cells, side, cells, side, 8).sum(axis=(1, 3)).ravel()
        margins.append(sums.max() / side**2 - lattice.homogeneity)
        descriptors.append(sums / np.linalg.norm(sums) if margins[-1] > 0 else 0 * sums)
    return np.array(descriptors), np.abs(margins)


def neighbours(levels, kinds, n_levels):
    """Return the set of neighbours of one bin, each a tuple of levels."""
    cells = int(np.sqrt(len(levels) // 8))
    grid, found = np.array(levels, int).reshape(cells, cells, 8), set()

    def offer(*changes):
        other = grid.copy()
        for place, change in changes:
            other[place] += change
        if other.min() >= 0 and other.max() < n_levels:
            found.add(tuple(other.ravel().tolist()))

    for i, j, o in itertools.product(range(cells), range(cells), range(8)):
        here = i, j, o
        for change in -1, 1:
            if "E" in kinds or "D" in kinds and grid[here]:
                offer((here, change))
            if "O" in kinds and grid[here]:
                offer((here, -1), ((i, j, (o + change) % 8), 1))
            for there in (i + change, j, o), (i, j + change, o):
                if "S" in kinds and grid[here] and min(there) >= 0 and max(there[:2]) < cells:
                    offer((here, -1), (there, 1))
    return found


def select_words(lattice, keys, scores, size, kinds):
    """Return a dict from levels to word id."""
    words, made = {}, 0
    for _, _, key in sorted((-s, k.tolist()[::-1], k) for s, k in zip(scores, keys)):
        seed = tuple(lattice.levels(key).tolist())
        if made < size and seed not in words:
            for member in {seed} | neighbours(seed, kinds, lattice.n_levels):
                words.setdefault(member, made)
            made += 1
    return words


def key(levels, channels, bits):
    """Return a key as one Python integer."""
    by_channel = [level for channel in range(channels) for level in levels[channel::channels]]
    return sum(int(level) << bits * place for place, level in enumerate(by_channel))


def colours(lattice, image, boxes):
    """Return the mean Y, Cb and Cr of each cell."""
    red, green, blue = np.moveaxis(image / 255, 2, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = np.dstack([luma, 0.5 + (blue - luma) / 1.772, 0.5 + (red - luma) / 1.402])
    cells, descriptors = lattice.cells, []
    for row, column, size in boxes:
        patch = planes[row : row + size, column : column + size, 0 if lattice.brightness else 1 :]
        side = size // cells
        descriptors.append(patch.reshape(cells, side, cells, side, -1).mean(axis=(1, 3)).ravel())
    return np.array(descriptors)
