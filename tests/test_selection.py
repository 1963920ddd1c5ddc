import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lattice_core as lc

kinds = st.sampled_from(["", "E", "D", "O", "S", "OD", "SD", "OSD", "EOSD"])
lattices = st.builds(lc.Lattice, cells=st.sampled_from([2, 4]), n_levels=st.integers(2, 4))


def crowded_keys(lattice, seed, count):
    """Distinct keys that differ in a few elements only, so that many are neighbours."""
    rng = np.random.default_rng(seed)
    levels = np.zeros((count, lattice.dimensions), int)
    levels[:, [0, 1, 7, 8, -1]] = rng.integers(lattice.n_levels, size=(count, 5))
    return rng.permutation(np.unique(lattice.pack(levels), axis=0))


@given(lattices, kinds, st.integers(0, 99))
def test_neighbours_match_the_naive_ones(lattice, kinds, seed):
    shape = 3, lattice.dimensions
    levels = np.random.default_rng(seed).integers(-9, lattice.n_levels, shape).clip(0)
    found, owners = lc.neighbours(lattice, lattice.pack(levels), kinds)
    for n, row in enumerate(levels):
        mine = sorted(map(tuple, lattice.levels(found[owners == n]).tolist()))
        assert mine == sorted(naive.neighbours(row, kinds, lattice.n_levels))


def test_orientations_wrap_round_and_cells_do_not():
    lattice = lc.Lattice()
    corner = lattice.pack(np.eye(128, dtype=int)[0])
    moved = {k: lattice.levels(lc.neighbours(lattice, corner, k)[0]).argmax(axis=1) for k in "OS"}
    assert sorted(moved["O"]) == [1, 7] and sorted(moved["S"]) == [8, 32]


@given(lattices, kinds, st.integers(0, 99), st.integers(1, 12))
def test_words_match_the_naive_ones_and_are_prefixes(lattice, kinds, seed, size):
    keys = crowded_keys(lattice, seed, 60)
    scores = np.random.default_rng(seed).integers(4, size=len(keys)).astype(float)  # many ties
    words = lc.select_words(lc.BinTable(lattice, keys, scores), size, kinds)
    found = dict(zip(map(tuple, lattice.levels(words.keys).tolist()), words.values.tolist()))
    assert found == naive.select_words(lattice, keys, scores, size, kinds)
    larger = lc.select_words(lc.BinTable(lattice, keys[::-1], scores[::-1]), 2 * size, kinds)
    assert larger.subset(larger.values < size) == words


def test_discriminativity_smooths_counts_and_divides_by_totals():
    lattice, keys = lc.Lattice(2), np.arange(4, dtype=np.uint64)[:, None]
    target, background = (
        lc.BinTable(lattice, keys[:2], [7, 3]),
        lc.BinTable(lattice, keys[1:3], [1, 19]),
    )
    assert lc.discriminativity(target, background)[keys] == pytest.approx([16, 4, 0.1, 1])
    assert lc.discriminativity(target, background, 7)[keys[0]] == pytest.approx(4)
    with pytest.raises(ValueError, match="at least one patch"):
        lc.discriminativity(target, lc.BinTable(lattice))
    with pytest.raises(ValueError, match="different lattices"):
        lc.discriminativity(target, lc.BinTable(lc.Lattice(2, stride=2)))


def test_unknown_neighbours_are_refused():
    with pytest.raises(ValueError, match="E, O, S and D"):
        lc.neighbours(lc.Lattice(2), np.zeros(1, np.uint64), "X")
