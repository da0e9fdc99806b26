"""A final result as a function of the settings, such as the regret over Δ and α."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from numpy.typing import NDArray

from tsdiff.errors import InputError
from tsdiff.model.numerics import Z_95, Floats
from tsdiff.report.labels import axis_name, grid_of, in_front, last, value_label, variable_name
from tsdiff.report.plots.sheet import (
    MOST_LINES,
    SMALL,
    Sheet,
    blank,
    has,
    limit_lines,
    literal,
    require_axis,
    spread,
)

_MOST_MARKERS = 40
_MOST_TICKS = 9
_LONGEST_TICK = 22


def landscape(
    dataset: xr.Dataset,
    variable: str = "regret_mean",
    *,
    x: str | None = None,
    hue: str | None = None,
) -> Figure:
    """A variable at the end against one setting, with 95% intervals and the limit's value.

    By default it is the mean regret against Δ, with a line for each α.
    """
    end = _at_the_end(dataset, variable)
    if not has(end, variable):
        return blank(f"No {variable} to draw: no finished cell has it.")
    if not grid_of(end[variable]):
        end = end.expand_dims(cell=[""])
    x = x or main_axes(end[variable])[0]
    require_axis(x, grid_of(end[variable]))
    values, error = end[x].values, variable.removesuffix("_mean") + "_se"
    numeric = values.dtype.kind in "fiu"
    sheet = Sheet(end, variable, [x], hue)
    for axes, lines in sheet:
        places = values if numeric else np.arange(len(values))
        for number, (cell, color) in enumerate(lines):
            # Named values have no order to join, and stand side by side.
            shift = 0 if numeric else 0.5 * ((number + 0.5) / len(lines) - 0.5)
            axes.errorbar(
                places + shift,
                cell[variable].values,
                Z_95 * cell[error].values if has(cell, error) else None,
                color=color,
                linewidth=1.4 if numeric else 0,
                elinewidth=1,
                marker="o",
                markersize=3.5 if len(values) <= _MOST_MARKERS else 1.5,
            )
        for limit, style in limit_lines(sheet, lines, f"limit_{variable}"):
            if np.ndim(limit) and numeric and len(values) > 1:
                axes.plot(places, limit, **style)
            elif np.ndim(limit) and not numeric:
                axes.hlines(limit, places - 0.35, places + 0.35, **style)
            else:
                axes.axhline(limit.item(), **style)
        if not numeric:
            _label_places(axes, "x", x, values)
        elif _is_geometric(values):
            log_axis(axes, x)
    return sheet.finish(_title(x, values), variable_name(end, variable))


def heatmap(
    dataset: xr.Dataset,
    variable: str = "regret_mean",
    *,
    x: str | None = None,
    y: str | None = None,
) -> Figure:
    """A variable at the end over two settings, by default Δ and α. A missing cell is blank."""
    end = _at_the_end(dataset, variable)
    if not has(end, variable) or len(grid_of(end[variable])) < 2:
        return blank(f"No map of {variable} to draw: it needs finished cells on two axes.")
    choices = main_axes(end[variable])
    x = x or next(dim for dim in choices if dim != y)
    y = y or next(dim for dim in choices if dim != x)
    require_axis(x, choices)
    require_axis(y, [dim for dim in choices if dim != x])
    finite = end[variable].where(np.isfinite(end[variable]))
    scale = Normalize(float(finite.min()), float(finite.max()))
    sheet = Sheet(end, variable, [x, y], colored=False)
    for axes, ((cell, _),) in sheet:
        table = cell[variable].transpose(y, x).values
        image = axes.imshow(table, norm=scale, origin="lower", aspect="auto", interpolation="none")
        axes.grid(False)
        _label_places(axes, "x", x, end[x].values)
        _label_places(axes, "y", y, end[y].values)
    bar = sheet.figure.colorbar(image, ax=sheet.axes, aspect=30)
    bar.set_label(literal(variable_name(end, variable)), fontsize=9.5)
    bar.ax.tick_params(labelsize=SMALL)
    return sheet.finish(_title(x, end[x].values), _title(y, end[y].values))


def main_axes(values: xr.DataArray) -> list[str]:
    """The grid's axes, the best for x first: one too long for colours, Δ, the longest, and γ."""
    sizes = values.sizes
    return sorted(
        grid_of(values),
        key=lambda dim: (
            sizes[dim] == 1,
            dim == "gamma",
            sizes[dim] <= MOST_LINES,
            dim != "delta",
            -sizes[dim],
        ),
    )


def log_axis(axes: Axes, dim: str) -> None:
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(LogLocator(base=2, numticks=8))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: value_label(dim, value)))


def _at_the_end(dataset: xr.Dataset, variable: str) -> xr.Dataset:
    dataset = dataset if variable in dataset else in_front(dataset)
    if variable not in dataset or not np.issubdtype(dataset[variable].dtype, np.number):
        raise InputError(
            f"The dataset has no numeric variable {variable!r}: see dataset.data_vars."
        )
    return last(dataset)


def _is_geometric(values: Floats) -> bool:
    """Whether the values are more evenly spaced on a logarithmic axis."""
    if len(values) < 3 or values.min() <= 0 or values.max() < 4 * values.min():
        return False
    linear, logarithmic = (np.diff(np.sort(v)) for v in (values, np.log(values)))
    return bool(logarithmic.std() / logarithmic.mean() < linear.std() / linear.mean())


def _by_position(dim: str, values: NDArray[Any]) -> bool:
    """Labels as long as those of eight arms' means would leave no room for the plot."""
    return max(len(value_label(dim, value)) for value in values) > _LONGEST_TICK


def _title(dim: str, values: NDArray[Any]) -> str:
    return axis_name(dim) + (" (position on the axis)" if _by_position(dim, values) else "")


def _label_places(axes: Axes, side: str, dim: str, values: NDArray[Any]) -> None:
    places = spread(np.arange(len(values)), _MOST_TICKS)
    labels = [literal(value_label(dim, values[place])) for place in places]
    if _by_position(dim, values):
        labels = [str(place) for place in places]
    if side == "y":
        axes.set_yticks(places, labels)
    elif sum(map(len, labels)) > 30:
        axes.set_xticks(places, labels, rotation=35, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(places, labels)
