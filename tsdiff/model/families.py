"""What is known of each reward family without drawing from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tsdiff.model.numerics import Floats
from tsdiff.model.settings import Settings

Interval = tuple[float, float]
EVERYWHERE = (-math.inf, math.inf)
# Beyond this mean, single precision no longer holds every count exactly.
MAX_COUNT_MEAN = 1e4


@dataclass(frozen=True)
class Family:
    """`settings` are those that the family reads. The functions take an arm's mean."""

    settings: tuple[str, ...] = ()
    center: Callable[[Settings], float] = lambda s: 0.0
    # The means that an arm may have, ends included.
    mean_range: Callable[[Settings], Interval] = lambda s: EVERYWHERE
    # None where `sigma` sets the deviation.
    variance: Callable[[Settings, float], float] | None = None
    # Where the rewards lie, given the mean and the deviation.
    support: Callable[[Settings, float, float], Interval] = lambda s, mean, sigma: EVERYWHERE
    # The prior that policy = "conjugate" uses.
    conjugate: str | None = None
    # v₂ in Var = mean + v₂·mean², for the counts that have such a variance.
    dispersion: Callable[[Settings], float] | None = None


def _counts(
    settings: tuple[str, ...],
    conjugate: str,
    center: Callable[[Settings], float],
    dispersion: Callable[[Settings], float],
    most: Callable[[Settings], float] = lambda s: math.inf,
) -> Family:
    return Family(
        settings,
        center,
        mean_range=lambda s: (0.0, min(most(s), MAX_COUNT_MEAN)),
        variance=lambda s, mean: mean * (1 + dispersion(s) * mean) if mean < most(s) else 0.0,
        support=lambda s, mean, sigma: (0.0, most(s)),
        conjugate=conjugate,
        dispersion=dispersion,
    )


def _within(deviations: float) -> Callable[[Settings, float, float], Interval]:
    return lambda s, mean, sigma: (mean - deviations * sigma, mean + deviations * sigma)


@lru_cache(maxsize=4096)
def tilted(weights: tuple[float, ...], mean: float) -> Floats:
    """The law on 0, 1, … with this mean that is nearest to `weights`: p_j ∝ w_j·exp(λ·j)."""
    from scipy.optimize import brentq
    from scipy.special import softmax

    values = np.arange(len(weights))
    if mean <= 0 or mean >= values[-1]:
        return np.asarray(values == round(mean), np.float64)

    def law(tilt: float) -> Floats:
        return np.asarray(softmax(np.log(weights) + tilt * values))

    return law(brentq(lambda tilt: law(tilt) @ values - mean, -2e3, 2e3, xtol=1e-14))


def count_range(dispersion: float, mean: float) -> range:
    """The counts that hold all but about 10⁻¹² of their law, by Bernstein's inequality."""
    most = round(-1 / dispersion) if dispersion < 0 else math.inf
    if not 0 < mean < most:
        return range(round(mean), round(mean) + 1)
    rarity, ratio = math.log(1e12), 1 + dispersion * mean
    reach = math.sqrt(2 * rarity * mean * ratio) + rarity * max(ratio, 1)
    return range(max(math.floor(mean - reach), 0), math.ceil(min(mean + reach, most)) + 1)


def count_law(dispersion: float, mean: float) -> tuple[int, Floats]:
    """The first count of `count_range`, and the chance of each."""
    counts = count_range(dispersion, mean)
    k = np.arange(counts.start, counts.stop - 1)
    # p(k + 1)/p(k) has this one form for the binomial, Poisson and negative binomial laws.
    ratios = mean * (1 + dispersion * k) / ((k + 1) * (1 + dispersion * mean))
    logs = np.concatenate(([0.0], np.log(np.maximum(ratios, 1e-300)).cumsum()))
    weights = np.exp(logs - logs.max())
    return counts.start, weights / weights.sum()


@lru_cache(maxsize=16)
def _spread_of(outcomes: tuple[float, ...]) -> tuple[float, float, float]:
    """The variance of a sample, and how far it reaches below and above its mean."""
    centred = np.asarray(outcomes) - np.mean(outcomes)
    return float(centred.var()), float(centred.min()), float(centred.max())


def _sample_support(settings: Settings, mean: float, sigma: float) -> Interval:
    _, below, above = _spread_of(settings.outcomes or ())
    return mean + below, mean + above


def _categorical_variance(settings: Settings, mean: float) -> float:
    law = tilted(settings.categories, mean)
    return float(law @ (np.arange(len(law)) - mean) ** 2)


FAMILIES = {
    "gaussian": Family(("sigma",), conjugate="gaussian"),
    "rademacher": Family(("sigma",), support=_within(1)),
    "uniform": Family(("sigma",), support=_within(math.sqrt(3))),
    "student-t": Family(("sigma", "degrees_of_freedom")),
    "bernoulli": _counts((), "beta", lambda s: 0.5, lambda s: -1.0, lambda s: 1.0),
    "binomial": _counts(
        ("trials",), "beta", lambda s: s.trials / 2, lambda s: -1 / s.trials, lambda s: s.trials
    ),
    "poisson": _counts((), "gamma", lambda s: 1.0, lambda s: 0.0),
    "geometric": _counts((), "beta", lambda s: 1.0, lambda s: 1.0),
    "negative-binomial": _counts(
        ("successes",), "beta", lambda s: s.successes, lambda s: 1 / s.successes
    ),
    "exponential": Family(
        center=lambda s: 1.0,
        mean_range=lambda s: (1e-6, math.inf),
        variance=lambda s, mean: mean**2,
        support=lambda s, mean, sigma: (0.0, math.inf),
        conjugate="gamma",
    ),
    "categorical": Family(
        ("categories",),
        center=lambda s: float(np.average(range(len(s.categories)), weights=s.categories)),
        mean_range=lambda s: (0.0, len(s.categories) - 1.0),
        variance=_categorical_variance,
        support=lambda s, mean, sigma: (0.0, len(s.categories) - 1.0),
        conjugate="dirichlet",
    ),
    "sample": Family(
        ("outcomes",),
        variance=lambda s, mean: _spread_of(s.outcomes or ())[0],
        support=_sample_support,
    ),
    "ar1": Family(("sigma", "correlation", "feedback")),
    "markov": Family(("sigma", "correlation", "feedback"), support=_within(1)),
}


def center_of(settings: Settings) -> float:
    given = settings.center
    return FAMILIES[settings.rewards].center(settings) if given is None else given


def deviations(settings: Settings, means: tuple[float, ...]) -> tuple[float, ...]:
    """The marginal deviation of arms with these means."""
    variance = FAMILIES[settings.rewards].variance
    if variance is None:
        return settings.each_arm(settings.sigma)
    return tuple(math.sqrt(variance(settings, mean)) for mean in means)


def correlation_of(settings: Settings) -> float:
    return settings.correlation if "correlation" in FAMILIES[settings.rewards].settings else 0.0


def long_run_factor(settings: Settings) -> float:
    """The long-run deviation over the marginal one."""
    rho = correlation_of(settings)
    return math.sqrt((1 + rho) / (1 - rho))


def has_own_likelihood(settings: Settings) -> bool:
    """Whether the rewards are a one-parameter exponential family other than the Gaussian."""
    return FAMILIES[settings.rewards].conjugate in ("beta", "gamma")
