"""Results that are known exactly, or from programs written apart from tsdiff."""

import numpy as np
import pytest
from scipy import stats

from tests.samplers.laws import SIGMAS, assert_follows
from tests.samplers.plain import play_on_lanes
from tsdiff import Model
from tsdiff.model import Experiment

BETA = Model(means=[0.5, 0.3], horizon=60, rewards="bernoulli", policy="conjugate")
UCB1 = BETA.replace(means=np.arange(8, 0, -1) / 10, horizon=1000, policy="ucb1")


def final_pulls(model, replicates):
    return play_on_lanes(model, replicates)[0][-1]


@pytest.mark.parametrize(
    ("alpha", "mean", "deviation"), [(1, 3.09646290, 2.18131847), (0.5, 3.64281578, 1.73394998)]
)
def test_beta_bernoulli_has_the_regret_of_its_markov_chain(alpha, mean, deviation):
    regret = 0.2 * final_pulls(BETA.replace(alpha=alpha), 500_000)[:, 1]
    for values, truth in ((regret, mean), ((regret - mean) ** 2, deviation**2)):
        assert abs(values.mean() - truth) < SIGMAS * stats.sem(values)


def test_ucb1_has_the_regret_that_smpybandits_finds():
    regret = final_pulls(UCB1, 10_000) @ Experiment(UCB1).gaps
    assert abs(regret.mean() - 121.87) < 3 * np.hypot(0.39, stats.sem(regret))


@pytest.mark.parametrize("alpha", [0.25, 1, 3])
def test_two_arms_that_always_pay_are_a_polya_urn(alpha):
    pulls = final_pulls(BETA.replace(means=[1, 1], alpha=alpha), 200_000)
    assert_follows(pulls[:, 0], stats.betabinom(60, 1 / alpha, 1 / alpha))


def test_uniform_allocation_is_multinomial():
    for pulls in final_pulls(BETA.replace(means=[0, 0.5, 1], policy="uniform"), 100_000).T:
        assert_follows(pulls, stats.binom(60, 1 / 3))


def test_kl_ucb_tries_an_arm_that_never_pays_once_beside_one_that_always_does():
    pulls = final_pulls(BETA.replace(means=[0, 1], horizon=10**5, policy="kl-ucb"), 32)
    assert (pulls == [1, 10**5 - 1]).all()


@pytest.mark.parametrize("policy", ["conjugate", "gaussian", "ucb1", "ucb-v", "moss", "kl-ucb"])
@pytest.mark.parametrize("mean", [0, 1])
def test_equal_arms_at_the_end_of_their_range_get_equal_shares(policy, mean):
    pulls, sums = play_on_lanes(BETA.replace(means=[mean] * 2, horizon=7, policy=policy), 20_000)
    lead = pulls[-1, :, 0] - pulls[-1, :, 1]
    assert abs(lead.mean()) < SIGMAS * stats.sem(lead)
    assert not sums.any()
