import numpy as np
import pytest
from scipy import stats

from tests.samplers.laws import SIGMAS, assert_follows
from tsdiff import Model
from tsdiff.simulation.engines.sampler import Sampler

ARMS, TURNS, REPLICATES = 3, 4, 2**15


def rewards_in_turn(**settings):
    """[turn, arm, replicate], when the arms are pulled in rotation."""
    rounds = ARMS * TURNS
    model = Model(means=[0] * ARMS, horizon=rounds, warm_start=1, policy="uniform", **settings)
    sampler = Sampler(model, tuple(np.arange(TURNS + 1) / TURNS), seed=1)
    sums = [paths.centred_sum.copy() for paths in sampler.run(0, REPLICATES)]
    return np.diff(np.concatenate(sums, axis=-1), axis=0)


@pytest.mark.parametrize("rewards", ["ar1", "markov"])
@pytest.mark.parametrize("correlation", [0.8, -0.6, 0.999])
@pytest.mark.parametrize(("feedback", "steps"), [("stack", 1), ("table", ARMS)])
def test_a_chain_moves_with_its_pulls_or_with_the_rounds(rewards, correlation, feedback, steps):
    x = rewards_in_turn(rewards=rewards, correlation=correlation, feedback=feedback, sigma=2) / 2
    marginal = stats.norm() if rewards == "ar1" else stats.rv_discrete(values=([-1, 1], [0.5] * 2))
    assert_follows(x[0], marginal)
    assert_follows(x[-1], marginal)
    for lag in range(1, TURNS):
        # Half the squared change has the mean 1 − ρ^lag, and little noise when ρ is near 1.
        change = (x[lag] - x[0]) ** 2 / 2
        error = change.mean() - (1 - correlation ** (steps * lag))
        assert abs(error) < SIGMAS * stats.sem(change, axis=None)
    assert abs(np.mean(x[-1, 0] * x[-1, 1])) < SIGMAS / np.sqrt(REPLICATES)
