"""What the lattices of images share: the way from an image to patches, keys and counts."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base.checks import whole_number
from .._base.memory import empty_keys
from ..extraction import Descriptor, Grid
from ..extraction.fused import Tile
from ..extraction.grid import Corners, centres, listed
from ..hashing import BinTable
from ..images import ImageLike, check_size, is_one_image
from ..keys import KeySpace
from ..runner import runner

MAX_SIZE = 1024
_TOLERANCE = 1e-3  # a mean of descriptors may stray this far outside 0 to 1 by rounding

KeyWriter = Callable[[Corners, NDArray[np.uint64]], None]


class Block(NamedTuple):
    """The keys of a rectangle of the patches of one size."""

    #: The patches' side in pixels.
    size: int
    #: The rows of their top left corners.
    rows: range
    #: The columns of their top left corners.
    columns: range
    #: Their keys, shaped (row, column, word).
    keys: NDArray[np.uint64]


class ImageLattice(KeySpace):
    """The methods of `Lattice` and `ColourLattice`.

    A subclass is a frozen dataclass with the fields ``cells``, ``sizes``, ``stride`` and
    ``n_levels``. It names its `descriptor` and its `layout`, and inherits the rest.
    """

    cells: int
    sizes: tuple[int, ...]
    stride: int
    n_levels: int

    @property
    @abstractmethod
    def descriptor(self) -> Descriptor:
        """What is measured in a patch."""

    @property
    def dimensions(self) -> int:
        """The length of a descriptor."""
        return self.layout.dimensions

    def read(self, image: ImageLike, max_side: int | None = None) -> NDArray:
        """Return the grey or colour picture that this lattice sees, or raise if no patch fits."""
        picture = self.descriptor.read(image, max_side)
        check_size(picture.shape, self.sizes[0] + 1, image)
        return picture

    def grid(self, shape: tuple[int, ...]) -> list[tuple[int, range, range]]:
        """Return (size, rows, columns) of the top left corners, for each size that fits."""
        return self._grid.corners(shape)

    def patches(self, shape: tuple[int, ...]) -> NDArray[np.int64]:
        """Return (row, column, size) of every patch, ordered by size, row and column."""
        return np.concatenate([listed(corners) for corners in self.grid(shape)])

    def sample(self, shape: tuple[int, ...], count: int, seed: Any = 0) -> NDArray[np.int64]:
        """Return ``count`` rows of `patches` drawn without replacement, or all if fewer."""
        return self._grid.sample(shape, count, seed)

    def describe(self, image: ImageLike, patches: ArrayLike) -> NDArray[np.float32]:
        """Return the descriptors of the given (row, column, size) patches, one a row.

        Elements are ordered by cell row, cell column, and orientation or colour channel.
        """
        picture, boxes = self.read(image), np.asarray(patches)
        if boxes.ndim != 2 or boxes.shape[1] != 3 or boxes.dtype.kind not in "iu":
            raise ValueError("patches must be an (n, 3) array of whole numbers: row, column, size")
        if len(boxes) == 0:
            return np.empty((0, self.dimensions), np.float32)
        boxes = boxes.astype(np.int64)
        corners, sizes, shape = boxes[:, :2], boxes[:, 2:], picture.shape[:2]
        if np.any((sizes < 1) | (sizes > self.sizes[-1]) | (sizes % self.cells != 0)):
            raise ValueError(
                f"patch sizes must be multiples of {self.cells} up to {self.sizes[-1]}"
            )
        if np.any((corners < 0) | (corners > shape - sizes)):
            raise ValueError(f"every patch must lie inside the image, of shape {shape}")
        return self.descriptor.describe(picture, boxes)

    def round(self, descriptors: ArrayLike) -> NDArray[np.uint8]:
        """Return the level of each element of descriptors, such as those of `describe`."""
        values = np.asarray(descriptors)
        if values.shape[-1:] != (self.dimensions,) or values.dtype.kind not in "biuf":
            raise ValueError(
                f"descriptors of this lattice are {self.dimensions} numbers each, "
                f"not {values.dtype} of shape {values.shape}"
            )
        low, high = values.min(initial=0), values.max(initial=0)
        if np.isnan(low):
            raise ValueError("descriptors must not hold NaN")
        if low < -_TOLERANCE or high > 1 + _TOLERANCE:
            raise ValueError(
                f"descriptors must run from 0 to 1, not from {low:g} to {high:g}; "
                "a VectorLattice takes any range"
            )
        return self._round(values.astype(np.float32, copy=False))

    def quantize(self, image: ImageLike) -> NDArray[np.uint64]:
        """Return the packed key of every patch, one a row, in the order of `patches`.

        The result takes up to 150 bytes a pixel. `blocks` and `count` work in bounded memory.
        """
        picture = self.read(image)
        grid = self.grid(picture.shape)
        ends = np.cumsum([len(rows) * len(columns) for _, rows, columns in grid])
        keys = empty_keys((ends[-1], self.key_words))
        planes = {
            size: part.reshape(len(rows), len(columns), -1)
            for (size, rows, columns), part in zip(grid, np.split(keys, ends[:-1]))
        }
        # Each size has a plane of the result, and each tile fills a rectangle of every plane.
        for window, corners in self._grid.tiles(picture.shape):
            write = self._key_writer(Tile(picture, window))
            for size, rows, columns in corners:
                top, left = rows[0] // rows.step, columns[0] // columns.step
                place = planes[size][top : top + len(rows), left : left + len(columns)]
                write((size, rows, columns), place)
        return keys

    def blocks(self, image: ImageLike) -> Iterator[Block]:
        """Yield the keys of all patches piece by piece, in bounded memory."""
        return (block for _, block in self.shared_blocks([self], self.read(image)))

    @staticmethod
    def shared_blocks(
        lattices: Sequence["ImageLattice"], picture: NDArray
    ) -> Iterator[tuple["ImageLattice", Block]]:
        """Yield the `blocks` of several lattices that `read` alike, each after its lattice.

        They take the picture tile by tile together, so that its gradients are found only once.
        """
        grids = [lattice._grid for lattice in lattices]
        for parts in zip(*(grid.tiles(picture.shape, grids) for grid in grids)):
            tile = Tile(picture, window=parts[0][0])
            for lattice, (_, corners) in zip(lattices, parts):
                write = lattice._key_writer(tile)
                for size, rows, columns in corners:
                    keys = empty_keys((len(rows), len(columns), lattice.key_words))
                    write((size, rows, columns), keys)
                    yield lattice, Block(size, rows, columns, keys)

    def mirror(self, keys: ArrayLike) -> NDArray[np.uint64]:
        """Return the keys that the same patches have when left and right are swapped."""
        return self.layout.transform(keys, mirror=True, quarters=0)

    def turn(self, keys: ArrayLike, quarters: int = 1) -> NDArray[np.uint64]:
        """Return the keys that the same patches have after ``numpy.rot90(image, quarters)``."""
        if not isinstance(quarters, Integral):
            raise ValueError(f"quarters must be a whole number, not {quarters!r}")
        return self.layout.transform(keys, mirror=False, quarters=int(quarters))

    def histogram(self, image: ImageLike, mask: ArrayLike | None = None) -> BinTable:
        """Count the patches of one image; with a mask, those whose centre pixel is true in it."""
        picture = self.read(image)
        height, width = picture.shape[:2]
        expected = min(height * width, 2**19) // self.stride**2  # about one bin a pixel
        table = BinTable(self, reserve=expected)
        for keys in self._keys_inside(picture, mask):
            table.add(keys)
        return table

    def count(
        self,
        images: Iterable[ImageLike],
        masks: Iterable[ArrayLike | None] | None = None,
        threads: int | None = None,
        scheduler: Any = None,
    ) -> BinTable:
        """Count the patches of many images into one table (section 2.3).

        Parameters
        ----------
        images : iterable of paths or arrays
            They are read one at a time.
        masks : iterable of boolean arrays, optional
            One for each image. Only patches whose centre pixel is true are counted.
        threads : int, optional
            By default ``LATTICE_THREADS``, or all cores. The result does not depend on it.
        scheduler : str or distributed.Client, optional
            A Dask scheduler to count on. The result does not depend on it.
        """
        if is_one_image(images):
            raise ValueError("count takes a list of images: put a single image in brackets")
        if isinstance(images, Sized) and isinstance(masks, Sized) and len(images) != len(masks):
            raise ValueError(f"there are {len(images)} images but {len(masks)} masks")
        return runner(threads, scheduler).count(self, self._keys_inside, images, masks)

    def state(self) -> dict[str, Any]:
        """Return the settings, for `lattice_core.save`."""
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild from `state`."""
        return cls(**state)

    @property
    def _grid(self) -> Grid:
        return Grid(self.sizes, self.stride)

    def _round(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        return np.clip(self.n_levels * values, 0, self.n_levels - 1).astype(np.uint8)

    def _key_writer(self, tile: Tile) -> KeyWriter:
        """Return a function that writes the keys of patches inside the tile."""

        def write(corners: Corners, keys: NDArray[np.uint64]) -> None:
            descriptors = self.descriptor.describe(tile.picture, listed(corners))
            keys[:] = self.pack(self._round(descriptors)).reshape(keys.shape)

        return write

    def _keys_inside(self, image: ImageLike, mask: ArrayLike | None) -> Iterator[NDArray]:
        """Yield the keys of the patches that are centred in the mask, or of all if it is None."""
        picture = self.read(image)
        inside, shape = None if mask is None else np.asarray(mask), picture.shape[:2]
        if inside is not None and (inside.shape != shape or inside.dtype != bool):
            raise ValueError(
                f"a mask must be a boolean array of its image's shape {shape}, "
                f"not {inside.dtype} of shape {inside.shape}"
            )
        for _, (size, rows, columns, keys) in self.shared_blocks([self], picture):
            if inside is not None:
                keys = keys[inside[centres(rows, size)][:, centres(columns, size)]]
            yield keys

    def _settle(self, name: str, valid: Any, convert: Callable[[Any], Any], rule: str) -> None:
        """Refuse a setting that breaks its rule, and store a valid one in its plain type."""
        if not valid:
            raise ValueError(f"{name} must be {rule}, not {getattr(self, name)!r}")
        object.__setattr__(self, name, convert(getattr(self, name)))

    def _settle_grid(self) -> None:
        object.__setattr__(self, "stride", whole_number("stride", self.stride, 1, MAX_SIZE))
        valid = increasing(self.sizes, Integral, MAX_SIZE + 1)
        valid = valid and not any(size % self.cells for size in self.sizes)
        rule = f"increasing multiples of {self.cells} up to {MAX_SIZE}"
        self._settle("sizes", valid, lambda sizes: tuple(map(int, sizes)), rule)


def increasing(values: Any, kind: type, high: float) -> bool:
    """Say whether there are values, all of one kind, that rise from above 0 to below ``high``."""
    if np.ndim(values) != 1 or not all(isinstance(x, kind) for x in values):
        return False
    return len(values) > 0 and bool(np.all(np.diff([0, *values, high]) > 0))
