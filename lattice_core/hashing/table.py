"""The table itself: it checks its input, makes room, and leaves the probing to kernels."""

from __future__ import annotations

from copy import copy
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base.memory import empty_keys
from ..keys import KeySpace
from . import probing

MAX_BINS = 2**31
MAX_COUNT = 2**63 - 1
_NONE = np.empty(0, np.int64)


def _frozen(array: NDArray) -> NDArray:
    """Return a read-only view."""
    view = array.view()
    view.flags.writeable = False
    return view


def _exact_sum(counts: NDArray[np.int64]) -> int:
    """Add counts up, in two halves if their sum could overflow."""
    if int(counts.max(initial=0)) * len(counts) <= MAX_COUNT:
        return int(counts.sum())
    return (int((counts >> 32).sum()) << 32) + int((counts & 0xFFFFFFFF).sum())


class BinTable:
    """A map from exact keys to counts, ratios or word ids, by double hashing.

    ``table[keys]`` looks up many keys at once, ``a + b`` and ``a += b`` merge counts, and two
    tables are equal when they give every key the same value. Bins keep the row they get on
    arrival, so `keys` and `values` are in order of first appearance. Several threads may add
    to one table and search it at once.

    Parameters
    ----------
    lattice : KeySpace
        The lattice whose keys the table holds, such as a `Lattice` or a fitted `VectorLattice`.
    keys : (n, words) array of uint64, optional
        Distinct keys to start with.
    values : (n, ...) array, optional
        Their values. Only int64 values from 0 up, with a default of 0, are counts that can merge.
    default : number
        The value of a key that is not in the table.
    max_load : float
        The table doubles its slots rather than fill more than this share of them.
    reserve : int
        The number of bins to make room for at once.

    Attributes
    ----------
    lattice : KeySpace
        The lattice, as it was when the table was made.
    default : number
        The value of a key that is not in the table.
    max_load : float
        The largest share of slots in use.

    Examples
    --------
    >>> import numpy as np
    >>> import lattice_core as lc
    >>> table = lc.BinTable(lc.Lattice(cells=2))
    >>> table.add(np.array([[7], [9], [7]], np.uint64))
    >>> table[np.array([[7], [8], [9]], np.uint64)]
    array([2, 0, 1])
    """

    def __init__(
        self,
        lattice: KeySpace,
        keys: ArrayLike | None = None,
        values: ArrayLike | None = None,
        default: float = 0,
        max_load: float = 0.5,
        reserve: int = 0,
    ) -> None:
        if not 0.01 <= max_load <= 0.99:
            raise ValueError(f"max_load must be from 0.01 to 0.99, not {max_load}")
        if not isinstance(lattice, KeySpace):
            raise ValueError(f"a table needs a lattice, not {lattice!r:.60}")
        self.lattice: Any = lattice.fixed()
        self.default, self.max_load = default, max_load
        self._lock = RLock()
        self._layout = lattice.layout
        self._words = (0,) * self._layout.words
        none = np.empty((0, self._layout.words), np.uint64)
        self._keys = none if keys is None else self._flat(keys).copy()
        self._values = _NONE if values is None else np.array(values, order="C")
        if self._values.shape[:1] != (len(self._keys),) or self._values.dtype.kind not in "iuf":
            raise ValueError(f"a table needs one number for each of its {len(self._keys)} keys")
        self._size = np.array([len(self._keys)])
        self._total: int | None = None
        self._index(max(len(self), reserve))

    def __len__(self) -> int:
        return int(self._size[0])

    def __repr__(self) -> str:
        return f"<BinTable of {len(self):,} bins, load {self.load_factor:.2f}>"

    @property
    def keys(self) -> NDArray[np.uint64]:
        """The stored keys, one a row (read-only)."""
        with self._lock:
            return _frozen(self._keys[: len(self)])

    @property
    def values(self) -> NDArray:
        """The value of each stored key (read-only)."""
        with self._lock:
            return _frozen(self._values[: len(self)])

    counts = values

    @property
    def total(self) -> int:
        """The sum of the counts. Raises ValueError if the table holds something else."""
        with self._lock:
            if self._total is None:
                self._check_counts()
                self._total = _exact_sum(self.values)
            return self._total

    @property
    def load_factor(self) -> float:
        """The share of slots in use."""
        return len(self) / len(self._slots)

    @property
    def nbytes(self) -> int:
        """The memory in use, in bytes."""
        return self._slots.nbytes + self.keys.nbytes + self.values.nbytes

    def rows(self, keys: ArrayLike) -> NDArray[np.int64]:
        """Return each key's row in `keys` and `values`, or -1 if it is absent."""
        return self._search(probing.find, keys, probing.workspace())

    def probes(self, keys: ArrayLike) -> NDArray[np.int64]:
        """Return the number of slots that a search for each key looks at."""
        return self._search(probing.probes, keys)

    def __getitem__(self, keys: ArrayLike) -> NDArray:
        rows = self.rows(keys)
        if len(self) == 0:
            return np.full(rows.shape + self._values.shape[1:], self.default, self._values.dtype)
        found = self._values.take(rows.ravel(), axis=0, mode="clip")
        found[rows.ravel() < 0] = self.default
        return found.reshape(rows.shape + self._values.shape[1:])[()]

    def __contains__(self, key: ArrayLike) -> bool:
        return bool(self.rows(key) >= 0)

    def add(self, keys: ArrayLike, counts: ArrayLike | None = None) -> None:
        """Count each key once, or as often as ``counts`` says. Keys may repeat."""
        flat, amounts = self._flat(keys), _NONE
        if counts is not None:
            given = np.ravel(counts)
            if len(given) != len(flat) or given.dtype.kind not in "iu" or (given < 0).any():
                raise ValueError("counts must be one whole number from 0 up for each key")
            if int(given.max(initial=0)) > MAX_COUNT:
                raise OverflowError(f"a table counts at most {MAX_COUNT:,} patches")
            amounts = given.astype(np.int64, copy=False)
        with self._lock:
            self._add(self._apart(flat), self._apart(amounts), _NONE)

    def enter(self, keys: ArrayLike) -> NDArray[np.int64]:
        """Do `add` and then `rows`, with one search for each key."""
        flat = self._flat(keys)
        rows = np.empty(len(flat), np.int64)
        with self._lock:
            self._add(self._apart(flat), self._apart(_NONE), rows)
        return rows.reshape(np.shape(keys)[:-1])

    def reserve(self, bins: int) -> None:
        """Make room for this many bins of counts at once, which spares growing step by step."""
        with self._lock:
            self._check_counts()
            self._grow(bins)

    def clear(self) -> None:
        """Empty a table of counts, but keep its memory.

        New bins then overwrite the arrays that `keys` and `values` returned before.
        """
        with self._lock:
            self._check_counts()
            self._slots[:] = 0
            self._size[0] = self._total = 0

    def with_values(self, values: ArrayLike, default: float = 0) -> BinTable:
        """Return a table of the same keys, in the same rows, with other values."""
        return BinTable(self.lattice, self.keys, values, default, self.max_load)

    def subset(self, rows: ArrayLike) -> BinTable:
        """Return a table of some rows, given as indices or as a boolean mask."""
        picks = np.asarray(rows)
        with self._lock:
            return BinTable(self.lattice, self.keys[picks], self.values[picks], self.default)

    def check_lattice(self, other: BinTable) -> None:
        """Raise ValueError unless both tables come from the same lattice."""
        if self.lattice != other.lattice:
            raise ValueError(
                f"the tables come from different lattices: {self.lattice} and {other.lattice}"
            )

    def __iadd__(self, other: BinTable) -> BinTable:
        if not isinstance(other, BinTable):
            return NotImplemented
        self.check_lattice(other)
        other._check_counts()
        self.add(*other._contents())
        return self

    def __add__(self, other: BinTable) -> BinTable:
        return copy(self).__iadd__(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BinTable):
            return NotImplemented
        if (self.lattice, len(self), self.default) != (other.lattice, len(other), other.default):
            return False
        rows = other.rows(self.keys)
        return bool((rows >= 0).all()) and np.array_equal(self.values, other.values[rows])

    def __reduce__(self) -> tuple[Any, ...]:
        return BinTable, (self.lattice, *self._contents(), self.default, self.max_load)

    def state(self) -> dict[str, Any]:
        """Return the contents, for `lattice_core.save`."""
        keys, values = self._contents()
        default = np.asarray(self.default).item()
        return {"lattice": self.lattice, "keys": keys, "values": values, "default": default}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> BinTable:
        """Rebuild from `state`. The slots are never stored, so they cannot be damaged."""
        table = cls(state["lattice"], state["keys"], state["values"], state["default"])
        if not (np.isfinite(table.values).all() and np.isfinite(table.default)):
            raise ValueError("a table's values must be finite")
        return table

    def _check_counts(self) -> None:
        if self._total is None:  # only counts have a total
            values = self.values
            if values.dtype != np.int64 or values.ndim > 1 or self.default or (values < 0).any():
                raise ValueError("this table holds ratios or word ids, not counts (int64, from 0)")

    def _flat(self, keys: ArrayLike) -> NDArray[np.uint64]:
        return self._layout.check(keys).reshape(-1, len(self._words))

    def _contents(self) -> tuple[NDArray[np.uint64], NDArray]:
        """Return the keys and values of one moment. Only counts can change, so only they copy."""
        with self._lock:
            values = self.values
            return self.keys, values.copy() if values.dtype == np.int64 else values

    def _apart(self, array: NDArray) -> NDArray:
        """Return the array read-only, and copied if adding to the counts would change it."""
        return _frozen(array.copy() if np.may_share_memory(array, self._values) else array)

    def _search(self, search: Any, keys: ArrayLike, *extra: Any) -> NDArray[np.int64]:
        flat = self._flat(keys)
        out = np.empty(len(flat), np.int64)
        with self._lock:  # the search itself needs no lock: these rows' keys never change
            slots, stored = self._slots, self._keys[: len(self)]
        search(slots, stored, _frozen(flat), self._words, out, *extra)
        return out.reshape(np.shape(keys)[:-1])

    def _add(self, keys: NDArray[np.uint64], amounts: NDArray[np.int64], rows: NDArray) -> None:
        """Let the kernel count until the table is full, grow it, and go on."""
        total = self.total + (_exact_sum(amounts) if len(amounts) else len(keys))
        if total > MAX_COUNT:  # no single count can overflow while their sum does not
            raise OverflowError(f"a table counts at most {MAX_COUNT:,} patches")
        self._total = None  # stays unknown if Ctrl-C comes halfway
        while len(keys):
            limit = min(len(self._keys), int(self.max_load * len(self._slots)))
            table = self._slots, self._keys, self._values, self._size
            done = probing.add(*table, keys, amounts, self._words, limit, rows, probing.workspace())
            keys, amounts, rows = keys[done:], amounts[done:], rows[done:]
            if len(keys):
                self._grow(len(self) + min(len(keys), probing.BATCH))
        self._total = total

    def _index(self, bins: int) -> None:
        """Make enough slots for ``bins`` bins, and enter the stored keys."""
        if bins > MAX_BINS:
            raise OverflowError(f"a table holds at most {MAX_BINS:,} bins")
        least = max(int(np.ceil(bins / self.max_load)), 8)
        slots = np.zeros(1 << (least - 1).bit_length(), np.uint32)
        if probing.index(slots, self._keys[: len(self)], self._words, probing.workspace()) >= 0:
            raise ValueError("the keys of a table must be distinct; `add` counts repeated ones")
        self._slots = slots

    def _grow(self, bins: int) -> None:
        """Make room for ``bins`` bins, among the slots and among the rows."""
        if bins > int(self.max_load * len(self._slots)):
            self._index(bins)
        if bins > len(self._keys):
            # Pages cost nothing until they are written, so a wide margin is free and saves copies.
            room = max(int(self.max_load * len(self._slots)), min(8 * bins, bins + 2**24))
            keys, counts = empty_keys((room, len(self._words))), np.empty(room, np.int64)
            keys[: len(self)], counts[: len(self)] = self.keys, self.values
            self._keys, self._values = keys, counts
