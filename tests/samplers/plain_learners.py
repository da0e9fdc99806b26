"""Plain versions of the samplers that learn more than a mean, or have no conjugate prior."""

import numpy as np
from scipy import special, stats

from tests.samplers.quadrature import log_posterior, range_of
from tsdiff.model import Experiment
from tsdiff.model.experiment import prior_means
from tsdiff.model.families import tilted


def _history(model, seen):
    """Whether each reward so far came from each arm, and the rewards: [replicate, arm, round]."""
    arms, rewards = np.reshape(seen.history, (-1, 2, len(seen.pulls))).transpose(1, 2, 0)
    return arms[:, None] == np.arange(model.arms)[:, None], rewards[:, None]


def _pick(chances, rng):
    cumulative = chances.cumsum(axis=-1)
    return np.sum(cumulative < cumulative[..., -1:] * rng.random((*chances.shape[:-1], 1)), axis=-1)


def bootstrap(model, seen, rng):
    own, rewards = _history(model, seen)
    own_first = np.take_along_axis(rewards, np.argsort(~own, axis=-1), -1)
    picks = (rng.random(own.shape) * seen.pulls[..., None]).astype(int)
    wanted = np.arange(own.shape[-1]) < seen.pulls[..., None]
    total = np.sum(np.take_along_axis(own_first, picks, -1) * wanted, axis=-1)
    # Rounding makes a tie of means that are equal in exact arithmetic.
    return np.where(seen.pulls > 0, (total / np.maximum(seen.pulls, 1)).round(9), np.inf)


def dirichlet(model, seen, rng):
    own, rewards = _history(model, seen)
    values = np.arange(len(model.categories))
    counts = np.stack([np.sum(own & (rewards == value), axis=-1) for value in values], axis=-1)
    weights = rng.gamma(np.array(model.each_arm(model.prior_a))[:, None] + model.alpha * counts)
    return weights @ values / weights.sum(axis=-1)


def normal_inverse_gamma(model, seen, rng):
    """From the tempered sums, without the sample mean and scatter that the kernel uses."""
    prior, weight = np.array(prior_means(model)), np.array(model.prior_count)
    count = weight + model.alpha * seen.pulls
    location = (weight * prior + model.alpha * seen.sums) / count
    residue = model.alpha * seen.squares + weight * prior**2 - count * location**2
    shape = np.array(model.prior_a) + model.alpha * seen.pulls / 2
    variance = (np.array(model.prior_b) + residue / 2) / rng.gamma(shape)
    return rng.normal(location, np.sqrt(variance / count))


def mixture(model, seen, rng):
    means, variances = np.array([model.mixture_means, model.mixture_variances])
    precision = model.alpha * seen.pulls / np.square(model.assumed_sigma)
    deviations = np.sqrt(variances + 1 / np.maximum(precision, 1e-20)[..., None])
    fit = stats.norm.logpdf(seen.means[..., None], means, deviations)
    part = _pick(special.softmax(np.log(model.mixture_weights) + fit, axis=-1), rng)
    total = 1 / variances[part] + precision
    return rng.normal((means[part] / variances[part] + precision * seen.means) / total, total**-0.5)


def general(model, seen, rng):
    """On a grid, which suits priors with light tails and a few dozen rewards."""
    low, high = range_of(model)
    edges, draws = np.linspace(max(low, -10), min(high, 10), 401), []
    for arm in range(model.arms):
        own = {
            name: value[arm]
            for name in ("prior_mean", "prior_scale", "assumed_sigma")
            if isinstance(value := getattr(model, name), tuple)
        }
        pulls = seen.pulls[:, arm, None]
        mean = np.where(pulls > 0, seen.means[:, arm, None], 0.5)
        logs = log_posterior(model.replace(**own), pulls, mean, (edges[1:] + edges[:-1]) / 2)
        cell = _pick(special.softmax(logs, axis=-1), rng)
        draws.append(rng.uniform(edges[cell], edges[cell + 1]))
    return np.transpose(draws)


def categorical_rewards(model, rng, replicates):
    laws = np.array([tilted(model.categories, mean) for mean in Experiment(model).means])
    return _pick(np.broadcast_to(laws, (replicates, *laws.shape)), rng)


def parts_for(model):
    """The policy, and any rewards, that `plain.play` needs to be told of."""
    policy = {
        "bootstrap": bootstrap,
        "conjugate": dirichlet,
        "normal-inverse-gamma": normal_inverse_gamma,
        "mixture": mixture,
        "general": general,
    }[model.policy]
    rewards = {"rewards": categorical_rewards} if model.rewards == "categorical" else {}
    return {"policy": policy, **rewards}
