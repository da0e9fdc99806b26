"""The Gaussian posterior of an arm, which the sampler and its limit share."""

import numpy as np

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Lanes, Memory, fma, repeated_rows, rows_of
from tsdiff.model.experiment import Arms

# A flat prior gets this weight, so that an arm with no pulls has a huge but finite variance.
LEAST_WEIGHT = 1e-30
# No experiment can move a prior of this weight, and more would overflow.
MOST_WEIGHT = 1e22
_TERMS = 5


def table(
    drift: Arms,
    noise: Arms,
    spread: Arms,
    weight: Arms,
    mean: Arms,
    *,
    expected_means: Arms,
    expected_pulls: float,
) -> Memory:
    """The constants of θ ~ N((weight·mean + drift·n + noise·sum)/w, spread²/w), w = weight + n.

    Only comparisons matter. To make the most of float32, θ is measured from where the leading
    posterior is expected to end, in units of the largest spread.
    """
    held, unit = [min(max(w, LEAST_WEIGHT), MOST_WEIGHT) for w in weight], max(spread)
    origin = max(
        (w * prior + expected_pulls * truth) / (w + expected_pulls)
        for w, prior, truth in zip(held, mean, expected_means, strict=True)
    )
    rows = [
        (w, w * (m - origin) / unit, (d - origin) / unit, s / unit, (c / unit) ** 2)
        for w, m, d, s, c in zip(held, mean, drift, noise, spread, strict=True)
    ]
    return repeated_rows(np.ravel(rows))


@inline
def weight_of(posterior: Memory, arm: int, n: Lanes) -> Lanes:
    return n + rows_of(posterior)[_TERMS * arm]


@inline
def terms_of(posterior: Memory, arm: int, n: Lanes, total: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """w, and the posterior's mean and variance, both times w."""
    row = rows_of(posterior) + _TERMS * arm
    return weight_of(posterior, arm, n), fma(total, row[3], fma(n, row[2], row[1])), row[4]


@inline
def absorb(prior: Memory, posterior: Memory, arm: int, n: Lanes, total: Lanes) -> None:
    """Make a copy of a table start from these rewards, as if its prior had held them."""
    row = rows_of(posterior) + _TERMS * arm
    row[0], row[1], _ = terms_of(prior, arm, n, total)


@inline
def moments(posterior: Memory, arm: int, n: Lanes, total: Lanes) -> tuple[Lanes, Lanes]:
    """The posterior's mean and variance."""
    weight, evidence, spread = terms_of(posterior, arm, n, total)
    share = 1.0 / weight
    return evidence * share, spread * share
