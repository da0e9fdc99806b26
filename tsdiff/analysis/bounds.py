"""Theoretical bounds on the mean regret, in the units of `regret_mean`.

Theorems 4.1 to 4.3 are from Jaiswal, Pati, Bhattacharya and Mallick, "Generalized Regret Analysis
of Thompson Sampling using Fractional Posteriors". The Lai–Robbins curve is its equation (4).
"""

import math
from typing import Any

import numpy as np
import xarray as xr

from tsdiff.analysis.assumptions import (
    divergence_constant,
    lai_robbins_obstacle,
    theorem_obstacle,
    unmet_settings,
)
from tsdiff.model import Experiment, Model
from tsdiff.model.experiment import gaps_below_best
from tsdiff.model.families import FAMILIES
from tsdiff.model.numerics import Floats
from tsdiff.simulation.options import Options
from tsdiff.simulation.variables import Variable

_THEOREMS = ("bound_4_1", "bound_4_2", "bound_4_3")
BOUNDS = {
    "bound_4_1": Variable(("time",), "upper bound of Theorem 4.1"),
    "bound_4_2": Variable(("time",), "upper bound of Theorem 4.2"),
    "bound_4_3": Variable(("time",), "upper bound of Theorem 4.3"),
    "bound_constant": Variable((), "C(α) of the upper bounds"),
    "lai_robbins": Variable(("time",), "Lai–Robbins curve (a lower bound as T → ∞)"),
    "bound_note": Variable((), "why a bound is absent", str),
}


def names(model: Model, options: Options) -> list[str]:
    """The variables that `bounds` gives. A model with γ has none unless `r0` asks for them."""
    return _applicable(model, options)[0] if _asked(model, options) else []


def _asked(model: Model, options: Options) -> bool:
    return model.fixed_gap or options.r0 is not None


def _applicable(model: Model, options: Options) -> tuple[list[str], str]:
    found, notes = ["bound_note"], []
    if not (obstacle := theorem_obstacle(model)):
        found.append("bound_constant")
    if reason := obstacle or unmet_settings(model, options.r0):
        notes.append(f"No upper bounds: {reason}.")
    else:
        found.extend(_THEOREMS)
    if reason := lai_robbins_obstacle(model):
        notes.append(f"No Lai–Robbins curve: {reason}.")
    else:
        found.append("lai_robbins")
    return found, " ".join(notes)


def bounds(model: Model, options: Options) -> dict[str, Any]:
    """Each bound whose assumptions hold, at the checkpoints, and a note on the others."""
    return _evaluate(model, options) if _asked(model, options) else {}


def with_bounds(result: xr.Dataset, model: Model, r0: float | None = None) -> xr.Dataset:
    """The result of `simulate(model)` or `solve(model)`, with the bounds beside its regret."""
    values = _evaluate(
        model, Options.model_validate({"checkpoints": result["time"].values, "r0": r0})
    )
    labelled = {
        name: (BOUNDS[name].dims, value, {"long_name": BOUNDS[name].long_name})
        for name, value in values.items()
    }
    return result.drop_vars(BOUNDS, errors="ignore").assign(labelled)


def _evaluate(model: Model, options: Options) -> dict[str, Any]:
    found, note = _applicable(model, options)
    values: dict[str, Any] = {"bound_note": note}
    if len(found) == 1:
        return values
    experiment = Experiment(model)
    rounds = experiment.rounds_at(options.checkpoints).astype(np.float64)
    if "lai_robbins" in found:
        values["lai_robbins"] = _lai_robbins_slope(experiment) * np.log(np.maximum(rounds, 1))
    if "bound_constant" in found:
        alpha, unit = model.alpha, math.sqrt(experiment.gamma)
        constant = divergence_constant(model) * (1 - alpha) * min(2 * alpha, 1 - alpha) / 16
        values["bound_constant"] = constant
        if options.r0 is not None and _THEOREMS[0] in found:
            gaps = unit * np.array([gap for gap in experiment.gaps if gap])
            curves = _upper_bounds(rounds, gaps, constant, options.r0)
            values.update(zip(_THEOREMS, unit * curves, strict=True))
    return values


def _upper_bounds(rounds: Floats, gaps: Floats, constant: float, r0: float) -> Floats:
    """Theorem 4.1 as the paper's Table 1 has it, and 4.2 with the constants of its proof."""
    arms, horizon = len(gaps) + 1, np.maximum(rounds, 1)[:, None]
    per_log = 9 * (r0 + 1) / (constant * gaps)
    log = np.log(horizon * constant * gaps**2 / 9)
    by_gap = np.where(log < 0, 0.0, per_log * log + r0 * gaps) + 27 / (2 * constant * gaps)
    root = np.sqrt(rounds * math.log(arms) / (constant * arms))
    for_any_gaps = math.e * arms * root + (arms - 1) * (19 * (r0 + 1) * root + r0)
    logarithmic = per_log * np.log(horizon) + gaps * (2 * r0 + 3) / 2
    return np.array([by_gap.sum(-1), for_any_gaps, logarithmic.sum(-1)])


def _lai_robbins_slope(experiment: Experiment) -> float:
    means = experiment.means
    return math.fsum(
        gap / _divergence(experiment, arm, gap)
        for arm, gap in enumerate(gaps_below_best(means))
        if gap
    )


def _divergence(experiment: Experiment, arm: int, gap: float) -> float:
    """KL from an arm's law to that of its family with the best mean: ∫ (x − mean)/Var(x) dx."""
    settings, mean = experiment.settings, experiment.means[arm]
    best, variance = max(experiment.means), experiment.deviations[arm] ** 2
    # Across a tiny gap any family is Gaussian, and the closed forms would cancel to noise.
    if settings.rewards == "gaussian" or gap < 1e-8 * min(mean, variance):
        return gap**2 / (2 * variance)
    dispersion_of = FAMILIES[settings.rewards].dispersion
    if dispersion_of is None:  # exponential
        return math.log1p(gap / mean) - gap / best
    if not experiment.deviations[experiment.means.index(best)]:
        return math.inf
    dispersion = dispersion_of(settings)
    first = -mean * math.log1p(gap / mean) if mean else 0.0
    if not dispersion:
        return first + gap
    return first + (mean + 1 / dispersion) * math.log1p(dispersion * gap / (1 + dispersion * mean))
