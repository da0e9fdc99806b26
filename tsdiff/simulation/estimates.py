"""Means over time with their whole error: plain, or after regression on control variates."""

from typing import NamedTuple

import numpy as np

from tsdiff.model.numerics import Floats
from tsdiff.simulation.statistics import Moments, Statistics

# With fewer replicates than this for each variable, a regression's own error is not reliable.
_REPLICATES_A_VARIABLE = 50
# A control with a smaller deviation is constant, and a direction with a smaller share of the
# controls' variance is only their rounding.
_CONSTANT, _COLLINEAR = 1e-12, 1e-8


class Estimate(NamedTuple):
    mean: Floats
    se: Floats
    # "lattice", "control variates", "coupled" or "independent".
    method: str
    # For planning: the squared error at the end that falls as 1/replicates, and that which stays.
    falling: float = 0.0
    fixed: float = 0.0


def regress(moments: Moments) -> tuple[Floats, Floats]:
    """The mean of each group's first variable and its error, given that the others have mean 0."""
    count, controls = moments.count, moments.table.shape[1] - 1
    if not controls or count < _REPLICATES_A_VARIABLE * (controls + 1):
        return moments.mean, moments.se
    scatter, means = moments.table[:, 1:, 1:-1], moments.table[:, 1:, -1]
    squares = np.diagonal(scatter, axis1=1, axis2=2)
    scale = np.where(squares > count * _CONSTANT**2, squares, np.inf) ** -0.5
    sizes, directions = np.linalg.eigh(scatter * scale[:, :, None] * scale[:, None, :])
    # In these units the controls are uncorrelated, and their squares sum to 1.
    units = np.where(sizes > _COLLINEAR, sizes, np.inf) ** -0.5
    both = np.stack((moments.table[:, 1:, 0], means), axis=1) * scale[:, None]
    slopes, offsets = (both @ directions * units[:, None]).transpose(1, 0, 2)
    rank, leverage = (units > 0).sum(axis=1), (offsets**2).sum(axis=1)
    residual = np.maximum(moments.table[:, 0, 0] - (slopes**2).sum(axis=1), 0) / (count - 1 - rank)
    # Hotelling's T² is about χ² with `rank` degrees of freedom. Far beyond that, the sample has
    # missed the rare rewards that balance its controls, and the line would be extrapolated.
    sound = count**2 * leverage < rank + 10 * np.sqrt(2 * rank) + 20
    mean = np.where(sound, moments.mean - (slopes * offsets).sum(axis=1), moments.mean)
    return mean, np.where(sound, np.sqrt(residual * (1 / count + leverage)), moments.se)


def step_error(statistics: Statistics) -> Floats | float:
    """A solver's step error at each checkpoint. On average its square holds its own noise too."""
    return np.abs(statistics.get("step", Moments).mean) if "step" in statistics else 0.0


def _estimate(statistics: Statistics, mean: Floats, noise: Floats, method: str) -> Estimate:
    falling, fixed = noise[-1] ** 2, 0.0
    if "step" in statistics:
        step = statistics.get("step", Moments)
        # The next run's step error may be two standard errors of noise.
        doubt = (2 * step.se[-1]) ** 2
        falling, fixed = falling + doubt, max(step.mean[-1] ** 2 - doubt, 0)
    return Estimate(mean, np.hypot(noise, step_error(statistics)), method, falling, fixed)


def plain_regret(statistics: Statistics) -> Estimate:
    regret = statistics.get("regret", Moments)
    return _estimate(statistics, regret.mean, regret.se, "independent")


def controlled_regret(statistics: Statistics) -> Estimate:
    """With the control variates, if the job has any and they are of use."""
    if "controlled" not in statistics:
        return plain_regret(statistics)
    moments = statistics.get("controlled", Moments)
    mean, noise = regress(moments)
    used = noise[-1] != moments.se[-1]
    return _estimate(statistics, mean, noise, "control variates" if used else "independent")


def coupled_bias(statistics: Statistics) -> Estimate:
    return _estimate(statistics, *regress(statistics.get("controlled", Moments)), "coupled")
