"""Keys: the levels of a descriptor, packed into 64-bit words.

Only this module knows which bits hold which element. The fast kernel of
`lattice_core.extraction` writes the same bits, and a test holds the two together.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._base.jit import kernel
from ._base.simd import load_like, store

#: The most levels that an element can have.
MAX_LEVELS = 256
#: The most rotated lattices that can share their keys' space.
MAX_ROTATIONS = 256

_NONE = -1  # in a move: no element


@dataclass(frozen=True)
class Layout:
    """Where each element of a descriptor lies in its key.

    A descriptor is ordered by cell row, cell column and channel. Its key is ordered by channel,
    cell row and cell column, from the lowest bit of the first word up.

    Parameters
    ----------
    cells : int
        Cells along a patch's side. A plain vector is a single cell.
    channels : int
        Elements in each cell.
    n_levels : int
        Levels per element.
    oriented : bool
        Whether the channels are directions round a circle, the first of them to the right.
    rotations : int
        How many lattices share these keys. If several, a key's last byte says whose it is.
    """

    cells: int
    channels: int
    n_levels: int
    oriented: bool = False
    rotations: int = 1

    @property
    def dimensions(self) -> int:
        """The number of elements."""
        return self.cells**2 * self.channels

    @property
    def bits(self) -> int:
        """The bits that an element takes: 2, 4 or 8, so that none straddles two bytes."""
        return 2 if self.n_levels <= 4 else 4 if self.n_levels <= 16 else 8

    @cached_property
    def words(self) -> int:
        """The number of 64-bit words in a key."""
        owner_bits = 8 if self.rotations > 1 else 0
        return (self.dimensions * self.bits + owner_bits + 63) // 64

    def check(self, keys: ArrayLike) -> NDArray[np.uint64]:
        """Return keys as a contiguous array, or raise if they have another type or length."""
        packed = np.ascontiguousarray(keys)
        if packed.dtype != np.uint64 or packed.shape[-1] != self.words:
            name = f"a {self.cells}x{self.cells}" if self.cells > 1 else "this"
            raise ValueError(
                f"keys of {name} lattice are uint64 of shape (n, {self.words}), "
                f"not {packed.dtype} of shape {packed.shape}"
            )
        return packed

    def pack(self, levels: ArrayLike) -> NDArray[np.uint64]:
        """Turn the last axis from levels into a key. Rotations lie along the axis before it."""
        given = np.asarray(levels)
        shape = (self.rotations, self.dimensions) if self.rotations > 1 else (self.dimensions,)
        if given.shape[-len(shape) :] != shape or not self._are_levels(given):
            count = " x ".join(map(str, shape))
            raise ValueError(f"levels must be {count} numbers from 0 to {self.n_levels - 1}")
        rows = np.require(given, np.uint8, ["C", "W"]).reshape(-1, self.dimensions)
        keys = np.empty((*given.shape[:-1], self.words), np.uint64)
        _pack(rows, _key_order(self), self.bits, keys.reshape(-1, self.words))
        if self.rotations > 1:
            keys.view(np.uint8)[..., -1] = np.arange(self.rotations)
        return keys

    def unpack(self, keys: ArrayLike) -> NDArray[np.uint8]:
        """Turn the last axis from a key into levels."""
        packed = self.check(keys)
        levels = np.empty((*packed.shape[:-1], self.dimensions), np.uint8)
        rows = levels.reshape(-1, self.dimensions)
        _unpack(self._bytes(packed), _key_order(self), self.bits, rows)
        return levels

    def rotation_of(self, keys: ArrayLike) -> NDArray[np.uint8]:
        """Return the number of the lattice that each key belongs to."""
        last_bytes = self.check(keys).view(np.uint8)[..., -1]
        return last_bytes.copy() if self.rotations > 1 else np.zeros_like(last_bytes)

    def transform(self, keys: ArrayLike, mirror: bool, quarters: int) -> NDArray[np.uint64]:
        """Return the keys of the same patches, mirrored if asked and then turned anticlockwise."""
        packed = self.check(keys)
        moved = np.empty_like(packed)
        table = _byte_images(self, mirror, quarters % 4)
        _combine(self._bytes(packed), table, (0,) * self.words, moved.reshape(-1, self.words))
        return moved

    def neighbours(
        self, keys: ArrayLike, kinds: str
    ) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """Return the keys' neighbours and whose each is, as `lattice_core.neighbours` explains."""
        search = self._bytes(keys), _moves(self, check_kinds(kinds)), self.bits, self.n_levels - 1
        # A first pass with no room only counts them.
        count = _neighbours(*search, np.empty((0, 0), np.uint8), np.empty(0, np.int64))
        found, owners = np.empty((count, self.words), np.uint64), np.empty(count, np.int64)
        _neighbours(*search, found.view(np.uint8), owners)
        return found, owners

    def _are_levels(self, values: NDArray) -> bool:
        if values.dtype.kind in "iu":
            return values.min(initial=0) >= 0 and values.max(initial=0) < self.n_levels
        return bool(np.isin(values, range(self.n_levels)).all())

    def _bytes(self, keys: ArrayLike) -> NDArray[np.uint8]:
        """Return a row of bytes for each key; read-only, so that kernels compile only once."""
        rows = self.check(keys).reshape(-1, self.words).view(np.uint8)
        rows.flags.writeable = False
        return rows


class KeySpace(ABC):
    """What every lattice is to a table: a way from descriptors to keys, and back to levels."""

    @property
    @abstractmethod
    def layout(self) -> Layout:
        """Where each element lies in a key."""

    @abstractmethod
    def round(self, descriptors: ArrayLike) -> NDArray[np.uint8]:
        """Return the levels of descriptors."""

    @property
    def key_words(self) -> int:
        """The number of 64-bit words in a key."""
        return self.layout.words

    def encode(self, descriptors: ArrayLike) -> NDArray[np.uint64]:
        """Return the key of each descriptor: `round`, then `pack`."""
        return self.pack(self.round(descriptors))

    def pack(self, levels: ArrayLike) -> NDArray[np.uint64]:
        """Pack levels into keys: the inverse of `levels`."""
        return self.layout.pack(levels)

    def levels(self, keys: ArrayLike) -> NDArray[np.uint8]:
        """Unpack keys into one level per dimension."""
        return self.layout.unpack(keys)

    def fixed(self) -> Self:
        """Return this lattice in a form that no later fit can change, for a table to keep."""
        return self


def check_kinds(kinds: str) -> str:
    """Return the letters that name kinds of neighbour, or raise if there are others."""
    if not isinstance(kinds, str) or set(kinds) - set("EOSD"):
        raise ValueError(f"neighbours are named by the letters E, O, S and D, not {kinds!r}")
    return kinds


@cache
def _key_order(layout: Layout) -> NDArray[np.int64]:
    """Return the descriptor's element that lies at each place of a key."""
    return np.arange(layout.dimensions).reshape(-1, layout.channels).T.flatten()


@cache
def _byte_images(layout: Layout, mirror: bool, quarters: int) -> NDArray[np.uint64]:
    """Return what each value of each byte becomes in the moved key: (byte, value, word).

    Mirroring and turning only reorder elements, so a key can be moved byte by byte.
    """
    source = np.arange(layout.dimensions).reshape(layout.cells, layout.cells, layout.channels)
    directions = np.arange(layout.channels)
    if mirror:
        source = source[:, ::-1]
        if layout.oriented:
            source = source[:, :, (layout.channels // 2 - directions) % layout.channels]
    source = np.rot90(source, quarters)
    if layout.oriented:
        source = np.roll(source, -quarters * layout.channels // 4, axis=2)

    length = 8 * layout.words
    one_byte = np.eye(length, dtype=np.uint8)[:, None] * np.arange(256, dtype=np.uint8)[:, None]
    levels = layout.unpack(one_byte.view(np.uint64)).reshape(-1, layout.dimensions)
    images = np.empty((length * 256, layout.words), np.uint64)
    _pack(levels, source.ravel()[_key_order(layout)], layout.bits, images)
    return images.reshape(length, 256, layout.words)


@cache
def _moves(layout: Layout, kinds: str) -> NDArray[np.int64]:
    """Return rows (place that loses a level, place that gains one, least level of the gainer)."""
    places = np.arange(layout.dimensions).reshape(layout.channels, layout.cells, layout.cells)
    moves = []
    if "E" in kinds or "D" in kinds:
        zero_stays = layout.oriented and "E" not in kinds  # elsewhere level 0 is like any other
        for place in places.flat:
            moves += [(place, _NONE, 0), (_NONE, place, int(zero_stays))]
    pairs = []
    if "O" in kinds and layout.oriented:
        pairs.append((places, np.roll(places, 1, axis=0)))
    if "S" in kinds:
        pairs.append((places[:, 1:], places[:, :-1]))
        pairs.append((places[:, :, 1:], places[:, :, :-1]))
    for these, those in pairs:
        for this, that in zip(these.flat, those.flat):
            moves += [(this, that, 0), (that, this, 0)]
    return np.array(moves, np.int64).reshape(-1, 3)


@kernel
def _pack(levels: NDArray, order: NDArray, bits: int, keys: NDArray) -> None:
    """Fill each word from its last place down, shifting the earlier levels up."""
    per_word = 64 // bits
    for n in range(len(keys)):
        for w in range(keys.shape[1]):
            first, word = w * per_word, np.int64(0)
            for place in range(min(first + per_word, len(order)) - 1, first - 1, -1):
                word = word << bits | np.int64(levels[n, np.uint64(order[np.uint64(place)])])
            keys[n, w] = word


@kernel(inline="always")
def _level(key_bytes: NDArray, n: int, place: int, bits: int) -> int:
    """Return the level at one place of key number ``n``."""
    start = place * bits
    byte, shift = start >> 3, start & 7
    return (key_bytes[n, byte] >> shift) & ((1 << bits) - 1)


@kernel
def _unpack(key_bytes: NDArray, order: NDArray, bits: int, levels: NDArray) -> None:
    for n in range(len(levels)):
        for place in range(len(order)):
            levels[n, order[place]] = _level(key_bytes, n, place, bits)


@kernel
def _combine(key_bytes: NDArray, images: NDArray, words: tuple, out: NDArray) -> None:
    """Add up the images of each key's bytes, which share no bit. ``words`` is as long as a key."""
    length = len(words)
    for n in range(len(out)):
        key = load_like(images, key_bytes[n, 0] * length, words)
        for byte in range(1, 8 * length):
            key = key + load_like(images, (256 * byte + key_bytes[n, byte]) * length, words)
        store(out, n * length, key)


@kernel
def _neighbours(
    key_bytes: NDArray, moves: NDArray, bits: int, top: int, out: NDArray, owners: NDArray
) -> int:
    """Count the moves that stay within levels 0 to ``top``; write them if ``out`` has room."""
    found = 0
    for n in range(len(key_bytes)):
        for m in range(len(moves)):
            loser, gainer, least = moves[m, 0], moves[m, 1], moves[m, 2]
            if loser != _NONE and _level(key_bytes, n, loser, bits) == 0:
                continue
            if gainer != _NONE and not least <= _level(key_bytes, n, gainer, bits) < top:
                continue
            if found < len(out):
                for byte in range(key_bytes.shape[1]):
                    out[found, byte] = key_bytes[n, byte]
                if loser != _NONE:
                    out[found, loser * bits >> 3] -= 1 << (loser * bits & 7)
                if gainer != _NONE:
                    out[found, gainer * bits >> 3] += 1 << (gainer * bits & 7)
                owners[found] = n
            found += 1
    return found
