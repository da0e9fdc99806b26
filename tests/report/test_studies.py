"""A small version of each study, from its spec to its figure."""

import tomllib

import numpy as np
import pytest

from docs.draw_studies import DOCS, FIGURES
from tests.clusters.clients import connect
from tests.pipeline.sweeps import run_on
from tsdiff import Spec, load
from tsdiff.pipeline.studies import studies
from tsdiff.report.labels import in_front

STUDIES = studies()


def small(name, every_kernel):
    """The ends of each axis, on short experiments. Each policy and family costs a compilation."""
    full = Spec.read(STUDIES[name])
    spec = tomllib.loads(STUDIES[name].read_text(encoding="utf-8"))
    spec |= {"replicates": 512, "limit_replicates": 512, "checkpoints": 4}
    if "horizon" in spec.get("model", {}):
        spec["model"]["horizon"] = min(spec["model"]["horizon"], 785)
    for axis, values in full.grid.items():
        if axis in ("policy", "rewards"):
            kept = values if every_kernel else values[: 2 if "ucb1" in values else 1]
        else:
            kept = sorted(values)[-2:] if axis == "gamma" else [values[0], values[-1]]
        spec["grid"][axis] = list(kept)
    if "trials" in spec.get("model", {}) and not every_kernel:
        del spec["model"]["trials"]
    return spec if every_kernel else spec | {"exact": False, "coupled": False}


def rises(values, axis):
    return bool((values.diff(axis) > 0).all())


# What each study finds that shows even at this size. `end` is the dataset at the end.
FINDINGS = {
    "convergence": lambda end: rises(end.regret_mean, "delta"),
    "sde-vs-ode": lambda end: (
        abs(end.ode_regret_mean - end.regret_mean) < 4 * np.hypot(end.ode_regret_se, end.regret_se)
    ).all(),
    "dependent-rewards": lambda end: rises(end.regret_std.sel(feedback="stack"), "correlation"),
    "warm-start": lambda end: rises(end.regret_mean, "warm_start"),
    "shared-limit": lambda end: np.ptp(end.limit_regret_mean.values) == 0,
    "misspecified-variance": lambda end: rises(-end.regret_std, "assumed_sigma"),
    "batching": lambda end: rises(end.regret_mean.sel(batch_mode="resample"), "batch_exponent"),
    "alpha-bernoulli": lambda end: rises(-end.regret_mean, "alpha"),
    "alpha-vs-ucb": lambda end: (
        end.regret_mean.sel(policy="conjugate", alpha=1) < end.regret_mean.sel(policy="ucb1")
    ).all(),
    "random-instances": lambda end: rises(-end.regret_mean.sel(policy="conjugate"), "alpha"),
    "alpha-categorical": lambda end: rises(-end.regret_mean, "alpha"),
    "regret-bounds": lambda end: (end.bound_4_1 > end.regret_mean).all(),
    "limit-landscape": lambda end: rises(end.regret_mean.sel(prior_precision=1), "delta"),
    "worst-case": lambda end: rises(end.regret_std, "alpha"),
    "inference": lambda end: rises(end.wald_rejection.sel(alpha=2).isel(means=0), "batches"),
}


@pytest.fixture(scope="module")
def client():
    with connect(workers=1) as client:
        yield client


@pytest.mark.parametrize("every_kernel", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", STUDIES)
def test_a_small_version_runs_and_is_drawn(client, tmp_path, name, every_kernel):
    run_on(client, small(name, every_kernel), tmp_path / "small.zarr").check()
    data = load(tmp_path / "small.zarr")
    assert FINDINGS[name](in_front(data).sel(time=1))
    assert FIGURES[name](data).axes[0].has_data()


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_asks_a_question_and_has_a_page(name):
    assert STUDIES[name].read_text(encoding="utf-8").partition("\n")[0].endswith("?")
    assert f"(figures/{name}.png)" in (DOCS / "studies.md").read_text(encoding="utf-8")
