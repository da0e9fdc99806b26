"""A sample that saw nothing must not claim to know, and a mean that has no error is withheld."""

import numpy as np
import pytest

from tests.simulation.cells import summary_of
from tsdiff import Model, simulate, simulate_limit, solve

# The prior all but rules out the worse arm, which about one replicate in 10⁷ pulls.
SHUNNED = {"gamma": 1 / 16, "delta": 2, "prior_offset": [0, -8]}


def test_a_pull_that_was_never_seen_stays_within_the_error():
    model = Model(**SHUNNED, rewards="rademacher")
    found, exact = simulate(model, 1000), solve(model)
    assert not found.regret_mean.any()
    assert ((exact.regret_mean > 0) & (exact.regret_mean < found.regret_se)).all()
    assert (exact.occupation_mean.sel(arm=1) < found.occupation_se.sel(arm=1)).all()
    assert found.wrong_arm == found.wald_rejection == found.coverage[1] == 0
    assert found.wrong_arm_se == found.wald_rejection_se == found.coverage_se[1] == 2 / 1000


@pytest.mark.parametrize("coupled", [True, False])
def test_it_is_not_taken_for_a_bias(coupled):
    found = summary_of(SHUNNED, replicates=2000, exact=False, coupled=coupled)
    assert found["limit_regret_mean"][-1] > 0
    assert abs(found["bias"]) < found["bias_se"]


def test_forced_pulls_have_no_error():
    found = simulate(Model(gamma=1 / 16, warm_start=0.5), 100, checkpoints=4)
    assert (found.regret_se > 0).values.tolist() == [False, False, True, True]


def test_a_tail_that_was_never_reached_has_an_error():
    settings = {"gamma": 1 / 16, "delta": 2}
    found = summary_of(settings, {"delta": 30}, replicates=500, exact=False, coupled=False)
    assert found["regret_tail"][-1] == 0
    assert found["regret_tail_se"][-1] == pytest.approx(2 / 500)


@pytest.mark.parametrize(
    ("settings", "withheld"),
    [
        ({"prior_precision": 0, "alpha": 4}, [True, True]),
        ({"prior_precision": 0, "sigma": [1, 2]}, [False, True]),
        ({"prior_precision": 0, "alpha": 4, "warm_start": 0.1}, [False, False]),
        ({"alpha": 4}, [False, False]),
    ],
)
def test_a_starved_arm_of_the_limit_has_no_sample_mean_bias(settings, withheld):
    found = simulate_limit(Model(**settings), 64, checkpoints=1)
    assert np.isnan(found.sample_mean_bias).values.tolist() == withheld
    assert np.isnan(found.sample_mean_bias_se).values.tolist() == withheld
