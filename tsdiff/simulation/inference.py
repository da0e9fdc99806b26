"""What an analyst who ignored the adaptive design would conclude at the experiment's end."""

import math

import numpy as np

from tsdiff.model.numerics import Floats
from tsdiff.simulation.laws import UNSEEN
from tsdiff.simulation.statistics import Moments
from tsdiff.simulation.variables import Summary

_LEVEL = 0.95


def critical_probabilities(count: int) -> tuple[float, float, float]:
    """The level, and two standard errors of an empirical CDF to each side of it."""
    reach = 2 * math.sqrt(_LEVEL * (1 - _LEVEL) / count)
    return _LEVEL - reach, _LEVEL, _LEVEL + reach


def inference(moments: Moments, z_quantiles: Floats) -> Summary:
    """`moments` are of each arm's error, pulled and covered, and then of wrong and rejected.

    `z_quantiles` are those of |Z| at the `critical_probabilities`.
    """
    mean, se, count = moments.mean, moments.se, moments.count
    (error, pulled, covered), (error_se, _, covered_se) = (
        values[:-2].reshape(3, -1) for values in (mean, se)
    )
    # An arm with no pulls has no sample mean and was counted as 0: take those replicates out.
    pulled = np.where(pulled > 0, pulled, np.nan)
    squares = error_se**2 * count * (count - 1) - count * error**2 * (1 / pulled - 1)
    used = np.where(count * pulled > 1.5, count * pulled, np.nan)
    below, critical, above = z_quantiles
    least = UNSEEN / count
    return {
        "sample_mean_bias": error / pulled,
        "sample_mean_bias_se": np.sqrt(np.maximum(squares, 0) / (used * (used - 1))),
        "coverage": covered,
        "coverage_se": np.maximum(covered_se, least),
        "wrong_arm": mean[-2],
        "wrong_arm_se": max(se[-2], least),
        "wald_rejection": mean[-1],
        "wald_rejection_se": max(se[-1], least),
        "wald_critical": critical,
        "wald_critical_se": (above - below) / 4,
    }
