"""UCB-V (Audibert, Munos and Szepesvári, 2009): mean + √(2·V·log t/n) + 3·log t/n.

V is the sample variance, with n as its divisor.
"""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.lanes import Lanes, fma, sqrt
from tsdiff.kernels.policies import Policy
from tsdiff.kernels.policies.indices import Ruler, index, ruler_of, score_by_index
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.tally import Tally, scatter
from tsdiff.model import Experiment


class UcbVRule(NamedTuple):
    ruler: Ruler


score_by_index(UcbVRule)


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    return Policy(UcbVRule(ruler_of(experiment, rewards)), cost=0.4 * experiment.settings.arms)


@implements(index, UcbVRule)
def _index(
    rule: UcbVRule, tally: Tally, arm: int, mean: Lanes, pulls: Lanes, log_t: Lanes
) -> Lanes:
    return mean + fma(log_t, 3.0, sqrt(2.0 * scatter(tally, arm) * log_t)) / pulls
