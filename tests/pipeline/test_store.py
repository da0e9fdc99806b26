import json
import shutil
import threading
import warnings

import numpy as np
import pytest
import xarray as xr

import tsdiff
from tests.clusters.processes import free_port
from tests.pipeline.sweeps import (
    CHEAP,
    LARGER,
    SMALL,
    Recorder,
    assert_same_store,
    block_files,
    contents,
    run_on,
    spans,
)
from tsdiff import InputError, load
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.run import Run
from tsdiff.pipeline.store import layout
from tsdiff.pipeline.store.location import Location


@pytest.fixture
def store(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy.zarr")


@pytest.fixture(scope="module")
def larger(client, tmp_path_factory):
    path = tmp_path_factory.mktemp("larger") / "larger.zarr"
    run_on(client, LARGER, path).check()
    return path


def test_plain_xarray_opens_it_labelled_and_without_a_warning(finished):
    with warnings.catch_warnings(action="error"):
        summary = xr.open_zarr(finished).load()
        samples = xr.open_zarr(finished, group="samples").load()
    assert summary.regret_mean.dims == ("gamma", "delta", "time")
    assert summary.limit_regret_mean.dims == ("delta", "time")
    assert summary.verdict.dims == ("delta",)
    assert summary.delta.values.tolist() == [1, 2]
    assert summary.coords["round"].sel(gamma=0.0625, delta=1).values.tolist() == [8, 16]
    assert all(variable.attrs["long_name"] for variable in summary.variables.values())
    assert (summary.attrs["seed"], summary.attrs["grid"]) == (3, ["gamma", "delta"])
    assert summary.attrs["hardware"]
    assert tsdiff.Spec.of(json.loads(summary.attrs["spec"])) == tsdiff.Spec.of(SMALL)
    assert samples.regret.shape == (2, 2, 5, 1)
    np.testing.assert_allclose(samples.regret, samples.occupation.sel(arm=1) * samples.delta)
    xr.testing.assert_identical(load(finished), summary)
    xr.testing.assert_identical(load(finished, "samples"), samples)


def test_each_cell_holds_what_simulate_gives(finished):
    summary = load(finished)
    for gamma, delta in [(0.25, 1), (0.25, 2), (0.0625, 1), (0.0625, 2)]:
        model = tsdiff.Model(gamma=gamma, delta=delta)
        alone = tsdiff.simulate(model, replicates=700, seed=3, checkpoints=2)
        cell = summary.sel(gamma=gamma, delta=delta)
        np.testing.assert_array_equal(cell.regret_mean, alone.regret_mean)
        np.testing.assert_array_equal(cell.occupation_std, alone.occupation_std)


def test_list_axes_are_labelled_and_arms_are_padded(client, tmp_path):
    grid = {"means": [[0.5, 0.1, 0], [1, 0]], "horizon": [8, 4]}
    run_on(client, CHEAP | {"replicates": 20, "grid": grid}, tmp_path / "s").check()
    summary = xr.open_zarr(tmp_path / "s").sel(time=1)
    assert summary.means.values.tolist() == ["0.5,0.1,0", "1,0"]
    pulls = summary.occupation_mean.sel(horizon=8)
    assert np.isnan(pulls.values).tolist() == [[False] * 3, [False, False, True]]
    np.testing.assert_allclose(pulls.sum("arm"), 8)
    assert (summary.verdict == "no limit").all()


def test_a_grid_with_no_axes_and_one_with_no_gamma(client, finished, tmp_path):
    one = {"model": {"gamma": 0.25, "delta": 2}, "grid": {}}
    run_on(client, SMALL | one, tmp_path / "one").check()
    whole = load(finished)
    assert load(tmp_path / "one").bias == whole.bias.sel(gamma=0.25, delta=2)
    limits = {"grid": {"delta": [1, 2]}, "keep_samples": 0}
    run_on(client, SMALL | limits, tmp_path / "limits").check()
    xr.testing.assert_equal(load(tmp_path / "limits").limit_regret_mean, whole.limit_regret_mean)


@pytest.mark.parametrize("cells", [2, 7])
def test_slabs_change_no_value(larger, client, tmp_path, monkeypatch, cells):
    monkeypatch.setattr(layout, "SLAB_CELLS", cells)
    shutil.copytree(larger / "_tsdiff", tmp_path / "s" / "_tsdiff")
    run_on(client, LARGER, tmp_path / "s")
    assert np.prod(xr.open_zarr(tmp_path / "s").bias.encoding["chunks"]) <= cells
    for group in (None, "samples"):
        xr.testing.assert_identical(load(tmp_path / "s", group), load(larger, group))


def test_running_again_computes_nothing(client, store, finished):
    before = {path: path.stat().st_mtime_ns for path in block_files(store)}
    run_on(client, SMALL, store).check()
    assert {path: path.stat().st_mtime_ns for path in block_files(store)} == before
    assert_same_store(store, finished)


def test_growth_equals_a_fresh_run(client, store, larger):
    run_on(client, LARGER, store).check()
    assert_same_store(store, larger)


def test_growth_computes_only_what_is_missing(client, tmp_path):
    spec = CHEAP | {"model": {"means": [0, 1], "horizon": 100_000}, "replicates": 1100}
    run_on(client, spec, tmp_path)
    before = block_files(tmp_path)
    run_on(client, spec | {"replicates": 1300}, tmp_path).check()
    added = sorted(spans(set(block_files(tmp_path)) - set(before)))
    assert (added[0].start, added[-1].stop) == (1024, 1300)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 4}, "seed is 3 in the store and 4 here"),
        ({"replicates": 600}, "replicates is 700 in the store and 600 here"),
        ({"limit_replicates": 300}, "limit_replicates is 700 in the store and 300 here"),
        ({"target_se": 0.1}, "target_se is unset in the store and 0.1 here"),
        ({"checkpoints": 4}, r"checkpoints is \[0.5,1\] in the store"),
        ({"model": {"alpha": 0.5}}, "the store has alpha = 1; here it is 0.5"),
        ({"limit": {"alpha": 0.5}}, "limit.alpha is unset"),
        ({"grid": {"gamma": [0.25], "delta": [1, 2]}}, "the store has gamma = 0.0625"),
    ],
)
def test_a_spec_that_would_lose_results_is_refused(finished, change, message):
    before = contents(finished)
    with pytest.raises(InputError, match=message):
        Run(SMALL | change, finished)
    assert contents(finished) == before


def edit_manifest(store, **changes):
    path = store / "_tsdiff" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_another_kernel_revision_opens_but_does_not_grow(store):
    edit_manifest(store, kernel_revision=0)
    assert (load(store).status == "done").all()
    with pytest.raises(InputError, match=r"kernel revision 0.*cannot grow"):
        Run(LARGER, store)


def test_a_newer_format_is_refused(store):
    edit_manifest(store, format_version=2)
    with pytest.raises(InputError, match="has format 2"):
        load(store)


def test_a_foreign_path_is_left_alone(finished, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "thesis.tex").write_text("mine")
    edited = xr.Dataset({"a": 1}, attrs=xr.open_zarr(finished).attrs)
    edited.to_zarr(tmp_path / "other.zarr", consolidated=False)
    before = contents(tmp_path)
    for path in ("notes", "notes/thesis.tex", "other.zarr"):
        with pytest.raises(InputError, match="not a tsdiff store"):
            Run(SMALL, tmp_path / path)
    with pytest.raises(InputError, match="Cannot create"):
        Run(SMALL, tmp_path / "notes/thesis.tex/inside").prepare()
    assert contents(tmp_path) == before


def test_a_password_in_an_address_is_refused_and_not_repeated():
    with pytest.raises(InputError, match="AWS_SECRET_ACCESS_KEY") as refusal:
        Location("s3://key:hunter2@bucket/results")
    assert "hunter2" not in str(refusal.value)


def flip_a_bit(content):
    return content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("_tsdiff/blocks/*", flip_a_bit),
        ("_tsdiff/blocks/*", lambda content: b""),
        ("_tsdiff/manifest.json", lambda content: content[:20]),
        ("status/c*", lambda content: content[:9]),
        ("bias/c*", lambda content: content[:9]),
    ],
)
def test_damage_is_found_and_repaired(client, store, finished, pattern, damage, caplog):
    path = min(store.glob(pattern))
    path.write_bytes(damage(path.read_bytes()))
    xr.testing.assert_identical(load(store), load(finished))
    run_on(client, SMALL, store)
    assert (f"Damaged files of blocks in {store}: 1." in caplog.text) == ("blocks" in pattern)
    assert sorted(spans(block_files(store))) == sorted(spans(block_files(finished)))
    assert_same_store(store, finished)


def test_a_grid_reads_as_nan_until_it_is_computed(tmp_path):
    Run(SMALL, tmp_path).prepare()
    for summary in (xr.open_zarr(tmp_path), load(tmp_path)):
        assert (summary.status == "pending").all()
        assert (summary.verdict == "incomplete").all()
        numbers = [values for values in summary.values() if values.dtype.kind not in "OTU"]
        assert len(numbers) > 30
        assert all(values.isnull().all() for values in numbers)


def test_an_older_run_stops_when_a_newer_one_starts(client, store, larger):
    older, newer = Run(SMALL, store), Run(LARGER, store)
    older.prepare()
    newer.prepare()
    with pytest.raises(SweepError, match="A newer run has taken over"):
        older.compute(client, Recorder(), threading.Event(), 60)
    newer.compute(client, Recorder(), threading.Event(), 60)
    newer.publish()
    assert_same_store(store, larger)


def test_a_write_that_an_older_run_had_begun_spoils_nothing(client, store, larger, monkeypatch):
    older, newer = Run(SMALL, store), Run(LARGER, store)
    older.prepare()
    write_all = older.location.write_all

    def overtaken(files):
        newer.prepare()
        newer.compute(client, Recorder(), threading.Event(), 60)
        write_all(files)

    monkeypatch.setattr(older.location, "write_all", overtaken)
    with pytest.raises(SweepError, match="A newer run has taken over"):
        older.compute(client, Recorder(), threading.Event(), 60)
    xr.testing.assert_equal(load(store), load(larger))
    newer.publish()
    assert_same_store(store, larger)


@pytest.mark.parametrize("points", [4, pytest.param(120, marks=pytest.mark.slow)])
def test_a_run_may_die_after_any_write(client, store, finished, larger, monkeypatch, points):
    """Record every change that growing makes, then replay them up to a point."""
    changes = []
    with monkeypatch.context() as patch:
        write, delete = Location.write, Location.delete
        patch.setattr(Location, "write", lambda *a: (write(*a), changes.append((write, *a[1:]))))
        patch.setattr(Location, "delete", lambda *a: (delete(*a), changes.append((delete, *a[1:]))))
        run_on(client, LARGER, store)
    whole = load(larger)
    for point in np.linspace(1, len(changes) - 20, points).astype(int):
        shutil.rmtree(store)
        location = Location(shutil.copytree(finished, store))
        for change, *arguments in changes[:point]:
            change(location, *arguments)
        found = load(store)
        done = found.status == "done"
        for name in ("regret_mean", "bias", "replicates", "occupation_se"):
            xr.testing.assert_equal(found[name].variable, whole[name].where(done).variable)
        run_on(client, LARGER, store).check()
        assert_same_store(store, larger)


def test_a_run_that_cannot_reach_its_cluster_leaves_the_store_alone(store, monkeypatch):
    monkeypatch.setattr("tsdiff.pipeline.clusters.connection.CONNECT_SECONDS", 0.2)
    before = contents(store)
    with pytest.raises(InputError, match="Cannot connect"):
        tsdiff.sweep(LARGER, store, scheduler=f"tcp://127.0.0.1:{free_port()}", prefect=False)
    assert contents(store) == before
