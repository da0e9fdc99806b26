"""What Kullback–Leibler divergences are made of: the family, and the Poisson deviance."""

from typing import NamedTuple

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.elementary import log
from tsdiff.kernels.lanes import Lanes, fma, maximum, where
from tsdiff.model.families import FAMILIES
from tsdiff.model.settings import Settings

_TINY = 1e-30


class Likelihood(NamedTuple):
    """The exponential family whose variance is linear·mean + dispersion·mean²."""

    # 1 for counts, and 0 for exponential rewards.
    linear: float
    dispersion: float
    # 1/|dispersion|: the trials of a binomial, or the successes of a negative binomial.
    size: float


BERNOULLI = Likelihood(1.0, -1.0, 1.0)


def likelihood_of(settings: Settings) -> Likelihood:
    """For rewards that have their own likelihood."""
    of_counts = FAMILIES[settings.rewards].dispersion
    if of_counts is None:
        return Likelihood(0.0, 1.0, 1.0)
    dispersion = of_counts(settings)
    return Likelihood(1.0, dispersion, 1 / abs(dispersion) if dispersion else 0.0)


@inline
def deviance(x: Lanes, y: Lanes, gap: Lanes) -> Lanes:
    """x·log(x/y) + y − x, with a small relative error even where x ≈ y (Loader, 2000).

    gap is y − x, which a caller often knows to more digits than y.
    """
    s = gap / maximum(x + y, _TINY)
    square = s * s
    series = fma(square, fma(square, fma(square, fma(square, 2 / 11, 2 / 9), 2 / 7), 2 / 5), 2 / 3)
    near = s * (gap - x * square * series)
    return where(square < 1 / 16, near, gap - x * log(y / maximum(x, 1e-20)))
