"""Saved work comes back the same, and a bad file is refused before it reaches a kernel.

The files in ``saved/`` were written by version 1 of the format. Never write them again.
"""

import io
import json
import pickle
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

import lattice_core as lc
from lattice_tools import storage
from lattice_tools.datasets import photograph

SAVED = Path(__file__).parent / "saved"
KINDS = [kind for kind, (_, version) in storage._KINDS.items() if version == 1]
CROPS = [photograph(name)[200:248, 200:248] for name in ("brick", "grass")]


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezip(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def use(thing):
    """Run a loaded object's kernels, and return something that depends on its contents."""
    kind = type(thing).__name__
    if kind == "Lattice":
        return thing.levels(thing.quantize(CROPS[0])).sum(axis=0)
    if kind == "BinTable":
        return thing[thing.lattice.quantize(CROPS[0])]
    if kind == "Localizer":
        return thing.likelihood_map(np.hstack(CROPS))[::16, ::8]
    if kind == "LatticeVocabulary":
        return thing.transform(CROPS).toarray()
    if kind == "LatticeClassifier":
        return np.append(thing.decision_function(CROPS), thing.likelihood_map(CROPS[0])[::8, ::8])
    return thing.assign(np.eye(3)) if kind == "Codebook" else thing.invert(np.eye(3))


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_files_load_work_and_survive_saving(kind, tmp_path):
    expected = json.loads((SAVED / "expected.json").read_text())[kind]
    thing = lc.load(SAVED / f"{kind}.lattice")
    assert type(thing).__name__ == kind
    np.testing.assert_allclose(use(thing), expected, rtol=1e-3, atol=1e-3)
    lc.save(thing, tmp_path / "first")
    again = lc.load(tmp_path / "first")
    np.testing.assert_array_equal(use(again), use(thing))
    lc.save(again, tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert members(tmp_path / "first") == members(SAVED / f"{kind}.lattice")


@pytest.mark.parametrize(
    "lattice", [lc.ColourLattice(), lc.VectorLattice(5, 3, rotations=2).fit(CROPS[0])], ids=repr
)
def test_newer_lattices_and_their_tables_are_saved_as_version_2(lattice, tmp_path):
    table = lattice.count(CROPS)
    lc.save(table, tmp_path / "table")
    again = lc.load(tmp_path / "table")
    assert again == table == again.lattice.count(CROPS) and again.lattice == lattice
    contents = members(tmp_path / "table")
    assert json.loads(contents["manifest.json"])["version"] == 2
    for name in contents.keys() - {"manifest.json"}:
        array = np.load(io.BytesIO(contents[name]))
        for harm in npy(array * np.nan), npy(array.T[:-1]):
            with pytest.raises(ValueError, match="damaged"):
                lc.load(rezip(tmp_path / "bad", contents | {name: harm}))


@pytest.mark.parametrize("kind", KINDS)
def test_well_formed_files_with_wrong_arrays_are_refused(kind, tmp_path):
    contents = members(SAVED / f"{kind}.lattice")
    for name in sorted(contents.keys() - {"manifest.json"}):
        array = np.load(io.BytesIO(contents[name]))
        harms = [npy(np.full(array.shape, np.nan)), npy(array.astype(object)), npy(np.int8(1))]
        for harm in *harms, contents[name][:-1]:
            with pytest.raises(ValueError, match="damaged"):
                lc.load(rezip(tmp_path / "bad", contents | {name: harm}))


def test_truncation_is_refused_and_no_flipped_bit_changes_the_result(tmp_path):
    path, table = tmp_path / "table", lc.Lattice(cells=2).count([CROPS[0][:18, :18]])
    lc.save(table, path)
    whole = path.read_bytes()
    for at in range(0, len(whole), 3):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match="truncated"):
            lc.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            assert lc.load(path) == table  # the bit was in a date or the like
        except ValueError as error:
            assert "damaged" in str(error)


def test_foreign_files(tmp_path):
    (tmp_path / "a.pickle").write_bytes(pickle.dumps(lc.Lattice()))
    np.savez(tmp_path / "a.npz", x=[1])
    rezip(tmp_path / "a.zip", {"manifest.json": '{"format": "other", "version": 1}'})
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"{path.name}: not a lattice file"):
            lc.load(path)


@pytest.mark.parametrize(
    ("member", "old", "new", "cause"),
    [
        ("manifest.json", b'"version": 1', b'"version": 5', "newer.*upgrade"),
        ("manifest.json", b'"BinTable"', b'"Path"', "unknown kind"),
        ("manifest.json", b'"cells": 2', b'"cells": 3', "cells"),
        ("manifest.json", b'"default": 0', b'"default": NaN', "not finite"),
        ("manifest.json", b'"keys"', b'"locks"', "'keys' is missing"),
        ("0.npy", b", 1), }" + b" " * 9, b", 9999999999), }", "as long as its header"),
    ],
)
def test_edited_files(tmp_path, member, old, new, cause):
    contents = members(SAVED / "BinTable.lattice")
    assert old in contents[member]
    contents[member] = contents[member].replace(old, new)
    with pytest.raises(ValueError, match=cause):
        lc.load(rezip(tmp_path / "edited", contents))


def places_in(value, place=()):
    """Yield the place of every value in a manifest, but of only the first table in a list."""
    yield place
    if isinstance(value, list):
        steps = range(min(len(value), 1 if value and isinstance(value[0], dict) else 2))
    else:
        steps = value if isinstance(value, dict) else ()
    for step in steps:
        yield from places_in(value[step], (*place, step))


@pytest.mark.parametrize("wrong", [None, "7", [], {"$array": "text.npy"}])
def test_a_value_of_another_type_is_refused_on_loading_or_does_no_harm(wrong, tmp_path):
    tiles = [photograph(x)[50 * n :][:48, :48] for x in ("brick", "grass") for n in range(6)]
    model = lc.LatticeClassifier(lc.Lattice(2, (8,)), 50).fit(tiles, np.arange(12) // 6)
    lc.save(model, tmp_path / "model")
    contents = members(tmp_path / "model") | {"text.npy": npy(np.full((6, 3, 256), "7"))}
    refused = set()
    for *above, last in filter(None, places_in(json.loads(contents["manifest.json"])["content"])):
        manifest = json.loads(contents["manifest.json"])
        reduce(getitem, above, manifest["content"])[last] = wrong
        path = rezip(tmp_path / "edited", contents | {"manifest.json": json.dumps(manifest)})
        try:
            loaded = lc.load(path)
        except ValueError:
            refused |= {last, *above[-1:]}
            continue
        loaded.predict(CROPS), loaded.unfamiliar(CROPS), loaded.choices()
        if loaded.localizer_ is not None:
            loaded.likelihood_map(CROPS[0], 1)
    assert {"shortest", "looks", "threshold"} <= refused


def test_an_interrupted_save_keeps_the_old_file(tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    lc.save(lc.Lattice(cells=2), tmp_path / "work")
    monkeypatch.setattr(np.lib.format, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        lc.save(lc.Lattice().count(CROPS), tmp_path / "work")
    assert list(tmp_path.iterdir()) == [tmp_path / "work"]
    assert lc.load(tmp_path / "work") == lc.Lattice(cells=2)


def test_what_cannot_be_saved_or_found(tmp_path):
    with pytest.raises(TypeError, match="cannot save a dict"):
        lc.save({}, tmp_path / "a")
    with pytest.raises(ValueError, match="not fitted"):
        lc.save(lc.LatticeClassifier(), tmp_path / "a")
    with pytest.raises(OSError, match="name a file"):
        lc.save(lc.Lattice(), tmp_path)
    with pytest.raises(ValueError, match="choose from .*bike"):
        lc.shipped("../bike")
    assert not any(tmp_path.iterdir())
