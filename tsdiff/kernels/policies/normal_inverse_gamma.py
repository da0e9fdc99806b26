"""Thompson sampling that learns the variance v too, whatever the rewards are.

The prior is v ~ InverseGamma(prior_a, prior_b) and mean ~ N(prior_mean, v/prior_count). With

    κ = prior_count + αn,   shape = prior_a + αn/2,
    scale = prior_b + α·scatter/2 + prior_count·αn·(x̄ − prior_mean)²/(2κ),

the mean's α-posterior is Student's t with 2·shape degrees of freedom and width √(scale/(shape·κ)).
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.draws import on_circle, uniform
from tsdiff.kernels.elementary import exp, expm1, log
from tsdiff.kernels.lanes import (
    Lanes,
    Memory,
    any_lane,
    every_lane,
    fma,
    maximum,
    minimum,
    sqrt,
    where,
)
from tsdiff.kernels.policies import Policy, score, singles
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, SUM, Tally, scatter, seen
from tsdiff.model.experiment import Experiment, prior_means

# The columns of a rule's terms.
_COUNT, _SHAPE, _SCALE, _PRIOR, _PIVOT, _PIVOT_FROM_PRIOR = range(6)
# Beyond this exponent a draw is worked out by its logarithm, and beyond e^_BENT it is compressed.
_HUGE, _BENT = 40.0, 70.0


class NormalInverseGammaRule(NamedTuple):
    terms: Memory
    alpha: float
    # Scores are measured from where the leading posterior is expected to end.
    origin: float


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings = experiment.settings
    given = (settings.prior_count, settings.prior_a, settings.prior_b)
    count, shape, scale = np.array([settings.each_arm(value) for value in given])
    prior, pivot, truth = np.array([prior_means(settings), rewards.pivot, experiment.means])
    evidence = settings.alpha * experiment.rounds / settings.arms
    origin = float(np.max((count * prior + evidence * truth) / (count + evidence)))
    terms = np.column_stack([count, shape, scale, prior - origin, pivot - origin, pivot - prior])
    rule = NormalInverseGammaRule(singles(terms), settings.alpha, origin)
    return Policy(rule, cost=1.0 * settings.arms)


@implements(score, NormalInverseGammaRule)
def _score(
    rule: NormalInverseGammaRule, stream: Stream, tally: Tally, arm: int, observed: int
) -> Lanes:
    terms, alpha = rule.terms, rule.alpha
    pulls, total = seen(tally, PULLS, arm), seen(tally, SUM, arm) * tally.scale[arm]
    share = 1.0 / fma(pulls, alpha, terms[arm, _COUNT])
    of_prior, of_data = terms[arm, _COUNT] * share, alpha * share
    mean = fma(of_prior, terms[arm, _PRIOR], of_data * fma(pulls, terms[arm, _PIVOT], total))
    surprise = total / maximum(pulls, 1.0) + terms[arm, _PIVOT_FROM_PRIOR]
    squares = fma(of_prior * pulls, surprise * surprise, scatter(tally, arm))
    # 2·scale/κ
    width = sqrt(fma(of_data, squares, 2.0 * terms[arm, _SCALE] * share))
    return mean + _student(stream, fma(pulls, alpha / 2, terms[arm, _SHAPE]), width)


@inline
def _student(stream: Stream, shape: Lanes, width: Lanes) -> Lanes:
    """width·t/√ν for ν = 2·shape, by the polar method (Bailey, 1994), which rejects nothing."""
    exponent = -log(uniform(stream, every_lane())) / shape
    direction = on_circle(stream, every_lane(), width)[0]
    value, huge = direction * sqrt(expm1(exponent)), exponent > _HUGE
    if any_lane(huge):
        # Small shapes give draws past any float. Those grow with their logarithm, so keep order.
        size = fma(exponent, 0.5, log(abs(direction)))
        bent = exp(minimum(size, _BENT)) * (1.0 + maximum(size - _BENT, 0.0))
        value = where(huge, where(direction < 0.0, -bent, bent), value)
    return value
