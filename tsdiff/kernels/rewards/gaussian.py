"""Gaussian rewards."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import normal
from tsdiff.kernels.lanes import Lanes
from tsdiff.kernels.rewards import Rewards, draw, standardised
from tsdiff.kernels.streams import Stream
from tsdiff.model import Experiment


class GaussianRewards(NamedTuple):
    pass


def build(experiment: Experiment) -> Rewards:
    return standardised(GaussianRewards(), experiment)


@implements(draw, GaussianRewards)
def _draw(family: GaussianRewards, stream: Stream, pulled: Lanes) -> Lanes:
    return normal(stream)
