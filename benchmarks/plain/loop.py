"""One loop for any policy and reward family. Both are inlined, with their settings as constants."""

import numba
import numpy as np

from benchmarks.measure import Simulator, generator
from benchmarks.plain.policies import policy_of
from benchmarks.plain.rewards import FAMILIES
from tsdiff.model import Experiment, Model

# Not "nnan" or "ninf": an arm that has no pulls may score infinity.
OPTIONS = {"fastmath": {"contract", "arcp", "reassoc", "afn", "nsz"}, "error_model": "numpy"}


def simulator(model: Model) -> Simulator:
    experiment, inlined = Experiment(model), numba.njit(inline="always", **OPTIONS)
    arms, rounds, means = model.arms, experiment.rounds, np.array(experiment.means)
    score = inlined(policy_of(experiment))
    reward = inlined(FAMILIES[model.rewards](experiment))
    keeps_rewards = model.policy == "bootstrap" and model.rewards == "gaussian"
    keeps_counts = model.policy == "conjugate" and model.rewards == "categorical"

    @numba.njit(_nrt=False, **OPTIONS)
    def play(rng, pulls, totals, squares, last, kept):
        for played in range(rounds):
            arm, best, ties = 0, -np.inf, 0
            for k in range(arms):
                value = score(rng, pulls[k], totals[k], squares[k], played, kept[k])
                if value > best:
                    arm, best, ties = k, value, 1
                elif value == best:
                    ties += 1
                    if rng.random() * ties < 1:
                        arm = k
            outcome = reward(rng, arm, means[arm], last[arm])
            if keeps_rewards:
                kept[arm, int(pulls[arm])] = outcome
            if keeps_counts:
                kept[arm, int(outcome)] += 1
            last[arm] = outcome
            pulls[arm] += 1
            totals[arm] += outcome
            squares[arm] += outcome * outcome

    width = rounds if keeps_rewards else len(model.categories)

    @numba.njit
    def repeat(rng, replicates):
        pulls = np.zeros((replicates, arms))
        for each in pulls:
            last, kept = np.full(arms, np.nan), np.zeros((arms, width))
            play(rng, each, np.zeros(arms), np.zeros(arms), last, kept)
        return pulls

    return lambda replicates: experiment.gamma * repeat(generator(), replicates) @ experiment.gaps
