"""Turning, shrinking and blurring thumbnails.

A transform is a 3 x 3 matrix that acts on (x, y, 1). A picture's top left corner is (0, 0), so its
first pixel has its centre at (0.5, 0.5).
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lattice_core._base.jit import kernel
from lattice_core.images.resampling import resize, zoomed_shape


def scaling(source: Sequence[int], target: Sequence[int]) -> NDArray[np.float64]:
    """Return the transform that stretches a picture of one shape to another."""
    return np.diag([target[1] / source[1], target[0] / source[0], 1])


def turning(shape: Sequence[int], degrees: float) -> NDArray[np.float64]:
    """Return the transform that turns a picture of this shape clockwise about its middle."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y = shape[1] / 2, shape[0] / 2
    return np.array(
        [[cos, -sin, x - cos * x + sin * y], [sin, cos, y - sin * x - cos * y], [0, 0, 1]]
    )


def corners(shape: Sequence[int], transform: NDArray) -> NDArray[np.float64]:
    """Return the (x, y) to which a transform takes a picture's corners, from the top left round."""
    height, width = shape[:2]
    return (
        np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) @ transform[:2].T
    )


def zoom_of(transform: NDArray) -> float:
    """Return the factor by which a transform enlarges lengths, on average."""
    return math.sqrt(abs(transform[0, 0] * transform[1, 1] - transform[0, 1] * transform[1, 0]))


def displacement(source: Sequence[int], target: Sequence[int], transform: NDArray) -> float:
    """Return how far any corner of one shape lands from the other's, as a share of the sides."""
    moved = corners(source, scaling(target, (1, 1)) @ transform)
    return float(np.minimum(abs(moved), abs(moved - 1)).max())


def shrunk(picture: NDArray, zoom: float) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Return a picture at another size, and the transform from that back to the picture."""
    shape = zoomed_shape(picture.shape, zoom)
    small = picture.astype(np.float32, order="C")
    if shape != picture.shape:
        small = resize(small, shape, "bicubic")
    return small, scaling(shape, picture.shape)


@kernel
def warped(picture: NDArray, to_picture: NDArray, shape: tuple[int, int]) -> NDArray:
    """Fill an array of ``shape`` from a picture, bilinearly. Its edges go on for ever."""
    height, width = picture.shape
    out = np.empty(shape, np.float32)
    (xx, xy, x0), (yx, yy, y0) = to_picture[0].astype(np.float32), to_picture[1].astype(np.float32)
    half, zero = np.float32(0.5), np.float32(0)
    right, bottom = np.float32(width - 1.001), np.float32(height - 1.001)
    for row in range(shape[0]):
        down = np.float32(row) + half
        for column in range(shape[1]):
            across = np.float32(column) + half
            x = min(max(xx * across + xy * down + x0 - half, zero), right)
            y = min(max(yx * across + yy * down + y0 - half, zero), bottom)
            left, top = np.uint32(x), np.uint32(y)
            dx, dy = x - np.float32(left), y - np.float32(top)
            upper = picture[top, left] + dx * (picture[top, left + 1] - picture[top, left])
            lower = picture[top + 1, left] + dx * (
                picture[top + 1, left + 1] - picture[top + 1, left]
            )
            out[row, column] = upper + dy * (lower - upper)
    return out


@kernel
def blurred(picture: NDArray, times: int) -> NDArray:
    """Blur by the weights (1, 2, 1) / 4, down and across. Each time adds a variance of a half."""
    height, width = picture.shape
    line = np.empty(width + 2, np.float32)
    for _ in range(times):
        out = np.empty((height, width), np.float32)
        for y in range(height):
            above, here, below = picture[max(y - 1, 0)], picture[y], picture[min(y + 1, height - 1)]
            for x in range(width):
                line[x + 1] = above[x] + here[x] + here[x] + below[x]
            line[0], line[width + 1] = line[1], line[width]
            for x in range(width):
                out[y, x] = (line[x] + line[x + 1] + line[x + 1] + line[x + 2]) * np.float32(1 / 16)
        picture = out
    return picture
