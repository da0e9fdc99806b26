"""Thompson sampling with a Gamma(shape a, rate b) prior on a Poisson mean or an exponential rate.

After n rewards that sum to G the posterior is Gamma(a + α·G, b + α·n) for the Poisson mean, and
Gamma(a + α·n, b + α·G) for the exponential rate, where the lowest draw is the best.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import gamma, log_gamma
from tsdiff.kernels.elementary import log
from tsdiff.kernels.lanes import Lanes, Memory
from tsdiff.kernels.policies import Policy, score, singles
from tsdiff.kernels.policies.beta import updated
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment

_SHAPE, _RATE = range(2)


class GammaRule(NamedTuple):
    # [arm, shape or rate, term], as `updated` reads them.
    terms: Memory
    sign: float


class ThinGammaRule(NamedTuple):
    """For shapes below 1."""

    terms: Memory
    sign: float


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings, alpha = experiment.settings, experiment.settings.alpha
    priors = map(settings.each_arm, (settings.prior_a, settings.prior_b))
    arms = zip(*priors, rewards.pivot, rewards.scale, strict=True)
    if settings.rewards == "poisson":
        sign, terms = 1.0, [((a, alpha * p, alpha * s), (b, alpha, 0.0)) for a, b, p, s in arms]
    else:
        sign, terms = -1.0, [((a, alpha, 0.0), (b, alpha * p, alpha * s)) for a, b, p, s in arms]
    table = singles(terms)
    if np.min(table[:, _SHAPE, 0]) < 1:
        return Policy(ThinGammaRule(table, sign), cost=1.1 * settings.arms)
    return Policy(GammaRule(table, sign), cost=0.7 * settings.arms)


@implements(score, GammaRule)
def _draw(rule: GammaRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    unscaled = gamma(stream, updated(rule.terms, tally, arm, _SHAPE))
    return rule.sign * unscaled / updated(rule.terms, tally, arm, _RATE)


@implements(score, ThinGammaRule)
def _log_draw(rule: ThinGammaRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    unscaled = log_gamma(stream, updated(rule.terms, tally, arm, _SHAPE))
    return rule.sign * (unscaled - log(updated(rule.terms, tally, arm, _RATE)))
