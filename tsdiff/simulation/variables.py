"""Every variable of a summary, declared once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsdiff.simulation.options import Options

PROBABILITIES = (0.001, 0.01, 0.025, *(k / 20 for k in range(1, 20)), 0.975, 0.99, 0.999)

# How `limit_note` starts where there is none.
NO_LIMIT = "no limit: "

# A cell's values by name. What does not apply is left out.
Summary = dict[str, Any]


class Variable(NamedTuple):
    """`dims` follow the grid's. A shared variable is the same for every γ of a ladder."""

    dims: tuple[str, ...]
    long_name: str
    dtype: type = np.float64
    shared: bool = False


def _with_error(name: str, dims: tuple[str, ...], long_name: str) -> dict[str, Variable]:
    return {name: Variable(dims, long_name), f"{name}_se": Variable(dims, f"error of {long_name}")}


def _moments(name: str, dims: tuple[str, ...], what: str) -> dict[str, Variable]:
    return {
        f"{name}_mean": Variable(dims, f"mean {what}"),
        f"{name}_se": Variable(dims, f"error of mean {what}"),
        f"{name}_std": Variable(dims, f"standard deviation of {what}"),
    }


def _distances(prefix: str, what: str) -> dict[str, Variable]:
    return {
        f"{prefix}{name}{suffix}": Variable((), f"{lead}{title} distance to the limit, {what}")
        for name, title in (("wasserstein", "Wasserstein"), ("ks", "Kolmogorov–Smirnov"))
        for suffix, lead in (("", ""), ("_floor", "noise floor of the "))
    }


_TIME, _TIME_ARM = ("time",), ("time", "arm")

# What both a sampler and its limit have.
FIGURES = {
    **_moments("regret", _TIME, "regret"),
    "regret_quantile": Variable(("time", "probability"), "quantile of regret"),
    **_moments("occupation", _TIME_ARM, "occupation"),
    **_moments("reward", _TIME_ARM, "centred reward"),
    **_with_error("sample_mean_bias", ("arm",), "bias of the sample mean"),
    **_with_error("coverage", ("arm",), "coverage of the 95% interval"),
    **_with_error("wrong_arm", (), "chance of ending on a wrong arm"),
    **_with_error("wald_rejection", (), "rejection rate of the 5% Wald test"),
    **_with_error("wald_critical", (), "95% quantile of the Wald statistic |Z|"),
}
PROCESSES = {
    "selection_mean": Variable(_TIME_ARM, "mean of the selection martingale M"),
    "selection_std": Variable(_TIME_ARM, "standard deviation of the selection martingale M"),
    "innovation_mean": Variable(_TIME_ARM, "mean of the innovation B"),
    "innovation_std": Variable(_TIME_ARM, "standard deviation of the innovation B"),
}
OF_SAMPLER = {
    "round": Variable(_TIME, "rounds played"),
    **FIGURES,
    "replicates": Variable((), "replicates simulated"),
    "regret_method": Variable((), "source of the sampler's regret", str),
}
COMPARISONS = {
    **_with_error("bias", (), "mean regret less the limit's"),
    "bias_shared_se": Variable((), "part of bias_se that every γ shares through the limit"),
    "bias_method": Variable((), "source of the bias", str),
    **_with_error("bias_path", _TIME, "mean regret less the limit's, over time"),
    **_distances("", "of regret"),
    **_distances("occupation_", "of occupation, largest over arms"),
    **_with_error("regret_tail", ("probability",), "chance of exceeding the limit's quantile"),
}
OF_LIMIT = {
    **{
        f"limit_{name}": Variable(figure.dims, f"limit: {figure.long_name}", shared=True)
        for name, figure in FIGURES.items()
    },
    "limit_method": Variable((), "source of the limit's regret", str, shared=True),
    "limit_settling_time": Variable((), "time in which data first move a posterior", shared=True),
}
OF_ODE = {
    **{
        f"ode_{name}": Variable(figure.dims, f"stochastic ODE: {figure.long_name}", shared=True)
        for name, figure in FIGURES.items()
        if name.startswith("regret_")
    },
    "ode_ks": Variable((), "Kolmogorov–Smirnov distance of the ODE to the limit", shared=True),
    "ode_ks_floor": Variable((), "noise floor of ode_ks", shared=True),
}
VARIABLES = {
    **OF_SAMPLER,
    **PROCESSES,
    **COMPARISONS,
    "target_met": Variable((), "1 if the error is within target_se, else 0"),
    **OF_LIMIT,
    **OF_ODE,
    "limit_check": Variable((), "SDE less lattice, in standard errors", shared=True),
    "limit_note": Variable((), "what to know about the limit", str, shared=True),
}

# Here `time` holds only the end, unless whole paths are kept.
SAMPLES = {
    "regret": Variable(("replicate", "time"), "regret of one replicate"),
    "occupation": Variable(("replicate", "time", "arm"), "occupation U of one replicate"),
    "noise": Variable(("replicate", "time", "arm"), "noise S of one replicate"),
}

COORDINATE_NAMES = {
    "time": "fraction of the experiment",
    "arm": "arm",
    "probability": "probability",
    "replicate": "replicate",
}


def coordinates(options: Options, arms: int) -> dict[str, NDArray[Any]]:
    """The labels of the dimensions of VARIABLES."""
    return {
        "time": np.array(options.checkpoints),
        "arm": np.arange(arms),
        "probability": np.array(PROBABILITIES),
    }


def sample_coordinates(options: Options, arms: int) -> dict[str, NDArray[Any]]:
    """The labels of the dimensions of SAMPLES. With target_se a cell may have fewer replicates."""
    return {
        "replicate": np.arange(min(options.keep_samples, options.replicates)),
        "time": np.array(options.checkpoints if options.keep_paths else (1.0,)),
        "arm": np.arange(arms),
    }
