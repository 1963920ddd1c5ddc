"""The bit layout against Python's integers, and moved keys against moved pictures."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lattice_core as lc
from lattice_core.keys import Layout

layouts = st.builds(
    Layout, st.sampled_from([1, 2]), st.integers(1, 40), st.sampled_from([2, 4, 5, 16, 17, 256])
)


def some_levels(layout, seed, *shape):
    return np.random.default_rng(seed).integers(layout.n_levels, size=(*shape, layout.dimensions))


@given(layouts, st.integers(0, 99))
def test_keys_hold_the_documented_bits(layout, seed):
    levels = some_levels(layout, seed, 3)
    keys = layout.pack(levels)
    assert [int.from_bytes(key.tobytes(), "little") for key in keys] == [
        naive.key(row, layout.channels, layout.bits) for row in levels
    ]
    np.testing.assert_array_equal(layout.unpack(keys), levels)


@pytest.mark.parametrize("dimensions", [3, 28, 29, 32])
def test_rotations_keep_their_levels_and_never_share_a_key(dimensions):
    layout = Layout(1, dimensions, 4, rotations=256)
    levels = some_levels(layout, 0, 1, 1).repeat(256, axis=1)
    keys = layout.pack(levels)
    np.testing.assert_array_equal(layout.unpack(keys), levels)
    assert layout.rotation_of(keys).tolist() == [list(range(256))]


@given(layouts, st.integers(0, 99), st.sampled_from(["E", "D", "OD"]))
def test_without_orientations_neighbours_are_one_step_along_an_axis(layout, seed, kinds):
    levels = some_levels(layout, seed)
    steps = np.concatenate([sign * np.eye(len(levels), dtype=int) for sign in (1, -1)])
    moved = levels + steps
    expected = moved[((moved >= 0) & (moved < layout.n_levels)).all(axis=1)].tolist()
    found, _ = layout.neighbours(layout.pack(levels), kinds)
    assert sorted(layout.unpack(found).tolist()) == sorted(expected)


@pytest.mark.parametrize(
    "lattice",
    [lc.Lattice(4, [16]), lc.Lattice(2, [16]), lc.ColourLattice(4, [16], stride=1)],
    ids=repr,
)
def test_mirrored_and_turned_pictures_have_the_mirrored_and_turned_keys(lattice):
    image = np.random.default_rng(0).integers(0, 256, (10, 10, 3)).repeat(3, 0).repeat(3, 1)

    def keys(picture):  # the grid has no patch on the far borders, so drop those on the near ones
        return lattice.quantize(picture).reshape(14, 14, -1)[1:, 1:]

    assert not np.array_equal(lattice.mirror(keys(image)), keys(image))
    np.testing.assert_array_equal(lattice.mirror(keys(image))[:, ::-1], keys(image[:, ::-1]))
    for quarters in range(-1, 5):
        turned = np.rot90(lattice.turn(keys(image), quarters), quarters)
        np.testing.assert_array_equal(turned, keys(np.rot90(image, quarters)))
