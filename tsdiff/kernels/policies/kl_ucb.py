"""KL-UCB (Garivier and Cappé, 2011): the largest b with n·KL(a ‖ b) ≤ log t, for sample mean a.

With v the dispersion and r = 1/|v|, arms are ranked by the rising function of b

    rank(b) = log((linear + v·b)/(linear + v·origin))/v,

which neither overflows nor runs out of digits at the ends of b's range. In terms of
w = (rank(b) − rank(a))·R/r every family has one divergence, which is convex and soon linear:

    KL = w − a·log(1 + e/a),   e = R·(1 − exp(−w/R)).

R is r − a for a binomial and r for a negative binomial. Poisson rewards are the limit r → ∞,
and exponential ones have R = 1 and the limit a → ∞.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.divergence import BERNOULLI, Likelihood, likelihood_of
from tsdiff.kernels.elementary import expm1, log, log1p
from tsdiff.kernels.lanes import Lanes, Memory, floats, fma, maximum, sqrt, where
from tsdiff.kernels.policies import Policy, singles, ucb1
from tsdiff.kernels.policies.indices import Ruler, index, mean_from, score_by_index
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment
from tsdiff.model.families import has_own_likelihood

_ENDLESS, _TINY = 1e15, 1e-20
# The rank of an arm that has always paid the most there is.
_TOP = 1e30
# The first guess is within 18%, one step within 10⁻³, and two within 10⁻⁷.
_NEWTON_STEPS = 2


class KlUcbRule(NamedTuple):
    ruler: Ruler
    likelihood: Likelihood
    # Each pivot less −linear/v, the mean at which `rank` is infinite.
    from_pole: Memory
    # The origin less that mean.
    origin_from_pole: float


score_by_index(KlUcbRule)


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings, pivots = experiment.settings, np.array(rewards.pivot)
    if settings.rewards == "gaussian":
        return ucb1.build(experiment, rewards, settings.sigma)
    likelihood = likelihood_of(settings) if has_own_likelihood(settings) else BERNOULLI
    if not likelihood.dispersion:
        likelihood = Likelihood(1.0, 1 / _ENDLESS, _ENDLESS)
    origin, pole = max(rewards.pivot), -likelihood.linear * likelihood.size
    if likelihood.dispersion < 0:
        origin, pole = min(origin, likelihood.size - 1), likelihood.size
    ruler = Ruler(singles(pivots - origin), term_size=0.0)
    rule = KlUcbRule(ruler, likelihood, singles(pivots - pole), float(origin - pole))
    return Policy(rule, cost=2.5 * settings.arms)


@inline
def reach(a: Lanes, room: Lanes, level: Lanes) -> Lanes:
    """The w at which KL = level, where R = room."""
    per_room, per_a = 1.0 / room, 1.0 / maximum(a, _TINY)
    share = room / (a + room)
    curvature = a * share
    # Two terms of the series in √level, which are closer than Newton's method gets at small levels.
    series = fma(fma(share, 1 / 3, 1 / 3), level, sqrt(2.0 * curvature * level))
    w = maximum(series, level)
    for _ in range(_NEWTON_STEPS):
        e = -room * expm1(-w * per_room)
        w -= (w - a * log1p(e * per_a) - level) * (a + e) * share / e
    return where(level <= 1e-4 * curvature, series, w)


@implements(index, KlUcbRule)
def _rank(
    rule: KlUcbRule, tally: Tally, arm: int, mean: Lanes, pulls: Lanes, log_t: Lanes
) -> Lanes:
    linear, dispersion, size = rule.likelihood
    a = maximum(mean_from(tally.pivot, tally, arm, pulls), 0.0) if linear else floats(_ENDLESS)
    from_pole = mean_from(rule.from_pole, tally, arm, pulls)
    ratio = maximum(from_pole / rule.origin_from_pole, 0.0)
    logarithm = where(ratio < 0.5, log(ratio), log1p(mean / rule.origin_from_pole))
    room = maximum(-from_pole, _TINY) if dispersion < 0 else floats(size)
    rank = fma(reach(a, room, log_t / pulls), size / room, logarithm * (1 / dispersion))
    return where(room > _TINY, rank, _TOP)
