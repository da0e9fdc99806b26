"""Each policy against its plain implementation."""

import pytest

from tests.samplers.laws import SIGMAS
from tests.samplers.marks import slow
from tests.samplers.plain import assert_matches_plain, distance_from_plain
from tsdiff import Model


def fixed(policy, rewards, means, horizon=40, **settings):
    return Model(policy=policy, rewards=rewards, means=means, horizon=horizon, **settings)


PRIORS = {"prior_a": [1, 4, 2], "prior_b": [3, 1, 1.5], "alpha": 0.6}
THIN_PRIORS = {"prior_a": [0.2, 0.5, 3], "prior_b": [0.3, 2, 0.4], "alpha": 1.5}
GAUSSIAN = Model(gamma=1 / 40, delta=3, alpha=0.7, sigma=[1.5, 0.5], assumed_sigma=[0.8, 1.2])
BETA = fixed("conjugate", "bernoulli", [0.3, 0.8, 0.55], **PRIORS)
UCB1 = fixed("ucb1", "bernoulli", [0.3, 0.8, 0.55])


@pytest.mark.parametrize(
    "model",
    [
        GAUSSIAN.replace(prior_precision=[0.2, 3], prior_offset=[-2, 1], offset=1, center=5),
        GAUSSIAN.replace(prior_precision=0),
        GAUSSIAN.replace(prior_variance=[0.1, 4], prior_mean=[-0.5, 1]),
        fixed("conjugate", "gaussian", [0, 0.5, 1], sigma=[1, 2, 0.5], prior_mean=[1, 0, -1]),
        BETA,
        fixed("conjugate", "binomial", [2, 2.6, 3], trials=4, **PRIORS),
        fixed("conjugate", "geometric", [1, 2.6, 2], **PRIORS),
        fixed("conjugate", "negative-binomial", [1, 2.6, 2], successes=2.5, **PRIORS),
        fixed("conjugate", "poisson", [1, 2.6, 2], **PRIORS),
        fixed("conjugate", "exponential", [1, 2.6, 2], **PRIORS),
        *slow(
            BETA.replace(**THIN_PRIORS),
            fixed("conjugate", "poisson", [0.1, 0.6, 0.3], **THIN_PRIORS),
            fixed("conjugate", "exponential", [1, 2.6, 2], **THIN_PRIORS),
        ),
    ],
    ids=repr,
)
def test_thompson_sampling(model):
    assert_matches_plain(model)


@pytest.mark.parametrize(
    "model",
    [
        UCB1,
        UCB1.replace(means=[0, 1, 1]),
        UCB1.replace(initial_pulls=5),
        UCB1.replace(batch_size=6),
        UCB1.replace(batch_size=6, batch_mode="resample"),
        UCB1.replace(policy="moss"),
        UCB1.replace(policy="ucb-v", horizon=100),
        UCB1.replace(policy="uniform"),
        *slow(
            fixed("ucb1", "gaussian", [1e6, 1e6 - 0.01], sigma=0.01),
            fixed("kl-ucb", "gaussian", [0, 0.5, 1], sigma=[1, 2, 0.5]),
            fixed("moss", "rademacher", [0.5, 0.3, 0.1], sigma=0.3),
            fixed("ucb1", "rademacher", [0.5, 0.3, 0.1], sigma=0.3),
            fixed("ucb-v", "uniform", [0.5, 0.6], horizon=100, sigma=[0.28, 0.05]),
        ),
    ],
    ids=repr,
)
def test_baselines(model):
    assert_matches_plain(model)


@pytest.mark.parametrize(
    "model",
    [
        fixed("kl-ucb", "bernoulli", [0.3, 0.9, 0.55]),
        *slow(
            fixed("kl-ucb", "bernoulli", [1, 0.9, 1]),
            fixed("kl-ucb", "binomial", [2, 2.6, 3], trials=4),
            fixed("kl-ucb", "poisson", [1, 2.6, 2]),
            fixed("kl-ucb", "geometric", [1, 2.6, 2]),
            fixed("kl-ucb", "negative-binomial", [1, 2.6, 2], successes=2.5),
            fixed("kl-ucb", "exponential", [1, 2.6, 2]),
            fixed("kl-ucb", "uniform", [0.3, 0.5], sigma=0.15),
        ),
    ],
    ids=repr,
)
def test_kl_ucb(model):
    assert_matches_plain(model, replicates=2048)


BATCHINGS = [{"batch_size": 7}, {"batches": 3}, {"batch_exponent": 0.6}, {"batch_schedule": [1, 5]}]
SCHEDULES = [
    {"warm_start": 0.3},
    {"initial_pulls": 4},
    {"warm_start": 0.2, "initial_pulls": 2, "batch_size": 6},
    *(batching | {"batch_mode": mode} for batching in BATCHINGS for mode in ("commit", "resample")),
]


@pytest.mark.parametrize("model", [GAUSSIAN, BETA], ids=["gaussian", "beta"])
@pytest.mark.parametrize("schedule", SCHEDULES, ids=repr)
def test_warm_starts_initial_pulls_and_batches(model, schedule):
    assert_matches_plain(model.replace(**schedule))


def test_a_warm_start_with_unequal_shares():
    assert_matches_plain(BETA.replace(warm_start=0.5, warm_shares=[0.5, 0.125, 0.375]))


@pytest.mark.parametrize(
    ("model", "slip"),
    [
        (GAUSSIAN, {"alpha": 1}),
        (BETA, {"prior_b": [3, 2, 1.5]}),
        (BETA.replace(batch_size=7), {"batch_mode": "resample"}),
        (UCB1.replace(initial_pulls=5), {"initial_pulls": 4}),
    ],
    ids=repr,
)
def test_the_comparison_notices_a_slip(model, slip):
    assert distance_from_plain(model, plain_model=model.replace(**slip)) > SIGMAS
