"""The limit on its own, and on the same Brownian paths as a sampler."""

from typing import Any, NamedTuple

from tsdiff.kernels.books import Books
from tsdiff.kernels.chances import contestants
from tsdiff.kernels.compiler import implements, lane_kernel
from tsdiff.kernels.lanes import WIDTH, Lanes, Memory, gather_rows, ints, rows_of, where
from tsdiff.kernels.limit.grid import Grid
from tsdiff.kernels.limit.integrator import Equation, integrate
from tsdiff.kernels.limit.noise import BrownianPaths, accumulate, draw_increments, renew
from tsdiff.kernels.rewards import draw, reset
from tsdiff.kernels.rounds import play
from tsdiff.kernels.schedule import Schedule
from tsdiff.kernels.streams import Stream, StreamKey, new_stream, restart


@lane_kernel
def solve_all(
    equation: Equation,
    grid: Grid,
    stride: int,
    noise: Any,
    key: StreamKey,
    firsts: Memory,
    out: Memory,
) -> None:
    """The groups of replicates that begin at `firsts`."""
    stream = new_stream()
    for group in range(len(firsts)):
        restart(stream, key, firsts[group])
        renew(noise, stream, contestants(equation.contest))
        integrate(equation, grid, stride, noise, stream, out, group)


class StackedRewards(NamedTuple):
    """Gaussian rewards, where an arm's i-th is the i-th increment of its path."""

    paths: BrownianPaths
    # For each arm, the row that its next pull reads.
    tops: Memory


@implements(reset, StackedRewards)
def _stack_up(family: StackedRewards, stream: Stream) -> None:
    arms = len(family.tops) // WIDTH
    draw_increments(family.paths, stream, arms)
    for arm in range(arms):
        rows_of(family.tops)[arm] = arm * family.paths.length


@implements(draw, StackedRewards)
def _take_top(family: StackedRewards, stream: Stream, pulled: Lanes) -> Lanes:
    tops, row = rows_of(family.tops), ints(0)
    for arm in range(len(family.tops) // WIDTH):
        top, hit = tops[arm], pulled == arm
        row, tops[arm] = where(hit, top, row), top + ints(hit)
    return gather_rows(rows_of(family.paths.memory), row)


@lane_kernel
def couple_all(
    rule: Any,
    family: StackedRewards,
    schedule: Schedule,
    books: Books,
    equation: Equation,
    grid: Grid,
    key: StreamKey,
    first: int,
    count: int,
    played: Memory,
    solved: tuple[Memory, Memory],
) -> None:
    """Play the sampler, then solve the ODE on its paths: on the fine grid and on the coarse one."""
    stream = new_stream()
    for group in range((count + WIDTH - 1) // WIDTH):
        restart(stream, key, first + group * WIDTH)
        play(rule, family, schedule, books, stream, played, group)
        accumulate(family.paths, len(books.pivot))
        for stride in range(1, len(solved) + 1):
            integrate(equation, grid, stride, family.paths, stream, solved[stride - 1], group)
