"""Paths made with NumPy, so that the reducers can be checked against the same arrays."""

import numpy as np

from tsdiff.simulation.engines.paths import LEAF, Paths
from tsdiff.simulation.frame import Frame, Measures
from tsdiff.simulation.reducers import reduce_paths


def frame_of(gaps, gamma, times=(0.5, 1.0)):
    gaps = np.array(gaps, float)
    return Frame(gamma, np.array(times), gaps, -gaps, np.ones(len(gaps)), np.ones(len(gaps)))


def random_paths(frame, replicates, seed=0, concentration=2.0):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(frame.arms, concentration), replicates)
    if frame.gamma:
        rounds = np.rint(frame.times / frame.gamma).astype(int)
        occupation = frame.gamma * np.array([rng.multinomial(n, shares).T for n in rounds])
    else:
        occupation = frame.times[:, None, None] * shares.T
    centred = np.sqrt(occupation) * rng.standard_normal(occupation.shape)
    return Paths(occupation, centred, occupation[-1] * rng.uniform(1, 2, occupation[-1].shape))


def reduced(paths, frame, start=0, stop=None, leaves=4, **measures):
    stop = stop or paths.occupation.shape[-1]
    chunks = (
        Paths(*(array[..., first : min(first + leaves * LEAF, stop)] for array in paths[:3]))
        for first in range(start, stop, leaves * LEAF)
    )
    return reduce_paths(chunks, frame, Measures(**measures), start, stop)
