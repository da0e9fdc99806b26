"""A user's own outcomes, moved to each arm's mean and drawn with replacement."""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import integer_below
from tsdiff.kernels.lanes import Lanes, Memory, every_lane, gather, words
from tsdiff.kernels.rewards import Rewards, draw, standardised
from tsdiff.kernels.streams import Stream
from tsdiff.model import Experiment


class SampleRewards(NamedTuple):
    # In deviations from their mean.
    outcomes: Memory


def build(experiment: Experiment) -> Rewards:
    outcomes = np.array(experiment.settings.outcomes)
    standard = (outcomes - outcomes.mean()) / experiment.deviations[0]
    return standardised(SampleRewards(standard.astype(np.float32)), experiment, cost=0.6)


@implements(draw, SampleRewards)
def _draw(family: SampleRewards, stream: Stream, pulled: Lanes) -> Lanes:
    return gather(family.outcomes, integer_below(stream, every_lane(), words(len(family.outcomes))))
