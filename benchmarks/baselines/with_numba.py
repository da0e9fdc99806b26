"""Plain numba loops, one replicate at a time, with NumPy's ziggurat generator."""

import math

import numba
import numpy as np

from benchmarks.measure import generator
from tsdiff.model import Diffusion, Experiment

compiled = numba.njit(fastmath=True, error_model="numpy")


@compiled
def _two_gaussians(rng, means, prior, rounds, pulls):
    for replicate in range(len(pulls)):
        weights, totals = np.full(2, prior), np.zeros(2)
        estimates, variances = np.zeros(2), 1 / weights
        for _ in range(rounds):
            noise = math.sqrt(variances[0] + variances[1]) * rng.standard_normal()
            arm = int(estimates[1] - estimates[0] > noise)
            totals[arm] += means[arm] + rng.standard_normal()
            weights[arm] += 1
            variances[arm] = 1 / weights[arm]
            estimates[arm] = totals[arm] * variances[arm]
        pulls[replicate] = weights - prior


@compiled
def _gaussians(rng, means, prior, rounds, pulls):
    arms = len(means)
    for replicate in range(len(pulls)):
        weights, totals = np.full(arms, prior), np.zeros(arms)
        estimates, deviations = np.zeros(arms), 1 / np.sqrt(weights)
        for _ in range(rounds):
            arm, best = 0, -1e300
            for candidate in range(arms):
                draw = estimates[candidate] + deviations[candidate] * rng.standard_normal()
                if draw > best:
                    arm, best = candidate, draw
            totals[arm] += means[arm] + rng.standard_normal()
            weights[arm] += 1
            estimates[arm] = totals[arm] / weights[arm]
            deviations[arm] = 1 / math.sqrt(weights[arm])
        pulls[replicate] = weights - prior


@compiled
def _betas(rng, means, rounds, pulls):
    arms = len(means)
    for replicate in range(len(pulls)):
        shapes = np.ones((2, arms))
        for _ in range(rounds):
            arm, best = 0, -1.0
            for candidate in range(arms):
                wins = rng.standard_gamma(shapes[0, candidate])
                odds = wins / rng.standard_gamma(shapes[1, candidate])
                if odds > best:
                    arm, best = candidate, odds
            shapes[int(rng.random() >= means[arm]), arm] += 1
        pulls[replicate] = shapes[0] + shapes[1] - 2


@compiled
def _euler(rng, drift, steps, occupations):
    step = 1 / steps
    for replicate in range(len(occupations)):
        u0 = u1 = total0 = total1 = 0.0
        for _ in range(steps):
            v0, v1 = 1 / (u0 + 1), 1 / (u1 + 1)
            gain0 = step / 2 * math.erfc((total1 * v1 - total0 * v0) / math.sqrt(2 * (v0 + v1)))
            gain1 = max(step - gain0, 0.0)
            total0 += drift[0] * gain0 + math.sqrt(gain0) * rng.standard_normal()
            total1 += drift[1] * gain1 + math.sqrt(gain1) * rng.standard_normal()
            u0, u1 = u0 + gain0, u1 + gain1
        occupations[replicate] = u0, u1


def gaussian(experiment: Experiment, replicates: int):
    means, prior = np.array(experiment.means), experiment.gaussian_posterior.weight[0]
    pulls = np.empty((replicates, len(means)))
    loop = _two_gaussians if len(means) == 2 else _gaussians
    loop(generator(), means, prior, experiment.rounds, pulls)
    return experiment.gamma * pulls @ experiment.gaps


def beta(experiment: Experiment, replicates: int):
    pulls = np.empty((replicates, len(experiment.means)))
    _betas(generator(), np.array(experiment.means), experiment.rounds, pulls)
    return experiment.gamma * pulls @ experiment.gaps


def sde(diffusion: Diffusion, steps: int, replicates: int):
    occupations = np.empty((replicates, 2))
    _euler(generator(), diffusion.drift, steps, occupations)
    return occupations @ diffusion.gaps
