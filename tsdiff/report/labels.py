"""What a dataset's axes and values are called in a figure or a table."""

import json
import math
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

WITHIN_CELL = ("time", "arm", "probability", "replicate", "outcome")
SYMBOLS = {"gamma": "γ", "delta": "Δ", "alpha": "α"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST_LABEL = 42
# The label that a list of numbers has in the store.
_LIST = re.compile(r"[-+.\de]+(,[-+.\de]+)+")


def grid_of(values: xr.DataArray) -> list[str]:
    """The dimensions that tell cells apart."""
    return [str(dim) for dim in values.dims if dim not in WITHIN_CELL]


def last(dataset: xr.Dataset) -> xr.Dataset:
    return dataset.isel(time=-1, missing_dims="ignore")


def in_front(dataset: xr.Dataset) -> xr.Dataset:
    """A sweep with no sampler has its limit's figures where the sampler's would be."""
    if "regret_mean" in dataset:
        return dataset
    names = [str(name) for name in dataset if re.match("limit_(regret|occupation)_", str(name))]
    return dataset.rename({name: name.removeprefix("limit_") for name in names})


def broadcast(variable: xr.Variable, sizes: Mapping[Any, int]) -> NDArray[Any]:
    """A view of the values with these dimensions, in this order."""
    # NumPy 2.4 corrupts long strings of a StringDType array when its `.flat` is sliced.
    if variable.dtype.kind == "T":
        variable = variable.astype(object)
    return np.asarray(variable.compute().set_dims(dict(sizes)).values)  # type: ignore[no-untyped-call]


def spec_of(dataset: xr.Dataset) -> dict[str, Any]:
    """A sweep's spec. That of a single simulation has only its model."""
    model = json.loads(dataset.attrs.get("model", "{}"))
    return {"model": model, **json.loads(dataset.attrs.get("spec", "{}"))}


def is_fixed_gap(dataset: xr.Dataset) -> bool:
    return "horizon" in dataset.coords or bool(spec_of(dataset)["model"].get("horizon"))


def regret_name(dataset: xr.Dataset) -> str:
    if is_fixed_gap(dataset):
        return "regret"
    has_rounds = "round" in dataset.variables or "gamma" in dataset.coords
    return "√γ · regret" if has_rounds else "regret of the limit"


def variable_name(dataset: xr.Dataset, name: str) -> str:
    regret = regret_name(dataset)
    ours = {"regret_mean": f"mean {regret}", "limit_regret_mean": "mean regret of the limit"}
    return ours.get(name) or textwrap.fill(dataset[name].attrs.get("long_name", name), 34)


def axis_name(dim: str) -> str:
    return SYMBOLS.get(dim, dim)


def value_label(dim: str, value: Any) -> str:
    if isinstance(value, str):
        if _LIST.fullmatch(value):
            return textwrap.shorten(
                f"[{value.replace(',', ', ')}]", _LONGEST_LABEL, placeholder=" …]"
            )
        return value if len(value) <= _LONGEST_LABEL else value[: _LONGEST_LABEL - 1] + "…"
    if dim == "gamma" and 0 < value < 1 and math.log2(value).is_integer():
        return "2" + str(int(math.log2(value))).translate(_SUPERSCRIPTS)
    return (f"{value:,.0f}" if float(value).is_integer() else f"{value:.4g}").replace("-", "−")


def cell_label(settings: Mapping[str, Any]) -> str:
    """Such as "Δ = 2, α = 0.5"."""
    return ", ".join(f"{axis_name(dim)} = {value_label(dim, v)}" for dim, v in settings.items())
