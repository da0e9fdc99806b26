"""Rewards of mean ± sigma that change sides with chance (1 − ρ)/2."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.lanes import Lanes, every_lane, ints, where
from tsdiff.kernels.rewards import Rewards, standardised
from tsdiff.kernels.rewards.chains import Chains, chains_of, draw_by_chains, stationary, successor
from tsdiff.kernels.streams import Stream, next_word
from tsdiff.model import Experiment


class MarkovRewards(NamedTuple):
    chains: Chains
    # The chain changes sides this often in 2³².
    threshold: int


draw_by_chains(MarkovRewards)


def build(experiment: Experiment) -> Rewards:
    chains = chains_of(experiment)
    family = MarkovRewards(chains, round((1 - experiment.settings.correlation) * 2**31))
    return standardised(family, experiment, chains.cost(of_step=0.1))


@implements(stationary, MarkovRewards)
def _stationary(family: MarkovRewards, stream: Stream) -> Lanes:
    return where(ints(next_word(stream, every_lane())) < 0, -1.0, 1.0)


@implements(successor, MarkovRewards)
def _successor(family: MarkovRewards, stream: Stream, x: Lanes) -> Lanes:
    return where(next_word(stream, every_lane()) < family.threshold, -x, x)
