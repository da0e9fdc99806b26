"""Rewards of 0 or 1."""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.lanes import Lanes, Memory, every_lane, where
from tsdiff.kernels.rewards import Rewards, draw, of_pulled
from tsdiff.kernels.streams import Stream, next_word
from tsdiff.model import Experiment


class BernoulliRewards(NamedTuple):
    # The pivot is the likelier reward. The other comes this often in 2³² and is `step` away.
    threshold: Memory
    step: Memory


def build(experiment: Experiment) -> Rewards:
    means = np.array(experiment.means)
    pivot = means.round()
    threshold = (abs(means - pivot) * 2**32).round().astype(np.uint32)
    family = BernoulliRewards(threshold, (1 - 2 * pivot).astype(np.float32))
    return Rewards(family, tuple(pivot), (1.0,) * len(means), cost=0.1 + 0.02 * len(means))


@implements(draw, BernoulliRewards)
def _draw(family: BernoulliRewards, stream: Stream, pulled: Lanes) -> Lanes:
    other = next_word(stream, every_lane()) < of_pulled(family.threshold, pulled)
    return where(other, of_pulled(family.step, pulled), 0.0)
