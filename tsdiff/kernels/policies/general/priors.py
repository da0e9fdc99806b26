"""Prior densities of the mean, as logarithms in float64 whose largest value is zero."""

import math
from enum import IntEnum
from typing import NamedTuple

from tsdiff.kernels.compiler import inline, outlined
from tsdiff.kernels.elementary import exp, log1p
from tsdiff.kernels.lanes import Lanes, doubles, floats, fma, where
from tsdiff.kernels.policies.general.bounds import Lines, covering
from tsdiff.kernels.policies.general.logarithm import precise_log
from tsdiff.kernels.policies.general.table import Table, density_at, highest_between

_LN2 = math.log(2)


class Law(IntEnum):
    CAUCHY = 0
    LAPLACE = 1
    LOGISTIC = 2
    NORMAL = 3
    TABULATED = 4


class Prior(NamedTuple):
    """A named density changes between concave and convex only at location and location ± scale."""

    law: int
    location: float
    scale: float
    table: Table


@outlined
def log_prior(prior: Prior, theta: Lanes) -> Lanes:
    if prior.law == Law.TABULATED:
        return precise_log(density_at(prior.table, theta)) - prior.table.log_highest
    z = abs(theta - prior.location) * (1 / prior.scale)
    if prior.law == Law.CAUCHY:
        return -precise_log(fma(z, z, 1.0))
    if prior.law == Law.LAPLACE:
        return -z
    if prior.law == Law.LOGISTIC:
        return 2.0 * doubles(_LN2 - log1p(exp(floats(-z)))) - z
    return -0.5 * z * z


@inline
def _slope(prior: Prior, theta: Lanes) -> Lanes:
    """Of the log density, for those that are curved."""
    z = (theta - prior.location) / prior.scale
    if prior.law == Law.CAUCHY:
        z = 2.0 * z / fma(z, z, 1.0)
    elif prior.law == Law.LOGISTIC:
        odds = doubles(exp(floats(-abs(z))))
        z = where(z < 0.0, odds - 1.0, 1.0 - odds) / (1.0 + odds)
    return -z / prior.scale


@inline
def prior_lines(prior: Prior, left: Lanes, right: Lanes) -> Lines:
    """For a cell that has neither the location nor location ± scale inside it."""
    if prior.law == Law.TABULATED:
        top = precise_log(highest_between(prior.table, left, right)) - prior.table.log_highest
        return Lines(top, top, doubles(0.0), doubles(0.0))
    tangents = Lines(
        log_prior(prior, left), log_prior(prior, right), _slope(prior, left), _slope(prior, right)
    )
    in_tail = abs(0.5 * (left + right) - prior.location) > prior.scale
    convex = (in_tail & (prior.law == Law.CAUCHY)) | (prior.law == Law.LAPLACE)
    return covering(tangents, right - left, convex)
