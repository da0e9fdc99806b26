"""NumPy, with replicates along the last axis."""

import numpy as np
from scipy.special import ndtr

from benchmarks.measure import generator
from tsdiff.model import Diffusion, Experiment


def _regret(experiment: Experiment, pulls):
    return experiment.gamma * np.array(experiment.gaps) @ pulls


def gaussian(experiment: Experiment, replicates: int):
    rng, means = generator(), np.array(experiment.means, np.float32)
    prior, lanes = experiment.gaussian_posterior.weight[0], np.arange(replicates)
    weight = np.full((len(means), replicates), prior, np.float32)
    total = np.zeros_like(weight)
    for _ in range(experiment.rounds):
        variance = 1 / weight
        mean = total * variance
        if len(means) == 2:
            noise = rng.standard_normal(replicates, np.float32)
            arm = (mean[1] - mean[0] > np.sqrt(variance[0] + variance[1]) * noise).astype(np.intp)
        else:
            arm = (mean + np.sqrt(variance) * rng.standard_normal(mean.shape, np.float32)).argmax(0)
        chosen = arm * replicates + lanes
        total.ravel()[chosen] += means[arm] + rng.standard_normal(replicates, np.float32)
        weight.ravel()[chosen] += 1
    return _regret(experiment, weight - prior)


def beta(experiment: Experiment, replicates: int):
    rng, means, lanes = generator(), np.array(experiment.means, np.float32), np.arange(replicates)
    shapes = np.ones((2, len(means), replicates), np.float32)
    for _ in range(experiment.rounds):
        # The odds of a Beta draw are a ratio of gammas, and order the arms as it does.
        wins, losses = rng.standard_gamma(shapes, dtype=np.float32)
        arm = (wins / np.maximum(losses, 1e-30)).argmax(0)
        lost = rng.random(replicates, np.float32) >= means[arm]
        shapes.ravel()[(lost * len(means) + arm) * replicates + lanes] += 1
    return _regret(experiment, shapes.sum(0) - 2)


def sde(diffusion: Diffusion, steps: int, replicates: int):
    rng, step = generator(), np.float32(1 / steps)
    drift = np.array(diffusion.drift, np.float32)[:, None]
    occupation, total, gain = np.zeros((3, 2, replicates), np.float32)
    for _ in range(steps):
        variance = 1 / (occupation + 1)
        mean = total * variance
        gain[0] = step * ndtr((mean[0] - mean[1]) / np.sqrt(variance[0] + variance[1]))
        gain[1] = step - gain[0]
        total += drift * gain + np.sqrt(gain) * rng.standard_normal(gain.shape, np.float32)
        occupation += gain
    return np.array(diffusion.gaps) @ occupation
