"""Refine the limit's lattice until its three errors are small: start, points and step."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tsdiff.model import Diffusion
from tsdiff.simulation.lattice.extrapolation import extrapolated
from tsdiff.simulation.lattice.figures import Floats
from tsdiff.simulation.lattice.grid import Grid

_POINTS = (6, 8, 12, 16, 24, 32, 48, 64)
_REFINEMENTS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16)
_FEWEST_LEVELS = 4
_FEWEST_STEPS = 16
_LONGEST_STEP = 0.5
# A lattice spans no more than this many e-folds of occupation before the gap is felt.
_DEEPEST_START = 40.0


class Effort(NamedTuple):
    # The error to aim for, as a share of the worse arm's occupation.
    tolerance: float
    # No lattice that is predicted to take more CPU seconds than this is tried.
    budget: float


class Solution(NamedTuple):
    """`moments` and `errors` are [2, time]: of the mean and variance of arm 1's share."""

    moments: Floats
    errors: Floats
    # From the coarsest step to the finest.
    levels: list[Grid]
    # The coarsest level with fewer points, or a later start.
    cruder: list[Grid]


def sharpness(diffusion: Diffusion) -> float:
    """How far the rewards' variance exceeds the one that the sampler assumes, at least 1."""
    pairs = zip(diffusion.sigma, diffusion.spread, strict=True)
    return max(1.0, *((sigma / spread) ** 2 for sigma, spread in pairs))


def warm_occupations(diffusion: Diffusion) -> tuple[float, float]:
    zero, one = diffusion.warm_shares
    return zero * diffusion.warm_start, one * diffusion.warm_start


def coarsest(diffusion: Diffusion, end: float, effort: Effort, depth: float = 1.0) -> Grid:
    """A lattice whose first steps are short enough for the posterior to change little in one.

    An arm with no prior and no warm start begins at a tiny occupation ε instead. The chance
    that this matters falls as ε^(1/sharpness); `depth` scales log ε.
    """
    gap = max(diffusion.gaps)
    felt = min(end, (min(diffusion.spread) / gap) ** 2) if gap > 1e-100 else end
    folds = min(sharpness(diffusion) * math.log(100 / effort.tolerance), _DEEPEST_START)
    least = felt * math.exp(-depth * folds)
    start, scale = list(warm_occupations(diffusion)), end
    for arm, prior in enumerate(diffusion.prior_weight):
        start[arm] = max(start[arm], least - prior)
        weight = start[arm] + prior
        # The rate at which data move the posterior's mean, in its own deviations.
        surprise = abs(diffusion.drift[arm] - diffusion.prior_mean[arm]) * prior
        rate = surprise / (diffusion.spread[arm] * weight**1.5)
        scale = min(scale, weight / max(1.0, rate * weight / 2))
    step = min(math.log1p(end / scale) / _FEWEST_STEPS, _LONGEST_STEP)
    return Grid(diffusion, (start[0], start[1]), scale, end, step, _POINTS[0])


def _is_small(errors: Floats, moments: Floats, tolerance: float) -> bool:
    """Judged at the last time, on the mean and the deviation of the smaller share."""
    share, variance = moments[:, -1]
    allowed = tolerance * max(min(share, 1 - share), 1e-6)
    deviation = max(math.sqrt(abs(variance)), allowed)
    return bool(errors[0].max() <= allowed and errors[1, -1] <= 20 * deviation * allowed)


def _enough_points(grid: Grid, times: Floats, effort: Effort) -> tuple[list[Grid], Floats]:
    """Lattices with more and more points, and the error that the last one has from them."""
    grids = [replace(grid, points=points) for points in _POINTS[:2]]
    values = [each.moments(times) for each in grids]
    # The points sample a choice that is nearly a step unevenly, so earlier moves count for more.
    doubt = min(sharpness(grid.diffusion) ** 2 / 16, 2.0)
    for points in _POINTS[2:]:
        grids.append(replace(grid, points=points))
        values.append(grids[-1].moments(times))
        error = np.abs(values[-1] - values[-2]) + doubt * np.abs(values[-1] - values[-3])
        # Leave room for twice the cost of a point, at the finest step that is sure to be taken.
        needed = replace(grids[-1], step=grid.step / _REFINEMENTS[_FEWEST_LEVELS - 1])
        if _is_small(error, values[-1], effort.tolerance) or 2 * needed.cost > effort.budget:
            break
    return grids, error


def refine(first: Grid, times: Floats, effort: Effort) -> Solution:
    trials, errors = _enough_points(first, times, effort)
    cruder, levels = trials[-3:-1], [trials[-1]]
    values = [levels[0].moments(times)]
    if first.start != warm_occupations(first.diffusion):
        later = coarsest(first.diffusion, first.end, effort, depth=0.75)
        cruder.append(replace(later, points=levels[0].points))
        # Where the start's effect fades slowly, what is left of it is many times the last move.
        fade = math.log(later.scale / first.scale) / sharpness(first.diffusion)
        left = 1 + 2 / math.expm1(min(max(fade / 2, 1e-9), 50))
        errors = errors + left * np.abs(cruder[-1].moments(times) - values[0])
    for refinement in _REFINEMENTS[1:]:
        grid = replace(levels[0], step=first.step / refinement)
        if len(levels) >= _FEWEST_LEVELS and grid.cost > effort.budget:
            break
        levels.append(grid)
        values.append(grid.moments(times))
        if len(levels) >= _FEWEST_LEVELS:
            moments, moved = extrapolated([level.step for level in levels], values)
            if _is_small(np.maximum(moved - errors / 4, 0), moments, effort.tolerance):
                break
    return Solution(moments, errors + moved, levels, cruder)
