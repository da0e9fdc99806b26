"""Gamma draws, and the scores of single arms in a given state."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

from tests.kernels.probes import sampler_of
from tests.samplers.laws import assert_follows, precise_divergence
from tsdiff import Model
from tsdiff.kernels.draws import gamma, log_gamma
from tsdiff.kernels.lanes import WIDTH, floats, lane_numbers, rows_of, where
from tsdiff.kernels.policies import policy_of, score, singles
from tsdiff.kernels.rewards import rewards_of
from tsdiff.kernels.tally import OWN_FIELDS, PULLS, SUM, Tally
from tsdiff.model import Experiment

_gamma = sampler_of(lambda stream, shape: gamma(stream, floats(shape)))
_log_gamma = sampler_of(
    lambda stream, even, odd: log_gamma(stream, where((lane_numbers() & 1) == 0, even, odd))
)


@pytest.mark.parametrize("shape", [1, 1.01, 2.5, 30, 1e4, 1e8])
def test_gamma_draws(shape):
    assert_follows(_gamma(float(shape), draws=4096), stats.gamma(shape))


@pytest.mark.parametrize("shape", [1e-3, 0.1, 0.999, 1, 1e4])
def test_log_gamma_draws_whatever_their_neighbours_draw(shape):
    draws = _log_gamma(float(shape), 0.5, draws=4096)[:, ::2]
    assert_follows(draws, stats.loggamma(shape))
    assert np.array_equal(draws, _log_gamma(float(shape), 7.0, draws=4096)[:, ::2])


@sampler_of
def _scores(stream, rule, pivot, scale, known, zeros, observed):
    nothing = rows_of(zeros)
    tally = Tally(2, pivot, scale, nothing, rows_of(known), nothing, nothing)
    return score(rule, stream, tally, 1, observed)


def scores(model, pulls, total, observed=0, draws=2048):
    """Of the second of two arms, after `pulls` rewards that sum to `total`."""
    experiment = Experiment(model)
    rewards = rewards_of(experiment)
    known = np.zeros((OWN_FIELDS, 2, WIDTH), np.float32)
    known[PULLS, 1] = pulls
    known[SUM, 1] = (total - pulls * rewards.pivot[1]) / rewards.scale[1]
    units = singles(rewards.pivot), singles(rewards.scale)
    rule = policy_of(experiment, rewards).rule
    return _scores(rule, *units, known, np.zeros_like(known), observed, draws=draws)


def conjugate(rewards, mean, a, b, **settings):
    arms = {"means": [1, mean], "prior_a": [7, a], "prior_b": [9, b]}
    return Model(policy="conjugate", rewards=rewards, horizon=1, **arms, **settings)


@pytest.mark.parametrize(
    ("model", "pulls", "total", "shapes"),
    [
        (conjugate("bernoulli", 0.3, 1, 1), 0, 0, (1, 1)),
        (conjugate("bernoulli", 0.7, 2, 3, alpha=0.5), 10, 7, (5.5, 4.5)),
        (conjugate("bernoulli", 1, 1, 1), 10**9, 10**9 - 2, (10**9 - 1, 3)),
        (conjugate("bernoulli", 0.5, 1, 1), 10**8, 5 * 10**7, (5e7 + 1, 5e7 + 1)),
        (conjugate("bernoulli", 0, 0.05, 0.2), 0, 0, (0.05, 0.2)),
        (conjugate("bernoulli", 0, 0.5, 0.5), 10**6, 0, (0.5, 1e6 + 0.5)),
        (conjugate("binomial", 6.4, 2, 3, alpha=2), 5, 31, (64, 41)),
        (conjugate("geometric", 2.2, 2, 3, alpha=0.5), 6, 20, (13, 5)),
        (conjugate("negative-binomial", 2.2, 2, 3, successes=1.5), 6, 20, (23, 11)),
    ],
    ids=repr,
)
def test_beta_posteriors_give_the_odds_of_what_is_counted(model, pulls, total, shapes):
    drawn = scores(model, pulls, total)
    odds = np.exp(drawn) if min(model.prior_a + model.prior_b) < 1 else drawn
    assert_follows(odds, stats.betaprime(*shapes))


@pytest.mark.parametrize(
    ("model", "pulls", "total", "shape", "rate"),
    [
        (conjugate("poisson", 2.6, 2, 3, alpha=0.5), 10, 31, 17.5, 8),
        (conjugate("poisson", 0, 1, 1e-3), 10**9, 0, 1, 1e9),
        (conjugate("poisson", 1e4, 1, 1), 10**4, 10**8, 1e8 + 1, 1e4 + 1),
        (conjugate("poisson", 2.6, 0.05, 1e-3), 4, 0, 0.05, 4.001),
        (conjugate("exponential", 2.6, 2, 3, alpha=0.5), 10, 31, 7, 18.5),
        (conjugate("exponential", 1e-6, 1, 1e-3), 10**8, 101, 1e8 + 1, 101.001),
        (conjugate("exponential", 1e6, 0.05, 1e6, alpha=0.1), 2, 1e6, 0.25, 1.1e6),
    ],
    ids=repr,
)
def test_gamma_posteriors_give_the_mean_or_minus_the_rate(model, pulls, total, shape, rate):
    drawn = scores(model, pulls, total) * (1 if model.rewards == "poisson" else -1)
    drawn = np.exp(drawn) if min(model.prior_a) < 1 else drawn
    assert_follows(drawn, stats.gamma(shape, scale=1 / rate))


def kl_ucb(rewards, mean, **settings):
    return Model(policy="kl-ucb", rewards=rewards, means=[mean, mean], horizon=1, **settings)


@pytest.mark.parametrize(
    "model",
    [
        *(kl_ucb("bernoulli", mean) for mean in (2**-20, 2**-5, 0.5, 1 - 2**-5)),
        *(kl_ucb("binomial", mean, trials=1000) for mean in (0.25, 700)),
        *(kl_ucb("poisson", mean) for mean in (2**-20, 2**-4, 1, 1e4)),
        *(kl_ucb("geometric", mean) for mean in (2**-10, 1000)),
        *(kl_ucb("negative-binomial", 2, successes=r) for r in (0.5, 1e4)),
        *(kl_ucb("exponential", mean) for mean in (1e-6, 1e6)),
    ],
    ids=repr,
)
def test_kl_ucb_finds_its_bound_at_every_count(model):
    a, origin = model.means[0], max(rewards_of(Experiment(model)).pivot)
    trials = {"bernoulli": 1, "binomial": model.trials}.get(model.rewards)
    origin = min(origin, trials - 1) if trials else origin
    size = {"geometric": 1, "negative-binomial": model.successes}.get(model.rewards)

    def mean_at(rank):
        if trials:
            return origin - (trials - origin) * math.expm1(-rank / trials)
        if size:
            return origin + (origin + size) * math.expm1(rank / size)
        return origin * math.exp(rank) if model.rewards == "exponential" else origin + rank

    for pulls in 2 ** np.arange(0, 30, 2):
        observed = 100 * pulls
        level = math.log(observed) / pulls
        top = trials * (1 - 1e-15) if trials else 1e9 * (a + 1)
        # A bound may be nearer to the top of its range than a double can tell.
        level = min(level, precise_divergence(model, a, top))
        bound = brentq(lambda b, c: precise_divergence(model, a, b) - c, a, top, (level,), 1e-30)
        found = mean_at(scores(model, pulls, a * pulls, observed, draws=1)[0, 0])
        # The bonus is right to four digits, and the mean to those of a float32.
        assert abs(found - bound) < 1e-4 * (bound - a) + 3e-7 * abs(a - origin)
