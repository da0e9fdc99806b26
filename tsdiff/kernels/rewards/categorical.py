"""Rewards of 0, 1, 2, …, with the weights of `categories` tilted to each arm's mean."""

from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.rewards.alias import tabulated
from tsdiff.model import Experiment
from tsdiff.model.families import tilted
from tsdiff.model.numerics import Floats


def _law(weights: tuple[float, ...], mean: float) -> tuple[int, Floats]:
    return 0, tilted(weights, mean)


def build(experiment: Experiment) -> Rewards:
    return tabulated(_law, experiment.settings.categories, experiment.means)
