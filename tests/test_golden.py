"""Stored results are merged with new ones only within one kernel revision, so these must not move.

If they have to, raise `tsdiff.kernels.REVISION` and run `python -m tests.test_golden`.
"""

import json
from pathlib import Path

import pytest

from tests.simulation.cells import summary_of
from tsdiff import Model, simulate, simulate_limit
from tsdiff.kernels import REVISION

GOLDEN = Path(__file__).with_name("golden.json")
BERNOULLI = {"rewards": "bernoulli"}
FAMILIES = "uniform student-t binomial poisson exponential geometric negative-binomial categorical"
QUICK = {
    "gaussian": {},
    "three arms, batched": {"gaps": [0, 1, 2], "batch_size": 3, "warm_start": 0.1},
    "rademacher": {"rewards": "rademacher"},
    "beta": {"policy": "conjugate", **BERNOULLI},
}
SLOW = {
    **{name: {"rewards": name} for name in (*FAMILIES.split(), "ar1", "markov")},
    **{name: {"policy": name, **BERNOULLI} for name in ("ucb1", "ucb-v", "moss", "kl-ucb")},
    **{name: {"policy": name} for name in ("normal-inverse-gamma", "general", "bootstrap")},
    "sample": {"rewards": "sample", "outcomes": [0, 1, 5]},
    "uniform allocation": {"policy": "uniform"},
    "mixture": {"policy": "mixture", "mixture_means": [-1, 1]},
    "counting bootstrap": {"policy": "bootstrap", **BERNOULLI},
    "gamma": {"policy": "conjugate", "rewards": "poisson"},
    "dirichlet": {"policy": "conjugate", "rewards": "categorical"},
}


def sampler(settings):
    return simulate(Model(gamma=2**-6, **settings), 300, seed=1).regret_std[-1]


def limit(form, **settings):
    return simulate_limit(Model(**settings), 300, seed=1, form=form).regret_std[-1]


CASES = {
    name: lambda settings=settings: sampler(settings) for name, settings in (QUICK | SLOW).items()
}
CASES |= {
    "sde": lambda: limit("sde"),
    "sde, three arms": lambda: limit("sde", gaps=[0, 1, 2]),
    "ode": lambda: limit("ode"),
    "coupled": lambda: summary_of({"gamma": 0.25}, replicates=300, exact=False)["bias_se"],
    "lattice": lambda: summary_of({"delta": 2}, replicates=300)["limit_regret_mean"][-1],
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in CASES]
)
def test_values_have_not_moved(name):
    golden = json.loads(GOLDEN.read_text(encoding="utf-8"))
    assert golden["revision"] == REVISION
    # Other kinds of CPU may round differently.
    assert float(CASES[name]()) == pytest.approx(golden[name], rel=1e-6)


if __name__ == "__main__":
    values = {"revision": REVISION} | {name: float(case()) for name, case in CASES.items()}
    GOLDEN.write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")
