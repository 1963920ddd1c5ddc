"""The lattice: its settings, its sampling grid, and the way from an image to keys and counts."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from operator import length_hint
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import extraction
from .extraction import ORIENTATIONS
from .hashing import BinTable
from .images import ImageLike, as_grey
from .parallel import imap

PAPER_SIZES = (16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 76, 88, 104)
MAX_SIZE = 1024
_TILE = 224  # patches along a tile's side: few enough that its sums and keys stay in the cache
_STEEPEST = 361  # 255 * sqrt(2), the largest gradient magnitude


class Block(NamedTuple):
    """The keys, shaped (row, column, word), of a rectangle of the patches of one size."""

    size: int
    rows: range
    columns: range
    keys: NDArray[np.uint64]


@dataclass(frozen=True)
class Lattice:
    """Frozen settings for dense descriptors and their quantization (sections 2.1 and 2.2).

    Parameters
    ----------
    cells : {4, 2}
        Cells along a patch's side: 128 or 32 dimensions.
    sizes : sequence of int
        Patch sides in pixels: increasing multiples of ``cells``, at most 1024.
    stride : int
        The distance between patches of 16 pixels. It grows with the patch: a patch of side ``s``
        moves by ``stride * max(s // 16, 1)`` pixels.
    homogeneity : float
        A patch gets the zero descriptor when no element exceeds this many grey levels per pixel
        of its cell.
    n_levels : {4, 3, 2}
        Levels per dimension.
    thresholds : sequence of float, optional
        The ``n_levels - 1`` increasing values, between 0 and 1, at which a new level starts.
        By default they are evenly spaced.
    """

    cells: int = 4
    sizes: tuple[int, ...] = PAPER_SIZES
    stride: int = 1
    homogeneity: float = 4.0
    n_levels: int = 4
    thresholds: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        def settle(name: str, valid: Any, kind: Any, rule: str) -> None:
            if not valid:
                raise ValueError(f"{name} must be {rule}, not {getattr(self, name)!r}")
            object.__setattr__(self, name, kind(getattr(self, name)))

        def increasing(values: Any, kind: type, high: float) -> bool:
            if np.ndim(values) != 1 or not all(isinstance(x, kind) for x in values):
                return False
            return len(values) > 0 and bool(np.all(np.diff([0, *values, high]) > 0))

        settle("cells", self.cells in (2, 4), int, "2 or 4")
        settle("n_levels", self.n_levels in (2, 3, 4), int, "2, 3 or 4")
        valid = increasing([self.stride], Integral, MAX_SIZE + 1)
        settle("stride", valid, int, f"a whole number from 1 to {MAX_SIZE}")
        valid = isinstance(self.homogeneity, Real) and 0 <= self.homogeneity < np.inf
        settle("homogeneity", valid, float, "a finite number from 0 up")
        valid = increasing(self.sizes, Integral, MAX_SIZE + 1)
        valid = valid and not any(size % self.cells for size in self.sizes)
        rule = f"increasing multiples of {self.cells} up to {MAX_SIZE}"
        settle("sizes", valid, lambda sizes: tuple(map(int, sizes)), rule)
        if self.thresholds is not None:
            count = self.n_levels - 1
            valid = increasing(self.thresholds, Real, 1) and len(self.thresholds) == count
            rule = f"{count} increasing numbers between 0 and 1"
            settle("thresholds", valid, lambda edges: tuple(map(float, edges)), rule)

    @property
    def dimensions(self) -> int:
        """The length of a descriptor."""
        return self.cells**2 * ORIENTATIONS

    @property
    def key_words(self) -> int:
        """The number of 64-bit words in a key."""
        return self.dimensions // 32

    def grid(self, shape: tuple[int, ...]) -> list[tuple[int, range, range]]:
        """Return (size, rows, columns) of the top left corners, for each size that fits."""
        height, width = shape[:2]
        if min(height, width) <= self.sizes[0]:
            least = self.sizes[0] + 1
            raise ValueError(
                f"an image {width} wide and {height} high is too small for any patch: "
                f"it must be at least {least} x {least}"
            )
        steps = {size: self.stride * max(size // 16, 1) for size in self.sizes}
        return [
            (size, range(0, height - size, step), range(0, width - size, step))
            for size, step in steps.items()
            if size < min(height, width)
        ]

    def patches(self, shape: tuple[int, ...]) -> NDArray[np.int64]:
        """Return (row, column, size) of every patch, ordered by size, row and column."""
        grids = (np.meshgrid(r, c, size, indexing="ij") for size, r, c in self.grid(shape))
        return np.concatenate([np.stack(grid, axis=-1).reshape(-1, 3) for grid in grids])

    def sample(self, shape: tuple[int, ...], count: int, seed: Any = 0) -> NDArray[np.int64]:
        """Return ``count`` rows of `patches` drawn without replacement, or all if fewer."""
        grid = np.array([(size, len(r), len(c), r.step) for size, r, c in self.grid(shape)])
        starts = np.cumsum([0, *(grid[:, 1] * grid[:, 2])])
        rng = np.random.default_rng(seed)
        picks = np.sort(rng.choice(starts[-1], min(count, starts[-1]), replace=False))
        which = np.searchsorted(starts, picks, side="right") - 1
        size, _, columns, step = grid[which].T
        row, column = np.divmod(picks - starts[which], columns)
        return np.stack([row * step, column * step, size], axis=1)

    def describe(self, image: ImageLike, patches: ArrayLike) -> NDArray[np.float32]:
        """Return the descriptors of the given (row, column, size) patches, one a row.

        Elements are ordered by cell row, cell column and orientation. A descriptor has unit
        length, or is zero if its patch is homogeneous.
        """
        grey, boxes = self._grey(image), np.asarray(patches)
        if boxes.ndim != 2 or boxes.shape[1] != 3 or boxes.dtype.kind not in "iu":
            raise ValueError("patches must be an (n, 3) array of whole numbers: row, column, size")
        out = np.empty((len(boxes), self.dimensions), np.float32)
        if len(boxes) == 0:
            return out
        boxes = boxes.astype(np.int64, order="C")
        corners, sizes = boxes[:, :2], boxes[:, 2:]
        if np.any((sizes < 1) | (sizes > self.sizes[-1]) | (sizes % self.cells != 0)):
            raise ValueError(
                f"patch sizes must be multiples of {self.cells} up to {self.sizes[-1]}"
            )
        if np.any((corners < 0) | (corners > grey.shape - sizes)):
            raise ValueError(f"every patch must lie inside the image, of shape {grey.shape}")
        origin = corners.min(axis=0)
        corners -= origin
        sums = extraction.integral_image(grey, *origin, *(corners + sizes).max(axis=0), self._unit)
        extraction.describe(sums, boxes, self.cells, self.homogeneity * self._unit, out)
        return out

    def quantize(self, image: ImageLike) -> NDArray[np.uint64]:
        """Return the packed key of every patch, one a row, in the order of `patches`.

        The result takes up to 150 bytes a pixel. `blocks` and `count` work in bounded memory.
        """
        grey = self._grey(image)
        grid = self.grid(grey.shape)
        ends = np.cumsum([len(rows) * len(columns) for _, rows, columns in grid])
        keys = np.empty((ends[-1], self.key_words), np.uint64)
        planes = {
            size: part.reshape(len(rows), len(columns), -1)
            for (size, rows, columns), part in zip(grid, np.split(keys, ends[:-1]))
        }
        for _ in self._blocks(grey, planes):
            pass
        return keys

    def blocks(self, image: ImageLike) -> Iterator[Block]:
        """Yield the keys of all patches piece by piece, in bounded memory."""
        return self._blocks(self._grey(image))

    def round(self, descriptors: ArrayLike) -> NDArray[np.uint8]:
        """Return the level of each element of descriptors, such as those of `describe`."""
        values = np.asarray(descriptors, np.float32)
        if self.thresholds is None:
            return np.minimum(self.n_levels * values, self.n_levels - 1).astype(np.uint8)
        return np.digitize(values, np.array(self.thresholds, np.float32)).astype(np.uint8)

    def encode(self, descriptors: ArrayLike) -> NDArray[np.uint64]:
        """Return the key of each descriptor: `round`, then `pack`."""
        return self.pack(self.round(descriptors))

    def levels(self, keys: ArrayLike) -> NDArray[np.uint8]:
        """Unpack keys into one level per descriptor element."""
        packed = self.check_keys(keys)
        pairs: NDArray = packed.view(np.uint8)[..., None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3
        by_cell = pairs.reshape(-1, ORIENTATIONS, self.cells**2).transpose(0, 2, 1)
        return by_cell.reshape(*packed.shape[:-1], self.dimensions)

    def pack(self, levels: ArrayLike) -> NDArray[np.uint64]:
        """Pack levels into keys: the inverse of `levels`."""
        given = np.asarray(levels)
        if given.shape[-1:] != (self.dimensions,) or not np.isin(given, range(self.n_levels)).all():
            raise ValueError(
                f"levels must be {self.dimensions} numbers from 0 to {self.n_levels - 1}"
            )
        by_bin = given.astype(np.uint8).reshape(-1, self.cells**2, ORIENTATIONS).transpose(0, 2, 1)
        pairs = by_bin.reshape(*given.shape[:-1], self.dimensions // 4, 4)
        return (pairs @ np.array([1, 4, 16, 64], np.uint8)).view(np.uint64)

    def check_keys(self, keys: ArrayLike) -> NDArray[np.uint64]:
        """Return keys as a contiguous array, or raise if they are not this lattice's kind."""
        packed = np.ascontiguousarray(keys)
        if packed.dtype != np.uint64 or packed.shape[-1] != self.key_words:
            raise ValueError(
                f"keys of a {self.cells}x{self.cells} lattice are uint64 of shape "
                f"(n, {self.key_words}), not {packed.dtype} of shape {packed.shape}"
            )
        return packed

    def histogram(self, image: ImageLike, mask: ArrayLike | None = None) -> BinTable:
        """Count the patches of one image; with a mask, those whose centre pixel is true in it."""
        grey = self._grey(image)
        inside = None if mask is None else np.asarray(mask)
        if inside is not None and (inside.shape != grey.shape or inside.dtype != bool):
            raise ValueError(
                f"a mask must be a boolean array of its image's shape {grey.shape}, "
                f"not {inside.dtype} of shape {inside.shape}"
            )
        expected = min(grey.size, 2**19) // self.stride**2  # about one bin a pixel
        table = BinTable(self, reserve=expected)
        for size, rows, columns, keys in self._blocks(grey):
            if inside is not None:
                centres = (slice(r.start, r.stop, r.step) for r in (rows, columns))
                keys = keys[inside[size // 2 :, size // 2 :][tuple(centres)]]
            table.add(keys)
        return table

    def count(
        self,
        images: Iterable[ImageLike],
        masks: Iterable[ArrayLike | None] | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> BinTable:
        """Count the patches of many images into one table (section 2.3).

        Parameters
        ----------
        images : iterable of paths or arrays
        masks : iterable of boolean arrays, optional
            One for each image. Only patches whose centre pixel is true are counted.
        threads : int, optional
            By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
        scheduler : str, optional
            The address of a Dask scheduler to count on.
        """
        if isinstance(images, str | PathLike) or getattr(images, "ndim", 0) == 2:
            raise ValueError("count takes a list of images: put a single image in brackets")
        if scheduler is not None:
            from . import cluster

            return cluster.count(self, images, masks, scheduler)
        if isinstance(images, Sized) and isinstance(masks, Sized) and len(images) != len(masks):
            raise ValueError(f"there are {len(images)} images but {len(masks)} masks")
        pairs = ((x, None) for x in images) if masks is None else zip(images, masks, strict=True)
        table, total = BinTable(self), length_hint(images)
        for part in imap(lambda pair: self.histogram(*pair), pairs, threads, "counting", total):
            if len(table) == 0:  # growing stalls every thread, so guess the final size
                table = BinTable(self, reserve=min(len(part) * total // 2, 2**23))
            table += part
        return table

    def state(self) -> dict[str, Any]:
        """Return the settings, for `lattice_core.save`."""
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Lattice":
        """Rebuild from `state`."""
        return cls(**state)

    @property
    def _unit(self) -> float:
        """The fixed-point unit: 1024, or less if the largest cell could then overflow 31 bits."""
        room = 2**31 // (_STEEPEST * (self.sizes[-1] // self.cells) ** 2)
        return float(min(1024, 1 << room.bit_length() - 1))

    def _grey(self, image: ImageLike) -> NDArray[np.float32]:
        grey = as_grey(image)
        try:
            self.grid(grey.shape)
        except ValueError as error:
            if isinstance(image, str | PathLike):
                raise ValueError(f"{image}: {error}") from None
            raise
        return grey

    def _blocks(self, grey: NDArray, planes: dict[int, NDArray] | None = None) -> Iterator[Block]:
        """Work tile by tile, writing into ``planes[size]`` if given and else into new arrays."""
        fill = extraction.key_kernel(self.cells, self.thresholds is None)
        edges = tuple(np.array([*(self.thresholds or ()), 2, 2, 2][:3], np.float32))
        word = np.uint32 if self.cells == 4 else np.uint8
        grid, unit = self.grid(grey.shape), self._unit
        height, width = grey.shape
        tile = _TILE * min(grid[0][1].step, 3)
        for top in range(0, height - self.sizes[0], tile):
            for left in range(0, width - self.sizes[0], tile):
                reach = tile + self.sizes[-1]
                window = min(reach, height - top), min(reach, width - left)
                sums = extraction.integral_image(grey, top, left, *window, unit)
                for size, all_rows, all_columns in grid:
                    step = all_rows.step
                    ys, xs = (slice(-(-at // step), -(-(at + tile) // step)) for at in (top, left))
                    rows, columns = all_rows[ys], all_columns[xs]
                    if not rows or not columns:
                        continue
                    shape = len(rows), len(columns), self.key_words
                    keys = planes[size][ys, xs] if planes else np.empty(shape, np.uint64)
                    where = rows[0] - top, columns[0] - left, size // self.cells, step
                    fill(
                        sums, *where, self.homogeneity * unit, self.n_levels, edges, keys.view(word)
                    )
                    yield Block(size, rows, columns, keys)
