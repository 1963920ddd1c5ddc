"""Linear SVMs for far more words than images, solved on the images' inner products."""

from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

_BLOCK_BYTES = 64 << 20


class SpilledRows:
    """A float32 matrix that waits in a file, and comes into memory a block of rows at a time."""

    def __init__(self, rows: Iterable[NDArray[np.float32]], file: IO[bytes]) -> None:
        self.file = file
        self.count = self.width = 0
        for row in rows:
            file.write(row.tobytes())
            self.count += 1
            self.width = row.size

    def blocks(self, first: int = 0) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        """Yield the rows from ``first`` on, each block with its place in the matrix."""
        row_bytes = 4 * self.width
        step = max(_BLOCK_BYTES // (2 * row_bytes), 1)
        for start in range(first, self.count, step):
            self.file.seek(start * row_bytes)
            block = np.frombuffer(self.file.read(step * row_bytes), np.float32)
            yield slice(start, start + step), block.reshape(-1, self.width).astype(np.float64)

    def inner_products(self) -> NDArray[np.float64]:
        """Return the inner product of every pair of rows."""
        products = np.empty((self.count, self.count))
        for these, left in self.blocks():
            for those, right in self.blocks(these.start):
                products[these, those] = left @ right.T
                products[those, these] = products[these, those].T
        return products

    def weighted_sums(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return ``weights @ matrix``."""
        return np.asarray(sum(weights[:, these] @ block for these, block in self.blocks()))


def linear_svms(
    rows: Iterable[NDArray[np.float32]], targets: Sequence[NDArray[np.bool_]], penalty: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the weights and the intercept of one SVM a target, holding few rows in memory."""
    with TemporaryFile() as file:
        features = SpilledRows(rows, file)
        products = features.inner_products()
        duals = np.zeros((len(targets), features.count))
        intercepts = np.zeros(len(targets), np.float32)
        for index, target in enumerate(targets):
            svm = SVC(C=penalty, kernel="precomputed", class_weight="balanced")
            svm.fit(products, target)
            duals[index, svm.support_] = svm.dual_coef_[0]
            intercepts[index] = svm.intercept_[0]
        return features.weighted_sums(duals).astype(np.float32), intercepts
