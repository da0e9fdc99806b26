"""Run the studies at full size and draw the figures of studies.md.

python docs/draw_studies.py [STUDY ...]

The stores are kept, so a second run only draws.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
import xarray as xr
from matplotlib.figure import Figure

import tsdiff
from tsdiff.analysis.worst_case import worst_case
from tsdiff.model.numerics import Z_95
from tsdiff.pipeline.studies import find_study, studies
from tsdiff.report import plots
from tsdiff.report.plots.sheet import INK, Sheet

DOCS = Path(__file__).parent


def sde_against_ode(data: xr.Dataset) -> Figure:
    sheet = Sheet(data.sel(time=1), "ode_regret_quantile", ["probability"], hue="prior_precision")
    for axes, lines in sheet:
        for cell, color in lines:
            axes.plot(cell["limit_regret_quantile"], cell["probability"], color=color)
            axes.plot(cell["ode_regret_quantile"], cell["probability"], "o", color=color, ms=3.5)
    sheet.key("SDE")
    sheet.key("stochastic ODE", marker="o", linestyle="", markersize=3.5)
    return sheet.finish("the limit's final regret", "cumulative probability")


def at_smallest_gamma(data: xr.Dataset, x: str, hue: str) -> Figure:
    return plots.landscape(data.isel(gamma=0), x=x, hue=hue)


def one_limit(data: xr.Dataset) -> Figure:
    figure = plots.landscape(data, x="gamma", hue="rewards")
    for axes in figure.axes[1:]:
        axes.sharey(figure.axes[0])
    figure.axes[0].autoscale(axis="y")
    return figure


def one_line_a_sampler(data: xr.Dataset) -> xr.Dataset:
    """The axes policy and alpha as one, on which an index policy appears once."""
    names = {"ucb1": "UCB1", "ucb-v": "UCB-V", "moss": "MOSS"}
    cells = {f"TS (α = {alpha:g})": ("conjugate", alpha) for alpha in data["alpha"].values} | {
        names[policy]: (policy, 1) for policy in data["policy"].values if policy in names
    }
    policy, alpha = (
        xr.DataArray(list(values), {"sampler": list(cells)})
        for values in zip(*cells.values(), strict=True)
    )
    chosen = data.sel(policy=policy, alpha=alpha).drop_vars(["policy", "alpha"])
    return chosen.rename(sampler="policy")


def over_instances(data: xr.Dataset) -> Figure:
    data = one_line_a_sampler(data).sel(time=1)
    edges = np.linspace(0, data["regret_mean"].max().item(), 41)
    sheet = Sheet(data, "regret_mean", ["means"], colored=False)
    for axes, ((cell, color),) in sheet:
        axes.hist(cell["regret_mean"], edges, color=color)
        axes.axvline(cell["regret_mean"].median().item(), color=INK, linestyle="--", linewidth=1)
    sheet.key("median", linestyle="--", linewidth=1)
    return sheet.finish("mean final regret", "instances")


def worst_cases(data: xr.Dataset) -> Figure:
    figure = plots.landscape(data)
    worst = worst_case(data)
    for on_edge, marker, label in ((False, "D", "worst case"), (True, ">", "on the grid's edge")):
        chosen = worst.sel(alpha=worst["worst_on_edge"] == on_edge)
        if chosen.sizes["alpha"]:
            place = chosen["worst_delta"], chosen["worst_regret"]
            figure.axes[0].plot(*place, marker, color="#D55E00", zorder=4, label=label)
    figure.axes[0].legend(loc="upper left", frameon=False, fontsize=8.5)
    return figure


def regret_against_inference(data: xr.Dataset) -> Figure:
    equal, unequal = (data.sel(time=1).isel(means=index, drop=True) for index in (0, 1))
    measures = xr.DataArray(["equal", "unequal"], dims="arms")
    tests = xr.concat(
        [part[["wald_rejection", "wald_rejection_se"]] for part in (equal, unequal)], measures
    )
    sheet = Sheet(tests.assign(cost=unequal["regret_mean"]), "wald_rejection", ["alpha"], "batches")
    for axes, lines in sheet:
        for cell, color in lines:
            rate, reach = cell["wald_rejection"], Z_95 * cell["wald_rejection_se"]
            axes.errorbar(cell["cost"], rate, reach, color=color, marker="o", markersize=3.5)
    false_positives, power = sheet.axes
    false_positives.set_title("Equal arms: false positives", fontsize=9.5)
    false_positives.axhline(0.05, color=INK, linestyle=":", linewidth=1)
    power.set_title("Unequal arms: power", fontsize=9.5)
    low, high = data["alpha"].values[[0, -1]]
    return sheet.finish(
        f"mean regret with unequal arms\n(α = {high:g} at the left end, {low:g} at the right)",
        "chance that the 5% Wald test rejects",
    )


FIGURES: dict[str, Callable[[xr.Dataset], Figure]] = {
    "convergence": plots.bias,
    "sde-vs-ode": sde_against_ode,
    "dependent-rewards": partial(at_smallest_gamma, x="correlation", hue="feedback"),
    "warm-start": plots.bias,
    "shared-limit": one_limit,
    "misspecified-variance": partial(at_smallest_gamma, x="assumed_sigma", hue="delta"),
    "batching": partial(plots.bias, hue="batch_exponent"),
    "alpha-bernoulli": partial(plots.regret, bounds=False),
    "alpha-vs-ucb": lambda data: plots.regret(one_line_a_sampler(data), bounds=False),
    "random-instances": over_instances,
    "alpha-categorical": partial(plots.regret, bounds=False),
    "regret-bounds": plots.regret,
    "limit-landscape": plots.landscape,
    "worst-case": worst_cases,
    "inference": regret_against_inference,
}


def main(
    names: Annotated[list[str] | None, typer.Argument(help="By default, every study.")] = None,
    results: Annotated[Path, typer.Option(help="The stores' folder.")] = DOCS.parent / "results",
    workers: int | None = None,
) -> None:
    for spec in map(find_study, names or studies()):
        data = tsdiff.sweep(spec, results / f"{spec.stem}.zarr", workers=workers, prefect=False)
        path = DOCS / "figures" / f"{spec.stem}.png"
        FIGURES[spec.stem](data).savefig(path, dpi=110)
        print(path)


if __name__ == "__main__":
    typer.run(main)
