import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.kernels.probes import sampler_of
from tests.samplers.laws import SIGMAS, assert_follows, assert_frequencies, law_of
from tsdiff import Model
from tsdiff.kernels.lanes import ints, lane_numbers
from tsdiff.kernels.rewards import draw, rewards_of
from tsdiff.kernels.rewards.alias import alias_table
from tsdiff.model import Experiment

_by_lane = sampler_of(lambda stream, family: draw(family, stream, lane_numbers() & ints(1)))


def two_arms(model):
    """Half a million rewards of each arm, drawn side by side."""
    rewards = rewards_of(Experiment(model))
    x = _by_lane(rewards.family, draws=4096)
    return [rewards.pivot[arm] + rewards.scale[arm] * x[:, arm::2] for arm in range(2)]


def fixed(rewards, means, **settings):
    return Model(rewards=rewards, means=means, horizon=1, **settings)


COUNTS = [
    fixed("binomial", [0.4, 7.5]),
    fixed("binomial", [0.5, 0.999], trials=1),
    fixed("binomial", [5000, 9999.9], trials=10**4),
    fixed("poisson", [1e-4, 2.5]),
    fixed("poisson", [1e4, 30]),
    fixed("geometric", [0.01, 1e4]),
    fixed("negative-binomial", [3, 100], successes=2.5),
    fixed("negative-binomial", [0.5, 5], successes=1e-3),
    fixed("negative-binomial", [1, 1e4], successes=1e4),
]
OTHERS = [
    fixed("gaussian", [1e6, -2], sigma=[1e-3, 3]),
    fixed("uniform", [0.5, -1e6], sigma=[0.1, 1e6]),
    *(fixed("student-t", [0, 1], sigma=[1, 2], degrees_of_freedom=v) for v in (2.01, 5, 1e6)),
    fixed("exponential", [1e-6, 1e6]),
    fixed("bernoulli", [1e-4, 0.7]),
]


@pytest.mark.parametrize("model", OTHERS + COUNTS, ids=repr)
def test_rewards_follow_their_law_into_the_tails(model):
    sigmas = model.each_arm(model.sigma)
    for draws, mean, sigma in zip(two_arms(model), model.means, sigmas, strict=True):
        assert_follows(draws, law_of(model, mean, sigma))


def words_for_each_value(table):
    columns = len(table)
    kept, other = np.divmod(table.astype(np.int64), columns)
    return kept + np.bincount(other, 2**32 // columns - kept, columns)


@pytest.mark.parametrize("model", COUNTS, ids=repr)
def test_a_table_of_counts_has_scipys_cdf_to_the_last_bit_of_a_word(model):
    rewards = rewards_of(Experiment(model))
    for arm, table in enumerate(rewards.family.table):
        values = rewards.pivot[arm] + rewards.family.least[arm] + np.arange(len(table))
        cdf = words_for_each_value(table).cumsum() / 2**32
        assert abs(cdf - law_of(model, model.means[arm]).cdf(values)).max() < 2**-32


@given(st.lists(st.integers(0, 2**32) | st.integers(0, 16).map(lambda k: k << 28), max_size=15))
def test_an_alias_table_gives_each_value_exactly_its_share(cuts):
    shares = np.diff([0, *sorted(cuts), 2**32])
    assert words_for_each_value(alias_table(shares, 4))[: len(shares)].tolist() == shares.tolist()


@pytest.mark.parametrize(
    "model",
    [
        fixed("bernoulli", [0, 1]),
        fixed("binomial", [49, 0], trials=49),
        fixed("categorical", [0, 2]),
        *(fixed(name, [0, 0]) for name in ("poisson", "geometric", "negative-binomial")),
    ],
    ids=repr,
)
def test_a_mean_at_the_end_of_its_range_is_paid_every_time(model):
    assert [np.unique(draws).tolist() for draws in two_arms(model)] == [[m] for m in model.means]


def test_rademacher_rewards_are_the_mean_plus_or_minus_sigma():
    draws = two_arms(fixed("rademacher", [0, 1], sigma=[1, 0.25]))[1]
    assert_follows(draws, stats.rv_discrete(values=([0.75, 1.25], [0.5, 0.5])))
    assert np.unique(draws).tolist() == [0.75, 1.25]


def test_a_categorical_law_is_tilted_to_its_mean():
    # Tilting binomial coefficients gives a binomial law.
    model = fixed("categorical", [0.3, 3.999], categories=[1, 4, 6, 4, 1])
    for draws, mean in zip(two_arms(model), model.means, strict=True):
        assert_follows(draws, stats.binom(4, mean / 4))


def test_a_sample_is_moved_to_the_mean_and_keeps_its_spread():
    model = fixed("sample", [1, -2], outcomes=[1e9, 1e9, 1e9, 1e9 + 5, 1e9 + 45])
    for draws, mean in zip(two_arms(model), model.means, strict=True):
        values, counts = np.unique(draws, return_counts=True)
        assert values - mean == pytest.approx([-10, -5, 35])
        assert_frequencies(counts, draws.size, [0.6, 0.2, 0.2])


def test_successive_student_t_rewards_do_not_share_their_size():
    large = abs(two_arms(fixed("student-t", [0, 0]))[0]) > 1
    correlation = np.corrcoef(large[1:].ravel(), large[:-1].ravel())[0, 1]
    assert abs(correlation) < SIGMAS / np.sqrt(large.size)
