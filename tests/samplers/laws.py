"""The reward families as SciPy has them, and a test of draws against a law."""

from decimal import Decimal

import numpy as np
from scipy import stats
from scipy.special import rel_entr

# Each test makes a few hundred comparisons at most, and one in a million fails by chance.
SIGMAS = 4.9
_TAILS = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.03])
LEVELS = np.concatenate((_TAILS, np.linspace(0.1, 0.9, 9), 1 - _TAILS))


def law_of(model, mean, sigma=1.0):
    """The marginal law of an arm."""
    match model.rewards:
        case "gaussian" | "ar1":
            return stats.norm(mean, sigma)
        case "uniform":
            return stats.uniform(mean - 3**0.5 * sigma, 12**0.5 * sigma)
        case "student-t":
            freedom = model.degrees_of_freedom
            return stats.t(freedom, mean, sigma / stats.t(freedom).std())
        case "exponential":
            return stats.expon(scale=mean)
        case "bernoulli":
            return stats.bernoulli(mean)
        case "binomial":
            return stats.binom(model.trials, mean / model.trials)
        case "poisson":
            return stats.poisson(mean)
        case "geometric":
            return stats.geom(1 / (1 + mean), loc=-1)
        case "negative-binomial":
            return stats.nbinom(model.successes, model.successes / (model.successes + mean))
    raise ValueError(model.rewards)


def plain_divergence(model, a, b):
    """KL(mean a ‖ mean b) as the textbooks give it. Other bounded rewards get Bernoulli's."""
    match model.rewards:
        case "poisson":
            return rel_entr(a, b) + b - a
        case "exponential":
            return a / b - 1 - np.log(a / b)
        case "geometric" | "negative-binomial":
            r = 1 if model.rewards == "geometric" else model.successes
            return rel_entr(a, b) - rel_entr(a + r, b + r)
    trials = model.trials if model.rewards == "binomial" else 1
    return rel_entr(a, b) + rel_entr(trials - a, trials - b)


def precise_divergence(model, a, b):
    """The same for means inside their range, in enough digits to survive the cancellation."""
    a, b = Decimal(a), Decimal(b)
    if model.rewards == "exponential":
        return float(a / b - 1 - (a / b).ln())
    if model.rewards == "poisson":
        return float(a * (a / b).ln() + b - a)
    shifts = {"bernoulli": -1, "binomial": -model.trials, "geometric": 1}
    shift = Decimal(shifts.get(model.rewards, model.successes))
    return float(a * (a / b).ln() - (a + shift) * ((a + shift) / (b + shift)).ln())


def assert_frequencies(counts, total, chances):
    """Exact binomial tests, which hold in the far tails too."""
    law = stats.binom(total, chances)
    surprise = np.minimum(law.cdf(counts), law.sf(np.asarray(counts) - 1))
    assert np.min(surprise) > stats.norm.sf(SIGMAS), (counts, total * np.asarray(chances))


def assert_follows(draws, law):
    draws, points = np.sort(draws, axis=None), law.ppf(LEVELS)
    assert np.isfinite(draws).all()
    assert_frequencies(draws.searchsorted(points, "right"), draws.size, law.cdf(points))
