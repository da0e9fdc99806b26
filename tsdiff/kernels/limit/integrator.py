"""A scheme of weak order two for dU_k = p_k dt with S_k = B_k(U_k), at one p for each step.

Each arm has a clock V at which its noise is read. A step moves V to Euler's guess of the next U,
reads B there, evaluates p, and then moves U by the trapezoid rule. What V is behind is made up in
the next step, which restores the correlation between p and the noise that Euler's scheme drops.
"""

from typing import Any, NamedTuple

import numpy as np

from tsdiff.kernels.chances import chances, contest_of, contestants
from tsdiff.kernels.compiler import inline, outlined, stage
from tsdiff.kernels.lanes import (
    WIDTH,
    Lanes,
    Memory,
    any_lane,
    doubles,
    floats,
    fma,
    in_registers,
    maximum,
    minimum,
    rows_of,
    scratch,
)
from tsdiff.kernels.limit.grid import Grid
from tsdiff.kernels.posterior import moments, table, weight_of
from tsdiff.kernels.streams import Stream
from tsdiff.model import Diffusion


class Equation(NamedTuple):
    contest: Any
    posterior: Memory
    warm_shares: Memory
    sigma: Memory
    # Rows of V, of B(V) and of U − V, then of p and of the posterior's means and variances.
    memory: Memory


def equation_of(diffusion: Diffusion) -> Equation:
    d, arms = diffusion, len(diffusion.drift)
    beliefs = (d.drift, d.sigma, d.spread, d.prior_weight, d.prior_mean)
    return Equation(
        contest_of(arms),
        table(*beliefs, expected_means=d.drift, expected_pulls=d.duration / arms),
        np.array(d.warm_shares, np.float32),
        np.array(d.sigma),
        scratch(6 * arms),
    )


@stage
def begin_step(noise: Any, stream: Stream, arms: int, stride: int) -> None:
    """Prepare a step that spans `stride` steps of the fine grid."""


@stage
def read(noise: Any, stream: Stream, arm: int, clock: Lanes, value: Lanes, advance: Lanes) -> Lanes:
    """B(clock + advance), given that B(clock) = value."""
    raise NotImplementedError


@outlined
def _record(equation: Equation, time: float, out: Memory, checkpoint: int, group: int) -> None:
    """Write U and σ·S to out[0 and 1, checkpoint, arm, replicate]."""
    _, checkpoints, arms, replicates = out.shape
    clocks, groups, total = rows_of(equation.memory), replicates // WIDTH, doubles(1e-300)
    values, behind = clocks + arms, clocks + 2 * arms
    for arm in range(arms):
        total += doubles(clocks[arm]) + doubles(behind[arm])
    # Σ U = t, but for rounding in float32.
    mend = time / total
    for arm in range(arms):
        place = rows_of(out) + ((checkpoint * arms + arm) * groups + group)
        place[0] = maximum(doubles(clocks[arm]) + doubles(behind[arm]), 0.0) * mend
        place[checkpoints * arms * groups] = equation.sigma[arm] * doubles(values[arm])


_new_registers = in_registers(6 * 2)


@inline
def integrate(
    equation: Equation, grid: Grid, stride: int, noise: Any, stream: Stream, out: Memory, group: int
) -> None:
    """Solve on the fine grid (stride 1) or the coarse one (stride 2)."""
    arms, warm = contestants(equation.contest), grid.warm_steps[stride - 1]
    memory = rows_of(equation.memory)
    # Each step waits for the one before, and a pair's need not wait for memory too.
    clocks = _new_registers().rows if arms == 2 else memory
    values, behind, p = clocks + arms, clocks + 2 * arms, clocks + 3 * arms
    means, variances = clocks + 4 * arms, clocks + 5 * arms
    for arm in range(arms):
        clocks[arm], values[arm], behind[arm], p[arm] = 0.0, 0.0, 0.0, equation.warm_shares[arm]

    index, checkpoint, owed, left = 0, 0, floats(0.0), floats(0.0)
    while True:
        # Here the draws fill the time in which p waits for its roots and divisions.
        begin_step(noise, stream, arms, stride)
        if index >= warm:
            for arm in range(arms):
                means[arm], variances[arm] = moments(
                    equation.posterior, arm, clocks[arm], values[arm]
                )
            chances(equation.contest, means, variances, p)
        for arm in range(arms):
            behind[arm] = fma(owed, p[arm], behind[arm])
        if not (grid.growth and any_lane(left > 0.0)):
            while grid.checkpoints[checkpoint] == index:
                for row in range(3 * arms):
                    memory[row] = clocks[row]
                _record(equation, grid.times[index], out, checkpoint, group)
                checkpoint += 1
                if checkpoint == len(grid.checkpoints):
                    return
            left = floats(grid.times[index + stride] - grid.times[index])
            index += stride

        step = left
        if grid.growth and index > warm:
            for arm in range(arms):
                weight = weight_of(equation.posterior, arm, clocks[arm])
                step = minimum(grid.growth * stride * weight / p[arm], step)
        left -= step
        # The trapezoid rule owes half of the step to the next p.
        owed = 0.5 * step if index > warm else floats(0.0)
        for arm in range(arms):
            advance = maximum(fma(step, p[arm], behind[arm]), 0.0)
            values[arm] = read(noise, stream, arm, clocks[arm], values[arm], advance)
            # What rounding takes from the clock stays in `behind`, so U loses nothing.
            clock = clocks[arm] + advance
            behind[arm] = fma(step - owed, p[arm], behind[arm]) - (clock - clocks[arm])
            clocks[arm] = clock
