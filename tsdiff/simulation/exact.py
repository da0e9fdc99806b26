"""Answers with no sampling noise, for two arms, as labelled datasets."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from tsdiff.errors import InputError
from tsdiff.model import Experiment, Model, NoLimit, limit_of
from tsdiff.model.limit import caveat
from tsdiff.simulation.lattice import ExactLimit, ExactSampler
from tsdiff.simulation.lattice.figures import Figures, Floats
from tsdiff.simulation.lattice.limit import THOROUGH
from tsdiff.simulation.options import Options
from tsdiff.simulation.variables import COORDINATE_NAMES, PROBABILITIES, VARIABLES, coordinates


def solve(model: Model, checkpoints: int | Sequence[float] = 16) -> xr.Dataset:
    """The exact law of the regret, for two arms with Rademacher or Bernoulli rewards.

    The policy is Gaussian or Beta–Bernoulli α-TS, without batches, for up to 512 rounds.
    `regret_se` bounds the numerical error.
    """
    options = Options.model_validate({"checkpoints": checkpoints})
    solver = ExactSampler(model, options.checkpoints)
    figures, experiment = solver.run(), Experiment(model)
    gaps, rounds = experiment.gaps, experiment.rounds_at(options.checkpoints)
    quantiles = []
    for law, played in zip(solver.laws, rounds, strict=True):
        ascending = law[: played + 1][:: -1 if gaps[1] > 0 else 1]
        # A probability that the CDF meets exactly is not missed by rounding.
        pulls = np.searchsorted(np.cumsum(ascending), np.array(PROBABILITIES) - 1e-12)
        quantiles.append(max(gaps) * experiment.gamma * pulls)
    dataset = _dataset(model, options, figures, gaps, np.diff(figures["law_cdf"], prepend=0))
    dataset["regret_quantile"] = _declared("regret_quantile", np.array(quantiles))
    return dataset.assign_coords(round=_declared("round", rounds))


def solve_limit(model: Model, checkpoints: int | Sequence[float] = 16) -> xr.Dataset:
    """The two-arm limit's mean and deviation over time, and its distribution at the end.

    `regret_se` estimates the numerical error, and errs on the large side.
    """
    options = Options.model_validate({"checkpoints": checkpoints})
    diffusion = limit_of(model)
    if isinstance(diffusion, NoLimit):
        raise InputError(f"This model has no limit: {diffusion.reason}. Use tsdiff.simulate.")
    figures = ExactLimit(diffusion, options.checkpoints, THOROUGH).run()
    dataset = _dataset(model, options, figures, diffusion.gaps)
    dataset["regret_std_se"] = _labelled(
        ("time",), figures["regret_std_error"], "error of the standard deviation of regret"
    )
    return dataset.assign_attrs(limit_note=caveat(model))


def _labelled(dims: tuple[str, ...], values: Any, long_name: str) -> xr.Variable:
    return xr.Variable(dims, values, {"long_name": long_name})


def _declared(name: str, values: Any) -> xr.Variable:
    return _labelled(VARIABLES[name].dims, values, VARIABLES[name].long_name)


def _dataset(
    model: Model,
    options: Options,
    figures: Figures,
    gaps: tuple[float, ...],
    chances: Floats | None = None,
) -> xr.Dataset:
    """`chances` are those of the law's points, where it has no others."""
    variables = {
        f"{quantity}_{name}": _declared(f"{quantity}_{name}", figures[f"{quantity}_{figure}"])
        for quantity in ("regret", "occupation")
        for name, figure in (("mean", "mean"), ("se", "error"), ("std", "std"))
    }
    # The law is told by the worse arm's occupation, so that the regret ascends.
    occupation, cdf = figures["law_points"], figures["law_cdf"]
    if gaps[1] > 0:
        occupation = np.maximum(figures["occupation_mean"][-1].sum() - occupation[::-1], 0)
        if chances is None:
            cdf = np.append(1 - cdf[:0:-1], 1.0)
        else:
            chances = chances[::-1]
            cdf = np.minimum(np.cumsum(chances), 1)
    variables["cdf"] = _labelled(("outcome",), cdf, "chance of this outcome or a lower one")
    variables["cdf_se"] = _labelled((), figures["law_error"], "largest error of cdf")
    if chances is not None:
        variables["pmf"] = _labelled(("outcome",), chances, "chance of this outcome")
    labels = {
        name: _labelled((name,), values, COORDINATE_NAMES[name])
        for name, values in coordinates(options, model.arms).items()
        if name != "probability" or chances is not None
    }
    labels["occupation"] = _labelled(("outcome",), occupation, "final occupation of the worse arm")
    labels["regret"] = _labelled(("outcome",), max(gaps) * occupation, "final regret")
    return xr.Dataset(variables, labels, {"model": json.dumps(model.changed())})
