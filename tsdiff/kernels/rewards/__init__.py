"""Reward families. The file named after a family has `build(experiment) -> Rewards`."""

from importlib import import_module
from typing import Any, NamedTuple

from tsdiff.kernels.compiler import inline, stage
from tsdiff.kernels.lanes import Lanes, Memory, lanes_of, where
from tsdiff.kernels.streams import Stream
from tsdiff.model.experiment import Arms, Experiment


class Rewards(NamedTuple):
    """Arm k pays pivot[k] + scale[k]·draw(family, …)."""

    # A NamedTuple of the family's own class, which selects the stages below.
    family: Any
    pivot: Arms
    scale: Arms
    # Nanoseconds for one draw, for planning.
    cost: float = 0.3


def rewards_of(experiment: Experiment) -> Rewards:
    name = experiment.settings.rewards.replace("-", "_")
    rewards: Rewards = import_module(f"{__name__}.{name}").build(experiment)
    return rewards


def standardised(family: Any, experiment: Experiment, cost: float = 0.3) -> Rewards:
    """For a family whose draws have mean 0 and variance 1."""
    return Rewards(family, experiment.means, experiment.deviations, cost)


@stage
def reset(family: Any, stream: Stream) -> None:
    """Prepare for new replicates, if the family has memory."""


@stage
def draw(family: Any, stream: Stream, pulled: Lanes) -> Lanes:
    """The next x of the arm that each lane pulled."""
    raise NotImplementedError


@inline
def of_pulled(values: Memory, pulled: Lanes) -> Lanes:
    """values[pulled], where there is one value for each arm."""
    result = lanes_of(values[0])
    for arm in range(1, len(values)):
        result = where(pulled == arm, values[arm], result)
    return result
