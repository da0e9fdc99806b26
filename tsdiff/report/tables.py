"""The tables of the report, each of a bounded length."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import xarray as xr

from tsdiff.analysis.tables import convergence_rows
from tsdiff.analysis.verdicts import with_error
from tsdiff.analysis.worst_case import worst_case
from tsdiff.report.labels import axis_name, broadcast, value_label

MOST_ROWS = 200
# With fewer gaps than this, the largest regret among them is hardly a worst case.
_FEWEST_GAPS = 5
_INFERENCE = {
    "wrong_arm": "ends on a wrong arm",
    "wald_rejection": "5% Wald test rejects",
    "wald_critical": "95% quantile of |Z|",
}


class Table(NamedTuple):
    title: str
    about: str
    header: list[str]
    rows: list[list[str]]
    left_out: int


def tables(dataset: xr.Dataset) -> Iterator[Table]:
    if "status" in dataset:
        header, rows, left_out = convergence_rows(dataset, MOST_ROWS)
        about = "At the end of the experiment. Each ± is one standard error."
        yield Table("Regret", about, list(map(axis_name, header)), rows, left_out)
    if "limit_regret_mean" in dataset and dataset.sizes.get("delta", 0) >= _FEWEST_GAPS:
        yield _worst_cases(dataset)
    if inference := {name: title for name, title in _INFERENCE.items() if name in dataset}:
        about = (
            "What a standard analysis of the collected data would conclude. Where the arms are "
            "equal, rejections are false positives, and the quantile is the critical value that "
            "would hold them to 5%. Elsewhere rejections are the test's power."
        )
        yield _measured("Inference after the experiment", about, dataset, inference)


def _worst_cases(dataset: xr.Dataset) -> Table:
    worst = worst_case(dataset)
    edge = worst["worst_on_edge"]
    worst["worst_on_edge"] = edge.dims, np.where(edge, "yes: it may lie beyond", "no")
    about = "The Δ of the grid at which the limit's regret is largest."
    if "minimax_alpha" in worst and not (best := worst["minimax_alpha"]).dims and best.notnull():
        edge_note = ", but the best α may lie beyond the grid" if worst["minimax_on_edge"] else ""
        about += (
            f" Ignoring errors, it is least at α = {value_label('alpha', best.item())}{edge_note}."
        )
    titles = {"worst_delta": "worst Δ", "worst_regret": "regret", "worst_on_edge": "on the edge"}
    return _measured("Worst case over Δ", about, worst, titles)


def _measured(title: str, about: str, dataset: xr.Dataset, titles: Mapping[str, str]) -> Table:
    """A row for each place where the first variable has a value."""
    first = dataset[next(iter(titles))].transpose(..., "gamma", missing_dims="ignore")
    found = np.flatnonzero(first.notnull().values)
    shown = found[:MOST_ROWS]

    def column(name: str) -> list[str]:
        def pick(variable: str) -> list[float]:
            values = broadcast(dataset[variable].variable, first.sizes)
            return list(values.flat[shown].tolist())

        if f"{name}_se" in dataset:
            return list(map(with_error, pick(name), pick(f"{name}_se")))
        return [value_label(name, value) for value in pick(name)]

    axes = [str(dim) for dim in first.dims]
    rows = [list(row) for row in zip(*map(column, (*axes, *titles)), strict=True)]
    header = [*map(axis_name, axes), *titles.values()]
    return Table(title, about, header, rows, len(found) - len(shown))
