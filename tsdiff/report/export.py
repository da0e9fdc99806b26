"""The summary as a tidy table: a row for each observation and a column for each variable."""

import csv
import math
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tsdiff import __version__
from tsdiff.errors import InputError
from tsdiff.report.files import replacing
from tsdiff.report.labels import WITHIN_CELL, broadcast, grid_of, last

_SIGNATURE = re.compile(rb"(\xef\xbb\xbf)?study,[^\n]*,tsdiff_version\r?\n")
# Where a spreadsheet might start a cell (some split at semicolons) and then see a formula.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])")
_ROWS_AT_ONCE = 4096


def to_csv(dataset: xr.Dataset, path: str | PathLike[str], by: Sequence[str] = ()) -> Path:
    """Write a row for each cell, at the end of its experiment.

    `by` names any of "time", "arm" and "probability". The table then has a row for each of
    their values too, and holds the variables that depend on them.
    """
    columns = _columns(dataset, [by] if isinstance(by, str) else list(dict.fromkeys(by)))
    rows = next(iter(columns.values())).size
    # Excel takes a file without the byte-order mark to be in a legacy encoding.
    with replacing(path, "export", _SIGNATURE, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, columns))
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = (_fields(v.flat[start : start + _ROWS_AT_ONCE]) for v in columns.values())
            writer.writerows(zip(*part, strict=True))
    return Path(path)


def _columns(dataset: xr.Dataset, by: list[str]) -> dict[str, NDArray[Any]]:
    """Every column as a view with the shape of the table."""
    available = [dim for dim in WITHIN_CELL if dim in dataset.dims]
    if not set(by) <= set(available):
        raise InputError(f"Cannot export by {' and '.join(by)}: choose from {available}.")
    if "time" not in by:
        dataset = last(dataset)
    variables = [
        str(name)
        for name, values in dataset.data_vars.items()
        if set(values.dims).intersection(WITHIN_CELL) == set(by) or name == "status"
    ]
    if set(variables) <= {"status"}:
        raise InputError(f"No variable depends on {' and '.join(by)}: export them one at a time.")
    widest = sorted((dataset[name] for name in variables), key=lambda values: -values.ndim)
    dims = list(dict.fromkeys([*(dim for values in widest for dim in grid_of(values)), *by]))
    labels = [str(name) for name, c in dataset.coords.items() if set(c.dims) <= set(dims)]
    # Each variable is beside its relatives, whatever order the store lists them in.
    variables.sort(key=lambda name: (name != "status", not name.startswith("regret"), name))
    columns = {
        "study": xr.Variable((), dataset.attrs.get("name", "")),
        **{name: dataset[name].variable for name in (*dims, *labels, *variables)},
        "tsdiff_version": xr.Variable((), dataset.attrs.get("tsdiff_version", __version__)),
    }
    sizes = {dim: dataset.sizes[dim] for dim in dims}
    return {name: broadcast(column, sizes) for name, column in columns.items()}


def _fields(values: NDArray[Any]) -> list[Any]:
    """A float is written with the digits that read back as the same float, and NaN as nothing."""
    items = values.tolist()
    if np.issubdtype(values.dtype, np.number):
        return ["" if math.isnan(item) else repr(item).removesuffix(".0") for item in items]
    safe = {item: _inert(str(item)) for item in set(items)}
    return [safe[item] for item in items]


def _inert(text: str) -> str:
    return _FORMULA.sub("'", text)
