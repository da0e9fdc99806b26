"""The limit, as an SDE or as a stochastic ODE."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tsdiff.kernels.chances import contest_cost
from tsdiff.kernels.lanes import WIDTH, scratch
from tsdiff.kernels.limit.grid import Grid, grid_for
from tsdiff.kernels.limit.integrator import equation_of
from tsdiff.kernels.limit.noise import Increments, brownian_paths
from tsdiff.kernels.limit.solve import solve_all
from tsdiff.kernels.streams import Purpose, StreamKey
from tsdiff.model import Diffusion
from tsdiff.simulation.engines.chunks import NANOSECOND, chunks
from tsdiff.simulation.engines.paths import LEAF, PROBES, Paths, regret_of

_STEPS_PER_E_FOLD = 24
# The ODE's paths are drawn at this many points, and bridged between them.
_PATH_CELLS = 256


def step_cost(arms: int, *, on_paths: bool) -> float:
    """Nanoseconds for one step of one replicate, for planning."""
    return contest_cost(arms) + arms * (1.5 if on_paths else 0.3)


@dataclass(frozen=True)
class Limit:
    diffusion: Diffusion
    checkpoints: tuple[float, ...]
    seed: int
    form: Literal["sde", "ode"] = "sde"
    pilot: bool = False
    # About how many steps to take. By default that follows from the diffusion.
    asked_steps: int | None = None

    @property
    def _grid(self) -> Grid:
        ends = tuple(fraction * self.diffusion.duration for fraction in self.checkpoints)
        return grid_for(self.diffusion, ends, _STEPS_PER_E_FOLD, self.asked_steps)

    @property
    def steps(self) -> int:
        return len(self._grid.times) - 1

    @cached_property
    def cost(self) -> float:
        arms = len(self.diffusion.drift)
        stepping = (
            self._grid.effort * step_cost(arms, on_paths=self.form == "ode") * (1 + PROBES / LEAF)
        )
        return NANOSECOND * (stepping + 3 * arms * len(self.checkpoints))

    def warm_up(self) -> None:
        next(self.run(0, 1))

    def run(self, start: int, stop: int) -> Iterator[Paths]:
        diffusion, arms = self.diffusion, len(self.diffusion.drift)
        equation, grid = equation_of(diffusion), self._grid
        key = StreamKey.of(self.seed, Purpose[self.form.upper()], self.pilot)
        noise = (
            Increments(scratch(arms))
            if self.form == "sde"
            else brownian_paths(arms, _PATH_CELLS, diffusion.duration / _PATH_CELLS)
        )
        shape = (2, len(self.checkpoints), arms)
        for first, count, out in chunks(start, stop, shape, self.cost):
            leaves = np.arange(-first % LEAF, count, LEAF)
            coarse = np.empty((*shape, len(leaves) * PROBES))
            solve_all(equation, grid, 1, noise, key, first + np.arange(0, count, WIDTH), out)
            solve_all(equation, grid, 2, noise, key, first + leaves, coarse)
            fine = out[0].take((leaves[:, None] + np.arange(PROBES)).ravel(), axis=-1)
            # At order two the error is a third of the difference. Half leaves a margin.
            difference = regret_of(diffusion.gaps, fine - coarse[0]) / 2
            yield Paths(out[0, ..., :count], out[1, ..., :count], step_difference=difference)
