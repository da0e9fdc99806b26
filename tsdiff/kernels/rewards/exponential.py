"""Exponential rewards, whose deviation is their mean."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import uniform
from tsdiff.kernels.elementary import log
from tsdiff.kernels.lanes import Lanes, every_lane
from tsdiff.kernels.rewards import Rewards, draw, standardised
from tsdiff.kernels.streams import Stream
from tsdiff.model import Experiment


class ExponentialRewards(NamedTuple):
    pass


def build(experiment: Experiment) -> Rewards:
    return standardised(ExponentialRewards(), experiment, cost=0.25)


@implements(draw, ExponentialRewards)
def _draw(family: ExponentialRewards, stream: Stream, pulled: Lanes) -> Lanes:
    return -1.0 - log(uniform(stream, every_lane()))
