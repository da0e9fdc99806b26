"""The times at which the limit is solved: dense where the posterior changes quickly."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tsdiff.kernels.lanes import Memory
from tsdiff.model import Diffusion

# With b = 0, what happens before this share of the time moves the regret by about that share.
_NEGLIGIBLE = 1e-5
_EARLIEST = 1e-24
# Steps are even in log(t + settling time) + _LINEAR·t/duration.
_LINEAR = 2.0
# Below this κ, starved arms recover so abruptly that a fixed grid converges only as step^(2κ).
_ABRUPT = 0.8


class Grid(NamedTuple):
    """Every second time makes the coarse grid. Warm starts and checkpoints end on it."""

    times: Memory
    # The index in `times` of each checkpoint.
    checkpoints: Memory
    # The steps on fixed shares, counted on the fine grid: for the fine solve and the coarse one.
    warm_steps: tuple[int, int]
    # If positive, each lane cuts its steps so that no posterior's weight grows by a larger share.
    growth: float
    # About how many steps a group of lanes takes, those cuts included.
    effort: int


def _start(diffusion: Diffusion) -> tuple[float, float, float]:
    """When the fine and the coarse solve leave fixed shares, and how soon p changes after that."""
    kappa, warm = min(diffusion.confidence), diffusion.warm_start
    weight, learning = min(diffusion.start_weights), diffusion.learning_time
    # The times in which the noise, and the drift, move a posterior by its own deviation.
    settling = min(kappa * weight, max(math.sqrt(weight * learning), 0.01 * weight))
    # An arm that is unlucky at time t stays starved for good with a chance of order t^κ.
    earliest = max(learning * _NEGLIGIBLE ** (1 / kappa), _EARLIEST)
    if weight >= earliest * min(diffusion.warm_shares):
        return warm, warm, min(settling, diffusion.duration)
    # The coarse solve starts later, so that the two differ by more than the start's error too.
    later = min(earliest * 4 ** min(1 / kappa, 50), math.sqrt(earliest * learning))
    return earliest, max(later, earliest), earliest


@lru_cache(maxsize=64)
def grid_for(
    diffusion: Diffusion, ends: tuple[float, ...], density: float, steps: int | None = None
) -> Grid:
    """A grid through the times `ends`: `density` steps for each e-fold, or about `steps` in all."""
    duration = diffusion.duration
    start, coarse_start, settling = _start(diffusion)
    marks = np.unique([0.0, start, coarse_start, *ends])
    marks = marks[marks <= ends[-1]]
    kappa, e_folds_skipped = min(diffusion.confidence), 0.0
    abrupt = kappa < _ABRUPT and settling < 0.01 * duration
    if abrupt:
        # Lanes find their own way through the earliest times.
        e_folds_skipped = max(math.log(1e-3 * diffusion.learning_time / settling), 0)
        settling *= math.exp(e_folds_skipped)

    # Tabulate the clock in which steps are even, to read it in both directions.
    logs = np.linspace(0, math.log1p(max(duration - start, settling) / settling), 2049)
    elapsed = settling * np.expm1(logs)
    clock = logs + _LINEAR * elapsed / duration
    readings = np.interp(marks - start, elapsed, clock)
    if steps is None:
        density /= max(math.sqrt(kappa), 1 / 8)
        pairs = np.maximum(np.ceil(np.diff(readings) * density / 2), 1)
    else:
        density = steps / max(readings[-1], 1e-30)
        pairs = np.maximum(np.diff(np.round(readings * density / 2)), 1)

    indices = np.concatenate([[0], 2 * np.cumsum(pairs, dtype=np.int64)])
    every = np.arange(indices[-1] + 1)
    times = start + np.interp(np.interp(every, indices, readings), clock, elapsed)
    warm = np.interp([start, coarse_start], marks, indices).astype(np.int64)
    times[: warm[0]] = np.interp(every[: warm[0]], indices, marks)
    times[indices] = marks
    checkpoints = indices[np.searchsorted(marks, ends)]
    cuts = density * len(diffusion.drift) * (e_folds_skipped + 4 * readings[-1]) * abrupt
    return Grid(
        np.maximum.accumulate(times),
        checkpoints,
        (int(warm[0]), int(warm[1])),
        growth=2 / density if abrupt else 0.0,
        effort=int(indices[-1] + cuts),
    )
