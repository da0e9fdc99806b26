"""The lattices and the simulators share no numerical code, so each checks the other."""

import math

import numpy as np
import pytest

from tsdiff import Model, simulate, simulate_limit, solve, solve_limit

pytestmark = pytest.mark.slow

REPLICATES = 100_000
# The Dvoretzky–Kiefer–Wolfowitz bound on an empirical CDF, at a level of 10⁻⁴.
CDF_NOISE = math.sqrt(math.log(2e4) / (2 * REPLICATES))


def assert_same_means(exact, simulated):
    error = exact.regret_se + 4 * simulated.regret_se + 1e-6
    assert (abs(exact.regret_mean - simulated.regret_mean) <= error).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"rewards": "rademacher", "prior_precision": 0},
        {"rewards": "rademacher", "warm_start": 0.3, "warm_shares": (0.3, 0.7), "initial_pulls": 2},
        {"rewards": "bernoulli", "policy": "conjugate", "alpha": 0.4, "prior_a": (0.5, 3)},
    ],
)
def test_sampler(settings):
    model = Model(gamma=1 / 64, delta=2, **settings)
    assert_same_means(solve(model, 4), simulate(model, REPLICATES, checkpoints=4))


@pytest.mark.parametrize(
    "settings",
    [
        {"delta": 4, "prior_precision": 0},
        {"delta": 4, "prior_precision": 0, "warm_start": 0.3, "warm_shares": (0.2, 0.8)},
        {"delta": 4, "prior_precision": 0, "alpha": 3},
        {"delta": 50, "prior_precision": 0},
        {"delta": -3, "prior_precision": (0, 1), "prior_offset": (0, 0.5), "duration": 3},
        {"delta": 128},
        {"delta": 2, "offset": 20},
        {"delta": 2, "alpha": 100},
    ],
)
def test_limit(settings):
    model = Model(**settings)
    exact = solve_limit(model, 4)
    simulated = simulate_limit(
        model, REPLICATES, checkpoints=4, keep_samples=REPLICATES, steps=2000
    )
    assert_same_means(exact, simulated)
    solved = np.interp(np.sort(simulated.regret), exact.regret, exact.cdf)
    ranks = (np.arange(REPLICATES) + 0.5) / REPLICATES
    assert abs(solved - ranks).max() <= exact.cdf_se + CDF_NOISE
