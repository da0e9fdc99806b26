"""Answers with no sampling noise, for two arms, as labelled datasets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from tsdiff.model import Experiment, Model
from tsdiff.model.limit import caveat
from tsdiff.model.numerics import Floats
from tsdiff.simulation.datasets import checked, diffusion_of, labelled
from tsdiff.simulation.lattice import ExactLimit, ExactSampler
from tsdiff.simulation.lattice.figures import Figures
from tsdiff.simulation.lattice.limit import THOROUGH
from tsdiff.simulation.options import Options
from tsdiff.simulation.variables import PROBABILITIES, Summary


def solve(model: Model, checkpoints: int | Sequence[float] = 16) -> xr.Dataset:
    """The exact law of the regret, for two arms with Rademacher or Bernoulli rewards.

    The policy is Gaussian or Beta–Bernoulli α-TS, without batches, for up to 512 rounds.
    `regret_se` bounds the numerical error.
    """
    options = checked(Options, model, checkpoints=checkpoints)
    solver = ExactSampler(model, options.checkpoints)
    figures, experiment = solver.run(), Experiment(model)
    gaps, rounds = experiment.gaps, experiment.rounds_at(options.checkpoints)
    quantiles = []
    for law, played in zip(solver.laws, rounds, strict=True):
        ascending = _ascending(law[: played + 1], gaps)
        # A probability that the CDF meets exactly is not missed by rounding.
        pulls = np.searchsorted(np.cumsum(ascending), np.array(PROBABILITIES) - 1e-12)
        quantiles.append(max(gaps) * experiment.gamma * pulls)
    summary = _moments(figures) | {"regret_quantile": np.array(quantiles)}
    dataset = labelled(summary, model, options, {}, limit=False)
    pmf = _ascending(solver.laws[-1], gaps)
    dataset["pmf"] = _named(("outcome",), pmf, "chance of this outcome")
    return _with_law(dataset, figures, gaps, np.minimum(np.cumsum(pmf), 1))


def solve_limit(model: Model, checkpoints: int | Sequence[float] = 16) -> xr.Dataset:
    """The two-arm limit's mean and deviation over time, and its distribution at the end.

    `regret_se` estimates the numerical error, and errs on the large side.
    """
    options = checked(Options, model, checkpoints=checkpoints)
    diffusion = diffusion_of(model)
    figures = ExactLimit(diffusion, options.checkpoints, THOROUGH).run()
    dataset = labelled(_moments(figures), model, options, {"limit_note": caveat(model)}, limit=True)
    dataset["regret_std_se"] = _named(
        ("time",), figures["regret_std_error"], "error of the standard deviation of regret"
    )
    cdf = figures["law_cdf"]
    if diffusion.gaps[1] > 0:
        cdf = np.append(1 - cdf[:0:-1], 1.0)
    return _with_law(dataset, figures, diffusion.gaps, cdf)


def _moments(figures: Figures) -> Summary:
    return {
        f"{quantity}_{name}": figures[f"{quantity}_{figure}"]
        for quantity in ("regret", "occupation")
        for name, figure in (("mean", "mean"), ("se", "error"), ("std", "std"))
    }


def _named(dims: tuple[str, ...], values: Any, long_name: str) -> xr.Variable:
    return xr.Variable(dims, values, {"long_name": long_name})


def _ascending(values: Floats, gaps: tuple[float, ...]) -> Floats:
    """From the order of arm 0's occupation to that of the regret."""
    return values[::-1] if gaps[1] > 0 else values


def _with_law(
    dataset: xr.Dataset, figures: Figures, gaps: tuple[float, ...], cdf: Floats
) -> xr.Dataset:
    occupation = _ascending(figures["law_points"], gaps)
    if gaps[1] > 0:
        occupation = np.maximum(figures["occupation_mean"][-1].sum() - occupation, 0)
    return dataset.assign(
        cdf=_named(("outcome",), cdf, "chance of this outcome or a lower one"),
        cdf_se=_named((), figures["law_error"], "largest error of cdf"),
    ).assign_coords(
        occupation=_named(("outcome",), occupation, "final occupation of the worse arm"),
        regret=_named(("outcome",), max(gaps) * occupation, "final regret"),
    )
