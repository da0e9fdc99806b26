"""Regret and occupation over the course of an experiment."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tsdiff.analysis.bounds import BOUNDS
from tsdiff.report.labels import is_fixed_gap, regret_name
from tsdiff.report.plots.sheet import Line, Sheet, Style, along, blank, has, limit_lines

_CLOCKS = {"round": "round", "time": "fraction of the experiment"}
_BAND = [0.1, 0.5, 0.9]
_BOUND_DASHES = ((0, (6, 2)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1.5)), (0, (1, 1.5)))


def regret(dataset: xr.Dataset, *, hue: str | None = None, bounds: bool = True) -> Figure:
    """The median regret over time, in its 10–90% band, beside the limit's median.

    Without quantiles it is the mean, in a band of one standard deviation. Bounds on the mean
    are far above it, so where they are drawn the axes are logarithmic.
    """
    if not has(dataset, "regret_mean"):
        return blank("No regret to draw: no cell has finished.")
    dataset = along(dataset, "time")
    banded = has(dataset, "regret_quantile") and np.isin(_BAND, dataset["probability"]).all()
    if banded:
        dataset = dataset.sel(probability=_BAND)
        if "limit_regret_quantile" in dataset:
            dataset["limit"] = dataset["limit_regret_quantile"].sel(probability=0.5, drop=True)
    elif "limit_regret_mean" in dataset:
        dataset = dataset.assign(limit=dataset["limit_regret_mean"])
    limits = bound_names(dataset) if bounds else []
    clock = _clock_of(dataset)
    sheet = Sheet(dataset, "regret_mean", ["time"], hue)
    for axes, lines in sheet:
        for line in lines:
            if banded:
                band = line.cell["regret_quantile"].transpose("probability", "time").values
            else:
                band = _one_deviation(line.cell["regret_mean"], line.cell["regret_std"])
            _draw_band(axes, line, clock, band)
            _draw_bounds(sheet, axes, line, clock, limits)
        for values, style in limit_lines(sheet, lines, "limit"):
            axes.plot(dataset["time"].values, values, **style)
        if limits:
            axes.set(xscale="log", yscale="log")
        else:
            axes.set_xlim(left=0)
            axes.set_ylim(bottom=0)
    summary = "median and 10–90%" if banded else "mean ± deviation"
    return sheet.finish(_CLOCKS[clock], f"{regret_name(dataset)}\n({summary})")


def occupation(dataset: xr.Dataset) -> Figure:
    """Each arm's share of the pulls so far: the mean, in a band of one standard deviation."""
    if not has(dataset, "occupation_mean") or "arm" not in dataset.dims:
        return blank("No occupation to draw: it needs every arm of a finished cell.")
    dataset = along(dataset, "time")
    clock = _clock_of(dataset)
    sheet = Sheet(dataset, "occupation_mean", ["time"], hue="arm")
    for axes, lines in sheet:
        whole = sheet.panel_of(axes)
        pulls = _total(whole["occupation_mean"])
        for line in lines:
            band = _one_deviation(line.cell["occupation_mean"], line.cell["occupation_std"])
            _draw_band(axes, line, clock, band / pulls)
        for values, style in limit_lines(sheet, lines, "limit_occupation_mean"):
            shares = values / _total(whole["limit_occupation_mean"])
            axes.plot(dataset["time"].values, shares, **style)
        axes.set_xlim(left=0)
        axes.set_ylim(0, 1)
    return sheet.finish(_CLOCKS[clock], "share of the pulls so far\n(mean ± deviation)")


def bound_names(dataset: xr.Dataset) -> list[str]:
    return [name for name in BOUNDS if has(dataset, name) and "time" in dataset[name].dims]


def _clock_of(dataset: xr.Dataset) -> str:
    return "round" if is_fixed_gap(dataset) else "time"


def _total(occupation: xr.DataArray) -> NDArray[np.float64]:
    """NaN before the first round, where there are no shares."""
    total = occupation.sum("arm")
    return total.where(total > 0).values


def _one_deviation(mean: xr.DataArray, deviation: xr.DataArray) -> NDArray[np.float64]:
    return np.asarray(mean.values + np.outer([-1, 0, 1], deviation.values))


def _draw_band(axes: Axes, line: Line, clock: str, band: NDArray[np.float64]) -> None:
    x, (low, middle, high) = np.atleast_1d(line.cell[clock].values), band
    if len(x) == 1:
        axes.vlines(x, low, high, color=line.color, alpha=0.3, linewidth=5)
    else:
        axes.fill_between(x, low, high, color=line.color, alpha=0.14, linewidth=0)
    marker = "o" if len(x) < 4 else ""
    axes.plot(x, middle, color=line.color, linewidth=1.6, marker=marker, gid="middle")


def _draw_bounds(sheet: Sheet, axes: Axes, line: Line, clock: str, names: list[str]) -> None:
    for name, dashes in zip(names, _BOUND_DASHES, strict=False):
        if has(line.cell, name):
            style: Style = {"linestyle": dashes, "linewidth": 1.1}
            bound = line.cell[name].where(line.cell[name] > 0).values
            axes.plot(line.cell[clock].values, bound, color=line.color, gid=name, **style)
            sheet.key(line.cell[name].attrs.get("long_name", name), **style)
