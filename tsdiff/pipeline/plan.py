"""The work that a spec asks for: its cells, its distinct jobs and their cost."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from tsdiff.analysis import bounds
from tsdiff.errors import InputError
from tsdiff.pipeline.grid import Grid
from tsdiff.pipeline.spec import Spec
from tsdiff.pipeline.store.blocks import Blocks
from tsdiff.pipeline.store.layout import Layout
from tsdiff.simulation.cell import Cell
from tsdiff.simulation.jobs import Job, Work

MAX_CPU_SECONDS = 1e10
# Every cell checks and hashes its lists, such as outcomes.
MAX_LISTED_VALUES = 10**8
# The driver's time to plan, merge, summarise and write one cell, and to start a cluster.
SECONDS_A_CELL = 0.0025
SECONDS_TO_START = 2.5
# What Prefect's imports, its temporary server and the run's plot add.
SECONDS_FOR_PREFECT = 6.0


class _Wanted(NamedTuple):
    """A job, by the first cell that needs it."""

    cell: int
    replicates: int
    seconds: float
    cost: float


def _most_work(cell: Cell, spec: Spec, capped: Spec) -> list[Work]:
    """With target_se, the pilots and the work if every cell needed all of `replicates`."""
    if spec.target_se is None:
        return list(cell.works({}).values())
    at_cap = Cell(cell.model, cell.limit_model, capped)
    return [*cell.pilots().values(), *at_cap.works({}).values()]


class Plan:
    """Building it checks every cell. It keeps no cell: a grid may have a million."""

    def __init__(self, spec: Spec) -> None:
        _refuse_long_lists(spec)
        self.grid = Grid(spec)
        self.cells = spec.cells
        self.jobs: Counter[str] = Counter()
        self.seconds_by_kind: dict[str, float] = {}
        self.block_bytes = 0
        # One job for each piece of compiled code.
        self.kernels: dict[Hashable, Job] = {}
        self._wanted: dict[str, _Wanted] = {}
        names: set[str] = set()
        arms = 0
        capped = spec.model_copy(update={"target_se": None})
        for index in range(self.cells):
            cell = self.grid.cell(index)
            for work in _most_work(cell, spec, capped):
                self._count(index, work)
            names.update(cell.names(), bounds.names(cell.model, spec))
            if cell.model.arms > arms:
                arms = cell.model.arms
                Layout(self.grid, names, arms)  # Refuses an outsize dataset without delay.
        self.grid.refuse_unused()
        _refuse_idle_options(spec, names)
        self.layout = Layout(self.grid, names, arms)
        if self.seconds > MAX_CPU_SECONDS:
            raise InputError(
                f"The sweep needs about {self.seconds:.1e} CPU seconds, and the limit is "
                f"{MAX_CPU_SECONDS:.0e}: lower replicates, or raise the smallest gamma."
            )

    def _count(self, index: int, work: Work) -> None:
        job, replicates = work
        if job.key in self._wanted:
            return
        seconds = job.overhead + job.cost * replicates
        self._wanted[job.key] = _Wanted(index, replicates, seconds, job.cost)
        self.jobs[job.kind] += 1
        self.seconds_by_kind[job.kind] = self.seconds_by_kind.get(job.kind, 0) + seconds
        self.block_bytes += job.size(replicates)
        self.kernels.setdefault(job.kernel, job)

    def cost_of(self, job: Job) -> float:
        """`job.cost`, which is slow to work out again for a cell that is built anew."""
        return self._wanted[job.key].cost

    @property
    def seconds(self) -> float:
        """CPU seconds, from an empty store."""
        return math.fsum(self.seconds_by_kind.values())

    def wall_seconds(self, cores: int, *, prefect: bool = True) -> float:
        """Once the kernels are compiled."""
        start = SECONDS_TO_START + SECONDS_FOR_PREFECT * prefect
        return start + self.seconds / cores + SECONDS_A_CELL * self.cells

    def missing_seconds(self, blocks: Blocks) -> list[float]:
        """For each cell, the CPU seconds of what it is the first to need and the store lacks."""
        missing = np.zeros(self.cells)
        for key, (cell, replicates, seconds, _) in self._wanted.items():
            held = sum(block.stop - block.start for block in blocks.of(key))
            missing[cell] += seconds * max(0, 1 - held / replicates)
        return list(missing.tolist())


def _refuse_idle_options(spec: Spec, names: set[str]) -> None:
    has_limit = "limit_regret_mean" in names
    for option, is_set, has_effect, need in (
        ("keep_paths", spec.keep_paths, spec.keep_samples, "keep_samples"),
        ("keep_samples", spec.keep_samples, "regret_mean" in names, "gamma or a horizon"),
        ("processes", spec.processes, "selection_mean" in names, "Gaussian Thompson sampling"),
        ("ode", spec.ode, has_limit, "a cell that has a limit"),
        ("[limit]", spec.limit.given(), has_limit, "a cell that has a limit"),
    ):
        if is_set and not has_effect:
            raise InputError(f"{option} has no effect without {need}: remove it.")


def _refuse_long_lists(spec: Spec) -> None:
    fixed = (*spec.model.given().values(), *spec.limit.given().values())
    a_cell = sum(
        sum(len(value) for value in axis if isinstance(value, tuple)) / len(axis)
        for axis in (*spec.grid.values(), *([value] for value in fixed))
    )
    if a_cell * spec.cells > MAX_LISTED_VALUES:
        raise InputError(
            f"{spec.cells:,} cells each list about {a_cell:,.0f} values, and the limit is "
            f"{MAX_LISTED_VALUES:,} in all: shorten the longest list, or the grid."
        )
