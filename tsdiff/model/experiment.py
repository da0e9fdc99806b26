"""The numbers that follow from the settings: means, rounds, batches and the Gaussian posterior."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsdiff.errors import InputError
from tsdiff.model.families import center_of, deviations
from tsdiff.model.numerics import Integers
from tsdiff.model.settings import Settings
from tsdiff.model.usage import is_concentrated

Arms = tuple[float, ...]


def whole_rounds(rounds: float) -> int:
    """⌊rounds⌋, but for rounding error: in floating point ⌊1/10⁻⁵⌋ is 99999."""
    return math.floor(rounds * (1 + 1e-12))


def drifts(settings: Settings) -> Arms:
    """d_k: each arm's distance from the centre, in units of √γ."""
    return tuple(settings.offset - settings.delta * gap for gap in settings.gaps)


def gaps_below_best(values: Arms) -> Arms:
    best = max(values)
    return tuple(best - value for value in values)


def warm_shares(settings: Settings) -> Arms:
    shares = settings.warm_shares or (1.0,) * settings.arms
    total = math.fsum(shares)
    return tuple(share / total for share in shares)


def prior_means(settings: Settings) -> Arms:
    """The location of a prior that does not move with γ."""
    given = settings.prior_mean
    return settings.each_arm(center_of(settings) if given is None else given)


class GaussianPosterior(NamedTuple):
    """After n rewards that sum to G an arm's posterior has, with w = weight + n,
    the mean (weight·mean + G)/w and the variance spread²/w."""

    mean: Arms
    weight: Arms
    spread: Arms


@dataclass(frozen=True)
class Experiment:
    """One experiment with a finite number of rounds."""

    settings: Settings

    def __post_init__(self) -> None:
        if self.settings.gamma is None and not self.settings.fixed_gap:
            raise InputError("The model has no length: set gamma, or means and horizon.")

    @property
    def gamma(self) -> float:
        """The scaled time of a round. A fixed-gap experiment is not scaled."""
        return self.settings.gamma or 1.0

    @cached_property
    def means(self) -> Arms:
        center, unit = center_of(self.settings), math.sqrt(self.gamma)
        return self.settings.means or tuple(center + unit * d for d in drifts(self.settings))

    @cached_property
    def deviations(self) -> Arms:
        return deviations(self.settings, self.means)

    @cached_property
    def gaps(self) -> Arms:
        """Δ_k, so that the regret that is reported is Σ Δ_k·γ·pulls_k."""
        return gaps_below_best(self.settings.means or drifts(self.settings))

    @property
    def length(self) -> float:
        """In rounds, with any part of one."""
        return self.settings.horizon or self.settings.duration / self.gamma

    @property
    def rounds(self) -> int:
        return whole_rounds(self.length)

    def rounds_at(self, fractions: Iterable[float]) -> Integers:
        length = self.length
        return np.array([whole_rounds(fraction * length) for fraction in fractions], np.int64)

    @cached_property
    def warm_rounds(self) -> int:
        """A warm start is long enough to pull every arm."""
        settings = self.settings
        if not settings.warm_start:
            return 0
        asked = whole_rounds(settings.warm_start * (settings.horizon or 1 / self.gamma))
        return min(max(asked, settings.arms), self.rounds)

    @cached_property
    def warm_pulls(self) -> tuple[int, ...]:
        """Each arm's pulls when the warm start ends. It pulls the least pulls/share each round."""
        shares = warm_shares(self.settings)
        certain = max(self.warm_rounds - len(shares), 0)
        pulls = [math.floor(share * certain) for share in shares]
        for _ in range(self.warm_rounds - sum(pulls)):
            pulls[min(range(len(shares)), key=lambda arm: pulls[arm] / shares[arm])] += 1
        return tuple(pulls)

    @cached_property
    def batch_size(self) -> int:
        """Rounds in each batch after those of `batch_ends`; 1 where there are no batches."""
        if self.settings.batch_exponent is not None:
            return math.floor(math.pow(self.rounds, self.settings.batch_exponent) + 0.5)
        return self.settings.batch_size or 1

    @cached_property
    def batch_ends(self) -> Integers:
        """The rounds at which a given number or schedule of batches end."""
        sizes = self.settings.batch_schedule or (1.0,) * (self.settings.batches or 0)
        if not sizes:
            return np.zeros(0, np.int64)
        ends = np.cumsum(sizes)
        nearest = np.floor(ends * self.rounds / ends[-1] + 0.5).astype(np.int64)
        return np.unique(nearest[nearest > 0])

    @property
    def batched(self) -> bool:
        return self.batch_size > 1 or 0 < len(self.batch_ends) < self.rounds

    @cached_property
    def gaussian_posterior(self) -> GaussianPosterior:
        """For the Gaussian sampler: the likelihood's power α makes its deviation c/√α."""
        settings = self.settings
        assumed = settings.assumed_sigma if settings.policy == "gaussian" else settings.sigma
        spread = tuple(c / math.sqrt(settings.alpha) for c in settings.each_arm(assumed))
        if is_concentrated(settings):
            center, unit = center_of(settings), math.sqrt(self.gamma)
            mean = tuple(center + unit * m for m in settings.each_arm(settings.prior_offset))
            precision = [b / self.gamma for b in concentrations(settings)]
        else:
            mean = prior_means(settings)
            precision = [1 / v for v in settings.each_arm(settings.prior_variance or 1.0)]
        weight = tuple(p * s**2 for p, s in zip(precision, spread, strict=True))
        return GaussianPosterior(mean, weight, spread)


def concentrations(settings: Settings) -> Arms:
    """b for each arm: zero for any prior that does not shrink with γ."""
    given = settings.prior_precision
    return settings.each_arm(
        (1.0 if given is None else given) if is_concentrated(settings) else 0.0
    )
