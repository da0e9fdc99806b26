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


class Grid(NamedTuple):
    """Every second time makes the coarse grid. Warm starts and checkpoints end on it."""

    times: Memory
    # The index in `times` of each checkpoint.
    checkpoints: Memory
    # The steps on fixed shares, counted on the fine grid: for the fine solve and the coarse one.
    warm_steps: tuple[int, int]


def _confidence(diffusion: Diffusion) -> float:
    """κ = c²/(α·σ²), at most 1. A sampler with a small κ trusts its noise, and moves abruptly."""
    pairs = zip(diffusion.spread, diffusion.sigma, strict=True)
    return min(1.0, *((spread / sigma) ** 2 for spread, sigma in pairs))


def _start(diffusion: Diffusion) -> tuple[float, float, float]:
    """When the fine and the coarse solve leave fixed shares, and how soon p changes after that."""
    kappa, warm, spread = _confidence(diffusion), diffusion.warm_start, min(diffusion.spread)
    places = (*diffusion.drift, *diffusion.prior_mean)
    reach = max(places) - min(places) or 1e-30
    arms = zip(diffusion.prior_weight, diffusion.warm_shares, strict=True)
    weight = min(prior + warm * share for prior, share in arms)
    # The times in which the noise, and the drift, move a posterior by its own deviation.
    settling = min(kappa * weight, max(spread * math.sqrt(weight) / reach, 0.01 * weight))
    # An arm that is unlucky at time t stays starved for good with a chance of order t^κ.
    learning = min(diffusion.duration, (spread / reach) ** 2)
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

    # Tabulate the clock in which steps are even, to read it in both directions.
    logs = np.linspace(0, math.log1p(max(duration - start, settling) / settling), 2049)
    elapsed = settling * np.expm1(logs)
    clock = logs + _LINEAR * elapsed / duration
    readings = np.interp(marks - start, elapsed, clock)
    if steps is None:
        density /= max(math.sqrt(_confidence(diffusion)), 1 / 8)
        pairs = np.maximum(np.ceil(np.diff(readings) * density / 2), 1)
    else:
        pairs = np.maximum(np.diff(np.round(readings / max(readings[-1], 1e-30) * steps / 2)), 1)

    indices = np.concatenate([[0], 2 * np.cumsum(pairs, dtype=np.int64)])
    every = np.arange(indices[-1] + 1)
    times = start + np.interp(np.interp(every, indices, readings), clock, elapsed)
    warm = np.interp([start, coarse_start], marks, indices).astype(np.int64)
    times[: warm[0]] = np.interp(every[: warm[0]], indices, marks)
    times[indices] = marks
    checkpoints = indices[np.searchsorted(marks, ends)]
    return Grid(np.maximum.accumulate(times), checkpoints, (int(warm[0]), int(warm[1])))
