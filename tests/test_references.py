"""Gaussian Thompson sampling and its limit, against programs written apart from tsdiff."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from tests.checks import ALLOWED, errors_apart, regret_apart, regrets_apart
from tsdiff import Model, simulate, simulate_limit, solve_limit

MISSPECIFIED = {"alpha": 0.75, "prior_precision": 0.5, "assumed_sigma": 1.5, "sigma": [2, 0.5]}
# Settings, mean regret at the end, and its error.
LIMITS = [
    ({"delta": 2}, 0.80417242, 1e-8),
    ({"delta": 8, "alpha": 0.5}, 2.53677007, 1e-8),
    ({"delta": 4, "prior_precision": 0.25}, 1.07270090, 1e-8),
    ({"delta": 2, "offset": 1}, 0.78656569, 1e-8),
    ({"delta": 3, **MISSPECIFIED}, 1.27518627, 1e-8),
    ({"delta": 2, "gaps": [0, 1, 2]}, 1.60107, 0.00033),
    ({"delta": 4, "prior_variance": 1, "warm_start": 0.1}, 0.8256, 0.0007),
    ({"delta": 4, "prior_variance": 1}, 0.8358, 0.0009),
    ({"delta": 3, "policy": "bootstrap", "sigma": [1, 2], "warm_start": 0.2}, 0.9944, 0.0006),
]
SAMPLERS = [
    ({"gamma": 2**-4, "delta": 2, "rewards": "rademacher"}, 0.8164516287, 1e-10),
    ({"gamma": 2**-8, "delta": 2, "rewards": "rademacher"}, 0.8049337171, 1e-10),
    ({"gamma": 2**-4, "delta": 2}, 0.81650, 0.00010),
    ({"gamma": 2**-6, "delta": 2}, 0.80710, 0.00008),
    ({"gamma": 2**-8, "delta": 2, "batches": 4}, 0.85463, 0.00016),
    ({"gamma": 2**-10, "delta": 4, "prior_variance": 1}, 0.8190, 0.0007),
]
END = {"checkpoints": [1]}


@pytest.mark.parametrize(("settings", "mean", "error"), LIMITS)
@pytest.mark.parametrize(("form", "replicates"), [("sde", 400_000), ("ode", 100_000)])
def test_limit(settings, mean, error, form, replicates):
    result = simulate_limit(Model(**settings), replicates, seed=1, form=form, **END)
    assert regret_apart(result, mean, error) < ALLOWED


@pytest.mark.parametrize(("settings", "mean", "error"), SAMPLERS)
def test_sampler(settings, mean, error):
    assert regret_apart(simulate(Model(**settings), 400_000, seed=1, **END), mean, error) < ALLOWED


@pytest.mark.parametrize(("run", "case"), [(simulate_limit, LIMITS[0]), (simulate, SAMPLERS[2])])
def test_a_slightly_wrong_alpha_fails(run, case):
    settings, mean, error = case
    result = run(Model(**settings, alpha=0.95), 400_000, seed=1, **END)
    assert regret_apart(result, mean, error) > ALLOWED


@pytest.mark.parametrize("steps", [4, 8])
def test_the_error_of_long_steps_is_counted(steps):
    settings, mean, _ = LIMITS[1]
    end = simulate_limit(Model(**settings), 10**6, seed=1, steps=steps, **END).isel(time=-1)
    assert errors_apart(end.regret_mean, end.regret_std / 10**3, mean) > ALLOWED
    assert errors_apart(end.regret_mean, end.regret_se, mean) < 2


@pytest.mark.parametrize("settings", [LIMITS[5][0], LIMITS[7][0]])
def test_the_sde_and_the_ode_have_one_law(settings):
    samples = [
        simulate_limit(Model(**settings), 50_000, seed=1, form=form, keep_samples=50_000, **END)
        for form in ("sde", "ode")
    ]
    assert stats.ks_2samp(*(s.regret.values.ravel() for s in samples)).pvalue > 1e-4


def test_an_overconfident_limit_does_not_depend_on_its_steps():
    model = Model(delta=4, prior_variance=1, alpha=4)
    usual, finer = (simulate_limit(model, 60_000, seed=1, steps=n, **END) for n in (None, 1500))
    noise = float(usual.regret_std[-1]) / 60_000**0.5
    assert errors_apart(usual.regret_mean[-1], noise, finer.regret_mean[-1], noise) < ALLOWED


@pytest.mark.parametrize("gaps", [[0, 1], [0, 1, 2]])
def test_tempering_is_a_wider_likelihood(gaps):
    model = Model(gamma=2**-6, delta=3, gaps=gaps)
    tempered = simulate(model.replace(alpha=0.25), 200_000, seed=1, **END)
    wider = simulate(model.replace(assumed_sigma=2), 200_000, seed=2, **END)
    assert regrets_apart(tempered, wider) < ALLOWED


def test_a_committed_batch_is_one_long_round():
    model = Model(gamma=2**-3, delta=3, gaps=[0, 1, 2])
    batched = simulate(model.replace(gamma=2**-8, batch_size=32), 200_000, seed=1, **END)
    assert regrets_apart(batched, simulate(model, 200_000, seed=1, **END)) < ALLOWED


@pytest.mark.parametrize("run", [simulate, simulate_limit])
@pytest.mark.parametrize("settings", [MISSPECIFIED, {"gaps": [0, 1, 2], "warm_start": 0.25}])
def test_the_noise_is_a_martingale_with_variance_u(run, settings):
    model = Model(gamma=2**-6, delta=2, **settings)
    result = run(model, 100_000, seed=1, keep_samples=100_000, keep_paths=True, checkpoints=4)
    s, u = result.noise, result.occupation
    for zero_on_average in (s, s**2 - u):
        se = zero_on_average.std("replicate") / 100_000**0.5
        assert (abs(zero_on_average.mean("replicate")) < ALLOWED * se).all()


@given(
    gaps=st.lists(st.floats(0, 3), min_size=2, max_size=5),
    delta=st.floats(-50, 50),
    alpha=st.floats(0.01, 3),
    precision=st.sampled_from([0, 1e-6, 1, 1e6]),
    warm_start=st.sampled_from([0, 0.001, 0.3, 1]),
    run=st.sampled_from([simulate, simulate_limit]),
)
@example(gaps=[0, 1], delta=1e-200, alpha=1, precision=0, warm_start=0, run=simulate)
@example(gaps=[0, 1], delta=5e-324, alpha=1, precision=1, warm_start=0, run=simulate)
@example(gaps=[0, 1], delta=5e-324, alpha=1, precision=0, warm_start=0, run=simulate_limit)
def test_occupations_sum_to_the_time_and_regret_never_falls(
    gaps, delta, alpha, precision, warm_start, run
):
    settings = {"delta": delta, "alpha": alpha, "prior_precision": precision}
    model = Model(gamma=2**-6, gaps=gaps, warm_start=warm_start, **settings)
    result = run(model, 32, seed=1, keep_samples=32, keep_paths=True)
    assert abs(result.occupation.sum("arm") - result.time).max() < 1e-12
    assert (result.regret >= 0).all()
    assert (result.regret.diff("time") >= -1e-6 * abs(delta)).all()
    assert np.isfinite(result.regret_se).all()


@pytest.mark.parametrize("rewards", ["gaussian", "bernoulli"])
def test_counts_and_sums_hold_at_a_hundred_million_rounds(rewards):
    sigma = 1 if rewards == "gaussian" else 0.5
    # The center is far from zero, so an uncentred float32 sum would lose the gap.
    place = {"center": 1000} if rewards == "gaussian" else {}
    model = Model(gamma=1e-8, delta=8 * sigma, assumed_sigma=sigma, rewards=rewards, **place)
    result = simulate(model, 32, seed=1, keep_samples=32, **END)
    assert abs(result.occupation.sum("arm") - 1).max() < 1e-12
    assert regrets_apart(result, simulate_limit(model, 10_000, seed=1, **END)) < ALLOWED


def test_a_starved_best_arm_counts_in_the_error_even_when_unseen():
    model = Model(delta=100, prior_variance=1)
    truth = solve_limit(model, **END).isel(time=-1)
    runs = (simulate_limit(model, 1000, seed=seed, **END) for seed in range(40))
    assert max(regret_apart(run, truth.regret_mean, truth.regret_se) for run in runs) < ALLOWED
