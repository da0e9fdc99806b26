"""Rewards of 0, 1, 2, …, with the weights of `categories` tilted to each arm's mean."""

import numpy as np
from numpy.typing import NDArray

from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.rewards.alias import tabulated
from tsdiff.model import Experiment
from tsdiff.model.families import tilted


def _law(weights: tuple[float, ...], mean: float) -> tuple[int, NDArray[np.float64]]:
    return 0, tilted(weights, mean)


def build(experiment: Experiment) -> Rewards:
    return tabulated(_law, experiment.settings.categories, experiment.means)
