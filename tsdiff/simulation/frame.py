"""The numbers that turn a path of U and σ·S into regret, reward and sample means."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tsdiff.errors import InputError
from tsdiff.model import Diffusion, Experiment, NoLimit, Settings, limit_of
from tsdiff.model.experiment import Arms, drifts
from tsdiff.model.families import center_of, correlation_of, deviations, long_run_factor
from tsdiff.model.numerics import Floats
from tsdiff.simulation.laws import UNSEEN
from tsdiff.simulation.options import Options

MAX_KEPT_VALUES = 10**8


@dataclass(frozen=True)
class Frame:
    """A limit has γ = 0, and a fixed-gap experiment γ = 1."""

    gamma: float
    # The scaled time of each checkpoint.
    times: Floats
    gaps: Floats
    drift: Floats
    # The long-run deviation, which divides S, and that of one reward.
    sigma: Floats
    marginal: Floats
    # What one pull adds to an occupation at each checkpoint; zero while no pull is random.
    pull: Floats | float = 0.0
    # Arms of a limit whose sample mean has no finite variance.
    starved: tuple[int, ...] = ()
    # About the chance, at each checkpoint, that bad luck has starved the best arm all along.
    starving: Floats | float = 0.0

    @classmethod
    def of_sampler(cls, experiment: Experiment, checkpoints: tuple[float, ...]) -> Self:
        settings, marginal = experiment.settings, np.array(experiment.deviations)
        means = settings.means
        rounds = experiment.rounds_at(checkpoints)
        times = experiment.gamma * rounds.astype(np.float64)
        forced = experiment.rounds if settings.policy == "uniform" else experiment.warm_rounds
        return cls(
            experiment.gamma,
            times,
            np.array(experiment.gaps),
            np.array(means) - center_of(settings) if means else np.array(drifts(settings)),
            marginal * long_run_factor(settings),
            marginal,
            pull=np.where(rounds > forced, experiment.gamma, 0.0),
            starving=_starving(limit_of(settings), times, experiment.gamma),
        )

    @classmethod
    def of_limit(cls, diffusion: Diffusion, marginal: Arms, checkpoints: tuple[float, ...]) -> Self:
        by_arm = (diffusion.gaps, diffusion.drift, diffusion.sigma, marginal)
        gaps, drift, sigma, of_one = map(np.array, by_arm)
        # From no weight an arm ends below u with a chance of order u^κ, and its error is ~1/√u.
        arms = enumerate(zip(diffusion.start_weights, diffusion.confidence, strict=True))
        starved = tuple(arm for arm, (weight, kappa) in arms if not weight and kappa < 1 - 1e-9)
        times = diffusion.duration * np.array(checkpoints)
        starving = _starving(diffusion, times, 0.0)
        return cls(0.0, times, gaps, drift, sigma, of_one, starved=starved, starving=starving)

    @property
    def arms(self) -> int:
        return len(self.gaps)

    @property
    def per_sigma(self) -> Floats:
        """1/σ, and zero for an arm that has no noise."""
        return 1 / np.where(self.sigma > 0, self.sigma, np.inf)

    def unseen_occupation(self, replicates: int) -> Floats:
        """How far events too rare for this many replicates to show could move an occupation."""
        few = UNSEEN / replicates
        starving = self.times * np.minimum(few, np.sqrt(self.starving / replicates))
        return np.asarray(np.maximum(few * self.pull, starving))


def _starving(limit: Diffusion | NoLimit, times: Floats, gamma: float) -> Floats | float:
    """¼·(learning time/t)^κ, unless a prior, a warm start or one pull outweighs that time."""
    if isinstance(limit, NoLimit) or max(gamma, min(limit.start_weights)) >= limit.learning_time:
        return 0.0
    chance = (limit.learning_time / np.maximum(times, limit.learning_time)) ** min(limit.confidence)
    return np.where(times > limit.warm_start, chance / 4, 0.0)


class Measures(NamedTuple):
    """What to take from paths, beyond what is always taken."""

    # Cross-moments of the regret with S, as control variates.
    controls: bool = False
    keep_samples: int = 0
    keep_paths: bool = False

    @classmethod
    def of(cls, options: Options, arms: int, controls: bool = False) -> "Measures":
        keep = options.keep_samples
        times = len(options.checkpoints) if options.keep_paths else 1
        if (values := min(keep, options.replicates) * times * arms) > MAX_KEPT_VALUES:
            raise InputError(
                f"keep_samples × checkpoints kept × arms is {values:,}, and the limit is "
                f"{MAX_KEPT_VALUES:,}: keep fewer samples, or turn keep_paths off."
            )
        return cls(controls, keep, options.keep_paths and keep > 0)


def marginal_of(settings: Settings) -> Arms | None:
    """The deviation of one reward in the limit, where that is not the long-run deviation."""
    if not correlation_of(settings):
        return None
    return deviations(settings, settings.each_arm(center_of(settings)))
