"""A real two-arm experiment in the units of the diffusion limit, and back."""

import json
import math
from typing import Annotated, Any, Self, overload

import xarray as xr
from pydantic import BaseModel, ConfigDict, Field, model_validator

from tsdiff.errors import InputError
from tsdiff.model import Model
from tsdiff.model.fields import Real, Rounds

_FIGURES = {
    "mean": "mean conversions lost",
    "se": "error of the mean conversions lost",
    "std": "standard deviation of conversions lost",
    "quantile": "quantile of conversions lost",
}
_OF_THE_TEST = ("gamma", "delta", "gaps", "center", "rewards", "offset", "duration")


class ABTest(BaseModel):
    """A control (arm 0) that converts at `base_rate`, and a treatment at base_rate·(1 + lift).

    >>> test = ABTest(base_rate=0.04, lift=0.1, users=250_000)
    >>> test.gamma, test.delta
    (4e-06, 2.0)
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    base_rate: Annotated[Real, Field(gt=0, lt=1)]
    lift: Real = Field(description="Relative: 0.1 turns a rate of 4% into 4.4%")
    users: Rounds = Field(description="In both arms together")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 0 <= (treated := self.base_rate * (1 + self.lift)) <= 1:
            raise InputError(
                f"The treatment would convert at a rate of {treated:g}. lift is relative, and a "
                "fraction: 0.1 is 10% more conversions."
            )
        return self

    @property
    def gamma(self) -> float:
        return 1 / self.users

    @property
    def delta(self) -> float:
        """The gap between the two rates, in units of √γ."""
        return self.base_rate * abs(self.lift) * math.sqrt(self.users)

    @property
    def sigma(self) -> float:
        """The deviation of one user's outcome. The experiment's difficulty is delta/sigma."""
        return math.sqrt(self.base_rate * (1 - self.base_rate))

    def model(self, **settings: Any) -> Model:
        """The experiment under Beta–Bernoulli Thompson sampling, or with these settings."""
        fixed = {
            "gamma": self.gamma,
            "delta": self.delta,
            "gaps": (0.0, -1.0 if self.lift > 0 else 1.0),
            "center": self.base_rate,
            "rewards": "bernoulli",
        }
        if clash := sorted(settings.keys() & _OF_THE_TEST):
            raise InputError(f"{clash[0]} follows from base_rate, lift and users: change those.")
        return Model(**{"policy": "conjugate", **fixed, **settings})

    @overload
    def conversions_lost(self, regret: float) -> float: ...

    @overload
    def conversions_lost(self, regret: xr.Dataset) -> xr.Dataset: ...

    def conversions_lost(self, regret: float | xr.Dataset) -> float | xr.Dataset:
        """Expected conversions forgone, against sending every user to the better arm.

        Takes a scaled regret, or a result for `model()`, whose final figures it returns.
        """
        unit = math.sqrt(self.users)
        if not isinstance(regret, xr.Dataset):
            return regret * unit
        settings, own = json.loads(regret.attrs.get("model", "null")), self.model()
        if settings is None or any(
            getattr(Model(**settings), name) != getattr(own, name) for name in _OF_THE_TEST
        ):
            raise InputError(
                "This is not a result for this test: simulate or solve its model(). The regret of "
                "a sweep with means and horizon is already in conversions."
            )
        final = regret.isel(time=-1, missing_dims="ignore")
        return xr.Dataset(
            {
                f"lost_{figure}": (final[f"regret_{figure}"] * unit).assign_attrs(long_name=name)
                for figure, name in _FIGURES.items()
                if f"regret_{figure}" in final
            },
            attrs=regret.attrs,
        )
