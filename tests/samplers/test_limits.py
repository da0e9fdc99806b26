"""Each kind of sampler is far from its limit at a coarse γ, and within the noise at a fine one."""

import numpy as np
import pytest
from scipy import stats

from tests.samplers.laws import SIGMAS
from tests.samplers.marks import slow
from tsdiff import Model
from tsdiff.model import limit_of
from tsdiff.simulation.engines.limit import Limit
from tsdiff.simulation.engines.sampler import Sampler

COARSE, FINE, REPLICATES = 2**-2, 2**-14, 16_384


def occupation(engine):
    return np.concatenate([paths.occupation[-1, 1].copy() for paths in engine.run(0, REPLICATES)])


def distance(model, gamma, limit_model=None):
    """In standard errors: of the mean and the spread of the worse arm's occupation."""
    limit = occupation(Limit(limit_of(limit_model or model), (1.0,), seed=1))
    sampler = occupation(Sampler(model.replace(gamma=gamma), (1.0,), seed=1))
    ours, theirs = (np.array([u, (u - limit.mean()) ** 2]) for u in (sampler, limit))
    return max(abs(stats.ttest_ind(ours, theirs, axis=1, equal_var=False).statistic))


AR1 = Model(rewards="ar1", correlation=0.6, delta=3)
OWN = {"policy": "conjugate", "warm_start": 0.05}
POISSON = Model(rewards="poisson", center=2, delta=4, alpha=0.5, **OWN)
BATCHED = Model(delta=4, batch_exponent=0.4)


@pytest.mark.parametrize(
    "model",
    [
        AR1,
        Model(rewards="bernoulli", delta=1, assumed_sigma=0.2),
        POISSON,
        BATCHED,
        *slow(
            Model(rewards="markov", correlation=-0.5, delta=3, alpha=0.5),
            Model(rewards="uniform", sigma=[2, 0.5], delta=3),
            Model(rewards="student-t", sigma=2, delta=3, assumed_sigma=0.7),
            Model(rewards="exponential", center=2, delta=3),
            Model(rewards="categorical", categories=[1, 1, 1, 1, 5], delta=3),
            Model(rewards="sample", outcomes=[0, 0, 0, 1, 4], delta=3),
            Model(rewards="bernoulli", center=0.6, delta=1.2, **OWN),
            Model(rewards="binomial", delta=5, alpha=0.5, **OWN),
            Model(rewards="geometric", center=2, delta=4, **OWN),
            Model(rewards="negative-binomial", delta=8, **OWN),
            Model(rewards="exponential", center=2, delta=3.5, alpha=1.5, **OWN),
            Model(delta=4, batch_size=8, batch_mode="resample"),
        ),
    ],
    ids=repr,
)
def test_a_sampler_approaches_its_limit(model):
    assert distance(model, FINE) < SIGMAS < distance(model, COARSE)


@pytest.mark.parametrize(
    ("model", "nearby"),
    [
        (AR1, AR1.replace(correlation=0.5)),
        (AR1.replace(feedback="table"), AR1),
        (POISSON, POISSON.replace(center=3)),
        (Model(delta=4, batches=8), BATCHED),
    ],
    ids=repr,
)
def test_a_nearby_limit_is_told_apart(model, nearby):
    assert distance(model, FINE, nearby) > SIGMAS
