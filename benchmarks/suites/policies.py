"""Every other policy, against a plain numba loop."""

from collections.abc import Mapping
from typing import Any

from benchmarks import measure
from benchmarks.plain.loop import simulator
from benchmarks.report import Report
from tsdiff.model import Model

_FAMILIES = ("binomial", "poisson", "exponential", "geometric", "negative-binomial", "categorical")
_INDICES = ("ucb1", "ucb-v", "moss", "kl-ucb")
CASES = {
    **{f"conjugate, {name}": {"policy": "conjugate", "rewards": name} for name in _FAMILIES},
    "normal-inverse-gamma": {"policy": "normal-inverse-gamma"},
    "mixture": {"policy": "mixture", "mixture_means": (-1, 2)},
    "general, Cauchy prior": {"policy": "general"},
    "bootstrap, bernoulli": {"policy": "bootstrap", "rewards": "bernoulli"},
    "bootstrap, gaussian": {"policy": "bootstrap"},
    **{f"{name}, bernoulli": {"policy": name, "rewards": "bernoulli"} for name in _INDICES},
    "uniform": {"policy": "uniform"},
}


def against_plain_loops(title: str, cases: Mapping[str, dict[str, Any]], quick: bool) -> Report:
    rounds, ours, theirs = (64, 1024, 1024) if quick else (1024, 2**16, 2**12)
    report = Report.race(title, ("plain loop",))
    for name, settings in cases.items():
        model = Model(gamma=1 / rounds, delta=2, **settings)
        # Resampling continuous rewards takes time in proportion to the pulls.
        resamples = model.policy == "bootstrap" and model.rewards == "gaussian"
        fewer = 16 if resamples and not quick else 1
        report.add_race(
            name,
            measure.sampler(model, ours // fewer, quick),
            [[measure.baseline(simulator(model), theirs // fewer, rounds, quick)]],
            target=1 if resamples or model.policy == "general" else 4,
        )
    return report


def run(quick: bool) -> Report:
    return against_plain_loops("Policies, 2 arms", CASES, quick)
