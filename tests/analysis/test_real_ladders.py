"""Diagnostics of ladders that are really simulated."""

import numpy as np
import pytest
from scipy.stats import chi2

import tsdiff
from benchmarks.coverage import CASES, coverage, errors_in_standard_errors, run_ladders
from tests.analysis.ladders import noisy
from tsdiff import Model

MODEL = Model(delta=2)
SHORT = (2**-4, 2**-6, 2**-8)


def ladder(model, gammas, **options):
    return run_ladders(model, gammas, **{"limit_replicates": 256} | options).squeeze("seed")


@pytest.mark.parametrize("gammas", [2.0 ** -np.arange(2, 8), np.geomspace(0.23, 0.0074, 6)])
def test_the_rate_is_one(gammas):
    found = ladder(MODEL, gammas, replicates=100_000)
    assert (found.bias > 5 * found.bias_se).all()
    assert abs(found.rate - 1) < 3 * found.rate_se < 0.075
    assert abs(found.bias_at_zero) < 3 * found.bias_at_zero_se
    assert found.verdict == "converged"


def test_an_exact_ladder_gives_the_rate_to_three_digits():
    found = ladder(MODEL.replace(rewards="rademacher"), 2.0 ** -np.arange(2, 8), replicates=256)
    assert set(found.bias_method.values) == {"lattice"}
    assert abs(found.rate - 1) < 2 * found.rate_se < 0.005
    assert (found.verdict, found.good_gamma) == ("converged", 1 / 32)


@pytest.mark.parametrize("rungs", [3, 4, 7])
@pytest.mark.parametrize("noise", [0, 0.003, 0.01])
def test_large_gamma_under_a_weak_prior_gives_no_confident_wrong_rate(rungs, noise):
    model = MODEL.replace(rewards="rademacher", prior_precision=0.1)
    gammas = 2.0 ** -np.arange(2, 2 + rungs)
    exact = ladder(model, gammas, replicates=256)
    assert exact.limit_settling_time == 0.1
    bias, own = exact.bias.values, noise * exact.bias.values[0] * np.sqrt(4 * gammas)
    trials = noisy(gammas, bias, own, exact.bias_shared_se.values, count=400)
    found = tsdiff.diagnose(trials.assign(limit_settling_time=exact.limit_settling_time))
    assert (abs(found.rate - 1) > 1.96 * found.rate_se).mean() < 0.08
    assert rungs < 7 or found.rate_se.median() < 0.1


def test_equal_arms_in_the_limit_alone_do_not_make_the_bias_zero():
    found = ladder(MODEL, SHORT, limit={"delta": 0}, replicates=1000)
    assert (found.bias > 0.7).all()
    assert np.isnan(found.bias_at_zero)


def test_batches_of_root_length_halve_the_rate():
    found = ladder(MODEL.replace(batch_exponent=0.5), (2**-2, *SHORT), replicates=20_000)
    assert abs(found.rate - 0.5) < 3 * found.rate_se < 0.1
    assert found.verdict == "converging"


def test_four_batches_stall_at_the_bias_of_four_rounds():
    found = ladder(MODEL.replace(batches=4), SHORT, replicates=10_000)
    assert found.verdict == "stalled"
    assert abs(found.bias_at_zero - (0.85463 - 0.80417)) < 3 * found.bias_at_zero_se


def test_a_limit_with_the_wrong_alpha_stalls_at_the_gap_between_the_limits():
    found = ladder(MODEL, SHORT, limit={"alpha": 0.5}, replicates=10_000)
    right, wrong = (tsdiff.solve_limit(MODEL.replace(alpha=a)).regret_mean[-1] for a in (1, 0.5))
    assert found.verdict == "stalled"
    assert abs(found.bias_at_zero - (right - wrong)) < 3 * found.bias_at_zero_se


def test_a_few_uncoupled_replicates_are_unresolved():
    found = run_ladders(MODEL, SHORT, range(20), replicates=100, coupled=False, exact=False)
    assert set(found.verdict.values) == {"unresolved"}
    assert all("more replicates" in note for note in found.verdict_note.values)
    assert np.isnan(found.rate).all()


def test_equal_arms_are_judged_by_their_occupation():
    equal, options = Model(delta=0), {"replicates": 20_000, "limit_replicates": 20_000}
    assert ladder(equal, (2**-7, 2**-8, 2**-9), **options).verdict == "converged"
    assert ladder(equal.replace(batches=4), SHORT, **options).verdict == "stalled"


def test_an_index_policy_has_no_limit():
    assert ladder(MODEL, SHORT, limit={"policy": "ucb1"}, replicates=256).verdict == "no limit"


def test_simulated_regret_lies_under_the_upper_bounds():
    model = Model(means=[0, -1], horizon=4096, alpha=0.5, initial_pulls=1)
    result = tsdiff.with_bounds(tsdiff.simulate(model, replicates=256, checkpoints=4), model, r0=1)
    assert result.lai_robbins.values == pytest.approx(2 * np.log([1024, 2048, 3072, 4096]))
    assert (result.regret_mean < result.bound_4_1).all()
    assert "bound_4_1" not in tsdiff.with_bounds(result, model)


@pytest.mark.parametrize("method", CASES)
def test_errors_have_the_size_that_is_claimed(method):
    """Over so few seeds the mean square says more than the share that is covered."""
    seeds = 60
    errors = errors_in_standard_errors(CASES[method], seeds, long_run=2**22, replicates=4096)
    low, high = chi2.ppf([0.0005, 0.9995], seeds) / seeds
    squares = (errors**2).mean("seed")
    assert ((low < squares.bias) & (squares.bias < high)).all()
    if method == "coupled":
        assert low < squares.rate < high


@pytest.mark.slow
@pytest.mark.parametrize("method", CASES)
def test_intervals_cover_over_a_thousand_seeds(method):
    errors = errors_in_standard_errors(CASES[method], 1000)
    for shares in (coverage(errors.bias), coverage(errors.rate)):
        assert ((shares >= 0.92) & (shares <= 0.98)).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "gamma", [{"powers_of_two": [-4, -10]}, {"geometric": [0.0011, 0.06], "count": 7}]
)
def test_the_rate_is_one_in_a_full_sweep(gamma, tmp_path):
    spec = {"replicates": 200_000, "model": {"delta": 2}, "grid": {"gamma": gamma}}
    found = tsdiff.sweep(spec, out=tmp_path / "out.zarr", prefect=False)
    assert (found.bias > 5 * found.bias_se).all()
    assert found.rate == pytest.approx(1, abs=0.05)
    assert found.verdict == "converged"


@pytest.mark.slow
def test_the_bias_that_changes_sign():
    found = ladder(Model(delta=4, prior_variance=1), 2.0 ** -np.arange(6, 15, 2), replicates=50_000)
    assert found.bias[0] > 0 > found.bias[1]
    assert found.verdict in ("converging", "unresolved")
    assert np.isnan(found.rate)
