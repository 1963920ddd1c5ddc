"""Kernels of the double-hashing table (lattice paper, section 2.3).

Keys lie in a dense array in order of arrival. A slot has 32 bits: zero, or a row number plus one
in as many low bits as the number of slots needs, and bits of the key's hash above. The hash bits
only spare a look at most wrong keys: a match is always confirmed on the whole key.

Keys go through in batches, one step at a time for the whole batch, so that its cache misses overlap
and few steps have a branch to mispredict.

To understand the table, read `_hash` and `_probe`. The rest only makes them faster.

``words`` is a tuple as long as a key; numba compiles one version for each length, with the loops
over words unrolled.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from .._base.simd import any_set, load_like, prefetch, store

BATCH = 256
_AHEAD = 32  # rows that are fetched before new keys are written to them
_kernel = kernel(_nrt=False)  # reference counting in the inner loops would double their time
_ONE, _HALF = np.uint64(1), np.uint64(32)
_GOLDEN, _ROOT2 = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xB504F333F9DE6485)


# The rows of a batch's workspace. The first has the hash of each key. The others have, for each
# run of equal keys, its first key, its hash, its row and its amount, and then the unsettled runs.
_HASHES, _STARTS, _CODES, _ROWS, _WEIGHTS, _LEFT = range(6)


def workspace() -> NDArray[np.uint64]:
    """Return room for a kernel's batches: the one at hand, and the next."""
    return np.empty((2, 6, BATCH + 1), np.uint64)


@kernel(inline="always")
def _key(keys: NDArray, n: Any, words: tuple) -> Any:
    """Return key number ``n`` as one vector."""
    return load_like(keys, np.int64(n) * len(words), words)


@kernel(inline="always")
def _hash(keys: NDArray, n: Any, words: tuple) -> Any:
    """Return a key's code: its low half gives the first slot, and its high half the step."""
    mixed = _ROOT2
    for w in range(len(words)):
        mixed = (mixed ^ keys.flat[np.uint64(n * len(words) + w)]) * _GOLDEN
        mixed ^= mixed >> _HALF
    mixed *= _ROOT2  # two more rounds, or slot and step correlate for keys that differ high up
    mixed = (mixed ^ mixed >> _HALF) * _GOLDEN
    return mixed ^ mixed >> _HALF


@kernel(inline="always")
def _row(slot: Any, mask: Any) -> Any:
    """Return the row that a slot names, or -1 for an empty one."""
    return np.int64(slot & mask) - 1


@kernel(inline="always")
def _agrees(slot: Any, code: Any, mask: Any) -> Any:
    """Say whether a slot's hash bits are those of a code."""
    return slot ^ code >> _HALF <= mask


@kernel(inline="always")
def _slot(row: Any, code: Any, mask: Any) -> Any:
    """Return what a slot holds for a key with this row and this code."""
    return code >> _HALF & ~mask | np.uint64(row + 1)


@kernel(inline="always")
def _probe(slots: NDArray, stored: NDArray, keys: NDArray, n: Any, code: Any, words: tuple) -> Any:
    """Return the slot that holds the key or is free for it, its row or -1, and the slots seen.

    Rows past the end of ``stored`` are passed over: another thread has added them meanwhile.
    """
    mask, key = np.uint64(len(slots) - 1), _key(keys, n, words)
    at, step, looks = code & mask, code >> _HALF | _ONE, 1  # an odd step visits every slot
    slot = slots[at]
    while slot and not (
        _agrees(slot, code, mask)
        and _row(slot, mask) < len(stored)
        and not any_set(key - _key(stored, _row(slot, mask), words))
    ):
        at, looks = (at + step) & mask, looks + 1
        slot = slots[at]
    return at, _row(slot, mask), looks


@_kernel
def _split(slots: NDArray, keys: NDArray, start: int, words: tuple, batch: NDArray) -> int:
    """Split a batch into runs of equal keys, and ask for their slots. Returns their number."""
    if start >= len(keys):
        return 0
    hashes, starts, codes = batch[_HASHES], batch[_STARTS], batch[_CODES]
    count, mask = min(BATCH, len(keys) - start), np.uint64(len(slots) - 1)
    for i in range(count):  # hashing every key in vector registers is cheaper than choosing
        hashes[i] = _hash(keys, start + i, words)
    runs, last = 0, _key(keys, start, words) + 1
    for i in range(count):
        key, code = _key(keys, start + i, words), hashes[i]
        starts[np.uint64(runs)], codes[np.uint64(runs)] = start + i, code
        runs, last = runs + any_set(key - last), key
        prefetch(slots, np.int64(code & mask))
        prefetch(keys, (start + i + BATCH) * len(words))
    starts[runs] = start + count
    return runs


@_kernel
def _suggest(slots: NDArray, stored: NDArray, runs: int, words: tuple, batch: NDArray) -> None:
    """Note the row that each run's first slot suggests, or 0, and ask for what comes next."""
    codes, rows, mask = batch[_CODES], batch[_ROWS], np.uint64(len(slots) - 1)
    for r in range(runs):
        code = codes[r]
        slot = slots[code & mask]
        match = _agrees(slot, code, mask)
        rows[r] = row = max(_row(slot, mask), 0) * match
        prefetch(stored, row * len(words))
        clash = (slot != 0) & ~match
        prefetch(slots, np.int64((code + (code >> _HALF | _ONE)) & mask) * clash)


@_kernel
def _weigh(counts: NDArray, amounts: NDArray, runs: int, batch: NDArray) -> None:
    """Note what each run adds to its count, and ask for that count."""
    starts, rows, weights = batch[_STARTS], batch[_ROWS], batch[_WEIGHTS]
    for r in range(runs):
        prefetch(counts, np.int64(rows[r]))
        weights[r] = starts[r + 1] - starts[r]
    if len(amounts):
        for r in range(runs):
            weights[r] = 0
            for n in range(starts[r], starts[r + 1]):
                weights[r] += np.uint64(amounts[n])


@_kernel
def _enter(
    slots: NDArray,
    stored: NDArray,
    counts: NDArray,
    used: int,
    keys: NDArray,
    runs: int,
    words: tuple,
    batch: NDArray,
) -> int:
    """Count the runs of a batch and note their rows. Returns the number of rows in use."""
    starts, codes, rows = batch[_STARTS], batch[_CODES], batch[_ROWS]
    weights, left = batch[_WEIGHTS], batch[_LEFT]
    unsettled = 0
    for r in range(runs):  # most keys are in the suggested row, and need no search
        differs = any_set(_key(keys, starts[r], words) - _key(stored, rows[r], words))
        missed = differs | (used == 0)
        counts[rows[r]] += np.int64(weights[r]) * (1 - missed)
        left[np.uint64(unsettled)] = r
        unsettled += missed
    for i in range(unsettled):
        run = left[i]
        at, row, _ = _probe(slots, stored, keys, starts[run], codes[run], words)
        rows[run] = row if row >= 0 else used
        if row >= 0:
            counts[np.uint64(row)] += np.int64(weights[run])
            continue
        store(stored, used * len(words), _key(keys, starts[run], words))
        counts[np.uint64(used)] = weights[run]
        slots[at] = _slot(used, codes[run], np.uint64(len(slots) - 1))
        used += 1
        prefetch(stored, (used + _AHEAD) * len(words))
        prefetch(counts, used + 2 * _AHEAD)
    return used


@_kernel
def _spread(runs: int, batch: NDArray, rows: NDArray) -> None:
    """Give every key of a batch the row of its run."""
    starts, run = batch[_STARTS], np.uint64(0)
    for n in range(starts[0], starts[runs]):  # one loop, since the runs' lengths are unpredictable
        rows[n] = np.int64(batch[_ROWS, run])
        run += np.uint64(starts[run + _ONE] == n + _ONE)


@_kernel
def find(
    slots: NDArray, stored: NDArray, keys: NDArray, words: tuple, rows: NDArray, batches: NDArray
) -> None:
    """Write each key's row, or -1."""
    batch, following = batches[0], batches[1]
    runs = _split(slots, keys, 0, words, batch)
    for start in range(0, len(keys), BATCH):
        _suggest(slots, stored, runs, words, batch)
        next_runs = _split(slots, keys, start + BATCH, words, following)
        starts, codes = batch[_STARTS], batch[_CODES]
        for r in range(runs):
            batch[_ROWS, r] = _probe(slots, stored, keys, starts[r], codes[r], words)[1]
        _spread(runs, batch, rows)
        batch, following, runs = following, batch, next_runs


@_kernel
def add(
    slots: NDArray,
    stored: NDArray,
    counts: NDArray,
    size: NDArray,
    keys: NDArray,
    amounts: NDArray,
    words: tuple,
    limit: int,
    rows: NDArray,
    batches: NDArray,
) -> int:
    """Add ``amounts`` (ones, if it is empty) to the keys' counts, making rows for new keys.

    ``size[0]`` is the number of rows in use. Stops before it could pass ``limit``, and returns
    how many keys were done. Unless ``rows`` is empty, it gets each key's row.
    """
    batch, following = batches[0], batches[1]
    runs = _split(slots, keys, 0, words, batch)
    for start in range(0, len(keys), BATCH):
        if size[0] + min(BATCH, len(keys) - start) > limit:
            return start
        _suggest(slots, stored, runs, words, batch)
        _weigh(counts, amounts, runs, batch)
        next_runs = _split(slots, keys, start + BATCH, words, following)  # while memory answers
        size[0] = _enter(slots, stored, counts, size[0], keys, runs, words, batch)
        if len(rows):
            _spread(runs, batch, rows)
        batch, following, runs = following, batch, next_runs
    return len(keys)


@_kernel
def index(slots: NDArray, stored: NDArray, words: tuple, batches: NDArray) -> int:
    """Enter the stored keys into empty slots. Returns the first repeated row, or -1."""
    mask = np.uint64(len(slots) - 1)
    codes = batches[0, _CODES]
    for start in range(0, len(stored), BATCH):
        count = min(BATCH, len(stored) - start)
        for r in range(count):
            codes[r] = _hash(stored, start + r, words)
        for r in range(count):
            prefetch(slots, np.int64(codes[r] & mask))
        for r in range(count):
            at, row, _ = _probe(slots, stored, stored, start + r, codes[r], words)
            if row >= 0:
                return start + r
            slots[at] = _slot(start + r, codes[r], mask)
    return -1


@_kernel
def probes(slots: NDArray, stored: NDArray, keys: NDArray, words: tuple, out: NDArray) -> None:
    """Write the number of slots that a search for each key looks at."""
    for n in range(len(keys)):
        out[n] = _probe(slots, stored, keys, n, _hash(keys, n, words), words)[2]
