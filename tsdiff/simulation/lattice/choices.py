"""The chance that a sampler pulls arm 0, for every pair of the arms' records."""

import math
from typing import NamedTuple

import numpy as np

from tsdiff.kernels.lattice.sampler import gaussian_chances
from tsdiff.kernels.posterior import LEAST_WEIGHT
from tsdiff.model import Experiment
from tsdiff.model.numerics import Floats, Integers


class Records(NamedTuple):
    """States of one arm. A success is the higher of its two rewards."""

    pulls: Integers
    successes: Integers


class GaussianChoice:
    # A bound on the error of one chance.
    error = 1e-13

    def __init__(self, experiment: Experiment, rivals: Records) -> None:
        self._experiment = experiment
        self._rivals = self._posterior(1, rivals)

    def _posterior(self, arm: int, records: Records) -> tuple[Floats, Floats]:
        experiment = self._experiment
        low, high = 0.0, 1.0
        if experiment.settings.rewards == "rademacher":
            mean, sigma = experiment.means[arm], experiment.deviations[arm]
            low, high = mean - sigma, mean + sigma
        prior, weight, spread = (values[arm] for values in experiment.gaussian_posterior)
        total = records.pulls * (low - prior) + records.successes * (high - low)
        weights = max(weight, LEAST_WEIGHT) + records.pulls
        return prior + total / weights, spread**2 / weights

    def fill(self, records: Records, chances: Floats) -> None:
        means, variances = self._posterior(0, records)
        gaussian_chances(means, variances[0], *self._rivals, chances)


def logit_nodes(experiment: Experiment) -> tuple[float, int]:
    """The spacing, and the count on each side of 0, of the nodes y at which logit θ = 2·sinh y.

    They resolve the narrowest posterior and reach past the widest.
    """
    settings = experiment.settings
    shapes = (*settings.each_arm(settings.prior_a), *settings.each_arm(settings.prior_b))
    total = settings.alpha * (experiment.rounds + 2 * settings.initial_pulls) + sum(shapes)
    logarithm = math.log1p(total)
    spacing = min(0.75 / math.sqrt(total), 0.25 / math.hypot(2, logarithm))
    reach = math.asinh((32 / min(*shapes, 1) + logarithm) / 2)
    return spacing, math.ceil(reach / spacing)


class BetaChoice:
    """P(θ₀ > θ₁) = ∬ f₀(x)·f₁(y) over y < x, by sinc quadrature (Stenger, 1993).

    Tempering makes the shapes move by α, so the recurrences for whole steps do not apply.
    """

    error = 1e-11

    def __init__(self, experiment: Experiment, rivals: Records) -> None:
        from scipy.special import sici

        self._settings = experiment.settings
        spacing, count = logit_nodes(experiment)
        index = np.arange(-count, count + 1)
        logits = 2 * np.sinh(spacing * index)
        # log θ, log(1 − θ) and the logarithm of the change of variable.
        self._logarithms = np.array(
            [-np.logaddexp(0, -logits), -np.logaddexp(0, logits), np.log(np.cosh(spacing * index))]
        )
        self._above = 0.5 + sici(np.pi * np.subtract.outer(index, index))[0] / np.pi
        self._rivals = self._masses(1, rivals)

    def _masses(self, arm: int, records: Records) -> Floats:
        """[record, node]: each posterior's weight on the nodes."""
        settings = self._settings
        failures = records.pulls - records.successes
        a = settings.each_arm(settings.prior_a)[arm] + settings.alpha * records.successes
        b = settings.each_arm(settings.prior_b)[arm] + settings.alpha * failures
        masses: Floats = np.column_stack([a, b, np.ones(len(a))]) @ self._logarithms
        masses -= masses.max(axis=1, keepdims=True)
        # The floor keeps slow denormal numbers out of the products.
        np.exp(np.maximum(masses, -80, out=masses), out=masses)
        masses /= masses.sum(axis=1, keepdims=True)
        return masses

    def fill(self, records: Records, chances: Floats) -> None:
        survival = self._masses(0, records) @ self._above
        np.matmul(survival, self._rivals[: chances.shape[1]].T, out=chances)
        np.clip(chances, 0, 1, out=chances)
