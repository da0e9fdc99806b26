"""tsdiff's scheme for the limit, on even steps, for b = 1 and unit deviations."""

import math

import numba
import numpy as np

from benchmarks.measure import generator
from benchmarks.plain.loop import OPTIONS
from tsdiff.model import Diffusion

# The ODE's Brownian paths are drawn at this many points, and bridged between them.
_CELLS = 256

_helper = numba.njit(_nrt=False, **OPTIONS)


@_helper
def _phi(z):
    return math.erfc(-z / math.sqrt(2)) / 2


@_helper
def _chances(means, deviations, hazards, p):
    """p_k = ∫ φ_k·Π_{j≠k} Φ_j, by the midpoint rule in y, where x = floor + width·sinh y."""
    arms = len(p)
    if arms == 2:
        p[0] = _phi((means[0] - means[1]) / math.sqrt(deviations[0] ** 2 + deviations[1] ** 2))
        p[1] = 1 - p[0]
        return
    floor, ceiling, width = -np.inf, -np.inf, np.inf
    for k in range(arms):
        floor = max(floor, means[k] - 5 * deviations[k])
        ceiling = max(ceiling, means[k] + 5 * deviations[k])
        width, p[k] = min(width, 6 * deviations[k]), 0.0
    spacing = 0.125 / math.sqrt(math.log(arms))
    growth, factor, total = math.exp(spacing / 2), math.exp(spacing), 0.0
    for _ in range(math.ceil(math.asinh((ceiling - floor) / width) / spacing)):
        x = floor + width * (growth - 1 / growth) / 2
        weight = growth + 1 / growth
        for k in range(arms):
            z = (x - means[k]) / deviations[k]
            below = _phi(z)
            hazards[k] = math.exp(-z * z / 2) / (deviations[k] * below)
            weight *= below
        for k in range(arms):
            p[k] += weight * hazards[k]
            total += weight * hazards[k]
        growth *= factor
    for k in range(arms):
        p[k] /= total


@_helper
def _bridge(rng, path, clock, value, advance):
    """B(clock + advance), given B(clock) and the path's stored points."""
    before, after = clock * _CELLS, (clock + advance) * _CELLS
    cell = min(int(after), _CELLS - 1)
    left, start = (value, before) if before >= cell else (path[cell], float(cell))
    share = min((after - start) / max(cell + 1 - start, 1e-30), 1.0)
    deviation = math.sqrt((after - start) * (1 - share) / _CELLS)
    return left + share * (path[cell + 1] - left) + deviation * rng.standard_normal()


@numba.njit(**OPTIONS)
def _solve(rng, drift, steps, on_paths, occupations):
    arms, step = len(drift), 1 / steps
    means, deviations, hazards, p = np.empty(arms), np.empty(arms), np.empty(arms), np.empty(arms)
    paths = np.zeros((arms, _CELLS + 1))
    for occupation in occupations:
        clocks, values = np.zeros(arms), np.zeros(arms)
        for k in range(arms if on_paths else 0):
            for cell in range(_CELLS):
                paths[k, cell + 1] = paths[k, cell] + rng.standard_normal() / math.sqrt(_CELLS)
        for index in range(steps + 1):
            for k in range(arms):
                variance = 1 / (clocks[k] + 1)
                means[k] = (drift[k] * clocks[k] + values[k]) * variance
                deviations[k] = math.sqrt(variance)
            _chances(means, deviations, hazards, p)
            # U moves by the trapezoid rule, and each clock to Euler's guess of the next U.
            for k in range(arms):
                occupation[k] += p[k] * step / 2 if index else 0.0
                if index < steps:
                    advance = max(occupation[k] + p[k] * step - clocks[k], 0.0)
                    if on_paths:
                        values[k] = _bridge(rng, paths[k], clocks[k], values[k], advance)
                    else:
                        values[k] += math.sqrt(advance) * rng.standard_normal()
                    clocks[k] += advance
                    occupation[k] += p[k] * step / 2


def solve(diffusion: Diffusion, form: str, steps: int, replicates: int):
    occupations = np.zeros((replicates, len(diffusion.drift)))
    _solve(generator(), np.array(diffusion.drift), steps, form == "ode", occupations)
    return occupations @ diffusion.gaps
