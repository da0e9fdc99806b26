"""Diagnostics for each ladder of γ in a sweep's dataset."""

import json
import math
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tsdiff.analysis.extrapolation import extrapolate
from tsdiff.analysis.ladders import Ladders
from tsdiff.analysis.rates import fit_power_law
from tsdiff.analysis.verdicts import Evidence, judge, measurements
from tsdiff.errors import InputError

REGRET_TOLERANCE = 0.01  # of the limit's mean regret
OCCUPATION_TOLERANCE = 0.01

DIAGNOSTICS = {
    "rate": "rate at which the bias shrinks, as γ^rate",
    "rate_se": "standard error of the rate, higher-order terms included",
    "rate_scale": "factor of the fitted bias, rate_scale·γ^rate",
    "rate_gamma": "largest γ in the fit of the rate",
    "bias_at_zero": "bias extrapolated to γ = 0",
    "bias_at_zero_se": "standard error of the bias at γ = 0",
    "good_gamma": "largest γ from which on down the limit is good to the tolerance",
    "tolerance": "bias that is close enough; a distance in occupation where there is no regret",
    "verdict": "whether the sampler approaches the limit",
    "verdict_note": "the verdict in words",
}


class _Grid:
    """Reads variables as plain arrays, with a row for each ladder."""

    def __init__(self, dataset: xr.Dataset) -> None:
        if "status" not in dataset:
            raise InputError("This dataset has no `status`: give the result of a sweep.")
        self._dataset = dataset
        self.sizes = {dim: n for dim, n in dataset["status"].sizes.items() if dim != "gamma"}
        gamma = np.atleast_1d(np.asarray(_gamma_of(dataset), np.float64))
        self._order = np.argsort(gamma)
        self.gamma = gamma[self._order]

    def _read(self, name: str, missing: Any, sizes: dict[Any, int]) -> NDArray[Any]:
        variable = self._dataset.variables.get(name, xr.Variable((), missing))
        at_end = variable.isel(time=-1, missing_dims="ignore")
        return np.asarray(at_end.set_dims(sizes).values)  # type: ignore[no-untyped-call]

    def of_ladders(self, name: str, missing: Any = np.nan) -> NDArray[Any]:
        return self._read(name, missing, self.sizes).reshape(-1)

    def of_cells(self, name: str, missing: Any = np.nan) -> NDArray[Any]:
        values = self._read(name, missing, {**self.sizes, "gamma": len(self.gamma)})
        return values.reshape(-1, len(self.gamma))[:, self._order]


def _gamma_of(dataset: xr.Dataset) -> Any:
    if "gamma" in dataset.coords:
        return dataset["gamma"].values
    return json.loads(dataset.attrs.get("spec", "{}")).get("model", {}).get("gamma") or np.nan


def diagnose(dataset: xr.Dataset, tolerance: float | None = None) -> xr.Dataset:
    """The dataset with a rate, an extrapolated bias and a verdict for each ladder of γ.

    `tolerance` is the bias that counts as close enough: by default, 1% of the limit's mean regret.
    Where that is zero it is a Wasserstein distance in the occupation: by default, 0.01.
    """
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise InputError(f"tolerance is {tolerance}: give a positive number.")
    grid = _Grid(dataset)
    status, regret = grid.of_cells("status"), grid.of_ladders("limit_regret_mean")
    by_occupation = regret == 0
    default = np.where(by_occupation, OCCUPATION_TOLERANCE, REGRET_TOLERANCE * regret)
    tolerances = default if tolerance is None else np.full(len(default), float(tolerance))

    def either(distance: str, bias: str) -> NDArray[Any]:
        return np.where(by_occupation[:, None], grid.of_cells(distance), grid.of_cells(bias))

    # Noise moves a distance by no more than the noise's own distance, whose mean is the floor.
    ladders = Ladders(
        grid.gamma,
        value=np.where(status == "done", either("occupation_wasserstein", "bias"), np.nan),
        se=either("occupation_wasserstein_floor", "bias_se"),
        shared=np.nan_to_num(grid.of_cells("bias_shared_se")) * ~by_occupation[:, None],
    )
    # A fit with nothing to go on divides by zero, and its NaN is the answer.
    with np.errstate(all="ignore"):
        law = fit_power_law(ladders, grid.of_ladders("limit_settling_time", np.inf))
        zero = extrapolate(ladders, law)
        seen: dict[str, NDArray[Any]] = measurements(ladders, tolerances, law, zero)
    seen |= {
        "pending": ((status != "done") & (status != "failed")).sum(-1),
        "failed": (status == "failed").sum(-1),
        "limit_note": grid.of_ladders("limit_note", ""),
        "by_occupation": by_occupation,
    }
    each = zip(*(seen[field].tolist() for field in Evidence._fields), strict=True)
    verdict, note = np.array([judge(Evidence(*row)) for row in each], object).reshape(-1, 2).T

    # With no regret the bias is exactly zero, unless only the limit was given equal arms.
    no_bias = np.where(np.nan_to_num(grid.of_cells("bias")).any(-1), np.nan, 0.0)
    fitted = [*np.where(by_occupation, np.nan, law), *np.where(by_occupation, no_bias, zero)]
    columns = [*fitted, seen["good_gamma"], tolerances, verdict, note]
    shape = tuple(grid.sizes.values())
    return dataset.assign(
        {
            name: (tuple(grid.sizes), column.reshape(shape), {"long_name": long_name})
            for (name, long_name), column in zip(DIAGNOSTICS.items(), columns, strict=True)
        }
    )
