"""Those samplers approach their limits, and the bootstrap with no warm start does not."""

import numpy as np
import pytest
from scipy import stats

from tests.samplers.laws import SIGMAS
from tests.samplers.test_policies import slow
from tsdiff import Model
from tsdiff.model import Experiment
from tsdiff.model.limit import limit_of
from tsdiff.simulation.engines.limit import Limit
from tsdiff.simulation.engines.sampler import Sampler


def _regret(engine, gaps, replicates):
    regret = np.concatenate([gaps @ paths.occupation[-1] for paths in engine.run(0, replicates)])
    return regret.mean(), stats.sem(regret)


def regret_of(model, rounds, replicates):
    model = model.replace(gamma=1 / rounds)
    return _regret(Sampler(model, (1.0,), seed=1), Experiment(model).gaps, replicates)


def limit_regret(model, replicates):
    diffusion = limit_of(model)
    return _regret(Limit(diffusion, (1.0,), seed=1), diffusion.gaps, replicates)


def errors_apart(first, second):
    return abs(first[0] - second[0]) / np.hypot(first[1], second[1])


WARM_BOOTSTRAP = Model(delta=3, policy="bootstrap", sigma=[1, 2], warm_start=0.2)


@pytest.mark.parametrize(
    ("rewards", "rounds"),
    [pytest.param("gaussian", 1000, marks=pytest.mark.slow), ("rademacher", 2000)],
)
def test_the_warm_bootstrap_reaches_the_reference_value(rewards, rounds):
    """The limit is from a separate program: Euler on a graded grid, extrapolated."""
    model, limit = WARM_BOOTSTRAP.replace(rewards=rewards), (0.9944, 0.0006)
    assert errors_apart(regret_of(model, rounds, 2**15), limit) < SIGMAS


@pytest.mark.slow
@pytest.mark.parametrize(("rounds", "expected"), [(64, 0.93), (256, 1.13), (1024, 1.23)])
def test_the_cold_bootstrap_drifts_away(rounds, expected):
    """A separate program gave these two decimals. With a warm start ε → 0 the regret is 0.836."""
    mean, error = regret_of(Model(delta=4, policy="bootstrap"), rounds, 2**15)
    assert abs(mean - expected) < 0.005 + SIGMAS * error


WARM = Model(delta=3, alpha=0.6, warm_start=0.125)


@pytest.mark.parametrize(
    "model",
    slow(
        WARM.replace(policy="bootstrap", alpha=1, rewards="bernoulli", delta=1),
        WARM.replace(policy="bootstrap", alpha=1, rewards="markov", sigma=[1, 0.5]),
        WARM.replace(policy="conjugate", rewards="categorical", categories=[1, 2, 1, 3], prior_a=2),
        WARM.replace(policy="normal-inverse-gamma", sigma=[2, 0.5]),
        WARM.replace(policy="mixture", assumed_sigma=0.7, mixture_means=[-1, 0.5]),
        WARM.replace(policy="general", assumed_sigma=1.5, prior_mean=0.5),
        WARM.replace(policy="general", rewards="exponential", prior="logistic", center=2),
    ),
    ids=repr,
)
def test_the_sampler_approaches_its_limit(model):
    limit = limit_regret(model, 2**17)
    assert errors_apart(regret_of(model, 16, 2**17), limit) > SIGMAS
    assert errors_apart(regret_of(model, 8192, 2**14), limit) < SIGMAS
