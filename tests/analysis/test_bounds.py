import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tsdiff.analysis.bounds import BOUNDS, bounds, names
from tsdiff.model import Model
from tsdiff.simulation.options import Options

THEOREMS = {"bound_4_1", "bound_4_2", "bound_4_3"}
PAPER = {
    "means": [0.9, 0.4, 0.8],
    "horizon": 10**5,
    "rewards": "bernoulli",
    "policy": "conjugate",
    "alpha": 0.5,
    "initial_pulls": 1,
}
GAUSSIAN = {"rewards": "gaussian", "policy": "gaussian"}
POISSON = {"rewards": "poisson", "policy": "general", "prior": "tabulated", "prior_density": [1, 1]}


def evaluate(r0=2.0, checkpoints=(1.0,), **changes):
    model, options = Model(**PAPER | changes), Options(r0=r0, checkpoints=checkpoints)
    found = bounds(model, options)
    assert set(found) == set(names(model, options)) <= set(BOUNDS)
    return found


def test_the_theorems_on_a_worked_example():
    # C = 1/64 and r₀ = 2. T·C·Δ²/9 is 43.40 for Δ = 0.5 and 1.736 for Δ = 0.1.
    found = evaluate()
    assert found["bound_constant"] == 1 / 64
    wide, narrow = 3456 * math.log(43.40278) + 1 + 1728, 17280 * math.log(1.736111) + 0.2 + 8640
    assert found["bound_4_1"] == pytest.approx(wide + narrow)
    assert found["bound_4_3"] == pytest.approx((3456 + 17280) * math.log(1e5) + 0.6 * 3.5)
    scale = math.sqrt(64e5 * math.log(3))
    expected = math.e * math.sqrt(3) * scale + 2 * (57 * scale / math.sqrt(3) + 2)
    assert found["bound_4_2"] == pytest.approx(expected)
    assert found["bound_note"] == ""


def test_only_the_last_term_stays_where_the_logarithm_is_negative():
    assert evaluate(checkpoints=[0.001])["bound_4_1"][0] == pytest.approx(1728 + 8640)


@pytest.mark.parametrize(
    ("changes", "constant"),
    [
        ({"alpha": 0.2}, 0.8 * 0.4 / 16),
        ({"alpha": 0.9}, 0.1 * 0.1 / 16),
        ({**GAUSSIAN, "sigma": 0.5, "assumed_sigma": 0.5}, 1 / 64),
        ({**GAUSSIAN, "sigma": 2, "assumed_sigma": 2}, 1 / 256),
        ({"rewards": "binomial", "trials": 16}, 1 / 256),
        ({**POISSON, "prior_points": [0.25, 2]}, 0.25 / 4 / 64),
    ],
)
def test_the_constant(changes, constant):
    assert evaluate(**changes)["bound_constant"] == pytest.approx(constant)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"alpha": 1}, "alpha below 1"),
        ({"alpha": 2}, "alpha below 1"),
        ({"policy": "ucb1", "alpha": 1}, "not ucb1"),
        ({"means": [0.9, 0.9, 0.1]}, "one best arm"),
        ({"means": [1.0, 0.5]}, "edge of its range"),
        ({**GAUSSIAN, "means": [0, 1.5]}, "gaps of at most 1"),
        ({**GAUSSIAN, "sigma": 2}, "assumed_sigma is not sigma"),
        ({**GAUSSIAN, "rewards": "ar1"}, "dependent"),
        ({**GAUSSIAN, "rewards": "student-t"}, "not the law of student-t"),
        ({**GAUSSIAN, "policy": "normal-inverse-gamma"}, "unknown variance"),
        ({"rewards": "poisson"}, "two positive bounds"),
        ({**POISSON, "prior_points": [0.5, 2]}, "every arm's mean"),
        ({"batches": 10}, "no batches"),
        ({"warm_start": 0.1}, "warm start"),
        ({"initial_pulls": 0}, "set initial_pulls"),
        ({"r0": None}, "set r0"),
    ],
)
def test_a_broken_assumption_removes_the_theorems_and_is_named(changes, reason):
    found = evaluate(**changes)
    assert not THEOREMS & set(found)
    assert reason in found["bound_note"]


def test_small_gaps_are_bounded_in_scaled_units_and_only_on_request():
    model = Model(gamma=1e-4, delta=40, alpha=0.5, initial_pulls=1)
    scaled = bounds(model, Options(r0=2, checkpoints=1))
    unscaled = evaluate(**GAUSSIAN, means=[0, -0.4], horizon=10**4)
    for name in THEOREMS:
        assert scaled[name] == pytest.approx(unscaled[name] / 100)
    assert "lai_robbins" not in scaled
    assert "fixed gaps" in scaled["bound_note"]
    assert not bounds(model, Options())
    assert not names(model, Options())
    assert "no gamma" in bounds(Model(alpha=0.5), Options(r0=1))["bound_note"]


LAWS = {
    "gaussian": stats.norm,
    "exponential": lambda mean: stats.expon(scale=mean),
    "bernoulli": stats.bernoulli,
    "binomial": lambda mean: stats.binom(10, mean / 10),
    "poisson": stats.poisson,
    "geometric": lambda mean: stats.nbinom(1, 1 / (1 + mean)),
    "negative-binomial": lambda mean: stats.nbinom(5, 5 / (5 + mean)),
}


@pytest.mark.parametrize("rewards", LAWS)
def test_lai_robbins_against_scipys_divergence(rewards):
    best, worse = LAWS[rewards](0.7), LAWS[rewards](0.2)
    log = "logpdf" if hasattr(best.dist, "pdf") else "logpmf"
    divergence = worse.expect(lambda x: getattr(worse, log)(x) - getattr(best, log)(x))
    found = evaluate(rewards=rewards, means=[0.7, 0.2, 0.7], alpha=1)
    assert found["lai_robbins"] == pytest.approx(0.5 / divergence * math.log(1e5), rel=1e-6)


@pytest.mark.parametrize(
    ("means", "slope"),
    [([1, 0.5], 0), ([0.5, 0], 0.5 / math.log(2)), ([0.5, 0.5 - 2**-40], 2**39), ([0.5, 0.5], 0)],
)
def test_lai_robbins_at_the_extremes(means, slope):
    assert evaluate(means=means)["lai_robbins"] == pytest.approx(slope * math.log(1e5))


@given(
    means=st.lists(st.integers(1, 999), min_size=2, max_size=6, unique=True),
    alpha=st.floats(0.01, 0.99),
    horizon=st.integers(1, 10**9),
)
def test_upper_bounds_rise_with_time_and_lie_above_the_lower(means, alpha, horizon):
    found = evaluate(means=np.divide(means, 1000), alpha=alpha, horizon=horizon, checkpoints=8)
    for name in THEOREMS:
        assert np.all(np.diff(found[name]) >= 0)
        assert np.all(found[name] > 0)
    assert np.all(found["bound_4_3"] > found["lai_robbins"])
