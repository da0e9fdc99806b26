"""Each family gives reward(rng, arm, mean, last), where `last` is NaN before an arm's first pull.

Deviations are 1 where the family leaves them free.
"""

import math

import numba
import numpy as np

from tsdiff.model import Experiment
from tsdiff.model.families import tilted

# This draw allocates, which the loop, compiled without reference counts, may not do.
_poisson = numba.njit(_nrt=True)(lambda rng, mean: rng.poisson(mean))


def _student(experiment: Experiment):
    freedom = experiment.settings.degrees_of_freedom
    scale = math.sqrt(1 - 2 / freedom)
    return lambda rng, arm, mean, last: mean + scale * rng.standard_t(freedom)


def _binomial(experiment: Experiment):
    trials = experiment.settings.trials
    return lambda rng, arm, mean, last: float(rng.binomial(trials, mean / trials))


def _negative_binomial(experiment: Experiment):
    r = experiment.settings.successes
    return lambda rng, arm, mean, last: float(_poisson(rng, rng.gamma(r, mean / r)))


def _categorical(experiment: Experiment):
    weights = experiment.settings.categories
    below = np.array([np.cumsum(tilted(weights, mean))[:-1] for mean in experiment.means])

    def reward(rng, arm, mean, last):
        uniform, value = rng.random(), 0.0
        for category in range(below.shape[1]):
            value += uniform >= below[arm, category]
        return value

    return reward


def _sample(experiment: Experiment):
    centred = np.array(experiment.settings.outcomes) - np.mean(experiment.settings.outcomes)
    return lambda rng, arm, mean, last: mean + centred[int(rng.random() * len(centred))]


def _ar1(experiment: Experiment):
    rho = experiment.settings.correlation
    fresh = math.sqrt(1 - rho**2)

    def reward(rng, arm, mean, last):
        noise = rng.standard_normal()
        return mean + (noise if math.isnan(last) else rho * (last - mean) + fresh * noise)

    return reward


def _markov(experiment: Experiment):
    rho = experiment.settings.correlation

    def reward(rng, arm, mean, last):
        lean = 0.0 if math.isnan(last) else rho * (last - mean)
        return mean + math.copysign(1.0, lean + 1 - 2 * rng.random())

    return reward


def _fixed(reward):
    return lambda experiment: reward


_WIDTH = math.sqrt(12)

FAMILIES = {
    "gaussian": _fixed(lambda rng, arm, mean, last: mean + rng.standard_normal()),
    "rademacher": _fixed(lambda rng, arm, mean, last: mean + 2.0 * (rng.random() < 0.5) - 1),
    "uniform": _fixed(lambda rng, arm, mean, last: mean + _WIDTH * (rng.random() - 0.5)),
    "student-t": _student,
    "bernoulli": _fixed(lambda rng, arm, mean, last: 1.0 * (rng.random() < mean)),
    "binomial": _binomial,
    "poisson": _fixed(lambda rng, arm, mean, last: float(_poisson(rng, mean))),
    "exponential": _fixed(lambda rng, arm, mean, last: mean * rng.standard_exponential()),
    "geometric": _fixed(lambda rng, arm, mean, last: rng.geometric(1 / (1 + mean)) - 1.0),
    "negative-binomial": _negative_binomial,
    "categorical": _categorical,
    "sample": _sample,
    "ar1": _ar1,
    "markov": _markov,
}
