"""Blending, one pixel at a time."""

import numpy as np


def blend(shape, tiles, corners, window):
    total, weight = np.zeros((2, *shape))
    for tile, (top, left) in zip(tiles, corners):
        for (y, x), value in np.ndenumerate(tile):
            if 0 <= top + y < shape[0] and 0 <= left + x < shape[1]:
                total[top + y, left + x] += window[y, x] * value
                weight[top + y, left + x] += window[y, x]
    return np.divide(total, weight, out=np.zeros(shape), where=weight > 0)


def blend_gradients(shape, tiles, corners, reach):
    size = tiles.shape[1]
    window = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 4
    between = (window[1:] + window[:-1]) / 2
    down = blend(shape, np.diff(tiles, axis=1), corners, np.outer(between, window))[:-1]
    right = blend(shape, np.diff(tiles, axis=2), corners, np.outer(window, between))[:, :-1]
    count = shape[0] * shape[1]
    pixels = np.eye(count).reshape(*shape, count)
    steps = [np.diff(pixels, axis=axis).reshape(-1, count) for axis in (0, 1)]
    equations = np.vstack([*steps, np.eye(count) / reach])
    wanted = np.concatenate([down, right, np.zeros(count)], axis=None)
    return np.linalg.lstsq(equations, wanted)[0].reshape(shape)
