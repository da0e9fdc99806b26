import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsdiff import Model
from tsdiff.model import Experiment, NoLimit, limit_of


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"gamma": 2}, "gamma"),
        ({"gamma": float("nan")}, "finite"),
        ({"alpha": "1"}, "alpha"),
        ({"alpha": True}, "alpha"),
        ({"gama": 0.1}, "gama"),
        ({"gamma": 1e-10}, "raise gamma"),
        ({"sigma": [1, 2, 3]}, "3 values for 2 arms"),
        ({"prior_precision": 1, "prior_variance": 1}, "contradict"),
        ({"batches": 4, "batch_size": 4}, "contradict"),
        ({"means": [0, 1], "horizon": 9, "gamma": 0.1}, "contradict"),
        ({"means": [0, 1]}, "horizon"),
        ({"policy": "ucb1", "alpha": 0.5}, "alpha has no effect"),
        ({"warm_start": 2}, "outlasts"),
        ({"warm_start": 0.1, "warm_shares": [0.5, 0.9]}, "sum to 1"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Model(**settings)


def test_numpy_values_make_the_same_model():
    assert Model(gamma=np.float64(0.25), gaps=np.arange(3)) == Model(gamma=0.25, gaps=[0, 1, 2])


@given(st.integers(1, 10**9))
def test_one_over_gamma_rounds_are_all_played(rounds):
    assert Experiment(Model(gamma=1 / rounds)).rounds == rounds


@given(st.lists(st.integers(1, 9), min_size=2, max_size=5), st.integers(5, 200))
def test_the_warm_rotation_is_the_stated_one(weights, rounds):
    shares = [weight / sum(weights) for weight in weights]
    gaps = [0] * len(shares)
    model = Model(gamma=1 / 256, gaps=gaps, warm_start=rounds / 256, warm_shares=shares)
    pulls = np.zeros(len(shares))
    for _ in range(rounds):
        pulls[np.argmin(pulls / np.array(limit_of(model).warm_shares))] += 1
    assert Experiment(model).warm_pulls == tuple(pulls)


@pytest.mark.parametrize(
    ("settings", "sigma", "spread", "weight"),
    [
        ({"alpha": 0.25, "assumed_sigma": 3, "prior_precision": 2}, 1, 6, 72),
        ({"prior_variance": 4, "sigma": 2}, 2, 1, 0),
        ({"policy": "conjugate", "rewards": "bernoulli", "center": 0.2}, 0.4, 0.4, 0),
        ({"policy": "conjugate", "rewards": "poisson", "center": 4, "alpha": 4}, 2, 1, 0),
        ({"policy": "bootstrap", "sigma": 3, "warm_start": 0.1}, 3, 3, 0),
        ({"rewards": "ar1", "correlation": 0.6}, 2, 1, 1),
    ],
)
def test_each_sampler_has_its_own_limit(settings, sigma, spread, weight):
    limit = limit_of(Model(**settings))
    found = limit.sigma[0], limit.spread[0], limit.prior_weight[0]
    assert found == pytest.approx((sigma, spread, weight))


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "ucb1"},
        {"policy": "bootstrap"},
        {"rewards": "ar1", "feedback": "table"},
        {"means": [0, 1], "horizon": 10},
    ],
)
def test_no_limit_is_made_up(settings):
    assert isinstance(limit_of(Model(**settings)), NoLimit)
