"""The bootstrap, Dirichlet, normal-inverse-gamma, mixture and general samplers, played in full."""

import numpy as np
import pytest

from tests.samplers.laws import SIGMAS
from tests.samplers.plain import assert_matches_plain, distance_from_plain, play_on_lanes
from tests.samplers.plain_learners import parts_for
from tests.samplers.test_policies import fixed, slow
from tsdiff.kernels.lanes import WIDTH
from tsdiff.kernels.policies import policy_of
from tsdiff.kernels.rewards import rewards_of
from tsdiff.model import Experiment
from tsdiff.simulation.engines.sampler import Sampler

COUNTING = fixed("bootstrap", "bernoulli", [0.3, 0.8, 0.55], 24)
KEEPING = fixed("bootstrap", "gaussian", [0, 0.5, 1], 24, sigma=[2, 1, 0.5])
DIRICHLET = fixed(
    "conjugate",
    "categorical",
    [1, 2.2, 1.7],
    24,
    categories=[3, 1, 2, 1],
    prior_a=[0.2, 1, 3],
    alpha=0.6,
)
INVERSE_GAMMA = KEEPING.replace(
    policy="normal-inverse-gamma",
    alpha=0.6,
    prior_mean=[2, 0, -1],
    prior_count=[0.3, 1, 2],
    prior_a=[0.3, 1, 4],
    prior_b=[2, 0.2, 1],
)
MIXTURE = KEEPING.replace(
    policy="mixture",
    alpha=0.6,
    assumed_sigma=[1, 0.5, 1.5],
    mixture_means=[-1, 0.5, 3],
    mixture_variances=[1, 0.05, 0.5],
    mixture_weights=[2, 3, 1],
)
GENERAL = KEEPING.replace(
    policy="general",
    alpha=0.6,
    assumed_sigma=[1, 0.8, 1.5],
    prior="laplace",
    prior_mean=[2, 0, -1],
    prior_scale=[0.4, 1, 0.7],
)
TABLE = {"prior": "tabulated", "prior_points": [0.1, 0.5, 2], "prior_density": [3, 0.2, 1]}
# Means of different arms are often equal, though float32 holds none of these values.
TYING = fixed("bootstrap", "sample", [0.3, 0.4, 0.5], 16, outcomes=[0, 0.1, 0.1, 0.3, 0.7])


def batched(model):
    return [
        model.replace(batch_size=5),
        model.replace(batch_size=5, batch_mode="resample", initial_pulls=2),
    ]


@pytest.mark.parametrize(
    "model",
    [
        *(COUNTING, *batched(COUNTING), COUNTING.replace(means=[0, 1, 1])),
        *(KEEPING, *batched(KEEPING), KEEPING.replace(warm_start=0.3)),
        *(DIRICHLET, INVERSE_GAMMA, MIXTURE),
        *slow(
            *batched(DIRICHLET),
            *batched(INVERSE_GAMMA),
            *batched(MIXTURE),
            GENERAL,
            *batched(GENERAL),
            fixed("general", "bernoulli", [0.3, 0.8, 0.55], 24, **TABLE),
            fixed("general", "exponential", [1, 2], 24, prior="normal", prior_mean=4, alpha=0.7),
            fixed("bootstrap", "rademacher", [0.5, 0.3, 0.1], 24, sigma=[0.3, 0.1, 0.6]),
            fixed("bootstrap", "poisson", [1, 2.6, 2], 24),
            fixed("bootstrap", "binomial", [0.9, 1.2], 24, trials=2, initial_pulls=12),
            DIRICHLET.replace(policy="bootstrap", prior_a=1, alpha=1, initial_pulls=16),
            TYING,
            TYING.replace(initial_pulls=20),
        ),
    ],
    ids=repr,
)
def test_against_the_plain_version(model):
    assert_matches_plain(model, 4096, **parts_for(model))


@pytest.mark.parametrize(
    ("model", "slip"),
    [
        (KEEPING.replace(batch_size=5, batch_mode="resample"), {"batch_size": 1}),
        (DIRICHLET, {"alpha": 1}),
        (INVERSE_GAMMA, {"prior_count": 1}),
        (MIXTURE, {"mixture_weights": [1, 1, 1]}),
    ],
    ids=repr,
)
def test_the_comparison_sees_a_slip(model, slip):
    assert distance_from_plain(model, 4096, model.replace(**slip), **parts_for(model)) > SIGMAS


@pytest.mark.parametrize(
    "model", [COUNTING, KEEPING, DIRICHLET, INVERSE_GAMMA, MIXTURE, *slow(GENERAL)], ids=repr
)
def test_a_replicate_does_not_depend_on_those_before_it(model):
    sampler = Sampler(model, (1.0,), seed=1)
    later = next(sampler.run(256, 256 + WIDTH)).centred_sum.copy()
    together = np.concatenate([paths.centred_sum.copy() for paths in sampler.run(0, 512)], axis=-1)
    assert np.array_equal(later, together[..., 256 : 256 + WIDTH])


def test_the_bootstrap_first_pulls_each_arm_in_any_order():
    pulls, _ = play_on_lanes(KEEPING.replace(horizon=3), 4096)
    assert np.all(pulls[-1] == 1)
    assert np.all(abs(pulls[1].mean(axis=0) - 1 / 3) < SIGMAS * np.sqrt(2 / 9 / 4096))


def test_the_bootstrap_counts_rewards_where_keeping_them_would_cost_more():
    def counts(model):
        experiment = Experiment(model)
        return policy_of(experiment, rewards_of(experiment)).own_fields > 0

    assert not counts(TYING)
    assert counts(TYING.replace(initial_pulls=20))
    assert counts(TYING.replace(horizon=10**9))
    with pytest.raises(ValueError, match="shorten the experiment"):
        TYING.replace(horizon=10**9, outcomes=list(range(257)))
