"""What a dataset's axes and values are called in a figure or a table."""

import json
import math
from collections.abc import Mapping
from typing import Any

import xarray as xr

SYMBOLS = {"gamma": "γ", "delta": "Δ", "alpha": "α"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST_LABEL = 36


def grid_of(values: xr.DataArray) -> list[str]:
    """The dimensions that tell cells apart."""
    return [str(dim) for dim in values.dims if dim not in ("time", "arm", "probability")]


def is_fixed_gap(dataset: xr.Dataset) -> bool:
    spec = json.loads(dataset.attrs.get("spec", "{}"))
    model = spec.get("model") or json.loads(dataset.attrs.get("model", "{}"))
    return "horizon" in dataset.coords or bool(model.get("horizon"))


def regret_name(dataset: xr.Dataset) -> str:
    return "regret" if is_fixed_gap(dataset) else "√γ · regret"


def axis_name(dim: str) -> str:
    return SYMBOLS.get(dim, dim)


def value_label(dim: str, value: Any) -> str:
    if isinstance(value, str):
        return value if len(value) <= _LONGEST_LABEL else value[: _LONGEST_LABEL - 1] + "…"
    if dim == "gamma" and 0 < value < 1 and math.log2(value).is_integer():
        return "2" + str(int(math.log2(value))).translate(_SUPERSCRIPTS)
    return (f"{value:,.0f}" if float(value).is_integer() else f"{value:.4g}").replace("-", "−")


def cell_label(settings: Mapping[str, Any]) -> str:
    """Such as "Δ = 2, α = 0.5"."""
    return ", ".join(f"{axis_name(dim)} = {value_label(dim, v)}" for dim, v in settings.items())
