"""How an experiment is measured, as against what the experiment is."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from tsdiff.errors import InputError
from tsdiff.model.fields import Flag, Fraction, Listed, Positive, Whole

MAX_REPLICATES = 10**12
MAX_CHECKPOINTS = 10**4
# Checkpoints × arms. A job then takes about a gigabyte.
MAX_RECORDED = 10**6

Replicates = Annotated[Whole, Field(ge=2, le=MAX_REPLICATES)]


def _evenly_spaced(value: Any) -> Any:
    if type(value) is not int:
        return value
    if not 1 <= value <= MAX_CHECKPOINTS:
        raise ValueError(f"the number of checkpoints must be from 1 to {MAX_CHECKPOINTS:,}")
    return tuple(k / value for k in range(1, value + 1))


def _ending_at_one(fractions: tuple[float, ...]) -> tuple[float, ...]:
    ordered = sorted(fractions)
    for earlier, later in pairwise(ordered):
        if earlier == later:
            raise ValueError(f"{later:g} is repeated: keep one")
    return tuple(sorted({*ordered, 1.0}))


# Fractions of the experiment, or how many equal parts to cut it into. The end is always one.
Checkpoints = Annotated[
    Listed[Fraction],
    Field(max_length=MAX_CHECKPOINTS),
    BeforeValidator(_evenly_spaced),
    AfterValidator(_ending_at_one),
]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = Field(0, description="Seed of every stream")
    replicates: Replicates = Field(10_000, description="Of each cell; the cap with target_se")
    limit_replicates: Replicates | None = Field(
        None, description="Of the limit's SDE; by default, replicates"
    )
    checkpoints: Checkpoints = Field(
        _evenly_spaced(16), description="Fractions of the experiment at which to record it"
    )
    keep_samples: Annotated[Whole, Field(ge=0, le=10**7)] = Field(
        0, description="Replicates of each cell to keep one by one"
    )
    keep_paths: Flag = Field(False, description="Keep those at every checkpoint, not only the end")
    processes: Flag = Field(False, description="Record M and B of Gaussian Thompson sampling")
    target_se: Positive | None = Field(None, description="Stop at this bias_se, or regret_se")
    tolerance: Positive | None = Field(
        None, description="The bias that is close enough; by default, 1% of the limit's regret"
    )
    r0: Positive | None = Field(None, description="The open constant r₀ of the α-TS regret bounds")
    coupled: Flag = Field(True, description="Estimate the bias on shared Brownian paths")
    exact: Flag = Field(True, description="Use a lattice where it beats simulation")
    ode: Flag = Field(False, description="Also solve the limit as a stochastic ODE")

    def check_size(self, arms: int) -> None:
        if (recorded := len(self.checkpoints) * arms) > MAX_RECORDED:
            raise InputError(
                f"checkpoints × arms is {recorded:,}, and the limit is {MAX_RECORDED:,}: "
                "use fewer checkpoints."
            )
