"""The law of arm 0's share at the end, from lattices of several steps.

A lattice's own noise widens the law, which is hard to extrapolate away point by point. So the
mean, the variance and the standardised law are extrapolated apart, in the log-ratio of the two
arms' occupations, where the law is close to a bell.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.model.numerics import Floats
from tsdiff.simulation.lattice.extrapolation import at_zero
from tsdiff.simulation.lattice.grid import Grid
from tsdiff.simulation.lattice.refinement import Solution

# Standard scores out to ±60, closest together in the middle.
_SCORES = np.sinh(np.linspace(-4.8, 4.8, 513))


class Law(NamedTuple):
    gains: Floats
    cdf: Floats

    def distance(self, other: "Law") -> float:
        """The largest difference between the two CDFs."""
        gains = np.concatenate([self.gains, other.gains])
        return float(np.abs(np.interp(gains, *self) - np.interp(gains, *other)).max())


def _gains(grid: Grid, ratios: Floats) -> Floats:
    """Arm 0's gain, from the logarithm of (scale + its gain)/(scale + arm 1's gain)."""
    gains = (grid.end + 2 * grid.scale) * np.exp(-np.logaddexp(0, -ratios)) - grid.scale
    return np.clip(gains, 0, grid.end)


def _standardised(grid: Grid) -> Floats:
    """The log-ratio's mean and variance, then its CDF at `_SCORES`."""
    edges = np.linspace(-1, 1, 8 * round(grid.span) + 1) * grid.span * grid.step
    chances = np.diff(np.concatenate([[0], grid.cdf(_gains(grid, edges[1:-1])), [1]]))
    ratios = (edges[1:] + edges[:-1]) / 2
    mean = chances @ ratios
    variance = max(float(chances @ (ratios - mean) ** 2), 0.0)
    return np.array([mean, variance, *grid.cdf(_gains(grid, mean + variance**0.5 * _SCORES))])


def _law(grid: Grid, standardised: Floats) -> Law:
    mean, variance = standardised[:2]
    gains = _gains(grid, mean + max(variance, 1e-18) ** 0.5 * _SCORES)
    gains, kept = np.unique(gains, return_index=True)
    cdf = np.maximum.accumulate(np.clip(standardised[2:][kept], 0, 1))
    inside = (gains > 0) & (gains < grid.end)
    return Law(np.array([0, *gains[inside], grid.end]), np.array([0, *cdf[inside], 1]))


def final_law(solution: Solution) -> tuple[Law, float]:
    """The law, and an estimate of the largest error in its CDF."""
    grid, steps = solution.levels[0], [level.step for level in solution.levels]
    shapes = [_standardised(level) for level in solution.levels]
    best = at_zero(steps, shapes)
    if not np.isfinite(best).all():
        return Law(np.array([0, grid.end]), np.array([0.0, 1.0])), 1.0
    law, coarser = _law(grid, best), _law(grid, at_zero(steps[:-1], shapes[:-1]))
    cruder = at_zero(steps[:-1], [_standardised(level) for level in solution.cruder])
    from_step, from_rest = law.distance(coarser), coarser.distance(_law(solution.cruder[0], cruder))
    # Straight lines between every second point are four times as far off as these.
    from_lines = law.distance(Law(law.gains[::2], law.cdf[::2])) / 2
    # Nothing is known of how mass lies within the finest lattice's first step.
    edge = grid.scale * steps[-1]
    low, high = np.interp([edge, grid.end - edge], *law)
    error = 2 * (from_step + from_rest) + from_lines + max(low, 1 - high) + solution.frozen
    return law, error if error < 1 else 1.0
