"""The convergence table, as plain text for the terminal, Prefect and the report to lay out."""

import math
from typing import Any

import numpy as np
import xarray as xr

from tsdiff.analysis.verdicts import with_error


def label(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _gamma_label(gamma: float) -> str:
    rounds = 1 / gamma
    whole = rounds > 1.5 and math.isclose(rounds, round(rounds), rel_tol=1e-12)
    return f"1/{round(rounds)}" if whole else f"{gamma:.4g}"


def convergence_rows(dataset: xr.Dataset, most: int) -> tuple[list[str], list[list[str]], int]:
    """The header, at most `most` rows, and how many rows were left out.

    A row is a cell. Each ladder runs from its largest γ to its smallest, where its limit, rate and
    verdict are given. If the cells do not all fit, each ladder keeps only that last row.
    Columns that are empty throughout are dropped.
    """
    status = dataset["status"]
    axes = [str(dim) for dim in status.dims if dim != "gamma"]
    shape = [status.sizes[axis] for axis in axes]
    rungs = np.argsort(dataset["gamma"].values if "gamma" in status.dims else [0])[::-1]
    if status.size > most:
        rungs = rungs[-1:]
    ladder, rung = np.divmod(np.arange(min(math.prod(shape) * len(rungs), most)), len(rungs))
    positions = dict(zip(axes, np.unravel_index(ladder, shape) if axes else (), strict=True))
    positions["gamma"] = rungs[rung]

    def column(name: str, missing: Any = math.nan) -> list[Any]:
        variable = dataset.variables.get(name, xr.Variable((), missing))
        at_end = variable.isel(time=-1, missing_dims="ignore")
        picked = at_end.values[tuple(positions[str(dim)] for dim in at_end.dims)]
        return list(np.broadcast_to(picked, rung.shape).tolist())

    def measured(value: str, se: str) -> list[str]:
        return list(map(with_error, column(value), column(se)))

    def once(texts: list[str]) -> list[str]:
        return [text if at == len(rungs) - 1 else "" for text, at in zip(texts, rung, strict=True)]

    def digits(name: str) -> list[str]:
        return [f"{value:.2g}" if math.isfinite(value) else "" for value in column(name)]

    regrets = zip(measured("regret_mean", "regret_se"), column("status"), strict=True)
    columns = {axis: list(map(label, column(axis))) for axis in axes}
    columns |= {
        "gamma": [_gamma_label(gamma) if gamma > 0 else "" for gamma in column("gamma")],
        "regret": [regret if state == "done" else state for regret, state in regrets],
        "limit": once(measured("limit_regret_mean", "limit_regret_se")),
        "bias": measured("bias", "bias_se"),
        "Wasserstein": digits("wasserstein"),
        # With no gap there is no regret, and the verdict rests on the occupation.
        "occupation's W.": [
            text if regret == 0 else ""
            for text, regret in zip(
                digits("occupation_wasserstein"), column("limit_regret_mean"), strict=True
            )
        ],
        "rate": once(measured("rate", "rate_se")),
        "verdict": once(column("verdict", "")) if "regret_mean" in dataset else [],
    }
    shown = {name: texts for name, texts in columns.items() if any(texts)}
    rows = [list(row) for row in zip(*shown.values(), strict=True)]
    return list(shown), rows, status.size - len(rows)
