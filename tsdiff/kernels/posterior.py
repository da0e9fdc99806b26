"""The Gaussian posterior of an arm, which the sampler and its limit share."""

import numpy as np

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Lanes, Memory, fma
from tsdiff.model.experiment import Arms

# A flat prior gets this weight, so that an arm with no pulls has a huge but finite variance.
LEAST_WEIGHT = 1e-30
# No experiment can move a prior of this weight, and more would overflow.
MOST_WEIGHT = 1e22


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
    return np.array(rows, np.float32)


@inline
def weight_of(posterior: Memory, arm: int, n: Lanes) -> Lanes:
    return n + posterior[arm, 0]


@inline
def moments(posterior: Memory, arm: int, n: Lanes, total: Lanes) -> tuple[Lanes, Lanes]:
    """The posterior's mean and variance."""
    share = 1.0 / weight_of(posterior, arm, n)
    evidence = fma(total, posterior[arm, 3], fma(n, posterior[arm, 2], posterior[arm, 1]))
    return evidence * share, posterior[arm, 4] * share
