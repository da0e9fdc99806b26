"""Student-t rewards, scaled to the deviation sigma."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import on_circle, uniform
from tsdiff.kernels.elementary import expm1, log
from tsdiff.kernels.lanes import Lanes, every_lane, sqrt
from tsdiff.kernels.rewards import Rewards, draw, standardised
from tsdiff.kernels.streams import Stream
from tsdiff.model import Experiment


class StudentRewards(NamedTuple):
    freedom: float


def build(experiment: Experiment) -> Rewards:
    return standardised(StudentRewards(experiment.settings.degrees_of_freedom), experiment, 0.6)


@implements(draw, StudentRewards)
def _draw(family: StudentRewards, stream: Stream, pulled: Lanes) -> Lanes:
    """t = √(ν·(u^(−2/ν) − 1))·cos θ (Bailey, 1994), whose variance is ν/(ν − 2)."""
    growth = expm1(-2 / family.freedom * log(uniform(stream, every_lane())))
    # Unlike a pair of normals, the two coordinates are dependent: only one is used.
    return on_circle(stream, every_lane(), sqrt((family.freedom - 2) * growth))[0]
