"""Any grid as a readable figure: one axis in colours, and a panel for each choice of the rest."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from tsdiff.errors import InputError
from tsdiff.model.numerics import Floats
from tsdiff.report.labels import axis_name, cell_label

MOST_PANELS = 12
# Of more panels than that, a sample is shown.
SAMPLE_PANELS = 6
MOST_LINES = 8
_MOST_COLUMNS = 4
_TITLE_WIDTH = 34
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7F7F7F", "#882255")
INK = "#222222"
SMALL = 8.5

Style = dict[str, Any]


class Line(NamedTuple):
    cell: xr.Dataset
    color: Any


def literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def blank(reason: str) -> Figure:
    """A figure with no axes, for a dataset that has nothing to draw."""
    figure = Figure(figsize=(6, 1))
    figure.text(0.5, 0.5, reason, ha="center", va="center", color=INK)
    return figure


def has(dataset: xr.Dataset, name: str) -> bool:
    return name in dataset and bool(dataset[name].notnull().any())


def along(dataset: xr.Dataset, *dims: str) -> xr.Dataset:
    """The dataset with these dimensions back, where `.sel` has left only a value of them."""
    return dataset.expand_dims([d for d in dims if d in dataset.coords and d not in dataset.dims])


def require_axis(dim: str, choices: Sequence[str]) -> None:
    if dim not in choices:
        raise InputError(
            f"{dim!r} is not an axis that this plot can use: choose from {list(choices)}."
        )


def spread(indices: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """At most so many, evenly spaced, with both ends."""
    places = np.linspace(0, len(indices) - 1, min(most, len(indices)))
    return np.take(indices, places.round().astype(int))


def _palette(dim: str, values: NDArray[Any]) -> Sequence[Any]:
    """Shades for a long run of numbers, and distinct colours for the rest."""
    if dim != "arm" and values.dtype.kind in "fiu" and len(values) > (2 if dim == "gamma" else 5):
        return list(colormaps["viridis"](np.linspace(0.85, 0, len(values))))
    return COLORS


def _columns(panels: int, sizes: Sequence[int]) -> int:
    if len(sizes) > 1 and panels == math.prod(sizes) and sizes[-1] <= _MOST_COLUMNS:
        return sizes[-1]
    return {1: 1, 2: 2, 4: 2, 7: 4, 8: 4}.get(panels, 3)


class Sheet:
    """The panels of a figure, for those cells of `variable` that have results.

    Each line spans the dimensions `spans`. `hue` is the axis that gets the colours: by default
    the first of `prefer` that varies, or else the last axis. Iterating gives each panel's lines.
    """

    def __init__(
        self,
        dataset: xr.Dataset,
        variable: str,
        spans: Sequence[str],
        hue: str | None = None,
        prefer: Sequence[str] = ("alpha", "policy"),
        colored: bool = True,
    ) -> None:
        values = dataset[variable]
        present = values.notnull().any([dim for dim in spans if dim in values.dims])
        free = [str(dim) for dim in present.dims]
        varying = [dim for dim in free if present.sizes[dim] > 1]
        if hue is not None:
            require_axis(hue, free)
        elif colored:
            hue = next((dim for dim in (*prefer, *varying[::-1]) if dim in varying), None)
        self.hue = hue
        self._dataset = dataset.isel({dim: 0 for dim in free if dim not in (*varying, hue)})
        present = present.squeeze([dim for dim in free if dim not in (*varying, hue)])
        # The longest axis that fits runs across the page.
        self._facets = sorted(
            (dim for dim in varying if dim != hue),
            key=lambda dim: (present.sizes[dim] <= _MOST_COLUMNS, present.sizes[dim]),
        )
        self._sizes = [present.sizes[dim] for dim in self._facets]
        table = present.transpose(*self._facets, ...).values.reshape(math.prod(self._sizes), -1)

        self._notes: list[str] = []
        self._keys: list[tuple[Line2D, str]] = []
        self._hues = self._thin(table.any(axis=0), MOST_LINES, f"values of {axis_name(str(hue))}")
        filled = table[:, self._hues].any(axis=1)
        most = MOST_PANELS if filled.sum() <= MOST_PANELS else SAMPLE_PANELS
        self._panels = self._thin(filled, most, "panels")
        self._drawn = table[np.ix_(self._panels, self._hues)]
        self._colors: Sequence[Any] = COLORS
        if hue is not None:
            shown = dataset[hue].values[self._hues]
            self._colors = _palette(hue, shown)
            for value, color in zip(shown, self._colors, strict=False):
                self.key(cell_label({hue: value}), color=color, linewidth=2.5)

        self._columns = _columns(len(self._panels), self._sizes)
        rows = math.ceil(len(self._panels) / self._columns)
        width, height = {1: (6.0, 3.6), 2: (3.9, 2.9)}.get(self._columns, (3.1, 2.5))
        size = (width * self._columns, height * rows + 0.8)
        self.figure = Figure(figsize=size, layout="constrained")
        self.axes = [
            self.figure.add_subplot(rows, self._columns, place + 1)
            for place in range(len(self._panels))
        ]

    def _thin(self, present: Any, most: int, what: str) -> NDArray[np.intp]:
        indices = np.flatnonzero(present)
        if len(indices) > most:
            self._notes.append(f"{most} of {len(indices):,} {what}")
        return spread(indices, most)

    def panel_of(self, axes: Axes) -> xr.Dataset:
        where = np.unravel_index(self._panels[self.axes.index(axes)], self._sizes)
        return self._dataset.isel(dict(zip(self._facets, where, strict=True))).compute()

    def __iter__(self) -> Iterator[tuple[Axes, list[Line]]]:
        for axes, drawn in zip(self.axes, self._drawn, strict=True):
            panel = self.panel_of(axes)
            settings = [cell_label({dim: panel[dim].item()}) for dim in self._facets]
            # No-break spaces keep each setting on one line, if it fits one.
            title = ", ".join(
                text.replace(" ", "\xa0") if len(text) < _TITLE_WIDTH else text for text in settings
            )
            title = textwrap.fill(title, _TITLE_WIDTH, break_on_hyphens=False)
            axes.set_title(literal(title.replace("\xa0", " ")), fontsize=9.5, color=INK)
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(which="both", labelsize=SMALL)
            axes.grid(color="#E8E8E8", linewidth=0.6)
            axes.set_axisbelow(True)
            lines = [
                Line(panel if self.hue is None else panel.isel({self.hue: index}), color)
                for index, color, present in zip(self._hues, self._colors, drawn, strict=False)
                if present
            ]
            yield axes, lines

    def key(self, label: str, color: Any = INK, **style: Any) -> None:
        """Add an entry to the legend, once."""
        if all(label != known for _, known in self._keys):
            self._keys.append((Line2D([], [], color=color, **style), label))

    def finish(self, xlabel: str, ylabel: str) -> Figure:
        for place, axes in enumerate(self.axes):
            if place % self._columns == 0:
                axes.set_ylabel(literal(ylabel), fontsize=9.5)
            if place + self._columns >= len(self.axes):
                axes.set_xlabel(literal(xlabel), fontsize=9.5)
        if self._keys:
            self._add_legend()
        self._add_heading()
        return self.figure

    def _add_legend(self) -> None:
        handles, labels = zip(*self._keys, strict=True)
        inches = 0.58 + 0.062 * np.array([len(label) for label in labels])
        for rows in range(1, len(labels) + 1):
            columns = np.array_split(inches, math.ceil(len(labels) / rows))
            if sum(map(max, columns)) < self.figure.get_figwidth():
                break
        self.figure.set_figheight(self.figure.get_figheight() + 0.17 * (rows - 1))
        self.figure.legend(
            handles,
            [literal(label) for label in labels],
            loc="outside lower center",
            ncols=len(columns),
            frameon=False,
            fontsize=SMALL,
            columnspacing=1.4,
        )

    def _add_heading(self) -> None:
        """What all panels have in common, and what has been left out."""
        coords = self._dataset.coords
        fixed = {
            str(name): coord.item()
            for name, coord in coords.items()
            if not coord.dims and name not in ("round", "probability")
        }
        if fixed.get("time") == 1:
            del fixed["time"]
        parts = [cell_label(fixed)] if fixed else []
        if self._notes:
            parts.append(
                f"Showing {' and '.join(self._notes)}: choose others with .sel() in Python"
            )
        if parts:
            width = int(13 * self.figure.get_figwidth())
            heading = "\n".join(textwrap.fill(part, width) for part in parts)
            self.figure.suptitle(literal(heading), fontsize=9.5, color=INK)


def limit_lines(sheet: Sheet, lines: Sequence[Line], name: str) -> Iterator[tuple[Floats, Style]]:
    """Each line's limit and how to draw it: once and in black, if they all share it."""
    limits = [(cell[name].values, color) for cell, color in lines if has(cell, name)]
    style: Style = {"linestyle": "--", "linewidth": 1.1, "zorder": 3, "gid": "limit"}
    if limits and all(np.array_equal(limits[0][0], other, equal_nan=True) for other, _ in limits):
        limits = [(limits[0][0], INK)]
    for values, color in limits:
        sheet.key("limit", **style)
        # Darker than its sampler, so that it shows where the two agree.
        yield values, style | {"color": 0.45 * np.array(to_rgb(color))}
