"""The general sampler's draws, against quadrature of prior × likelihood."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from tests.kernels.probes import compiled
from tests.samplers.laws import LEVELS, assert_follows
from tests.samplers.posteriors import after, means_from
from tests.samplers.quadrature import Quadrature
from tsdiff.errors import InputError
from tsdiff.kernels.lanes import WIDTH, rows_of
from tsdiff.kernels.policies.general.logarithm import precise_log
from tsdiff.kernels.policies.general.table import highest_between, table_of
from tsdiff.model import Model


def general(mean=0.5, **settings):
    return Model(policy="general", means=[mean, mean], horizon=10, **settings)


def tabulated(points, density):
    return {"prior": "tabulated", "prior_points": points, "prior_density": density}


def normal(location, scale=1):
    return {"prior": "normal", "prior_mean": location, "prior_scale": scale}


def assert_exact(settings, pulls, mean, draws):
    model = general(max(mean, 1e-3) if "rewards" in settings else mean, **settings)
    law = Quadrature(model, pulls, mean)
    origin = law.ppf(0.5)
    # Measuring from the median would round away a lower tail that spans many decades.
    origin *= abs(origin) > 10 * (origin - law.ppf(0.1))
    assert_follows(origin + means_from(*after(model, pulls, mean), origin, draws=draws), law)


BELL = np.linspace(-35, 35, 701)
CASES = {
    "no data, cauchy": ({}, 0, 0.0),
    "no data, laplace": ({"prior": "laplace", "prior_mean": 3, "prior_scale": 1e-3}, 0, 0.0),
    "no data, logistic": ({"prior": "logistic", "prior_scale": 1e6}, 0, 0.0),
    "no data, bernoulli": ({"rewards": "bernoulli", **normal(0.2, 0.3)}, 0, 0.5),
    "no data, exponential": ({"rewards": "exponential"}, 0, 1.0),
    "tempered": ({"alpha": 0.3, "assumed_sigma": 2}, 5, 1.2),
    "hardly any data": ({"alpha": 1e-6, "rewards": "poisson"}, 3, 2.0),
    "much data": ({"prior": "logistic"}, 10**8, 0.7),
    "much data, far": ({"rewards": "poisson", **normal(0, 0.01)}, 10**8, 10.0),
    "much data, bernoulli": ({"rewards": "bernoulli", **normal(0, 0.01)}, 10**8, 0.5),
    "much data, large counts": ({"rewards": "poisson", "prior_scale": 1e4}, 10**8, 9999.0),
    "two modes": ({"prior_scale": 0.01}, 1, 4.0),
    "two modes, far apart": ({"prior_scale": 1e-6, "assumed_sigma": 150}, 1, 1000.0),
    "two modes, exponential": ({"rewards": "exponential", **normal(30, 3)}, 15, 0.5),
    "50 deviations": (normal(50), 1, 0.0),
    "1000 deviations": (normal(-1000), 3, 0.0),
    "1000 deviations, logistic": ({"prior": "logistic", "prior_mean": 1000}, 2, 0.0),
    "laplace cancels the slope": (
        {"prior": "laplace", "prior_mean": 1000, "prior_scale": 1e-3},
        1,
        0.0,
    ),
    "1000 deviations, exponential": ({"rewards": "exponential", **normal(1000)}, 10**5, 1.0),
    "1000 deviations, geometric": ({"rewards": "geometric", **normal(1000)}, 40, 1.0),
    "prior below the range": ({"rewards": "poisson", **normal(-1000)}, 4, 0.25),
    "prior above the range": ({"rewards": "bernoulli", **normal(11, 0.01)}, 8, 0.25),
    "all failures": ({"rewards": "bernoulli"}, 7, 0.0),
    "all successes": ({"rewards": "bernoulli"}, 10**8, 1.0),
    "all successes, far": ({"rewards": "binomial", "trials": 49, **normal(0)}, 20, 49.0),
    "all zero, poisson": ({"rewards": "poisson", **normal(30)}, 28, 0.0),
    "all zero, geometric": ({"rewards": "geometric"}, 1, 0.0),
    "binomial": ({"rewards": "binomial", "alpha": 0.5, "prior_scale": 2}, 4, 7.25),
    "poisson": ({"rewards": "poisson", "prior": "laplace"}, 4, 1.5),
    "exponential": ({"rewards": "exponential"}, 3, 1.5),
    "exponential, one tiny reward": ({"rewards": "exponential"}, 1, 1e-3),
    "negative binomial": ({"rewards": "negative-binomial", "successes": 2.5}, 2, 4.5),
    "thin negative binomial": ({"rewards": "negative-binomial", "successes": 0.01}, 50, 900.0),
    "table": (tabulated([-1, 0, 0.5, 2, 3], [1, 0.1, 3, 0.01, 2]), 1, 1.0),
    "table, no data": (tabulated([-1, 0, 0.5, 2, 3], [1, 0.1, 3, 0.01, 2]), 0, 1.0),
    "table past the range": ({"rewards": "bernoulli", **tabulated([-1, 2], [5, 1])}, 2, 0.5),
    "data outside the table": (tabulated([1, 2], [1e-200, 1]), 10**6, 0.0),
    "table with a spike": (tabulated([-1, 0, 1e-6, 2e-6, 2], [1, 1, 1e6, 1, 1]), 1, 1.0),
    "steep table": (tabulated(BELL, stats.norm.pdf(BELL)), 1, 60.0),
}


@pytest.mark.parametrize("draws", [64, pytest.param(4096, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", CASES)
def test_draws_follow_the_posterior(case, draws):
    assert_exact(*CASES[case], draws)


def test_the_quadrature_gives_a_known_posterior():
    law = Quadrature(general(0.0, **normal(50)), 1, 0.0)
    np.testing.assert_allclose(stats.norm(25, 0.5**0.5).cdf(law.ppf(LEVELS)), LEVELS, rtol=1e-3)


def powers(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


@st.composite
def posteriors(draw):
    families = ["gaussian", "bernoulli", "poisson", "exponential", "geometric"]
    rewards, pulls = draw(st.sampled_from(families)), round(draw(powers(-0.5, 7)))
    mean = draw(powers(-3, 0 if rewards == "bernoulli" else 3))
    if rewards not in ("gaussian", "exponential"):
        mean = round(mean * pulls) / max(pulls, 1)
    prior = {
        "prior": draw(st.sampled_from(["cauchy", "laplace", "logistic", "normal"])),
        "prior_mean": draw(powers(-2, 3)) * draw(st.sampled_from([-1, 1])),
        "prior_scale": draw(powers(-2, 3)),
    }
    assume(abs(prior["prior_mean"] - mean) < 1e4 * prior["prior_scale"])
    return {"rewards": rewards, "alpha": draw(powers(-2, 0.5)), **prior}, pulls, mean


@given(posteriors())
def test_any_posterior_is_drawn_exactly(posterior):
    assert_exact(*posterior, draws=16)


def test_a_lane_ignores_its_neighbours():
    model = general(rewards="bernoulli", **normal(0.2, 0.1))
    pulls, mean = np.resize([0, 4, 100, 10], WIDTH), np.resize([0.5, 0.25, 0.9, 0.4], WIDTH)
    mixed = means_from(*after(model, pulls, mean), 0.0, draws=32)
    for lane in range(4):
        alone = means_from(*after(model, pulls[lane], mean[lane]), 0.0, draws=32)
        assert np.array_equal(mixed[:, lane::4], alone[:, lane::4])


def test_a_posterior_beyond_double_precision_is_refused():
    with pytest.raises(InputError, match="cannot draw exactly"):
        means_from(*after(general(assumed_sigma=1e-3, **normal(1e6, 1e-3)), 1, 0.0), 0.0)
    with pytest.raises(ValueError, match="too sharp"):
        Model(policy="general", rewards="poisson", gamma=1e-9, alpha=1e6)


@compiled
def _logarithms(values, out):
    for row in range(len(values) // WIDTH):
        rows_of(out)[row] = precise_log(rows_of(values)[row])


def test_the_logarithm_has_double_precision():
    near_one = np.geomspace(1e-15, 0.9, 1024)
    values = np.concatenate([np.geomspace(1e-307, 1e308, 2048), 1 + near_one, 1 - near_one])
    _logarithms(values, out := np.empty_like(values))
    np.testing.assert_allclose(out, np.log(values), rtol=1e-15)


@compiled
def _highest(table, ends, out):
    rows_of(out)[0] = highest_between(table, rows_of(ends)[0], rows_of(ends)[1])


@given(st.lists(st.floats(0.01, 100), min_size=2, max_size=70))
def test_a_table_knows_its_highest_point_in_any_cell(density):
    points = np.arange(len(density))
    ends = np.sort(np.random.default_rng(0).integers(0, 2 * points[-1] + 1, (2, WIDTH)) / 2, axis=0)
    _highest(table_of(tuple(points), tuple(density)), ends, out := np.empty(WIDTH))
    expected = [np.interp(points.clip(*cell), points, density).max() for cell in ends.T]
    np.testing.assert_allclose(out, expected, rtol=1e-12)
