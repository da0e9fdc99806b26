"""Rewards spread evenly over mean ± √3·sigma."""

import math
from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.lanes import Lanes, every_lane, floats, ints
from tsdiff.kernels.rewards import Rewards, draw, standardised
from tsdiff.kernels.streams import Stream, next_word
from tsdiff.model import Experiment

_STEP = math.sqrt(3) / 2**31


class UniformRewards(NamedTuple):
    pass


def build(experiment: Experiment) -> Rewards:
    return standardised(UniformRewards(), experiment, cost=0.1)


@implements(draw, UniformRewards)
def _draw(family: UniformRewards, stream: Stream, pulled: Lanes) -> Lanes:
    return floats(ints(next_word(stream, every_lane()))) * _STEP
