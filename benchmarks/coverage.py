"""How often the 95% intervals of the bias and the rate cover the truth, over many seeds.

python -m benchmarks.coverage [SEEDS]
"""

import sys
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

import tsdiff
from tsdiff.model import Model
from tsdiff.model.numerics import Z_95
from tsdiff.simulation import tree
from tsdiff.simulation.cell import Cell
from tsdiff.simulation.jobs import Work
from tsdiff.simulation.options import Options
from tsdiff.simulation.statistics import Statistics
from tsdiff.simulation.variables import VARIABLES

GAMMAS = (1 / 4, 1 / 8, 1 / 16, 1 / 32)
# With a concentrated prior and symmetric rewards, the bias is a power series in γ.
TRUE_RATE = 1.0


class Case(NamedTuple):
    rewards: str
    options: dict[str, Any]


CASES = {
    "independent": Case("rademacher", {"replicates": 65_536, "exact": False, "coupled": False}),
    "control variates": Case("rademacher", {"replicates": 32_768, "exact": False}),
    "coupled": Case("gaussian", {"replicates": 8_192, "limit_replicates": 256, "exact": False}),
}


@lru_cache(maxsize=8)
def _run(work: Work) -> Statistics:
    merger = tree.Merger()
    for start, stop in tree.cover(0, work.replicates, 2**20):
        merger.add(start, stop, work.job.run(start, stop))
    return merger.result()


def run_ladders(
    model: Model,
    gammas: Sequence[float],
    seeds: Iterable[int] = (0,),
    limit: dict[str, Any] | None = None,
    **options: Any,
) -> xr.Dataset:
    """A diagnosed ladder for each seed, as a sweep would give it, but in this process."""

    def summary(gamma: float, seed: int) -> dict[str, Any]:
        own = model.replace(gamma=gamma)
        cell = Cell(own, own.replace(**limit or {}), Options(seed=seed, checkpoints=1, **options))
        return cell.summarise({role: _run(work) for role, work in cell.works({}).items()})

    cells = [[summary(gamma, seed) for gamma in gammas] for seed in seeds]
    variables = {"status": (("seed", "gamma"), np.full((len(cells), len(gammas)), "done"))}
    for name in cells[0][0]:
        declared, values = VARIABLES[name], np.array([[c[name] for c in row] for row in cells])
        grid = ("seed",) if declared.shared else ("seed", "gamma")
        variables[name] = (*grid, *declared.dims), values[:, 0] if declared.shared else values
    return tsdiff.diagnose(xr.Dataset(variables, {"gamma": list(gammas)}))


@cache
def true_bias(model: Model, replicates: int) -> xr.DataArray:
    """From the lattice; for Gaussian rewards, from a long independent run of the sampler."""

    def regret(at: Model) -> float:
        if at.rewards == "rademacher":
            return tsdiff.solve(at, checkpoints=1).regret_mean.item()
        return tsdiff.simulate(at, replicates, seed=2**40, checkpoints=1).regret_mean.item()

    limit = tsdiff.solve_limit(model, checkpoints=1).regret_mean.item()
    biases = [regret(model.replace(gamma=gamma)) - limit for gamma in GAMMAS]
    return xr.DataArray(biases, {"gamma": list(GAMMAS)})


def errors_in_standard_errors(
    case: Case, seeds: int, long_run: int = 2**25, **changes: Any
) -> xr.Dataset:
    """The bias, the rate and the bias at zero, each less its truth, over its standard error.

    By default the long run's error is about a tenth of the smallest error that it checks.
    """
    model, options = Model(delta=2, rewards=case.rewards), case.options | changes
    found = run_ladders(model, GAMMAS, range(seeds), **options)
    truth = {"bias": true_bias(model, long_run), "rate": TRUE_RATE, "bias_at_zero": 0.0}
    return xr.Dataset({name: (found[name] - truth[name]) / found[f"{name}_se"] for name in truth})


def coverage(errors: xr.DataArray) -> xr.DataArray:
    """Of the seeds that gave an estimate."""
    return (abs(errors) < Z_95).sum("seed") / errors.count("seed")


def main(seeds: int = 1000) -> None:
    biases = " | ".join(f"bias, γ = 1/{1 / gamma:.0f}" for gamma in GAMMAS)
    print(f"| method | replicates | {biases} | rate | bias at 0 | seeds with a rate |")
    print("|---" * (len(GAMMAS) + 5) + "|")
    for name, case in CASES.items():
        errors = errors_in_standard_errors(case, seeds)
        shares = np.hstack([coverage(values) for values in errors.values()])
        figures = " | ".join(f"{share:.1%}" for share in shares)
        fitted = errors["rate"].count().item()
        print(f"| {name} | {case.options['replicates']:,} | {figures} | {fitted:,} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
