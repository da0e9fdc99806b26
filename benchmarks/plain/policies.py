"""Each policy gives score(rng, n, total, squares, played, kept), and the largest score is pulled.

α is 1, and priors have their default parameters. `kept` holds an arm's rewards or their counts.
"""

import math

import numpy as np

from tsdiff.model import Experiment


def _gaussian(experiment: Experiment):
    prior, weight, spread = (values[0] for values in experiment.gaussian_posterior)

    def score(rng, n, total, squares, played, kept):
        inverse = 1 / (weight + n)
        noise = spread * math.sqrt(inverse) * rng.standard_normal()
        return (weight * prior + total) * inverse + noise

    return score


def _conjugate(experiment: Experiment):
    """A score need only order the arms as the drawn means do."""
    settings = experiment.settings
    trials = settings.trials if settings.rewards == "binomial" else 1
    successes = settings.successes if settings.rewards == "negative-binomial" else 1

    def successes_in_trials(rng, n, total, squares, played, kept):
        return rng.standard_gamma(1 + total) / rng.standard_gamma(1 + trials * n - total)

    def failures_before_successes(rng, n, total, squares, played, kept):
        return rng.standard_gamma(1 + total) / rng.standard_gamma(1 + successes * n)

    def poisson(rng, n, total, squares, played, kept):
        return rng.standard_gamma(1 + total) / (1 + n)

    def exponential(rng, n, total, squares, played, kept):
        return (1 + total) / rng.standard_gamma(1 + n)

    def categorical(rng, n, total, squares, played, kept):
        weighted = weights = 0.0
        for value in range(len(kept)):
            weight = rng.standard_gamma(1 + kept[value])
            weighted, weights = weighted + value * weight, weights + weight
        return weighted / weights

    return {
        "bernoulli": successes_in_trials,
        "binomial": successes_in_trials,
        "geometric": failures_before_successes,
        "negative-binomial": failures_before_successes,
        "poisson": poisson,
        "exponential": exponential,
        "categorical": categorical,
    }[settings.rewards]


def _mixture(experiment: Experiment):
    """Two components of equal weight and unit variance."""
    first, second = experiment.settings.mixture_means

    def score(rng, n, total, squares, played, kept):
        variance = 1 / (1 + n)
        log_odds = (second - first) * (total - n * (first + second) / 2) * variance
        prior = first if rng.random() * (1 + math.exp(log_odds)) < 1 else second
        return (prior + total) * variance + math.sqrt(variance) * rng.standard_normal()

    return score


def _normal_inverse_gamma(rng, n, total, squares, played, kept):
    mean = total / (1 + n)
    variance = (1 + (squares - total * mean) / 2) / rng.standard_gamma(1 + n / 2)
    return mean + math.sqrt(variance / (1 + n)) * rng.standard_normal()


def _cauchy_prior(rng, n, total, squares, played, kept):
    """Rejection from the likelihood, which is at its quickest here, near the prior's mode."""
    if n == 0:
        return rng.standard_cauchy()
    mean, deviation = total / n, 1 / math.sqrt(n)
    draw = mean + deviation * rng.standard_normal()
    while rng.random() * (1 + draw * draw) > 1:
        draw = mean + deviation * rng.standard_normal()
    return draw


def _bootstrap_of_bits(rng, n, total, squares, played, kept):
    return rng.binomial(int(n), total / n) / n if n else np.inf


def _bootstrap(rng, n, total, squares, played, kept):
    resampled = 0.0
    for _ in range(int(n)):
        resampled += kept[int(rng.random() * n)]
    return resampled / n if n else np.inf


def _ucb1(rng, n, total, squares, played, kept):
    return total / n + math.sqrt(2 * math.log(played) / n) if n else np.inf


def _ucb_v(rng, n, total, squares, played, kept):
    if n == 0:
        return np.inf
    mean, rate = total / n, math.log(played) / n
    return mean + math.sqrt(2 * max(squares / n - mean * mean, 0.0) * rate) + 3 * rate


def _moss(experiment: Experiment):
    share = experiment.rounds / experiment.settings.arms

    def score(rng, n, total, squares, played, kept):
        return total / n + math.sqrt(max(math.log(share / n), 0.0) / n) if n else np.inf

    return score


def _kl_ucb(rng, n, total, squares, played, kept):
    """The largest q with n·KL(mean, q) ≤ log t, by Newton's method from Pinsker's bound."""
    if n == 0:
        return np.inf
    mean, level = total / n, math.log(played) / n
    if total == n or level == 0:
        return mean
    bound = level - mean * math.log(max(mean, 1e-300)) - (1 - mean) * math.log(1 - mean)
    q, move = min(mean + math.sqrt(level / 2), 1 - math.exp(-bound / (1 - mean)), 1 - 1e-15), 1.0
    while move > 1e-4 * (1 - q):
        excess = -mean * math.log(q) - (1 - mean) * math.log(1 - q) - bound
        move = excess * q * (1 - q) / (q - mean)
        q -= move
    return q


def _uniform(rng, n, total, squares, played, kept):
    return -n


_BUILT = {"gaussian": _gaussian, "conjugate": _conjugate, "mixture": _mixture, "moss": _moss}
_FIXED = {
    "normal-inverse-gamma": _normal_inverse_gamma,
    "general": _cauchy_prior,
    "ucb1": _ucb1,
    "ucb-v": _ucb_v,
    "kl-ucb": _kl_ucb,
    "uniform": _uniform,
}


def policy_of(experiment: Experiment):
    policy = experiment.settings.policy
    if policy == "bootstrap":
        return _bootstrap_of_bits if experiment.settings.rewards == "bernoulli" else _bootstrap
    return _FIXED.get(policy) or _BUILT[policy](experiment)
