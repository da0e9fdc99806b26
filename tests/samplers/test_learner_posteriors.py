"""One arm's scores under the Dirichlet, normal-inverse-gamma, mixture and bootstrap samplers."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

from tests.samplers.laws import LEVELS, SIGMAS, assert_follows, assert_frequencies
from tests.samplers.posteriors import after, scores
from tsdiff import Model
from tsdiff.kernels.lanes import WIDTH


def model_of(policy, mean=0.0, horizon=10, **settings):
    return Model(policy=policy, means=[mean, mean], horizon=horizon, **settings)


def dirichlet_means(counts, **settings):
    model = model_of("conjugate", rewards="categorical", categories=[1] * len(counts), **settings)
    rule, memory = after(model, sum(counts), counts=counts)
    return scores(rule, memory) + rule.origin


@pytest.mark.parametrize(
    ("prior", "alpha", "counts"),
    [(1, 1, (0, 0)), (0.1, 1, (5, 0)), (0.3, 0.25, (9, 2)), (2, 3, (4, 1)), (1, 1, (10**8, 10**8))],
)
def test_dirichlet_of_two_categories_is_beta(prior, alpha, counts):
    law = stats.beta(prior + alpha * counts[1], prior + alpha * counts[0])
    draws = dirichlet_means(counts, prior_a=prior, alpha=alpha)
    # Single precision cannot hold the lowest draws of the thinnest law.
    points = np.maximum(law.ppf(LEVELS), 1e-30)
    assert_frequencies([np.sum(draws <= point) for point in points], draws.size, law.cdf(points))


@pytest.mark.parametrize(("prior", "counts"), [(0.1, (0, 0, 0)), (0.5, (3, 0, 0, 40, 1))])
def test_dirichlet_against_scipy(prior, counts):
    draws = dirichlet_means(counts, mean=1, prior_a=prior, alpha=0.5).ravel()
    laws = stats.dirichlet(prior + 0.5 * np.array(counts)).rvs(draws.size, random_state=1)
    expected = laws @ np.arange(len(counts))
    # Rounding puts the draws that crowd a category on it, in both samples.
    assert stats.ks_2samp(draws.round(4), expected.round(4)).pvalue > stats.norm.sf(SIGMAS)


@pytest.mark.parametrize(
    ("settings", "pulls", "mean", "scatter"),
    [
        ({}, 0, 0.0, 0.0),
        ({"prior_a": 0.2, "prior_b": 5, "prior_count": 0.01}, 0, 0.0, 0.0),
        ({"prior_a": 0.3, "alpha": 0.5, "prior_mean": -4, "prior_count": 3}, 1, 1.5, 0.0),
        ({"prior_b": 0.1, "alpha": 2, "sigma": 3, "prior_mean": 2}, 12, -1.0, 70.0),
        ({"prior_a": 1e6, "prior_b": 1e-3}, 3, 0.0, 0.0),
        ({"mean": 1e6, "horizon": 10**9, "prior_mean": 1e6 - 10}, 10**9, 1e6 + 1e-4, 1e9),
    ],
)
def test_normal_inverse_gamma_is_student(settings, pulls, mean, scatter):
    model = model_of("normal-inverse-gamma", **settings)
    prior, weight = model.prior_mean or 0, model.alpha * pulls
    count, shape = model.prior_count + weight, model.prior_a + weight / 2
    surprise = model.prior_count * weight * (mean - prior) ** 2 / count
    scale = model.prior_b + (model.alpha * scatter + surprise) / 2
    location = prior + weight * (mean - prior) / count
    rule, memory = after(model, pulls, mean, scatter)
    law = stats.t(2 * shape, location - rule.origin, np.sqrt(scale / shape / count))
    assert_follows(scores(rule, memory), law)


def test_draws_beyond_any_float_keep_their_order():
    """A tail of t falls as |t|^(−2·shape), so far out a draw outruns another in this ratio."""
    thin, thick = (
        scores(*after(model_of("normal-inverse-gamma", prior_a=shape), 0), seed=seed)
        for seed, shape in enumerate((0.001, 0.003))
    )
    far = (abs(thin) > 1e6) & (abs(thick) > 1e6)
    assert np.isfinite(thin).all()
    assert_frequencies(np.sum(abs(thin[far]) > abs(thick[far])), far.sum(), 0.75)


@pytest.mark.parametrize(
    ("means", "variances", "weights", "pulls", "mean"),
    [
        ([-3, 0, 5], [1, 0.01, 4], [1, 5, 2], 0, 0.0),
        ([-3, 0, 5], [1, 0.01, 4], [1, 5, 2], 3, 1.8),
        ([-3, 0, 5], [1, 0.01, 4], [1, 5, 2], 10**8, 1e-4),
        ([2], [0.5], [3], 4, -1.0),
        ([0, 0], [1e-6, 1e12], [1e-6, 1], 2, 0.3),
        ([-1e4, 1e4], [1, 1], [1, 2], 8, 5e-5),
    ],
)
def test_mixture_against_bayes_rule(means, variances, weights, pulls, mean):
    prior = {"mixture_means": means, "mixture_variances": variances, "mixture_weights": weights}
    model = model_of("mixture", horizon=max(2 * pulls, 1), alpha=0.5, assumed_sigma=2, **prior)
    means, variances, precision = np.array(means), np.array(variances), pulls / 8
    fit = stats.norm(means, np.sqrt(variances + 1 / precision)).logpdf(mean) if pulls else 0
    chances, total = special.softmax(np.log(weights) + fit), 1 / variances + precision
    rule, memory = after(model, pulls, mean)
    parts = stats.norm((means / variances + precision * mean) / total - rule.origin, total**-0.5)
    # Any points will do for comparing distribution functions: take each component's quantiles.
    law = SimpleNamespace(
        ppf=lambda levels: parts.ppf(levels[:, None]).ravel(),
        cdf=lambda points: np.minimum(parts.cdf(points[:, None]) @ chances, 1),
    )
    assert_follows(scores(rule, memory), law)


def assert_resamples(draws, rewards):
    """Against every way to pick as many of the rewards as there are."""
    resamples = np.array(list(itertools.product(rewards, repeat=len(rewards))))
    means, ways = np.unique(resamples.mean(axis=1).round(9), return_counts=True)
    counts = [np.sum(abs(draws - mean) < 1e-5) for mean in means]
    assert sum(counts) == draws.size
    assert_frequencies(counts, draws.size, ways / ways.sum())


def test_the_bootstrap_resamples_counted_rewards():
    model = model_of("bootstrap", horizon=1000, rewards="sample", outcomes=[0, 1, 1, 2, 11])
    assert_resamples(scores(*after(model, 6, counts=(1, 3, 0, 2))), [-3, -2, -2, -2, 8, 8])


def test_the_bootstrap_resamples_only_the_kept_rewards_that_it_may_see():
    rewards = np.array([0.3, -1.1, 2.0, 0.77, 50.0])
    pulls = np.resize([4, 2], WIDTH)
    rule, memory = after(model_of("bootstrap", sigma=2), pulls)
    rule.history[: 5 * WIDTH] = np.repeat(rewards / 2, WIDTH)
    draws = scores(rule, memory)
    assert_resamples(draws[:, ::2], rewards[:4])
    assert_resamples(draws[:, 1::2], rewards[:2])


def test_the_bootstrap_keeps_a_rare_reward_among_a_billion():
    model = model_of("bootstrap", rewards="bernoulli")
    successes = (scores(*after(model, 10**9, counts=(10**9, 3))) * 1e9).round()
    assert_follows(successes, stats.poisson(3))
