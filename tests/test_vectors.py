"""VectorLattice against plain NumPy, and through selection."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

import lattice_core as lc
from lattice_tools import analysis

VECTORS = np.random.default_rng(0).normal(size=(600, 40)) * np.geomspace(10, 0.1, 40)
FITTED = lc.VectorLattice().fit(VECTORS)

lattices = st.builds(
    lc.VectorLattice, st.integers(1, 40), st.sampled_from([2, 3, 6, 20]), st.integers(1, 3)
)


@given(lattices, st.sampled_from([np.float32, np.float64]))
def test_levels_are_the_rounded_projections_and_equally_full(lattice, dtype):
    vectors = VECTORS.astype(dtype)
    mean, spread, axes = lattice.fit(vectors).projection_
    projected = ((vectors - mean) / spread @ axes)[:, None]
    levels = lattice.levels(lattice.quantize(vectors)).reshape(len(vectors), -1)
    assert ((projected - 1e-5 >= lattice.thresholds_).sum(axis=1) <= levels).all()
    assert ((projected + 1e-5 >= lattice.thresholds_).sum(axis=1) >= levels).all()
    for column in levels.T:
        assert np.ptp(np.bincount(column, minlength=lattice.n_levels)) <= 2


def test_the_axes_span_the_strongest_directions_of_long_vectors():
    rng = np.random.default_rng(1)
    directions, _ = np.linalg.qr(rng.normal(size=(3000, 4)))
    vectors = 30 * rng.normal(size=(300, 4)) @ directions.T + rng.normal(size=(300, 3000)) / 10
    axes = lc.VectorLattice(4).fit(vectors).projection_.axes
    np.testing.assert_allclose(np.linalg.svd(directions.T @ axes)[1], 1, atol=0.01)


def test_a_key_depends_on_nothing_but_the_vector():
    many = np.tile(VECTORS.astype(np.float32), (30, 1))
    keys = FITTED.quantize(many)
    np.testing.assert_array_equal(keys, np.tile(keys[:600], (30, 1)))
    for other in many[3:10], many[3:10].astype(float), np.asfortranarray(many[3:10]):
        np.testing.assert_array_equal(FITTED.encode(other), keys[3:10])
    assert FITTED.quantize(many[:0]).shape == (0, 1)


@pytest.mark.parametrize(("scale", "shift"), [(1e-60, 0), (1e60, 0), (1, 1e8)])
def test_the_vectors_range_does_not_matter(scale, shift):
    moved = scale * VECTORS + shift
    assert np.mean(lc.VectorLattice().fit(moved).round(moved) == FITTED.round(VECTORS)) > 0.999


def test_counts_with_masks_and_threads():
    parts = np.split(VECTORS, 6)
    masks = [part[:, 0] > 0 for part in parts]
    keys = FITTED.quantize(VECTORS[VECTORS[:, 0] > 0])
    one, many = (FITTED.count(iter(parts), masks, threads) for threads in (1, 3))
    assert one == many == lc.BinTable(FITTED, *np.unique(keys, axis=0, return_counts=True))
    np.testing.assert_array_equal(one.keys, many.keys)
    assert pickle.loads(pickle.dumps(one)) == one and len(FITTED.count([])) == 0


def test_a_table_keeps_the_fit_that_it_was_counted_with():
    lattice = lc.VectorLattice().fit(VECTORS)
    table = lattice.count([VECTORS])
    lattice.fit(VECTORS[:100])
    assert table.lattice == FITTED != lattice
    with pytest.raises(ValueError, match="different lattices"):
        table + lattice.count([VECTORS])


def test_words_take_neighbours_from_their_own_rotation():
    lattice = lc.VectorLattice(6, rotations=3).fit(VECTORS)
    ratios = lc.discriminativity(lattice.count([VECTORS + 5]), lattice.count([VECTORS]))
    words = lc.select_words(ratios, 10)
    first = words.keys[words.values == 0]
    assert len(first) == 1 + 6 and len(set(lattice.rotation_of(first))) == 1
    assert words[ratios.keys[ratios.values.argmax()]] >= 0 and words.values.max() == 9


@pytest.mark.parametrize("rotations", [1, 3])
def test_the_seven_questions_take_tables_of_vectors(rotations):
    lattice = lc.VectorLattice(3, rotations=rotations).fit(VECTORS)
    a, b, far = (lattice.count([x]) for x in (VECTORS[:300], VECTORS[300:], VECTORS + 50))
    assert analysis.emptiness(a)["bins"] == 8 * rotations
    assert analysis.frequencies(a, b)["test"][-1] == 1
    overlaps = analysis.overlap({"a": a, "b": b, "far": far})
    assert overlaps["a and b"] > 0.8 > overlaps["a and far"]
    rows = analysis.similarity({"alike": (a, b), "apart": (far, b)})["rows"]
    assert rows["alike"]["below 0.1"] == 0 < rows["apart"]["below 0.1"]
    assert analysis.winners(far, a, [lattice.quantize(VECTORS + 50)])["images"][0] == 1


def test_several_rotations_classify_digits_better_than_one():
    vectors, digits = load_digits(return_X_y=True)
    train, known = vectors[::2], digits[::2]

    def accuracy(rotations):
        lattice = lc.VectorLattice(8, rotations=rotations).fit(train)
        keys, scores = lattice.quantize(vectors[1::2]), []
        for digit in range(10):
            own, rest = (lattice.count([train[x]]) for x in (known == digit, known != digit))
            counts = own[keys], rest[keys]
            scores.append((counts[0] / (sum(counts) + 1)).reshape(len(keys), -1).sum(axis=1))
        return np.mean(np.argmax(scores, axis=0) == digits[1::2])

    assert accuracy(16) > 0.9 > accuracy(1) > 0.5


def spoilt(value):
    vectors = VECTORS.copy()
    vectors[77, 39] = value
    return vectors


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lc.VectorLattice().fit(spoilt(np.nan)), "row 77 .* NaN"),
        (lambda: FITTED.quantize(spoilt(np.nan)), "row 77 .* NaN"),
        (lambda: FITTED.count([spoilt(-np.inf)]), "row 77 .* infinity"),
        (lambda: FITTED.round(VECTORS[:, :39]), "of 40 dimensions, not 39"),
        (lambda: FITTED.quantize(VECTORS[0]), r"an \(n, d\) array"),
        (lambda: FITTED.quantize([["a"]]), "array of numbers"),
        (lambda: FITTED.count(VECTORS), "brackets"),
        (lambda: FITTED.count([VECTORS], [[True]]), "mask"),
        (lambda: lc.VectorLattice().fit(VECTORS[:12]), "too few rows.*at least 13"),
        (lambda: lc.VectorLattice().fit(VECTORS[:, :5]), "dimensions=5 or fewer"),
        (lambda: lc.VectorLattice().fit(np.full((50, 20), 0.1)), "all alike"),
        (lambda: lc.VectorLattice().quantize(VECTORS), "not fitted"),
        (lambda: lc.BinTable(lc.VectorLattice()), "not fitted"),
        (lambda: lc.VectorLattice(dimensions=0), "dimensions"),
        (lambda: lc.VectorLattice(n_levels=1), "n_levels"),
        (lambda: lc.VectorLattice(rotations=1.5), "rotations"),
        (lambda: lc.LatticeVocabulary(FITTED).fit([VECTORS]), "must be a Lattice"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("wild", [1e6, 1e12, 3e38, -3e38])
@pytest.mark.parametrize("rows", [1, 200])
def test_wild_values_do_not_collapse_the_lattice(wild, rows):
    vectors = np.random.default_rng(0).normal(size=(4000, 32)).astype(np.float32)
    vectors[:rows, 5] = wild
    table = lc.VectorLattice(dimensions=6).fit(vectors).count([vectors[rows:]])
    assert len(table) == 64 and table.counts.max() < 3 * table.counts.min()


@pytest.mark.parametrize("dtype", [np.float16, np.int16, np.uint8])
def test_a_memory_map_is_never_copied_whole(dtype, tmp_path, monkeypatch):
    monkeypatch.setattr(lc.lattice.vectors, "_SAMPLE_ROWS", 2000)
    mapped = np.memmap(tmp_path / "vectors", dtype, "w+", shape=(200_000, 64))
    mapped[:] = np.random.default_rng(0).integers(0, 100, mapped.shape, np.uint8)
    lattice = lc.VectorLattice(dimensions=4)
    expected = lattice.fit(mapped.astype(np.float32)).quantize(mapped.astype(np.float32))
    tracemalloc.start()
    keys = lattice.fit(mapped).quantize(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(keys, expected) and peak < mapped.size
