"""The whole law of the final regret, beside the limit's."""

import xarray as xr
from matplotlib.figure import Figure

from tsdiff.report.labels import in_front, last, regret_name
from tsdiff.report.plots.sheet import INK, Sheet, Style, along, blank, has, limit_lines


def distribution(dataset: xr.Dataset, *, hue: str | None = None) -> Figure:
    """The distribution function of the final regret, through its stored quantiles."""
    end = along(last(in_front(dataset)), "probability")
    if "cdf" in end and "regret_quantile" not in end:  # As from solve_limit.
        end = end.assign(regret_quantile=("probability", end["regret"].values))
        end = end.assign_coords(probability=end["cdf"].values)
    if not has(end, "regret_quantile"):
        return blank("No distribution to draw: it needs the quantiles of a finished cell.")
    sheet = Sheet(end, "regret_quantile", ["probability"], hue, prefer=("gamma", "alpha", "policy"))
    probability = end["probability"].values
    for axes, lines in sheet:
        for cell, color in lines:
            axes.plot(cell["regret_quantile"].values, probability, color=color, linewidth=1.4)
        for quantiles, style in limit_lines(sheet, lines, "limit_regret_quantile"):
            axes.plot(quantiles, probability, **style)
        axes.set_ylim(0, 1)
    return sheet.finish(f"final {regret_name(dataset)}", "cumulative probability")


def qq(dataset: xr.Dataset, *, hue: str | None = None) -> Figure:
    """Quantiles of the final regret against the limit's. Equal laws lie on the diagonal."""
    end = along(last(dataset), "probability")
    if has(end, "regret_quantile") and has(end, "limit_regret_quantile"):
        end = end.assign(
            paired=end["regret_quantile"].where(end["limit_regret_quantile"].notnull())
        )
    if not has(end, "paired"):
        return blank("No Q–Q plot to draw: it needs a finished cell that has a limit.")
    sheet = Sheet(end, "paired", ["probability"], hue, prefer=("gamma", "alpha", "policy"))
    diagonal: Style = {"color": INK, "linestyle": "--", "linewidth": 1}
    for axes, lines in sheet:
        for cell, color in lines:
            limit, sampler = cell["limit_regret_quantile"].values, cell["paired"].values
            axes.plot(limit, sampler, color=color, marker="o", markersize=2.5, linewidth=0.7)
        middle = sum(axes.get_xlim()) / 2
        axes.axline((middle, middle), slope=1, **diagonal)
    sheet.key("equal laws", **diagonal)
    return sheet.finish("quantile of the limit", f"quantile of {regret_name(dataset)}")
