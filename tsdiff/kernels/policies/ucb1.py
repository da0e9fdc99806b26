"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002): mean + √(2·log t/n)."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.lanes import Lanes, Memory, fma, sqrt
from tsdiff.kernels.policies import Policy, singles
from tsdiff.kernels.policies.indices import Ruler, index, ruler_of, score_by_index
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment


class Ucb1Rule(NamedTuple):
    ruler: Ruler
    # Each arm's factor on the bonus.
    widths: Memory


score_by_index(Ucb1Rule)


def build(experiment: Experiment, rewards: Rewards, sigma: float | tuple[float, ...] = 1) -> Policy:
    settings = experiment.settings
    rule = Ucb1Rule(ruler_of(experiment, rewards), singles(settings.each_arm(sigma)))
    return Policy(rule, cost=0.3 * settings.arms)


@implements(index, Ucb1Rule)
def _index(
    rule: Ucb1Rule, tally: Tally, arm: int, mean: Lanes, pulls: Lanes, log_t: Lanes
) -> Lanes:
    return fma(sqrt(2.0 * log_t / pulls), rule.widths[arm], mean)
