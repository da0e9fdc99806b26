import pytest

from tsdiff import Model


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rewards": "bernoulli", "means": [0.5, 1.001]}, r"arm 1 is 1.001, outside \[0, 1\]"),
        ({"rewards": "binomial", "means": [3.5, 1], "trials": 3}, r"arm 0 is 3.5, outside \[0, 3"),
        ({"rewards": "categorical", "means": [1, 2.5]}, r"arm 1 is 2.5, outside \[0, 2\]"),
        ({"rewards": "poisson", "means": [1, -0.1]}, "arm 1 is -0.1, outside"),
        ({"rewards": "geometric", "means": [1, 1e5]}, "arm 1 is 100000, outside"),
        ({"rewards": "exponential", "means": [0, 1]}, "arm 0 is 0, outside"),
        ({"rewards": "negative-binomial", "means": [1, 1e4], "successes": 1e-3}, "more successes"),
        ({"rewards": "geometric", "means": [1e4] * 100}, "fewer arms"),
        ({"rewards": "sample"}, "needs outcomes"),
        ({"rewards": "sample", "outcomes": [2, 2]}, "not all equal"),
        ({"rewards": "student-t", "degrees_of_freedom": 2}, "greater than 2"),
        ({"rewards": "ar1", "correlation": 1}, "correlation"),
        ({"rewards": "poisson", "sigma": 2}, "sigma has no effect"),
        ({"rewards": "uniform", "policy": "conjugate"}, "no conjugate prior"),
        ({"rewards": "poisson", "policy": "ucb-v"}, r"needs rewards in \[0, 1\]"),
        ({"rewards": "uniform", "sigma": 0.25, "policy": "ucb-v"}, r"needs rewards in \[0, 1\]"),
        ({"rewards": "student-t", "policy": "kl-ucb"}, "needs an exponential family"),
    ],
    ids=repr,
)
def test_a_model_that_cannot_run_is_refused_with_its_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Model(**{"means": [0.5, 0.4], "horizon": 10} | settings)


def test_a_small_gap_that_leaves_the_range_is_refused_at_that_gamma_only():
    assert Model(rewards="bernoulli", delta=2, gamma=1 / 16).gamma == 1 / 16
    with pytest.raises(ValueError, match=r"arm 1 is -0.5, outside .* lower gamma"):
        Model(rewards="bernoulli", delta=2, gamma=1 / 4)
