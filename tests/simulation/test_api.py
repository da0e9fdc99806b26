import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.simulation.cells import summary_of
from tsdiff import InputError, Model, simulate, simulate_limit
from tsdiff.simulation.variables import FIGURES

MODEL = Model(gamma=0.03, delta=2)


def test_the_dataset_is_labelled():
    found = simulate(MODEL, 500, seed=3, checkpoints=[0.01, 0.5], processes=True)
    assert found["time"].values.tolist() == [0.01, 0.5, 1]
    assert found["round"].values.tolist() == [0, 16, 33]
    assert_allclose(found.occupation_mean.sum("arm"), 0.03 * found["round"])
    assert found.selection_std.dims == ("time", "arm")
    assert all(variable.attrs["long_name"] for variable in found.variables.values())
    assert Model(**json.loads(found.attrs["model"])) == MODEL
    assert (found.attrs["seed"], found.attrs["replicates"]) == (3, 500)


def test_the_functions_give_the_bits_of_a_sweep():
    swept = summary_of(MODEL.changed(), replicates=3000, seed=5, exact=False)
    sampler, limit = simulate(MODEL, 3000, 5), simulate_limit(Model(delta=2), 3000, 5)
    for name in FIGURES:
        assert_array_equal(sampler[name], swept[name], name)
        assert_array_equal(limit[name], swept[f"limit_{name}"], name)


@pytest.mark.parametrize("function", [simulate, simulate_limit])
def test_kept_samples_are_the_first_replicates(function):
    whole = function(MODEL, 700, keep_samples=1000, keep_paths=True)
    assert whole.occupation.dims == ("replicate", "time", "arm")
    assert_allclose(whole.regret.mean("replicate"), whole.regret_mean)
    median = whole.regret.quantile(0.5, "replicate", method="inverted_cdf")
    assert_allclose(whole.regret_quantile.sel(probability=0.5), median, rtol=2**-7)
    ends = function(MODEL, 2000, keep_samples=300)
    assert_array_equal(ends.noise, whole.noise.isel(time=-1, replicate=slice(300)))


def test_a_fixed_gap_experiment_is_not_scaled():
    model = Model(means=[3, 1], horizon=40, sigma=2, center=0.5, warm_start=1)
    end = simulate(model, 20_000, keep_samples=20_000).isel(time=-1)
    assert (end.regret_mean, end.regret_se) == (40, 0)
    assert (abs(end.reward_mean - [50, 10]) < 4 * end.reward_se).all()
    assert_allclose(end.sample_mean_bias_se, 2 / np.sqrt(20 * 20_000), rtol=4 / np.sqrt(40_000))
    assert_allclose(end.noise.std("replicate"), np.sqrt(20), rtol=4 / np.sqrt(40_000))


@pytest.mark.parametrize(
    ("function", "model", "arguments", "message"),
    [
        (simulate, {"gamma": 0.1}, {}, "give a tsdiff.Model"),
        (simulate, Model(), {}, "set gamma"),
        (simulate, MODEL, {"replicates": 1}, "replicates"),
        (simulate, MODEL, {"seed": -1}, "seed"),
        (simulate, MODEL, {"checkpoints": [0.5, 2]}, "checkpoints"),
        (simulate, Model(gamma=0.1, policy="ucb1"), {"processes": True}, "leave out processes"),
        (simulate, MODEL, {"replicates": 1e7, "keep_samples": 1e7, "keep_paths": True}, "fewer"),
        (simulate_limit, Model(policy="ucb1"), {}, "no limit: ucb1"),
        (simulate_limit, MODEL, {"form": "euler"}, "'sde' or 'ode'"),
        (simulate_limit, MODEL, {"steps": 0}, "steps"),
    ],
)
def test_bad_arguments_are_explained(function, model, arguments, message):
    with pytest.raises(InputError, match=message):
        function(model, **arguments)


# From a program written apart from tsdiff.
@pytest.mark.parametrize(
    ("means", "rejection", "error"), [([0.5, 0.5], 0.1366, 0.0008), ([0.55, 0.45], 0.5641, 0.0011)]
)
def test_the_wald_test_after_beta_bernoulli_sampling(means, rejection, error):
    model = Model(means=means, horizon=785, rewards="bernoulli", policy="conjugate")
    found = simulate(model, 100_000, checkpoints=1)
    assert abs(found.wald_rejection - rejection) < 4 * np.hypot(found.wald_rejection_se, error)


def test_the_innovation_of_dependent_rewards_is_a_standard_brownian_motion():
    model = Model(gamma=2**-9, rewards="ar1", prior_precision=100)
    found = simulate(model, 2000, checkpoints=1, processes=True)
    # The marginal deviation in place of the long-run one would give √3.
    assert_allclose(found.innovation_std, 1, atol=4 / np.sqrt(2 * 2000))


@pytest.mark.parametrize(
    "settings",
    [{}, {"rewards": "rademacher"}, {"warm_start": 0.01}, {"batch_size": 7, "initial_pulls": 1}],
)
def test_checkpoints_do_not_change_a_replicate(settings):
    # With one at every round, a pair of arms never takes the loop that runs in registers.
    model = Model(gamma=1 / 1101, delta=2, **settings)
    rare, dense = (
        simulate(model, 64, seed=1, checkpoints=count, keep_samples=64) for count in (3, 1101)
    )
    assert_array_equal(rare.occupation, dense.occupation)
    assert_allclose(rare.noise, dense.noise, atol=1e-5)
