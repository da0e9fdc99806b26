import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.simulation.cells import cell_of, results_of, summary_of
from tsdiff import InputError, Model, simulate_limit, solve
from tsdiff.simulation.estimates import coupled_bias
from tsdiff.simulation.variables import PROBABILITIES, VARIABLES

# From programs written apart from tsdiff: the mean regret at Δ = 2 and b = 1.
LIMIT = 0.80417242
RADEMACHER_16 = 0.8164516287
GAUSSIAN = {"gamma": 1 / 16, "delta": 2}
RADEMACHER = GAUSSIAN | {"rewards": "rademacher"}


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        (GAUSSIAN, {"processes": True, "target_se": 0.01}),
        (GAUSSIAN | {"gamma": 0.3}, {"coupled": False, "checkpoints": 200}),
        (GAUSSIAN | {"gamma": 1}, {"replicates": 2, "checkpoints": 1}),
        (RADEMACHER, {"target_se": 0.01}),
        ({"means": [1, 0, 0.5], "horizon": 9}, {"target_se": 0.1}),
        ({"delta": 2}, {"target_se": 0.01}),
    ],
)
def test_a_summary_holds_what_the_cell_declares(settings, options):
    cell = cell_of(settings, **{"replicates": 600} | options)
    summary = cell.summarise(results_of(cell))
    sizes = {"time": len(cell.options.checkpoints), "arm": cell.model.arms}
    sizes["probability"] = len(PROBABILITIES)
    assert set(summary) == set(cell.names())
    for name, value in summary.items():
        variable = VARIABLES[name]
        assert np.shape(value) == tuple(sizes[dim] for dim in variable.dims), name
        assert isinstance(value, str) == (variable.dtype is str), name
        # Two replicates of one round need not give an arm two sample means.
        if variable.dtype is not str and cell.options.replicates > 2:
            assert np.isfinite(value).all(), name


@pytest.mark.parametrize("options", [{}, {"target_se": 0.003, "exact": False}])
def test_every_gamma_gives_the_same_shared_values(options):
    first, second = (summary_of(GAUSSIAN | {"gamma": g}, **options) for g in (1 / 16, 0.07))
    for name in first:
        if VARIABLES[name].shared:
            assert_array_equal(first[name], second[name], name)


@pytest.mark.parametrize(
    ("gamma", "mean", "error"), [(1 / 16, 0.8165, 1e-4), (1 / 64, 0.8071, 8e-5)]
)
def test_the_coupled_bias_meets_the_reference(gamma, mean, error):
    found = summary_of(GAUSSIAN | {"gamma": gamma}, replicates=100_000, limit_replicates=1000)
    assert (found["bias_method"], found["bias_shared_se"]) == ("coupled", 0)
    assert abs(found["bias"] - (mean - LIMIT)) < 4 * np.hypot(found["bias_se"], error)
    assert found["bias_se"] < found["regret_se"][-1] / 3


def test_the_error_of_a_coupled_bias_is_honest():
    job = cell_of(GAUSSIAN, checkpoints=1).works({})["coupled"].job
    long = coupled_bias(replace(job, seed=1).run(0, 400_000))
    runs = [coupled_bias(job.run(start, start + 1024)) for start in range(0, 400 * 1024, 1024)]
    scores = np.concatenate([(run.mean - long.mean) / run.se for run in runs])
    assert abs(np.sqrt(np.mean(scores**2)) - 1) < 4 / np.sqrt(800)


def test_inference_approaches_its_limit():
    found = summary_of({"gamma": 1 / 1024, "delta": 2}, replicates=20_000, coupled=False)
    assert (found["sample_mean_bias"] < -4 * found["sample_mean_bias_se"]).all()
    for name in ("sample_mean_bias", "coverage", "wrong_arm", "wald_rejection", "wald_critical"):
        se = np.hypot(found[f"{name}_se"], found[f"limit_{name}_se"])
        assert np.all(np.abs(found[name] - found[f"limit_{name}"]) < 4 * se), name


def test_two_lattices_give_the_bias_without_noise():
    found = summary_of(RADEMACHER, replicates=4000)
    assert found["bias_method"] == found["regret_method"] == found["limit_method"] == "lattice"
    assert abs(found["bias"] - (RADEMACHER_16 - LIMIT)) < found["bias_se"] + 1e-8 < 1e-4
    assert abs(found["limit_check"]) < 4
    assert_allclose(found["regret_quantile"][-1], solve(Model(**RADEMACHER)).regret_quantile[-1])


@pytest.mark.parametrize("offset", [{}, {"gaps": [1, 0]}])
def test_the_lattices_laws_agree_with_the_simulated_ones(offset):
    exact = summary_of(RADEMACHER | offset, replicates=1000)
    simulated = summary_of(RADEMACHER | offset, replicates=50_000, exact=False)
    for name in ("wasserstein", "ks", "occupation_wasserstein", "occupation_ks"):
        assert abs(exact[name] - simulated[name]) < 2 * simulated[f"{name}_floor"], name
    errors = np.hypot(exact["regret_tail_se"], simulated["regret_tail_se"])
    assert (np.abs(exact["regret_tail"] - simulated["regret_tail"]) <= 4 * errors).all()


@pytest.mark.parametrize(
    ("coupled", "method"), [(True, "control variates"), (False, "independent")]
)
def test_the_error_of_an_uncoupled_bias_is_honest(coupled, method):
    options = {"replicates": 2048, "checkpoints": 4, "exact": False, "coupled": coupled}
    runs = [summary_of(RADEMACHER, seed=seed, **options) for seed in range(200)]
    scores = np.array([(run["bias"] - (RADEMACHER_16 - LIMIT)) / run["bias_se"] for run in runs])
    assert {run["bias_method"] for run in runs} == {method}
    assert 0 < runs[0]["bias_shared_se"] < runs[0]["bias_se"]
    assert abs(scores.mean()) < 4 / np.sqrt(200)
    assert abs(scores.std() - 1) < 4 / np.sqrt(400)


@pytest.mark.parametrize("gaps", [[0, 1], [0, 1, 1, 2, 0.5, 3]])
def test_control_variates_pay_and_leave_the_other_figures_alone(gaps):
    settings = RADEMACHER | {"gamma": 1 / 64, "gaps": gaps}
    controlled, plain = (summary_of(settings, exact=False, coupled=on) for on in (True, False))
    assert controlled["bias_se"] < plain["bias_se"] / 2**0.5
    assert abs(controlled["bias"] - plain["bias"]) < 4 * plain["bias_se"]
    assert_array_equal(controlled["regret_mean"], plain["regret_mean"])


def test_dependent_rewards_get_no_controls_and_their_limit_knows_one_reward_s_deviation():
    settings = {"gamma": 0.1, "rewards": "ar1", "correlation": 0.6, "warm_start": 1}
    assert not cell_of(settings).works({})["sampler"].job.measures.controls
    # The long-run deviation is twice that of one reward, so this is P(|Z| < 1.96/2).
    limit = simulate_limit(Model(**settings))
    assert (abs(limit.coverage - math.erf(0.98 / 2**0.5)) < 4 * limit.coverage_se).all()


def test_a_dropped_part_of_a_round_does_not_enter_the_bias():
    """Both have 16 rounds, but one leaves 0.9 of a round over, and its checkpoints fall between."""
    gamma = 1 / 16.9
    ragged = summary_of(RADEMACHER | {"gamma": gamma}, replicates=1000, checkpoints=7)
    rounds = ragged["round"]
    whole = summary_of(
        RADEMACHER | {"gamma": gamma, "duration": 16 * gamma},
        replicates=1000,
        checkpoints=list(rounds / 16),
    )
    errors = np.hypot(ragged["bias_path_se"], whole["bias_path_se"])
    assert (np.abs(ragged["bias_path"] - whole["bias_path"]) <= 2 * errors).all()
    assert errors.max() < 0.2 * ragged["bias"]
    assert ragged["bias"] / gamma == pytest.approx(16 * (RADEMACHER_16 - LIMIT), rel=0.1)
    assert ragged["wasserstein"] == pytest.approx(whole["wasserstein"], rel=1e-3)


def test_with_no_gap_only_the_occupation_tells():
    found = summary_of(GAUSSIAN | {"delta": 0})
    for name in ("bias", "bias_se", "wasserstein", "wasserstein_floor", "ks", "ks_floor"):
        assert found[name] == 0, name
    assert found["occupation_ks"] > 3 * found["occupation_ks_floor"] > 0


@pytest.mark.parametrize("exact", [True, False])
def test_fixed_shares_are_their_own_limit(exact):
    found = summary_of({"gamma": 0.1, "delta": 3, "warm_start": 1}, exact=exact, replicates=600)
    assert_allclose([found[name] for name in ("bias", "wasserstein", "ks")], 0, atol=1e-6)


def test_nothing_takes_the_place_of_a_missing_limit():
    found = summary_of({"means": [1, 0], "horizon": 9}, replicates=100)
    assert found["limit_note"].startswith("no limit: the gaps are fixed")
    assert not {"bias", "wasserstein", "limit_regret_mean"} & set(found)
    with pytest.raises(InputError, match="Set gamma"):
        cell_of({"policy": "ucb1"})


def test_an_override_is_named_and_moves_the_limit():
    found = summary_of(GAUSSIAN, limit={"alpha": 0.25})
    assert found["limit_note"] == "[limit] sets alpha = 0.25"
    direct = found["regret_mean"][-1] - found["limit_regret_mean"][-1]
    assert abs(found["bias"] - direct) < 4 * np.hypot(found["regret_se"][-1], found["bias_se"])
    assert found["bias"] < -20 * found["bias_se"]


def test_the_ode_is_compared_with_the_sde():
    found = summary_of({"delta": 2}, ode=True, exact=False)
    ode = simulate_limit(Model(delta=2), form="ode")
    assert_array_equal(found["ode_regret_mean"], ode.regret_mean)
    assert 0 < found["ode_ks"] < 2.5 * found["ode_ks_floor"]


@pytest.mark.parametrize(
    ("settings", "options", "target"),
    [
        (GAUSSIAN, {}, 3e-4),
        (GAUSSIAN, {"coupled": False}, 2e-3),
        (RADEMACHER, {"exact": False}, 1e-3),
        ({"means": [1, 0], "horizon": 20}, {}, 0.02),
    ],
)
def test_a_target_is_met_without_waste(settings, options, target):
    found = summary_of(settings, replicates=10**7, target_se=target, **options)
    assert 0.7 * target < found.get("bias_se", found["regret_se"][-1]) <= target
    assert found["target_met"] == 1
    assert found["replicates"] % 256 == 0


def test_a_capped_target_says_so_and_leaves_the_pilot_out():
    capped = summary_of(GAUSSIAN, replicates=3000, target_se=1e-9)
    assert (capped["replicates"], capped["target_met"]) == (3000, 0)
    assert capped["bias"] == summary_of(GAUSSIAN, replicates=3000)["bias"]


def test_a_lattice_gives_the_deviation_only_where_that_too_is_accurate():
    """Here the quick lattice has the mean right and the deviation far off."""
    arms = {"delta": -27.7, "offset": -1.1, "sigma": [0.6, 0.52], "duration": 5.7}
    prior = {"prior_precision": [1.1, 0.8], "prior_offset": [-2.8, 0.7], "alpha": 0.68}
    start = {"assumed_sigma": [1.2, 1.3], "warm_start": 0.01, "warm_shares": [0.2, 0.8]}
    settings = arms | prior | start
    swept = summary_of(settings, replicates=4000, checkpoints=1)
    simulated = summary_of(settings, replicates=4000, checkpoints=1, exact=False)
    assert swept["limit_method"] == "lattice"
    for name in ("limit_regret_std", "limit_occupation_std"):
        assert swept[name] == pytest.approx(simulated[name], rel=4 / 4000**0.5)


def test_a_coupling_that_only_adds_noise_gives_way():
    one_batch = {"gamma": 2**-12, "delta": 2, "batches": 1, "batch_mode": "resample"}
    summary = summary_of(one_batch, replicates=2000)
    assert summary["bias_method"] != "coupled"
    assert abs(summary["bias"] - (1 - 0.80417242)) < 4 * summary["bias_se"] < 2e-3
