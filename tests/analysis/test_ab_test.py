import pytest
from hypothesis import given
from hypothesis import strategies as st

import tsdiff
from tsdiff import ABTest, InputError
from tsdiff.model import Experiment, limit_of


@given(st.floats(1e-4, 0.5), st.floats(-0.9, 0.9), st.integers(1, 10**9))
def test_the_model_is_the_experiment(base_rate, lift, users):
    test = ABTest(base_rate=base_rate, lift=lift, users=users)
    experiment = Experiment(test.model())
    assert experiment.rounds == users
    assert experiment.means == pytest.approx((base_rate, base_rate * (1 + lift)))
    limit = limit_of(test.model())
    assert max(limit.gaps) == test.delta
    assert limit.sigma == pytest.approx((test.sigma, test.sigma))


def test_conversions_lost_are_the_regret_of_the_unscaled_experiment():
    # An independent lattice gives these figures for means 0.5 and 0.3 over 60 rounds.
    test = ABTest(base_rate=0.3, lift=2 / 3, users=60)
    result = tsdiff.solve(test.model())
    lost = test.conversions_lost(result)
    assert (lost.lost_mean, lost.lost_std) == pytest.approx((3.09646290, 2.18131847), abs=1e-6)
    assert test.conversions_lost(result.regret_mean[-1].item()) == pytest.approx(3.09646290)


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"lift": 30}, "relative"), ({"base_rate": 4}, "less than 1"), ({"users": 0}, "users")],
)
def test_impossible_experiments_are_refused(changes, words):
    with pytest.raises(ValueError, match=words):
        ABTest(**{"base_rate": 0.04, "lift": 0.1, "users": 1000} | changes)


def test_settings_may_change_the_sampler_but_not_the_experiment():
    test = ABTest(base_rate=0.04, lift=0.1, users=1000)
    assert test.model(policy="ucb1").policy == "ucb1"
    with pytest.raises(InputError, match="delta follows"):
        test.model(delta=1)


def test_a_result_for_another_experiment_is_refused():
    test = ABTest(base_rate=0.5, lift=-0.4, users=60)
    unscaled = tsdiff.Model(means=[0.5, 0.3], horizon=60, rewards="bernoulli", policy="conjugate")
    with pytest.raises(ValueError, match="not a result for this test"):
        test.conversions_lost(tsdiff.solve(unscaled))
