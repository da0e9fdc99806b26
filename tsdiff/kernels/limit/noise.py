"""The two sources of the limit's noise: increments drawn as needed, and a path drawn beforehand."""

import math
from typing import Any, NamedTuple

from tsdiff.kernels.compiler import implements, inline, stage
from tsdiff.kernels.draws import normal
from tsdiff.kernels.lanes import (
    Lanes,
    Memory,
    floats,
    floor,
    fma,
    gather_rows,
    ints,
    maximum,
    minimum,
    rows_of,
    scratch,
    sqrt,
    where,
)
from tsdiff.kernels.limit.integrator import begin_step, read
from tsdiff.kernels.streams import Stream


class Increments(NamedTuple):
    """dS_k = √p_k dB_k."""

    shocks: Memory


class BrownianPaths(NamedTuple):
    """S_k = B_k(U_k). Row k·length + lead + i holds B_k(i·cell)/√cell."""

    memory: Memory
    length: int
    lead: int
    cell: float


def brownian_paths(arms: int, cells: int, cell: float, lead: int = 0) -> BrownianPaths:
    length = lead + cells + 1
    return BrownianPaths(scratch(arms * length), length, lead, cell)


@stage
def renew(noise: Any, stream: Stream, arms: int) -> None:
    """Prepare for new replicates."""


@implements(begin_step, Increments)
def _draw_shocks(noise: Increments, stream: Stream, arms: int, stride: int) -> None:
    """A coarse step sums the shocks of the two fine steps, which couples the two solves."""
    shocks = rows_of(noise.shocks)
    for arm in range(arms):
        shocks[arm] = normal(stream)
    if stride == 2:
        for arm in range(arms):
            shocks[arm] = (shocks[arm] + normal(stream)) * math.sqrt(0.5)


@implements(read, Increments)
def _add_shock(
    noise: Increments, stream: Stream, arm: int, clock: Lanes, value: Lanes, advance: Lanes
) -> Lanes:
    return fma(sqrt(advance), rows_of(noise.shocks)[arm], value)


@inline
def draw_increments(paths: BrownianPaths, stream: Stream, arms: int) -> None:
    """Fill the rows with standard normals, which `accumulate` turns into paths."""
    rows = rows_of(paths.memory)
    for row in range(arms * paths.length):
        rows[row] = normal(stream)


@inline
def accumulate(paths: BrownianPaths, arms: int) -> None:
    for arm in range(arms):
        rows, total = rows_of(paths.memory) + arm * paths.length, floats(0.0)
        for row in range(paths.lead, paths.length):
            rows[row], total = total, total + rows[row]


@implements(renew, BrownianPaths)
def _draw_paths(noise: BrownianPaths, stream: Stream, arms: int) -> None:
    draw_increments(noise, stream, arms)
    accumulate(noise, arms)


@implements(read, BrownianPaths)
def _read_path(
    noise: BrownianPaths, stream: Stream, arm: int, clock: Lanes, value: Lanes, advance: Lanes
) -> Lanes:
    """Between stored points the path is a Brownian bridge, pinned also at the last reading."""
    rows = rows_of(noise.memory) + (arm * noise.length + noise.lead)
    unit, before = math.sqrt(noise.cell), clock * (1 / noise.cell)
    after = (clock + advance) * (1 / noise.cell)
    cell = minimum(floor(maximum(after, 0.0)), noise.length - noise.lead - 2)
    same_cell = before >= cell
    left = where(same_cell, value, unit * gather_rows(rows, ints(cell)))
    right = unit * gather_rows(rows + 1, ints(cell))
    start = maximum(before, cell)
    share = minimum((after - start) / maximum(cell + 1.0 - start, 1e-30), 1.0)
    deviation = sqrt((after - start) * (1.0 - share)) * unit
    return fma(deviation, normal(stream), fma(share, right - left, left))
