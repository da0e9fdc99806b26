"""Gaussian AR(1) rewards: x′ = ρ·x + √(1 − ρ²)·noise."""

import math
from typing import NamedTuple

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import normal
from tsdiff.kernels.lanes import Lanes, fma
from tsdiff.kernels.rewards import Rewards, standardised
from tsdiff.kernels.rewards.chains import Chains, chains_of, draw_by_chains, stationary, successor
from tsdiff.kernels.streams import Stream
from tsdiff.model import Experiment


class Ar1Rewards(NamedTuple):
    chains: Chains
    correlation: float
    noise: float


draw_by_chains(Ar1Rewards)


def build(experiment: Experiment) -> Rewards:
    chains, rho = chains_of(experiment), experiment.settings.correlation
    family = Ar1Rewards(chains, rho, math.sqrt(1 - rho * rho))
    return standardised(family, experiment, chains.cost(of_step=0.3))


@implements(stationary, Ar1Rewards)
def _stationary(family: Ar1Rewards, stream: Stream) -> Lanes:
    return normal(stream)


@implements(successor, Ar1Rewards)
def _successor(family: Ar1Rewards, stream: Stream, x: Lanes) -> Lanes:
    return fma(x, family.correlation, family.noise * normal(stream))
