"""The tempered likelihood exp(−αn·KL(x̄, θ)) as a function of the mean θ, in float64."""

import math
from enum import IntEnum
from typing import NamedTuple

from tsdiff.kernels.compiler import inline, outlined
from tsdiff.kernels.divergence import likelihood_of
from tsdiff.kernels.draws import gamma_where, normal_pair
from tsdiff.kernels.lanes import Lanes, doubles, floats, fma, maximum, minimum, sqrt
from tsdiff.kernels.policies.general.bounds import Lines, covering
from tsdiff.kernels.policies.general.logarithm import precise_log
from tsdiff.kernels.streams import Stream
from tsdiff.model.families import has_own_likelihood
from tsdiff.model.settings import Settings

# Less than 10⁻¹² of the widest prior lies beyond this, and of any posterior below _NEAR_ZERO.
_FAR, _NEAR_ZERO = 1e18, 1e-40


class Kind(IntEnum):
    GAUSSIAN = 0
    EXPONENTIAL = 1
    POISSON = 2
    BINOMIAL = 3
    NEGATIVE_BINOMIAL = 4


class MeanLikelihood(NamedTuple):
    kind: int
    # r in the variance θ·(r + θ)/r: minus the trials of a binomial, or the successes.
    size: float
    # The range of θ, which stops just short of where the likelihood can vanish.
    low: float
    high: float


class Evidence(NamedTuple):
    # αn, over the variance if the likelihood is Gaussian.
    weight: Lanes
    # x̄, and the nearest θ in range.
    mean: Lanes
    peak: Lanes


def mean_likelihood(settings: Settings) -> MeanLikelihood:
    if not has_own_likelihood(settings):
        return MeanLikelihood(Kind.GAUSSIAN.value, 0.0, -_FAR, _FAR)
    linear, dispersion, size = likelihood_of(settings)
    if dispersion < 0:
        return MeanLikelihood(Kind.BINOMIAL.value, -size, _NEAR_ZERO, math.nextafter(size, 0))
    if not linear:
        return MeanLikelihood(Kind.EXPONENTIAL.value, 0.0, _NEAR_ZERO, _FAR)
    kind = Kind.NEGATIVE_BINOMIAL if dispersion else Kind.POISSON
    return MeanLikelihood(kind.value, float(size), _NEAR_ZERO, _FAR)


@inline
def evidence_of(family: MeanLikelihood, weight: Lanes, mean: Lanes) -> Evidence:
    """Rounding may have put the mean just out of range."""
    if family.kind != Kind.GAUSSIAN:
        mean = maximum(mean, 0.0)
    if family.kind == Kind.BINOMIAL:
        mean = minimum(mean, -family.size)
    return Evidence(weight, mean, minimum(maximum(mean, family.low), family.high))


@outlined
def log_likelihood(family: MeanLikelihood, evidence: Evidence, theta: Lanes) -> Lanes:
    weight, mean, peak = evidence
    if family.kind == Kind.GAUSSIAN:
        return -0.5 * weight * (theta - mean) * (theta - mean)
    log_ratio, r = precise_log(theta / peak), family.size
    if family.kind == Kind.EXPONENTIAL:
        return weight * (1.0 - mean / theta - log_ratio)
    if family.kind == Kind.POISSON:
        return weight * fma(mean, log_ratio, peak - theta)
    return weight * (mean * log_ratio - (mean + r) * precise_log((r + theta) / (r + peak)))


@inline
def _variance(family: MeanLikelihood, theta: Lanes) -> Lanes:
    if family.kind == Kind.GAUSSIAN:
        return doubles(1.0)
    if family.kind == Kind.EXPONENTIAL:
        return theta * theta
    if family.kind == Kind.POISSON:
        return theta
    return theta * (family.size + theta) / family.size


@inline
def likelihood_width(family: MeanLikelihood, evidence: Evidence) -> Lanes:
    """Roughly how far from its peak the likelihood has fallen by a half."""
    share = 1.0 / maximum(evidence.weight, _NEAR_ZERO)
    width = sqrt(_variance(family, evidence.peak) * share)
    # Counts have no variance at an end of their range, where the likelihood falls exponentially.
    return width + share if family.kind >= Kind.POISSON else width


@inline
def inflection(family: MeanLikelihood, evidence: Evidence) -> Lanes:
    """The log likelihood is concave below this θ, and convex above it."""
    if family.kind in (Kind.EXPONENTIAL, Kind.NEGATIVE_BINOMIAL):
        return evidence.mean + sqrt(evidence.mean * (evidence.mean + family.size))
    return doubles(family.high)


@inline
def likelihood_lines(
    family: MeanLikelihood, evidence: Evidence, left: Lanes, right: Lanes
) -> Lines:
    """For a cell on one side of the inflection."""
    weight, mean, _ = evidence
    tangents = Lines(
        log_likelihood(family, evidence, left),
        log_likelihood(family, evidence, right),
        weight * (mean - left) / _variance(family, left),
        weight * (mean - right) / _variance(family, right),
    )
    return covering(tangents, right - left, left >= inflection(family, evidence))


@inline
def can_propose(family: MeanLikelihood, evidence: Evidence) -> Lanes:
    """Whether `propose` applies: all its gamma shapes are 1 or more."""
    if family.kind == Kind.EXPONENTIAL:
        return evidence.weight >= 2.0
    if family.kind == Kind.NEGATIVE_BINOMIAL:
        return evidence.weight * family.size >= 2.0
    return evidence.weight > 0.0


@inline
def propose(family: MeanLikelihood, stream: Stream, evidence: Evidence, active: Lanes) -> Lanes:
    """A draw from the density that is proportional to the likelihood."""
    weight, mean, _ = evidence
    if family.kind == Kind.GAUSSIAN:
        return mean + doubles(normal_pair(stream, active)[0] / sqrt(floats(weight)))
    if family.kind == Kind.EXPONENTIAL:
        return weight * mean / gamma_where(stream, weight - 1.0, active)
    counted, r = gamma_where(stream, fma(weight, mean, 1.0), active), family.size
    if family.kind == Kind.POISSON:
        return counted / weight
    if family.kind == Kind.BINOMIAL:
        return -r * counted / (counted + gamma_where(stream, fma(weight, -r - mean, 1.0), active))
    return r * counted / gamma_where(stream, fma(weight, r, -1.0), active)
