"""MOSS (Audibert and Bubeck, 2009): mean + √(log⁺(T/(K·n))/n)."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.elementary import log
from tsdiff.kernels.lanes import Lanes, maximum, sqrt
from tsdiff.kernels.policies import Policy
from tsdiff.kernels.policies.indices import Ruler, index, ruler_of, score_by_index
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment


class MossRule(NamedTuple):
    ruler: Ruler
    # T/K
    fair_share: float


score_by_index(MossRule)


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    arms = experiment.settings.arms
    return Policy(MossRule(ruler_of(experiment, rewards), experiment.rounds / arms), 0.45 * arms)


@implements(index, MossRule)
def _index(
    rule: MossRule, tally: Tally, arm: int, mean: Lanes, pulls: Lanes, log_t: Lanes
) -> Lanes:
    return mean + sqrt(log(maximum(rule.fair_share / pulls, 1.0)) / pulls)
