"""The Gram matrix of sparse features: the inner product of each image with every other."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base import simd as v
from lattice_core._base.jit import kernel
from lattice_core.extraction.gradients import aligned
from lattice_core.parallel import imap

_LANES = 64  # images that are compared with another one at once
_CHUNK = 8_000_000  # features that are loaded at once, at eight bytes each

#: The columns of an image's features that are not zero, and their values.
SparseRow = tuple[NDArray[np.int32], NDArray[np.float32]]


class _Chunk(NamedTuple):
    """Consecutive rows, in compressed sparse row form."""

    first: int
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]


def gram_matrix(
    load: Callable[[int], SparseRow], rows: Sequence[int], width: int, threads: int | None
) -> NDArray[np.float32]:
    """Return the inner products of ``load(row)`` for some rows, in bounded memory besides.

    The time is that of the pairs times one image's features, however many columns there are.
    """
    gram = np.zeros((len(rows), len(rows)), np.float32)

    def multiply(job: tuple[_Chunk, int, _Chunk]) -> None:
        _multiply(*job, width, gram)

    def jobs() -> Iterator[tuple[_Chunk, int, _Chunk]]:
        for left in _chunks(load, rows, 0):
            count = len(left.starts) - 1
            for right in chain([left], _chunks(load, rows, left.first + count)):
                yield from ((left, start, right) for start in range(0, count, _LANES))

    list(imap(multiply, jobs(), threads, "comparing images"))
    return gram


def _chunks(load: Callable[[int], SparseRow], rows: Sequence[int], first: int) -> Iterator[_Chunk]:
    while first < len(rows):
        loaded: list[SparseRow] = []
        starts = [0]
        while starts[-1] < _CHUNK and first + len(loaded) < len(rows):
            loaded.append(load(rows[first + len(loaded)]))
            starts.append(starts[-1] + len(loaded[-1][0]))
        yield _Chunk(first, np.array(starts), *map(np.concatenate, zip(*loaded)))
        first += len(loaded)


@kernel
def _multiply(left: _Chunk, start: int, right: _Chunk, width: int, gram: NDArray) -> None:
    """Compare up to `_LANES` images of a chunk, from ``start`` on, with later ones of another.

    The few become a dense block, with a row for each column that they use and a lane for each.
    Every feature of another image then takes one multiplication of vectors.
    """
    lanes = min(_LANES, len(left.starts) - 1 - start)
    row_of_column, used = np.zeros(width, np.uint32), 1  # the row 0 stays zero
    for column in left.columns[left.starts[start] : left.starts[start + lanes]]:
        if row_of_column[column] == 0:
            row_of_column[column] = used
            used += 1
    block = aligned(used * _LANES, np.float32)
    block[:] = 0
    for lane in range(lanes):
        for n in range(left.starts[start + lane], left.starts[start + lane + 1]):
            block[row_of_column[left.columns[n]] * _LANES + lane] = left.values[n]

    top, products = left.first + start, np.empty(_LANES, np.float32)
    for other in range(max(top - right.first, 0), len(right.starts) - 1):
        total = v.load64(block, 0)
        for n in range(np.uint64(right.starts[other]), np.uint64(right.starts[other + 1])):
            row = row_of_column[np.uint32(right.columns[n])]
            total = total + v.load64(block, row * _LANES) * right.values[n]
        v.store(products, 0, total)
        for lane in range(lanes):
            gram[top + lane, right.first + other] = products[lane]
            gram[right.first + other, top + lane] = products[lane]
