"""Datasets in the store's layout whose every value is known, for checking what gets drawn."""

import json
from statistics import NormalDist

import numpy as np
import xarray as xr

from tsdiff.analysis.convergence import diagnose

GAMMAS = [2.0**-10, 2.0**-8, 2.0**-6, 2.0**-4]
PROBABILITIES = [0.01, 0.1, 0.5, 0.9, 0.99]


def known(name="known", **grid):
    """The limit's regret is Δ·t/3, the bias is Δ·γ/5, and arm 1 gets a third of the pulls."""
    axes = {"time": [0.25, 0.5, 0.75, 1.0], "arm": [0, 1], "probability": PROBABILITIES}
    data = xr.Dataset(coords=grid | axes)
    cells = xr.DataArray(np.ones([len(axis) for axis in grid.values()]), dims=list(grid))
    ladders = cells.isel(gamma=0, missing_dims="ignore")
    gamma, delta = data.get("gamma", 1 / 16), data.get("delta", 1.0)
    normal = xr.DataArray([NormalDist().inv_cdf(p) for p in PROBABILITIES], dims="probability")
    shares = xr.DataArray([2 / 3, 1 / 3], dims="arm")
    data["bias"] = cells * delta * gamma / 5
    data["bias_se"] = cells * gamma / 500
    for prefix, ones, bias in (("", cells, data["bias"]), ("limit_", ladders, 0)):
        mean = (ones * delta / 3 + bias) * data["time"]
        data[f"{prefix}regret_mean"] = mean
        data[f"{prefix}regret_se"] = xr.full_like(mean, 1e-3)
        data[f"{prefix}regret_std"] = mean / 4
        data[f"{prefix}regret_quantile"] = mean * (1 + normal / 4)
        data[f"{prefix}occupation_mean"] = ones * data["time"] * shares
        data[f"{prefix}occupation_std"] = ones * data["time"] * xr.full_like(shares, 0.1)
    data["replicates"] = cells * 1000
    for variable, text in (("status", "done"), ("failure", "")):
        data[variable] = cells.dims, np.full(cells.shape, text, object)
    data["limit_note"] = ladders.dims, np.full(ladders.shape, "", object)
    data.attrs = {"name": name, "seed": 7, "spec": json.dumps({"name": name, "grid": grid})}
    data = diagnose(data)
    return data.assign(verdict_note=data["verdict_note"].astype(np.dtypes.StringDType()))


def unfinished(data, done):
    """The same sweep, where only the cells in the mask `done` have results."""
    done = data["status"].copy(data=np.broadcast_to(done, data["status"].shape))
    partial = data.copy()
    for name in data.data_vars:
        if name.startswith(("regret", "occupation", "replicates")) or name in ("bias", "bias_se"):
            partial[name] = data[name].where(done)
    partial["status"] = data["status"].where(done, "pending")
    return diagnose(partial)
