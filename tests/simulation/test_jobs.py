import pickle
import tracemalloc

import numpy as np
import pytest

from tests.simulation.cells import cell_of
from tsdiff import InputError, Model, simulate
from tsdiff.kernels import REVISION
from tsdiff.simulation.tree import Merger, cover

BASE = {"gamma": 1 / 16, "delta": 2}


def keys(changes=None, **options):
    works = cell_of(BASE | (changes or {}), **options).works({})
    return {role: work.job.key for role, work in works.items()}


def moved(changes=None, **options):
    before, after = keys(), keys(changes, **options)
    return {role for role in before if before[role] != after.get(role)}


def test_a_key_follows_what_affects_its_job_and_nothing_else():
    own, simulated = {"sampler", "coupled"}, {"sampler", "coupled", "limit"}
    assert moved(replicates=77, limit_replicates=99, tolerance=0.1, keep_paths=True) == set()
    assert moved({"alpha": 1, "sigma": [1, 1]}) == set()
    assert moved(keep_samples=5) == moved(processes=True) == {"sampler"}
    assert moved({"gamma": 1 / 32}) == moved({"batch_size": 2}) == own
    assert moved(seed=1) == simulated
    assert moved(limit={"alpha": 0.5}) == {"coupled", "limit", "exact_limit"}
    assert moved({"delta": 3}) == moved(checkpoints=4) == set(keys())


def test_samplers_with_one_limit_share_its_job():
    assert keys({"alpha": 0.25})["limit"] == keys({"assumed_sigma": 2})["limit"]
    assert keys({"rewards": "rademacher"})["limit"] == keys()["limit"]


def test_a_new_revision_moves_the_key(monkeypatch):
    before = keys()["sampler"]
    monkeypatch.setattr("tsdiff.simulation.keys.REVISION", REVISION + 1)
    assert keys()["sampler"] != before


def test_every_job_has_a_cost_and_warms_up():
    for work in cell_of(BASE).works({}).values():
        work.job.warm_up()
        assert 0 < work.job.cost * work.replicates + work.job.overhead < 10


def test_a_pilot_has_its_own_key_and_streams():
    pilot = cell_of(BASE, target_se=0.01, coupled=False).pilots()["pilot_sampler"].job
    job = cell_of(BASE, coupled=False).works({})["sampler"].job
    assert pilot.key != job.key
    assert pilot.run(0, 256).to_bytes() != job.run(0, 256).to_bytes()


@pytest.mark.parametrize("role", ["sampler", "limit", "coupled"])
def test_a_job_grown_in_blocks_equals_a_fresh_run(role):
    job = cell_of(BASE, keep_samples=900, keep_paths=True).works({})[role].job
    merger = Merger()
    for start, stop in cover(0, 768, 256) + cover(768, 5000, 2048):
        merger.add(start, stop, pickle.loads(pickle.dumps(job)).run(start, stop))
    fresh = job.run(0, 5000).to_bytes()
    assert merger.result().to_bytes() == fresh
    assert 1 / 3 < job.size(5000) / len(fresh) < 3


@pytest.mark.parametrize("role", ["sampler", "limit", "coupled"])
def test_dense_checkpoints_merge_to_the_same_bits_and_figures(role, monkeypatch):
    job = cell_of(BASE | {"gamma": 2**-12}, checkpoints=2500).works({})[role].job
    fresh = job.run(0, 600)
    assert (job.run(0, 512) + job.run(512, 600)).to_bytes() == fresh.to_bytes()

    monkeypatch.setattr("tsdiff.simulation.engines.chunks._LEAF_BYTES", 2**40)
    for name, whole_leaves in job.run(0, 600).parts.items():
        for field, value in vars(whole_leaves).items():
            np.testing.assert_allclose(getattr(fresh.parts[name], field), value, 1e-9, 1e-12)


def test_dense_checkpoints_hold_the_paths_of_one_group_of_lanes():
    model = Model(gamma=2**-10, gaps=range(20))
    simulate(model, 2)
    tracemalloc.start()
    simulate(model, 256, checkpoints=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    paths_of_a_leaf = 3 * 8 * 20 * 1000 * 256
    assert peak < paths_of_a_leaf / 2


def test_too_many_checkpoints_for_the_arms_are_refused():
    settings = {"gamma": 0.25, "gaps": range(101)}
    with pytest.raises(InputError, match="checkpoints × arms is 1,010,000"):
        simulate(Model(**settings), checkpoints=10_000)
    with pytest.raises(InputError, match="checkpoints × arms"):
        cell_of(settings, checkpoints=10_000)
