"""A picture's words on the paper's lattice, each with its place, whichever way up it lies."""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_core._base import simd as v
from lattice_core._base.jit import kernel
from lattice_core.lattice import Lattice

from .warping import blurred, shrunk, turning, warped

#: The lattice that gives the words.
LATTICE = Lattice(sizes=(16, 20), stride=2, homogeneity=1)

#: The (zoom, degrees) of the views of a picture whose words are indexed.
UPRIGHT = ((1.0, 0), (0.71, 0), (0.5, 0), (0.35, 0))
#: A query is also turned. With the quarter turns that every word has, that covers all angles.
TURNED = (*UPRIGHT, *product([0.71], [-15, 15, -30, 30, 44]))
#: The ways up that a word can lie: four quarter turns, and those of its mirror image.
POSES = 8

_LEAST_BITS = 4  # a key with fewer is a plain edge or ramp, which every picture has
_BIT_WORTH = 0.3  # in choosing words, each further bit counts as 35% more patches
_SAME_SPOT = 0.4  # patches lie on one spot if their centres are within this share of their size
_SCRAMBLE = 0x9E3779B1  # odd, so that multiplying by it merges no two words


class Words(NamedTuple):
    """Distinct words, and where each was seen."""

    #: A hash of each word's key, which is the same for its mirror images and quarter turns.
    hashes: NDArray[np.uint32]
    #: Rows of (x, y, size, angle): the patch's centre, its side, and its direction in radians.
    #: The size is negative if the patch is the mirror image of its word.
    places: NDArray[np.floating]

    @property
    def poses(self) -> NDArray[np.uint8]:
        """Each patch's nearest number of quarter turns, plus 4 if it is a mirror image."""
        quarters = np.rint(self.places[:, 3] * np.float32(2 / math.pi)).astype(np.int8) & 3
        return (quarters + 4 * (self.places[:, 2] < 0)).astype(np.uint8)


def query_words(picture: NDArray) -> Words:
    """Return all words of a grey picture, upright and turned."""
    return _words(picture, TURNED)[0]


def index_words(picture: NDArray, count: int, shared: NDArray | None = None) -> Words:
    """Return the words that are likeliest to be found again in a copy, and nowhere else.

    A word that many patches on one spot share will survive an edit. One that recurs elsewhere in
    the picture is probably common, and so is one with few bits. If some of its words are
    known to be ``shared`` with other pictures, up to half of the count goes to those that are not.
    """
    (hashes, places), (here, elsewhere, bits) = _words(picture, UPRIGHT if count else ())
    worth = np.log(here / (1 + elsewhere)) + _BIT_WORTH * bits
    ranks = (-100 * worth).astype(np.int64) << 32 | hashes  # the hash breaks ties
    order = np.argsort(ranks)
    if shared is not None:
        own = ~np.isin(hashes[order], shared)
        favoured = own & (np.cumsum(own) <= count // 2)
        order = np.concatenate([order[favoured], order[~favoured]])
    best = order[:count]
    return Words(hashes[best], places[best].astype(np.float16))


def upright_hashes(picture: NDArray) -> NDArray[np.uint32]:
    """Return all the words from which `index_words` chooses."""
    return _words(picture, UPRIGHT)[0].hashes


def repetition(picture: NDArray) -> float:
    """Return the share of a picture's patches whose word came before, on another spot."""
    _, (here, elsewhere, _) = _words(picture, UPRIGHT)
    return float(elsewhere.sum() / max(here.sum() + elsewhere.sum(), 1))


def _words(picture: NDArray, views: tuple[tuple[float, int], ...]) -> tuple[Words, NDArray]:
    """Return the words of some views, and their patches here, patches elsewhere and bits."""
    zoomed = {zoom: shrunk(picture, zoom) for zoom in dict(views)}
    found = [(np.empty(0, np.uint32), np.empty((0, 4), np.float32), np.empty(0, np.uint8))]
    for zoom, degrees in views:
        view, to_picture = zoomed[zoom]
        if min(view.shape) <= LATTICE.sizes[0]:
            continue
        if degrees:
            turn = turning(view.shape, degrees)
            view, to_picture = warped(view, turn, view.shape), to_picture @ turn
        for _, block in LATTICE.shared_blocks([LATTICE], blurred(view, 1)):
            corner = block.columns[0], block.rows[0]
            grid = corner, block.rows.step, block.size
            found.append(_name(block.keys, _bit_codes(), *grid, to_picture))
    distinct, centres, counts = _merge(*map(np.concatenate, zip(*found)))
    return Words(distinct, centres), counts.T


@cache
def _bit_codes() -> NDArray[np.uint32]:
    """Return a random code for each bit of a key (rows), as each symmetry moves it (columns).

    A key's hash is the sum of its bits' codes, so one sum of rows gives all eight hashes.
    """
    count = 64 * LATTICE.key_words
    codes = np.random.RandomState(0).randint(2**32, size=count, dtype=np.uint32)  # noqa: NPY002
    single_bits = np.packbits(np.eye(count, dtype=bool), axis=1, bitorder="little").view(np.uint64)
    columns = []
    for mirror, quarters in product((False, True), range(4)):
        moved = LATTICE.layout.transform(single_bits, mirror, quarters).view(np.uint8)
        columns.append(codes[np.unpackbits(moved, axis=1, bitorder="little").argmax(axis=1)])
    return np.column_stack(columns)


@kernel
def _name(
    keys: NDArray, codes: NDArray, corner: tuple, step: int, size: int, to_picture: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the hash, the place and the number of bits of a block's keys that have enough."""
    rows, columns, length = keys.shape
    hashes = np.empty(rows * columns, np.uint32)
    places = np.empty((rows * columns, 4), np.float32)
    bits = np.empty(rows * columns, np.uint8)
    sums, zeros = np.empty(POSES, np.uint32), np.zeros(POSES, np.uint32)
    side = size * math.hypot(to_picture[0, 0], to_picture[1, 0])
    tilt = math.atan2(to_picture[1, 0], to_picture[0, 0])
    found = 0
    for row in range(rows):
        for column in range(columns):
            total, count = v.load8(zeros, 0), 0
            for part in range(length):
                rest = keys[row, column, part]
                while rest:
                    bit = 64 * part + v.lowest_bit(rest)
                    total = total + v.load8(codes, bit * POSES)
                    rest &= rest - np.uint64(1)
                    count += 1
            if count < _LEAST_BITS:
                continue
            v.store(sums, 0, total)
            least = np.int64(sums[0]) * POSES  # its last bits say which symmetry gave it
            for symmetry in range(1, POSES):
                least = min(least, np.int64(sums[symmetry]) * POSES + symmetry)
            mirrored, quarters = least & 4, least & 3
            x = corner[0] + column * step + size / 2
            y = corner[1] + row * step + size / 2
            hashes[found] = (least >> 3) * _SCRAMBLE
            places[found, 0] = to_picture[0, 0] * x + to_picture[0, 1] * y + to_picture[0, 2]
            places[found, 1] = to_picture[1, 0] * x + to_picture[1, 1] * y + to_picture[1, 2]
            places[found, 2] = -side if mirrored else side
            places[found, 3] = tilt + (2 - quarters if mirrored else quarters) * math.pi / 2
            bits[found] = count
            found += 1
    return hashes[:found], places[:found], bits[:found]


@kernel
def _merge(hashes: NDArray, places: NDArray, bits: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Keep each word once, at the mean place of its patches on the spot where it first came."""
    mask = 1
    while mask < 2 * len(hashes):
        mask = 2 * mask + 1
    slots = np.full(mask + 1, -1, np.int32)
    distinct, centres = np.empty_like(hashes), np.empty_like(places)
    counts = np.zeros((len(hashes), 3), np.int32)
    found = 0
    for n in range(len(hashes)):
        slot = hashes[n] & mask
        while slots[slot] >= 0 and distinct[slots[slot]] != hashes[n]:
            slot = (slot + 1) & mask
        word = slots[slot]
        if word < 0:
            slots[slot], distinct[found] = found, hashes[n]
            for field in range(4):
                centres[found, field] = places[n, field]
            counts[found, 0], counts[found, 2] = 1, bits[n]
            found += 1
            continue
        apart = abs(places[n, 0] - centres[word, 0]) + abs(places[n, 1] - centres[word, 1])
        alike = places[n, 2] * centres[word, 2] > 0 and abs(places[n, 3] - centres[word, 3]) < 1
        if alike and apart < _SAME_SPOT * abs(places[n, 2]):
            counts[word, 0] += 1
            for field in range(4):
                centres[word, field] += (places[n, field] - centres[word, field]) / counts[word, 0]
        else:
            counts[word, 1] += 1
    return distinct[:found], centres[:found], counts[:found]
