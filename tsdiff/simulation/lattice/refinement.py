"""Refine the limit's lattice until its three errors are small: start, points and step."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tsdiff.model import Diffusion
from tsdiff.model.numerics import Floats
from tsdiff.simulation.lattice.extrapolation import at_zero, extrapolated
from tsdiff.simulation.lattice.grid import Grid

_POINTS = (4, 6, 8, 12, 16, 24, 32, 48, 64)
# With fewer, two numbers of points often agree by chance.
_POINTS_ALWAYS_AFFORDED = 16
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
    # Points are added only while the budget has room for this many levels.
    levels: int
    fewest_points: int


class Solution(NamedTuple):
    """`moments` and `errors` are [2, time]: of the mean and variance of arm 1's share."""

    moments: Floats
    errors: Floats
    # From the coarsest step to the finest.
    levels: list[Grid]
    # All but the finest of them again, with fewer points and a later start.
    cruder: list[Grid]
    # The chance that an arm with no start of its own never forgets the one that it was given.
    frozen: float


def sharpness(diffusion: Diffusion) -> float:
    """How far the rewards' variance exceeds the one that the sampler assumes, at least 1."""
    return 1 / min(diffusion.confidence)


def warm_occupations(diffusion: Diffusion) -> tuple[float, float]:
    zero, one = diffusion.warm_shares
    return zero * diffusion.warm_start, one * diffusion.warm_start


def _folds(diffusion: Diffusion, effort: Effort) -> float:
    """log(1/ε) for an arm that has no start of its own."""
    wanted = sharpness(diffusion) * math.log(100 / max(effort.tolerance, 1e-6))
    return min(wanted, _DEEPEST_START)


def coarsest(diffusion: Diffusion, end: float, effort: Effort, depth: float = 1.0) -> Grid:
    """A lattice whose first steps are short enough for the posterior to change little in one.

    An arm with no prior and no warm start begins at a tiny occupation ε instead. The chance
    that this matters falls as ε^(1/sharpness); `depth` scales log ε.
    """
    gap = max(diffusion.gaps)
    felt = min(end, (min(diffusion.spread) / gap) ** 2) if gap > 1e-100 else end
    least = felt * math.exp(-depth * _folds(diffusion, effort))
    start, scale = list(warm_occupations(diffusion)), end
    for arm, prior in enumerate(diffusion.prior_weight):
        start[arm] = max(start[arm], least - prior)
        weight = start[arm] + prior
        # The rate at which data move the posterior's mean, in its own deviations.
        surprise = abs(diffusion.drift[arm] - diffusion.prior_mean[arm]) * prior
        rate = surprise / (diffusion.spread[arm] * weight**1.5)
        scale = min(scale, weight / max(1.0, rate * weight / 2))
    step = min(math.log1p(end / scale) / _FEWEST_STEPS, _LONGEST_STEP)
    return Grid(diffusion, (start[0], start[1]), scale, end, step, effort.fewest_points)


def _is_small(errors: Floats, moments: Floats, tolerance: float) -> bool:
    """Judged at the last time, on the mean and the deviation of the smaller share."""
    share, variance = moments[:, -1]
    allowed = tolerance * max(min(share, 1 - share), 1e-6)
    deviation = max(math.sqrt(abs(variance)), allowed)
    return bool(errors[0].max() <= allowed and errors[1, -1] <= 20 * deviation * allowed)


def _enough_points(grid: Grid, times: Floats, effort: Effort) -> tuple[int, int, Floats]:
    """A number of points, the number before it, and the error that they leave at this step."""
    counts = _POINTS[_POINTS.index(grid.points) - 2 :]
    values = [replace(grid, points=points).moments(times) for points in counts[:2]]
    # Points sample a choice that is nearly a step unevenly, so earlier moves count for more.
    doubt = min(sharpness(grid.diffusion) ** 2 / 32, 2.0)
    for points in counts[2:]:
        values.append(replace(grid, points=points).moments(times))
        error = np.abs(values[-1] - values[-2]) + doubt * np.abs(values[-1] - values[-3])
        finest = replace(grid, points=points, step=grid.step / _REFINEMENTS[effort.levels - 1])
        # The next number of points would cost about twice as much.
        spent = points >= _POINTS_ALWAYS_AFFORDED and 2 * finest.cost > effort.budget
        if spent or _is_small(error, values[-1], effort.tolerance):
            break
    return points, counts[len(values) - 2], error


def refine(first: Grid, times: Floats, effort: Effort) -> Solution:
    points, fewer, from_points = _enough_points(first, times, effort)
    steps, levels, values = [], list[Grid](), []
    for refinement in _REFINEMENTS:
        grid = replace(first, step=first.step / refinement, points=points)
        if len(levels) >= _FEWEST_LEVELS and grid.cost > effort.budget:
            break
        steps.append(grid.step)
        levels.append(grid)
        values.append(grid.moments(times))
        if len(levels) >= _FEWEST_LEVELS:
            moments, from_step = extrapolated(steps, values)
            if _is_small(from_step - from_points / 4, moments, effort.tolerance):
                break

    # The errors of the points and the start change with the step, so they are extrapolated too.
    later = coarsest(first.diffusion, first.end, effort, depth=0.8)
    cruder = [replace(later, step=step, points=fewer) for step in steps[:-1]]
    moves = [grid.moments(times) - value for grid, value in zip(cruder, values, strict=False)]
    from_rest = np.maximum(np.abs(at_zero(steps[:-1], moves)), np.abs(moves[-1]))
    if later.scale > first.scale:
        # Where the start's effect fades slowly, what is left of it is many times the last move.
        fade = math.log(later.scale / first.scale) / sharpness(first.diffusion)
        from_rest *= max(1.0, 4 / math.expm1(fade))
    from_start = 0.0
    if first.start != warm_occupations(first.diffusion):
        # No comparison shows an arm that every lattice leaves frozen from its start.
        from_start = math.exp(-_folds(first.diffusion, effort) / sharpness(first.diffusion))
    errors = from_step + from_points + from_rest + from_start
    return Solution(moments, errors, levels, cruder, from_start)
