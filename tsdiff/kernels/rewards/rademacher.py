"""Rewards of mean ± sigma, with equal chances."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.lanes import Lanes, every_lane, ints, where
from tsdiff.kernels.rewards import Rewards, draw, standardised
from tsdiff.kernels.streams import Stream, next_word
from tsdiff.model import Experiment


class RademacherRewards(NamedTuple):
    pass


def build(experiment: Experiment) -> Rewards:
    return standardised(RademacherRewards(), experiment, cost=0.1)


@implements(draw, RademacherRewards)
def _draw(family: RademacherRewards, stream: Stream, pulled: Lanes) -> Lanes:
    return where(ints(next_word(stream, every_lane())) < 0, -1.0, 1.0)
