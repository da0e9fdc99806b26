"""Thompson sampling with a Dirichlet prior on the law of rewards 0, 1, 2, …

A draw from Dirichlet(prior_a + α·counts) is gamma draws over their sum. Its mean is the score.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import gamma, uniform
from tsdiff.kernels.elementary import exp, log
from tsdiff.kernels.lanes import Lanes, Memory, any_lane, floats, fma, where
from tsdiff.kernels.policies import Policy, observe, score, singles
from tsdiff.kernels.policies.counts import boundaries, count, times_seen
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment


class DirichletRule(NamedTuple):
    boundaries: Memory
    prior: Memory
    alpha: float
    # Scores are measured from this category, since draws may crowd around it.
    origin: int


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings = experiment.settings
    arms, values = settings.arms, len(settings.categories)
    rule = DirichletRule(
        boundaries(np.tile(np.arange(float(values)), (arms, 1)), rewards),
        singles(settings.each_arm(settings.prior_a)),
        settings.alpha,
        round(max(experiment.means)),
    )
    return Policy(rule, cost=1.0 * arms * values, own_fields=values)


@implements(observe, DirichletRule)
def _observe(rule: DirichletRule, tally: Tally, pulled: Lanes, x: Lanes, round_: int) -> None:
    count(rule.boundaries, tally, pulled, x)


@implements(score, DirichletRule)
def _score(rule: DirichletRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    total, moment = floats(0.0), floats(0.0)
    for value in range(rule.boundaries.shape[1]):
        shape = fma(times_seen(tally, arm, value), rule.alpha, rule.prior[arm])
        small = shape < 1.0
        weight = gamma(stream, where(small, shape + 1.0, shape))
        # As in `log_gamma`, but a logarithm would cost a large shape its last digits.
        if any_lane(small):
            weight *= where(small, exp(log(uniform(stream, small)) / shape), 1.0)
        total, moment = total + weight, fma(weight, value - rule.origin, moment)
    return moment / total
