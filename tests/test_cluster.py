"""Counting, fitting and predicting on a loopback Dask cluster give what one machine gives."""

import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import lattice_core as lc
from lattice_tools.cli import main
from lattice_tools.datasets import photograph

distributed = pytest.importorskip("distributed")

from lattice_core import cluster  # noqa: E402

LATTICE = lc.Lattice(sizes=(16, 24))
QUIET = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": logging.CRITICAL,
}


@pytest.fixture(scope="module")
def address():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **QUIET) as local:
        yield local.scheduler_address


@pytest.fixture(scope="module")
def crops():
    pictures = photograph("brick"), photograph("grass"), photograph("camera")
    return [pictures[n % 3][20 * n :, 16 * n :][:48, :56] for n in range(18)]


def assert_identical(a, b):
    assert len(a) > 0
    np.testing.assert_array_equal(a.keys, b.keys)
    np.testing.assert_array_equal(a.values, b.values)


def test_count_is_the_local_table_row_for_row(address, crops, monkeypatch):
    monkeypatch.setattr(cluster.tasks, "BATCH", 1)  # 18 batches: the merge tree has two levels
    assert_identical(LATTICE.count(crops, scheduler=address), LATTICE.count(crops))


def test_masks_even_empty_ones(address, crops):
    masks = [crop > 110 for crop in crops[:4]] + [np.zeros((48, 56), bool), None]
    there = LATTICE.count(iter(crops[:6]), iter(masks), scheduler=address)
    assert_identical(there, LATTICE.count(crops[:6], masks))


def test_no_images_and_fewer_bins_than_shards(address):
    assert len(LATTICE.count([], scheduler=address)) == 0
    flat = [np.full((20, 20), 9, np.uint8)]
    assert_identical(LATTICE.count(flat, scheduler=address), LATTICE.count(flat))


def test_relative_paths_and_a_bad_file(address, crops, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(crops[0].astype(np.uint8)).save("good.png")
    (tmp_path / "bad.png").write_bytes(b"text")
    assert_identical(LATTICE.count(["good.png"], scheduler=address), LATTICE.count(crops[:1]))
    with pytest.raises(OSError, match="bad.png"):
        LATTICE.count(["good.png", "bad.png"], scheduler=address)


def test_shards_split_the_keys_evenly_and_select_the_same_words(address, crops):
    def by_label(image, label):
        return {label: lc.Lattice(sizes=(16, 24)).histogram(image)}

    def score(tables):
        return tables[0].with_values((tables[0].counts + 1) / (tables[1][tables[0].keys] + 1))

    whole = {label: LATTICE.count(crops[label::2]) for label in (0, 1)}
    with cluster.Shards(by_label, crops, [0, 1] * 9, address, shards=5) as shards:
        sizes = shards.apply(lambda tables: len(tables[0]))
        assert sum(sizes) == len(whole[0]) and max(sizes) < 1.15 * len(whole[0]) / 5
        assert shards.totals == {label: table.total for label, table in whole.items()}
        for size in 50, 10**5:
            expected = lc.select_words(score(whole), size, "OSD")
            assert shards.select_words(score, size, "OSD") == expected


def test_imap_keeps_the_order(address, crops):
    assert list(cluster.imap(np.sum, crops, address)) == [crop.sum() for crop in crops]


@pytest.mark.parametrize("settings", ["default", "paper"])
def test_fit_and_predict_equal_the_local_ones(address, crops, tmp_path, settings):
    paper = lc.LatticeClassifier.paper(lattice=LATTICE, n_words=50, maps=None)
    model = paper if settings == "paper" else lc.LatticeClassifier()
    labels = ["brick", "grass", "camera"] * 3
    lc.save(model.fit(crops[:9], labels), tmp_path / "here")
    scores = model.decision_function(crops)
    lc.save(model.set_params(scheduler=address).fit(crops[:9], labels), tmp_path / "there")
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()
    np.testing.assert_array_equal(model.decision_function(crops), scores)


def test_a_client_survives_cloning_and_pickling(address, crops):
    labels = [n % 3 == 0 for n in range(len(crops))]
    model = lc.LatticeClassifier(LATTICE, n_words=50, windows=False, maps=None)
    validate = partial(cross_val_score, X=crops, y=labels, cv=2, error_score="raise")
    here = validate(model)
    with distributed.Client(address, set_as_default=False) as client:
        np.testing.assert_array_equal(validate(model.set_params(scheduler=client)), here)
        assert clone(model).scheduler is client
        assert clone(lc.LatticeVocabulary(scheduler=client)).scheduler is client
        restored = pickle.loads(pickle.dumps(model.fit(crops, labels)))
        assert model.scheduler is client
    assert restored.scheduler == restored.vocabulary_.scheduler == address


def test_vectors_and_colours_count_as_they_do_here(address, crops):
    for lattice in lc.VectorLattice(8, rotations=2).fit(crops[0]), lc.ColourLattice():
        assert_identical(lattice.count(crops, scheduler=address), lattice.count(crops))
    assert_identical(LATTICE.count(crops[:2], scheduler=address), LATTICE.count(crops[:2]))


def test_an_index_is_sketched_as_it_is_here(address, crops, tmp_path):
    lc.save(lc.ImageIndex().add(crops), tmp_path / "here")
    lc.save(lc.ImageIndex(scheduler=address).add(crops), tmp_path / "there")
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_the_commands_take_a_scheduler(address, crops, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for n in 0, 1, 3, 4:
        os.makedirs(f"in/{n % 3}", exist_ok=True)
        Image.fromarray(crops[n].astype(np.uint8)).save(f"in/{n % 3}/{n}.png")
    run, remote = partial(CliRunner().invoke, main), ["--scheduler", address]
    assert run(["train", "in", "-o", "model", *remote]).exit_code == 0
    there = run(["predict", "model", "in", *remote]).stdout
    assert there.count("\n") == 5 and there == run(["predict", "model", "in"]).stdout
    assert "an address" in run(["predict", "model", "in", "--scheduler", ""]).stderr


def test_a_worker_killed_midway_changes_nothing(address, crops, tmp_path):
    def fatal_once(marker, image, number):
        if number == 12 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return {"all": lc.Lattice(sizes=(16, 24)).histogram(image)}

    marker = tmp_path / "killed"
    with cluster.Shards(partial(fatal_once, marker), crops, range(18), address) as shards:
        table = shards.gather("all")
    assert marker.exists()
    assert_identical(table, LATTICE.count(crops))
    assert shards.totals["all"] == table.total


def test_no_scheduler_and_no_workers_are_errors_not_waits(crops, monkeypatch):
    monkeypatch.setattr(cluster.connection, "_PATIENCE", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="no Dask scheduler answers"):
            LATTICE.count(crops, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    with (
        distributed.LocalCluster(n_workers=0, **QUIET) as empty,
        distributed.Client(empty) as client,
        pytest.raises(ConnectionError, match="no workers"),
    ):
        LATTICE.count(crops, scheduler=client)
    for wrong in "", "http://127.0.0.1:1", "127.0.0.1":
        with pytest.raises(ValueError, match="an address"):
            LATTICE.count(crops, scheduler=wrong)


def test_a_path_that_the_workers_cannot_see_is_explained(address, crops, tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "isfile", lambda path: True)  # but only in this process
    with pytest.raises(OSError, match="only-here.png: the Dask worker .* cannot see"):
        LATTICE.count([tmp_path / "only-here.png"], scheduler=address)


def test_losing_every_worker_is_an_error_and_not_a_wait(crops, monkeypatch, caplog):
    monkeypatch.setattr(cluster.connection, "_PATIENCE", 0.3)
    monkeypatch.setattr(cluster.connection, "_WATCH", 0.1)
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **QUIET) as local:
        results = cluster.imap(time.sleep, [0.1] * 200, local.scheduler_address)
        next(results)
        local.scale(0)
        with pytest.raises(ConnectionError, match="no workers"):
            list(results)
    assert "Waiting 0.3 seconds" in caplog.text


def test_losing_the_last_worker_while_its_result_is_fetched_is_an_error(monkeypatch):
    class Fatal:
        """Sending this as a result ends the worker."""

        def __reduce__(self):
            os._exit(1)

    monkeypatch.setattr(cluster.connection, "_PATIENCE", 0.3)
    monkeypatch.setattr(cluster.connection, "_WATCH", 0.1)
    worker = [sys.executable, "-m", "dask", "worker", "--no-nanny", "--no-dashboard"]
    with (
        distributed.LocalCluster(n_workers=0, **QUIET) as local,
        distributed.Client(local) as client,
        subprocess.Popen([*worker, "--host=127.0.0.1", local.scheduler_address]) as process,
    ):
        try:
            client.wait_for_workers(1, timeout=120)
            with pytest.raises(ConnectionError, match="no workers"):
                list(cluster.imap(lambda _: Fatal(), [0], client))
        finally:
            process.kill()


def test_losing_the_scheduler_takes_one_line(tmp_path):
    script = f"""
import time, distributed
local = distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **{QUIET})
print(local.scheduler_address, flush=True)
time.sleep(120)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as server:
        script = f"""
import os, time
from lattice_core import cluster
try:
    for _ in cluster.imap(time.sleep, [0.1] * 200, {server.stdout.readline().strip()!r}):
        os.kill({server.pid}, 9)
except ConnectionError as error:
    print(error)
"""
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        server.kill()
    assert "connection to the Dask scheduler was lost" in done.stdout and done.stderr == ""
