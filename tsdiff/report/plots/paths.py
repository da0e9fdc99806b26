"""Regret and occupation over the course of an experiment."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tsdiff.model.numerics import Floats
from tsdiff.report.labels import in_front, is_fixed_gap, regret_name
from tsdiff.report.plots.sheet import (
    COLORS,
    INK,
    Line,
    Sheet,
    Style,
    along,
    blank,
    has,
    limit_lines,
)

_CLOCKS = {"round": "round", "time": "fraction of the experiment"}
_BAND = [0.1, 0.5, 0.9]
_AGAINST_BOUNDS = {
    "bound_4_1": ((0, (6, 2)), COLORS[1]),
    "bound_4_2": ((0, (5, 1.5, 1, 1.5)), COLORS[2]),
    "bound_4_3": ((0, (2.5, 1.5)), COLORS[3]),
    "lai_robbins": ((0, (6, 1.5, 1, 1.5, 1, 1.5)), COLORS[4]),
    "regret_mean": (":", INK),
}


def regret(dataset: xr.Dataset, *, hue: str | None = None, bounds: bool = True) -> Figure:
    """The median regret over time, in its 10–90% band, beside the limit's median.

    Without quantiles it is the mean, in a band of one standard deviation. Upper bounds are far
    above it, so where they are drawn each cell has a panel with logarithmic axes.
    """
    dataset = along(in_front(dataset), "time")
    if not has(dataset, "regret_mean"):
        return blank("No regret to draw: no cell has finished.")
    banded = has(dataset, "regret_quantile") and np.isin(_BAND, dataset["probability"]).all()
    if banded:
        dataset = dataset.sel(probability=_BAND)
        if "limit_regret_quantile" in dataset:
            dataset["limit"] = dataset["limit_regret_quantile"].sel(probability=0.5, drop=True)
    elif "limit_regret_mean" in dataset:
        dataset = dataset.assign(limit=dataset["limit_regret_mean"])
    logarithmic = bounds and has_upper_bounds(dataset)
    clock = _clock_of(dataset)
    sheet = Sheet(dataset, "regret_mean", ["time"], hue, colored=not logarithmic)
    for axes, lines in sheet:
        for line in lines:
            if banded:
                band = line.cell["regret_quantile"].transpose("probability", "time").values
            else:
                band = _one_deviation(line.cell["regret_mean"], line.cell["regret_std"])
            _draw_band(axes, line, clock, band)
            if logarithmic:
                _draw_bounds(sheet, axes, line, clock)
        for values, style in limit_lines(sheet, lines, "limit"):
            axes.plot(dataset["time"].values, values, **style)
        if logarithmic and any((cell["regret_mean"] > 0).any() for cell, _ in lines):
            axes.set(xscale="log", yscale="log")
        else:
            if bounds and not logarithmic:
                _draw_lai_robbins(sheet, axes, lines)
            axes.set_xlim(left=0)
            axes.set_ylim(bottom=0)
    summary = "median and 10–90%" if banded else "mean ± deviation"
    return sheet.finish(_CLOCKS[clock], f"{regret_name(dataset)}\n({summary})")


def occupation(dataset: xr.Dataset) -> Figure:
    """Each arm's share of the pulls so far: the mean, in a band of one standard deviation."""
    dataset = along(in_front(dataset), "time")
    if not has(dataset, "occupation_mean") or "arm" not in dataset.dims:
        return blank("No occupation to draw: it needs every arm of a finished cell.")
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


def has_upper_bounds(dataset: xr.Dataset) -> bool:
    return any(has(dataset, name) for name in _AGAINST_BOUNDS if name.startswith("bound"))


def _clock_of(dataset: xr.Dataset) -> str:
    return "round" if is_fixed_gap(dataset) else "time"


def _total(occupation: xr.DataArray) -> Floats:
    """NaN before the first round, where there are no shares."""
    total = occupation.sum("arm")
    return total.where(total > 0).values


def _one_deviation(mean: xr.DataArray, deviation: xr.DataArray) -> Floats:
    return np.asarray(mean.values + np.outer([-1, 0, 1], deviation.values))


def _draw_band(axes: Axes, line: Line, clock: str, band: Floats) -> None:
    x, (low, middle, high) = np.atleast_1d(line.cell[clock].values), band
    if len(x) == 1:
        axes.vlines(x, low, high, color=line.color, alpha=0.3, linewidth=5)
    else:
        axes.fill_between(x, low, high, color=line.color, alpha=0.14, linewidth=0)
    marker = "o" if len(x) < 4 else ""
    axes.plot(x, middle, color=line.color, linewidth=1.6, marker=marker, gid="middle")


def _draw_bounds(sheet: Sheet, axes: Axes, line: Line, clock: str) -> None:
    for name, (dashes, color) in _AGAINST_BOUNDS.items():
        if has(line.cell, name):
            style: Style = {
                "linestyle": dashes,
                "linewidth": 1.2,
                "color": INK if sheet.hue else color,
            }
            sheet.key(line.cell[name].attrs.get("long_name", name), **style)
            style["color"] = line.color if sheet.hue else color
            positive = line.cell[name].where(line.cell[name] > 0).values
            axes.plot(line.cell[clock].values, positive, gid=name, **style)


def _draw_lai_robbins(sheet: Sheet, axes: Axes, lines: list[Line]) -> None:
    """A small gap puts the curve far above any regret, so it does not get to set the scale."""
    top = axes.get_ylim()[1]
    style: Style = {"linestyle": _AGAINST_BOUNDS["lai_robbins"][0], "linewidth": 1}
    for cell, _ in lines:
        if has(cell, "lai_robbins"):
            rounds, curve = cell["round"].values, cell["lai_robbins"].values
            axes.plot(rounds, curve, color=INK, gid="lai_robbins", **style)
            sheet.key(cell["lai_robbins"].attrs.get("long_name", "Lai–Robbins curve"), **style)
    axes.set_ylim(top=min(axes.get_ylim()[1], 2 * top))
