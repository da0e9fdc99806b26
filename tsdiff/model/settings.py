"""Every setting of an experiment, each checked on its own."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tsdiff.model.fields import (
    EachArm,
    Fraction,
    Listed,
    Location,
    NonNegative,
    PerArm,
    Positive,
    Real,
    Rounds,
    Scale,
    Shape,
    Whole,
)

RewardName = Literal[
    "gaussian",
    "rademacher",
    "uniform",
    "student-t",
    "bernoulli",
    "binomial",
    "poisson",
    "exponential",
    "geometric",
    "negative-binomial",
    "categorical",
    "sample",
    "ar1",
    "markov",
]
PolicyName = Literal[
    "gaussian",
    "conjugate",
    "normal-inverse-gamma",
    "mixture",
    "general",
    "bootstrap",
    "ucb1",
    "ucb-v",
    "moss",
    "kl-ucb",
    "uniform",
]
PriorName = Literal["cauchy", "laplace", "logistic", "normal", "tabulated"]


def _about(description: str, default: Any = None) -> Any:
    return Field(default=default, description=description)


class Settings(BaseModel):
    """The settings are flat, so that each name can also be a dimension of a sweep.

    A default that depends on other settings is None.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    gamma: Fraction | None = _about("γ: gaps are √γ·Δ and the horizon is duration/γ")
    delta: Location = _about("Δ: the scale of the gaps", 1.0)
    gaps: EachArm[Location] = _about("Each arm's gap, in units of delta", (0.0, 1.0))
    offset: Location = _about("Shift of every arm from the centre, in units of √γ", 0.0)
    center: Location | None = _about("The mean that all arms approach as γ → 0")
    duration: Annotated[Scale, Field(le=1e4)] = _about("Scaled time at the end", 1.0)
    means: EachArm[Location] | None = _about("Each arm's mean, in a fixed-gap experiment")
    horizon: Rounds | None = _about("Rounds in a fixed-gap experiment")

    rewards: RewardName = _about("The reward family", "gaussian")
    sigma: PerArm[Scale] = _about("The rewards' marginal deviation", 1.0)
    degrees_of_freedom: Annotated[Scale, Field(gt=2)] = _about("Of Student-t rewards", 5.0)
    trials: Annotated[Whole, Field(ge=1, le=10**4)] = _about("Of binomial rewards", 10)
    successes: Annotated[Shape, Field(le=1e4)] = _about("r of negative binomial rewards", 5.0)
    categories: Annotated[Listed[Positive], Field(min_length=2, max_length=256)] = _about(
        "Weights of the categorical values 0, 1, 2, …", (1.0, 1.0, 1.0)
    )
    outcomes: Listed[Real] | None = _about("A sample of outcomes, to centre and resample")
    correlation: Annotated[Real, Field(ge=-0.999, le=0.999)] = _about(
        "ρ between successive ar1 or markov rewards", 0.5
    )
    feedback: Literal["stack", "table"] = _about(
        "Whether rewards advance by pull or round", "stack"
    )

    policy: PolicyName = _about("The sampler", "gaussian")
    alpha: Scale = _about("α: the power of the likelihood", 1.0)
    assumed_sigma: PerArm[Scale] = _about("c: the deviation in a Gaussian likelihood", 1.0)
    prior_precision: PerArm[NonNegative] | None = _about("b of the prior N(center, γ/b)")
    prior_variance: PerArm[Positive] | None = _about("Variance of a fixed Gaussian prior")
    prior_offset: PerArm[Location] = _about("Shift of the concentrated prior, in units of √γ", 0.0)
    prior_mean: PerArm[Location] | None = _about("Location of a fixed prior; by default, center")
    prior_a: PerArm[Shape] = _about("First parameter of a conjugate prior", 1.0)
    prior_b: PerArm[Shape] = _about("Second parameter of a conjugate prior", 1.0)
    prior_count: PerArm[Scale] = _about("Weight of a normal-inverse-gamma prior's mean", 1.0)
    prior: PriorName = _about("The prior density of the general policy", "cauchy")
    prior_scale: PerArm[Scale] = _about("Scale of a named prior", 1.0)
    prior_points: Listed[Location] | None = _about("Means at which a prior is tabulated")
    prior_density: Listed[Positive] | None = _about("The prior's density at prior_points")
    mixture_means: Annotated[Listed[Location], Field(max_length=100)] | None = _about(
        "Means of a mixture prior's components"
    )
    mixture_variances: Listed[Positive] | None = _about("Their variances; by default, 1")
    mixture_weights: Listed[Positive] | None = _about("Their weights; by default, equal")

    warm_start: NonNegative = _about("ε: scaled time spent on fixed shares", 0.0)
    warm_shares: EachArm[Fraction] | None = _about("q: those shares; by default, equal")
    initial_pulls: Annotated[Whole, Field(ge=0, le=10**5)] = _about(
        "Pulls of each arm before the clock starts", 0
    )
    batch_size: Rounds | None = _about("Rounds in a batch")
    batches: Annotated[Whole, Field(ge=1, le=10**6)] | None = _about("Number of batches")
    batch_exponent: Annotated[NonNegative, Field(le=1)] | None = _about(
        "A batch has rounds^exponent rounds"
    )
    batch_schedule: Listed[Positive] | None = _about("Relative size of each batch")
    batch_mode: Literal["commit", "resample"] = _about(
        "One arm for a whole batch, or a draw each round from the stale posterior", "commit"
    )

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {name: value for name, value in vars(self).items() if value != DEFAULTS[name]}

    @property
    def fixed_gap(self) -> bool:
        return self.means is not None

    @property
    def arms(self) -> int:
        return len(self.means or self.gaps)

    def each_arm(self, value: float | tuple[float, ...]) -> tuple[float, ...]:
        return value if isinstance(value, tuple) else (value,) * self.arms


DEFAULTS = {name: field.default for name, field in Settings.model_fields.items()}
PER_ARM = (
    "sigma",
    "assumed_sigma",
    "prior_precision",
    "prior_variance",
    "prior_offset",
    "prior_mean",
    "prior_a",
    "prior_b",
    "prior_count",
    "prior_scale",
)
BATCHINGS = ("batch_size", "batches", "batch_exponent", "batch_schedule")
