"""How far the mean regret is from its limit, as γ shrinks."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from tsdiff.model.numerics import Z_95
from tsdiff.report.labels import spec_of
from tsdiff.report.plots.settings import log_axis
from tsdiff.report.plots.sheet import SMALL, Line, Sheet, Style, along, blank, has


def bias(dataset: xr.Dataset, *, hue: str | None = None) -> Figure:
    """The size of the bias against γ, with 95% intervals and the fitted power law.

    Logarithmic axes hide the sign, so the markers carry it. A bias whose interval includes zero
    is drawn only as an upper bound.
    """
    if fixed := spec_of(dataset)["model"].get("gamma"):
        dataset = dataset.assign_coords(gamma=fixed)
    if not has(dataset, "bias") or "gamma" not in dataset.coords:
        return blank("No bias to draw: it needs a finished cell that has a limit.")
    sheet = Sheet(along(dataset, "gamma"), "bias", ["gamma"], hue)
    gammas = np.atleast_1d(dataset["gamma"].values)
    for axes, lines in sheet:
        if not any((abs(line.cell["bias"]) + line.cell["bias_se"] > 0).any() for line in lines):
            axes.text(0.5, 0.5, "The bias is exactly zero.", ha="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
            continue
        axes.set_yscale("log")
        log_axis(axes, "gamma")
        axes.set_xlim(gammas.min() / 1.5, gammas.max() * 1.5)
        for line in lines:
            _draw_biases(sheet, axes, line)
            _draw_fit(sheet, axes, line)
        low, high = axes.get_ylim()
        if high > 10 * low:
            axes.yaxis.set_minor_formatter(NullFormatter())
        if axes.get_legend_handles_labels()[0]:
            axes.legend(
                loc="lower right", fontsize=SMALL - 1, labelcolor="linecolor", handlelength=0,
                handletextpad=0, labelspacing=0.2, borderpad=0.2, edgecolor="none",
            )  # fmt: skip
    return sheet.finish("γ", "|bias| of the mean √γ · regret")


def _draw_biases(sheet: Sheet, axes: Axes, line: Line) -> None:
    gamma, signed = line.cell["gamma"].values, line.cell["bias"].values
    size, reach = np.abs(signed), Z_95 * line.cell["bias_se"].values
    for clear, fill, label in (
        (signed > reach, "full", "above the limit"),
        (signed < -reach, "none", "below the limit"),
    ):
        if clear.any():
            # Only neighbours of one sign are joined.
            axes.errorbar(
                gamma, np.where(clear, size, np.nan), np.where(clear, reach, np.nan),
                color=line.color, marker="o", markersize=5, linewidth=0.6, elinewidth=1.2,
                markerfacecolor=line.color if fill == "full" else "white", gid=label,
            )  # fmt: skip
            sheet.key(label, marker="o", fillstyle=fill, linestyle="", markersize=5)
    if (noise := (size <= reach) & (reach > 0)).any():
        label = "in the noise: at most this"
        style: Style = {"marker": "v", "linestyle": "", "markersize": 5, "alpha": 0.55}
        axes.plot(gamma[noise], (size + reach)[noise], color=line.color, gid=label, **style)
        sheet.key(label, **style)
    if has(line.cell, "tolerance") and (size > 0).any():
        style = {"linestyle": ":", "linewidth": 1}
        axes.axhline(line.cell["tolerance"].values.max(), color=line.color, **style)
        sheet.key("tolerance", **style)


def _draw_fit(sheet: Sheet, axes: Axes, line: Line) -> None:
    ladder = line.cell.isel(gamma=0)
    if not has(ladder, "rate"):
        return
    rate, error, scale = (ladder[name].item() for name in ("rate", "rate_se", "rate_scale"))
    gamma = line.cell["gamma"].values[line.cell["bias"].notnull().values]
    if has(ladder, "rate_gamma"):
        gamma = gamma[gamma <= ladder["rate_gamma"].item()]
    digits = 2 if error >= 0.0095 else 3
    label = f"slope {rate:.{digits}f} ± {max(error, 0.001):.{digits}f}".replace("-", "−")
    style: Style = {"linestyle": "--", "linewidth": 1.4}
    axes.plot(gamma, abs(scale) * gamma**rate, color=line.color, label=label, gid="fit", **style)
    sheet.key("fitted power law", **style)
