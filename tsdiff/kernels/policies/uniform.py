"""Uniform allocation: an arm at random, whatever has been seen."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import integer_below
from tsdiff.kernels.lanes import Lanes, every_lane, words
from tsdiff.kernels.policies import Policy, choose
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment


class UniformRule(NamedTuple):
    pass


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    return Policy(UniformRule(), cost=0.1)


@implements(choose, UniformRule)
def _choose(rule: UniformRule, stream: Stream, tally: Tally, observed: int) -> Lanes:
    return integer_below(stream, every_lane(), words(tally.arms))
