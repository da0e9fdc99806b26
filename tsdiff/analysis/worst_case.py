"""The gap that costs each α most, and the α whose worst case is least."""

import numpy as np
import xarray as xr

from tsdiff.errors import InputError
from tsdiff.model.numerics import Z_95


def worst_case(dataset: xr.Dataset, of: str = "limit_regret") -> xr.Dataset:
    """Maximise the final regret over `delta`, then minimise that over `alpha`, on the grid.

    `of` is "limit_regret", or "regret" for the sampler's. Other axes are kept. A flag `…_on_edge`
    means that an end of the axis is the extreme, or cannot be told from it, so the real one may lie
    beyond the grid or not exist. A slice with an unfinished cell gives NaN.
    """
    if f"{of}_mean" not in dataset or "delta" not in dataset[f"{of}_mean"].dims:
        raise InputError(f"A worst case needs {of}_mean along a delta axis: add one to [grid].")
    final = dataset[[f"{of}_mean", f"{of}_se"]].isel(time=-1, drop=True, missing_dims="ignore")
    final = final.reset_coords(drop=True).compute()
    delta, regret, se, edge, _ = _peak(final[f"{of}_mean"], final[f"{of}_se"], "delta")
    found = {
        "worst_delta": (delta, "Δ with the largest regret"),
        "worst_regret": (regret, "regret at the worst Δ"),
        "worst_regret_se": (se, "error of the regret at the worst Δ"),
        "worst_on_edge": (edge, "whether the worst Δ may lie beyond the grid"),
    }
    if "alpha" in regret.dims:
        alpha, negated, se, alpha_edge, tied = _peak(-regret, se, "alpha")
        # An edge in Δ understates a worst case, which matters only for the α that wins.
        delta_edge = (edge & (edge["alpha"] == alpha)).any("alpha")
        found |= {
            "minimax_alpha": (alpha, "α with the least worst-case regret"),
            "minimax_regret": (-negated, "worst-case regret of that α"),
            "minimax_regret_se": (se, "error of the worst-case regret of that α"),
            "minimax_tied": (tied, "whether another α cannot be told from it"),
            "minimax_on_edge": (alpha_edge | delta_edge, "whether it may lie beyond the grid"),
        }
    return xr.Dataset(
        {
            name: values.drop_attrs(deep=False).assign_attrs(long_name=long_name)
            for name, (values, long_name) in found.items()
        }
    )


def _peak(values: xr.DataArray, se: xr.DataArray, axis: str) -> tuple[xr.DataArray, ...]:
    """The maximum's place, value and error, whether an end rivals it, and whether any does."""
    values, se = values.sortby(axis), se.sortby(axis)
    top = values.max(axis, skipna=False)
    at_top = values == top
    top_se = se.where(at_top).max(axis)
    rivals = top - values <= Z_95 * np.hypot(se, top_se)
    place = values[axis].where(at_top).min(axis)
    return place, top, top_se, rivals.isel({axis: [0, -1]}).any(axis), rivals.sum(axis) > 1
