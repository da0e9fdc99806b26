import os
import threading
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster, WorkerPlugin

import tsdiff
from tests.clusters.clients import connect
from tests.pipeline.sweeps import (
    CHEAP,
    SMALL,
    Recorder,
    assert_same_store,
    block_files,
    run_on,
    spans,
    wait_until,
)
from tsdiff import load
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.execution import dispatch, ledger
from tsdiff.pipeline.store import publisher
from tsdiff.simulation.jobs import PathJob, SamplerJob

# Enough work for several tasks, with γ spanning a factor of 10⁴.
UNEVEN = CHEAP | {"replicates": 5000, "grid": {"gamma": [5e-5, 5e-3, 0.5], "delta": [1, 2]}}


def sabotage(fault):
    """On a worker: call `fault` before each block of a sampler with Δ = 2."""

    def run(job, start, stop):
        if job.model.delta == 2:
            fault()
        return PathJob.run(job, start, stop)

    SamplerJob.run = run if fault else PathJob.run


@contextmanager
def sabotaged(client, fault):
    class Saboteur(WorkerPlugin):
        def setup(self, worker):
            sabotage(fault)

        def teardown(self, worker):
            sabotage(None)

    client.register_plugin(Saboteur(), name="saboteur")
    try:
        yield
    finally:
        client.unregister_worker_plugin("saboteur")


@pytest.fixture(scope="module")
def uneven(client, tmp_path_factory):
    store, watcher = tmp_path_factory.mktemp("uneven"), Recorder()
    with pytest.MonkeyPatch.context() as patch:
        # The whole sweep may fit between two reports at their usual pace.
        patch.setattr(dispatch, "_TICK", 0.002)
        run_on(client, UNEVEN, store, watcher).check()
    return store, watcher


def test_values_do_not_depend_on_workers_or_blocks(uneven, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "SHORTEST_TASK", 100)
    monkeypatch.setattr(ledger, "LONGEST_TASK", 100)
    tsdiff.sweep(UNEVEN, tmp_path, workers=1, prefect=False)
    assert len(spans(block_files(tmp_path))) == 8 < len(spans(block_files(uneven[0])))
    assert_same_store(tmp_path, uneven[0])


def test_costly_jobs_are_split_and_no_replicate_is_computed_twice(uneven):
    by_job = {}
    for span in sorted(spans(block_files(uneven[0]))):
        by_job.setdefault(span.key, []).append(span)
    assert sorted(map(len, by_job.values()))[-2] >= 3
    assert [sum(s.stop - s.start for s in job) for job in by_job.values()] == [5000] * 8


def test_progress_ends_complete_and_gives_a_time_on_the_way(uneven):
    reports = uneven[1].reports
    assert reports[-1][:4] == (6, 6, 0, 1.0)
    assert any(report.seconds_left and 0 < report.fraction < 1 for report in reports)


def test_tiny_cells_share_tasks(client, tmp_path):
    spec = CHEAP | {"replicates": 10, "grid": {"gamma": np.linspace(0.5, 1, 300)}}
    run_on(client, spec, tmp_path).check()
    assert len(block_files(tmp_path)) < 30


def test_cells_can_be_read_during_a_run_which_stops_and_resumes(
    client, uneven, tmp_path, monkeypatch
):
    monkeypatch.setattr(publisher, "REFRESH_SECONDS", 0)
    monkeypatch.setattr(publisher, "REFRESH_SHARE", 1e9)
    gate, store, stop, seen = tmp_path / "gate", tmp_path / "s", threading.Event(), []

    def look(progress):
        if progress.done and not seen and (found := load(store)).bias.notnull().any():
            seen.append(found)
            stop.set()

    with sabotaged(client, lambda: wait_until(gate.exists)):
        try:
            run = run_on(client, UNEVEN, store, Recorder(look), stop)
        finally:
            gate.touch()
    with pytest.raises(SweepError, match="of 6 cells are done"):
        run.check()
    done = seen[0].status == "done"
    xr.testing.assert_equal(seen[0].bias, load(uneven[0]).bias.where(done))
    run_on(client, UNEVEN, store).check()
    assert_same_store(store, uneven[0])


def test_target_se_gives_the_same_counts_after_a_resume(client, tmp_path):
    spec = SMALL | {"target_se": 0.01, "replicates": 100_000}
    run_on(client, spec, tmp_path).check()
    first = load(tmp_path)
    assert first.target_met.all()
    assert first.replicates.min() < first.replicates.max() < 100_000
    block_files(tmp_path)[0].unlink()
    run_on(client, spec, tmp_path).check()
    xr.testing.assert_identical(load(tmp_path), first)


def test_a_failing_cell_is_reported_and_the_others_finish(client, finished, tmp_path):
    watcher = Recorder()
    with sabotaged(client, lambda: 1 / 0):
        run = run_on(client, SMALL, tmp_path, watcher)
    with pytest.raises(SweepError, match=r"gamma = 0.25, delta = 2: ZeroDivisionError"):
        run.check()
    assert len(watcher.failures) == 2
    found = load(tmp_path)
    assert found.status.values.tolist() == [["done", "failed"]] * 2
    assert found.regret_mean.sel(delta=2).isnull().all()
    assert found.failure.values[0, 1] == "ZeroDivisionError: division by zero"
    run_on(client, SMALL, tmp_path).check()
    assert_same_store(tmp_path, finished)


def die_once(marker):
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return
    os._exit(1)


def test_a_lost_worker_costs_only_its_task(client, finished, tmp_path):
    marker = tmp_path / "died"
    with sabotaged(client, lambda: die_once(marker)):
        run_on(client, SMALL, tmp_path / "s").check()
        client.wait_for_workers(2)
    assert marker.exists()
    assert len(spans(block_files(tmp_path / "s"))) == len(spans(block_files(finished)))
    assert_same_store(tmp_path / "s", finished)


@pytest.mark.slow
def test_a_cell_that_kills_every_worker_takes_no_other_with_it(tmp_path):
    spec = SMALL | {"grid": {"gamma": [0.25], "delta": [1, 2, 3]}}
    with connect(workers=2) as client, sabotaged(client, lambda: os._exit(1)):
        run = run_on(client, spec, tmp_path)
        client.wait_for_workers(2)
    assert load(tmp_path).status.values.tolist() == [["done", "failed", "done"]]
    assert "died" in run.failures[0].cause


def set_on_worker(module, name, value):
    setattr(import_module(module), name, value)


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [("tsdiff", "__version__", "0.0.1"), ("tsdiff.kernels", "REVISION", -7)],
)
def test_a_worker_of_another_version_is_refused(client, tmp_path, module, name, value):
    ours = getattr(import_module(module), name)
    client.run(set_on_worker, module, name, value)
    try:
        with pytest.raises(SweepError, match=f"A worker has .*{value}"):
            run_on(client, SMALL, tmp_path)
    finally:
        client.run(set_on_worker, module, name, ours)
    assert not block_files(tmp_path)


def test_with_no_workers_the_run_fails_clearly(tmp_path):
    empty = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with (
        empty,
        Client(empty, set_as_default=False) as client,
        pytest.raises(SweepError, match=r"no workers for 0.3 s"),
    ):
        run_on(client, SMALL, tmp_path, patience=0.3)
