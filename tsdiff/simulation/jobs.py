"""A job is one kind of work on one set of settings. Its key names the computation."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np

from tsdiff.model import Diffusion, Experiment, Model
from tsdiff.model.experiment import Arms
from tsdiff.simulation.engines.paths import Paths
from tsdiff.simulation.frame import Frame, Measures
from tsdiff.simulation.keys import key_of
from tsdiff.simulation.statistics import Solved, Statistics

if TYPE_CHECKING:
    from tsdiff.simulation.engines.coupled import Coupled
    from tsdiff.simulation.engines.limit import Limit
    from tsdiff.simulation.engines.sampler import Sampler

Form = Literal["sde", "ode"]

# CPU seconds to reduce one arm at one checkpoint of one replicate, and to set that up for a block.
_REDUCING, _SETTING_UP = 2e-9, 5e-6


@dataclass(frozen=True)
class Job(ABC):
    kind: ClassVar[str]

    @cached_property
    def key(self) -> str:
        return key_of(self.kind, self)

    @property
    @abstractmethod
    def _values(self) -> int:
        """Checkpoints times arms."""

    @property
    @abstractmethod
    def kernel(self) -> Hashable:
        """Equal for jobs that compile much the same code."""

    @abstractmethod
    def _engine(self) -> Any:
        """A new engine. Importing one loads numba, so that waits until here."""

    @abstractmethod
    def run(self, start: int, stop: int) -> Statistics:
        """The statistics of one block of replicates."""

    @cached_property
    def cost(self) -> float:
        """Estimated CPU seconds for a replicate."""
        return float(self._engine().cost) + _REDUCING * self._values

    @property
    def overhead(self) -> float:
        """Estimated CPU seconds for a call of `run`."""
        return 4e-4 + _SETTING_UP * self._values

    def size(self, replicates: int) -> int:
        """Estimated bytes for a block of this many replicates."""
        return 500 + 100 * self._values

    def warm_up(self) -> None:
        """Compile the kernels, or load them."""
        from tsdiff.simulation.reducers import reduce_paths

        self._engine().warm_up()
        frame, path = Frame(1.0, np.ones(1), *np.ones((4, 2))), np.ones((1, 2, 1))
        reduce_paths([Paths(path, path)], frame, Measures(controls=True), 0, 1)


class Work(NamedTuple):
    job: Job
    replicates: int


@dataclass(frozen=True, kw_only=True)
class _Simulation(Job):
    checkpoints: tuple[float, ...]
    seed: int
    pilot: bool = False


@dataclass(frozen=True, kw_only=True)
class PathJob(_Simulation):
    """A sampler or a limit on its own."""

    measures: Measures = Measures()  # noqa: RUF009

    @property
    @abstractmethod
    def frame(self) -> Frame: ...

    def run(self, start: int, stop: int) -> Statistics:
        from tsdiff.simulation.reducers import reduce_paths

        chunks = self._engine().run(start, stop)
        return reduce_paths(chunks, self.frame, self.measures, start, stop)

    def size(self, replicates: int) -> int:
        times = len(self.checkpoints)
        arms = self._values // times
        bins = times * min(replicates, self._bins // 8) + (1 + arms) * min(replicates, self._bins)
        kept = min(replicates, self.measures.keep_samples) * arms
        kept *= times if self.measures.keep_paths else 1
        return super().size(replicates) + 5 * bins + 16 * kept

    @property
    def _bins(self) -> int:
        """About how many of the end's bins a long run fills."""
        return 3000


@dataclass(frozen=True)
class SamplerJob(PathJob):
    kind = "sampler"
    model: Model
    processes: bool = False

    @property
    def frame(self) -> Frame:
        return Frame.of_sampler(Experiment(self.model), self.checkpoints)

    @property
    def _values(self) -> int:
        return len(self.checkpoints) * self.model.arms

    @property
    def _bins(self) -> int:
        return min(super()._bins, 3 * Experiment(self.model).rounds)

    @property
    def kernel(self) -> Hashable:
        model = self.model
        return self.kind, model.policy, model.rewards, model.arms > 2, self.processes

    def _engine(self) -> "Sampler":
        from tsdiff.simulation.engines.sampler import Sampler

        return Sampler(self.model, self.checkpoints, self.seed, self.pilot, self.processes)


@dataclass(frozen=True)
class LimitJob(PathJob):
    kind = "limit"
    diffusion: Diffusion
    # The deviation of one reward, which inference uses, where it is not the long-run one.
    marginal: Arms | None = None
    form: Form = "sde"
    steps: int | None = None

    @property
    def frame(self) -> Frame:
        marginal = self.marginal or self.diffusion.sigma
        return Frame.of_limit(self.diffusion, marginal, self.checkpoints)

    @property
    def _values(self) -> int:
        return len(self.checkpoints) * len(self.diffusion.drift)

    @property
    def kernel(self) -> Hashable:
        return self.kind, self.form, len(self.diffusion.drift) > 2

    @property
    def steps_taken(self) -> int:
        return int(self._engine().steps)

    def _engine(self) -> "Limit":
        from tsdiff.simulation.engines.limit import Limit

        return Limit(self.diffusion, self.checkpoints, self.seed, self.form, self.pilot, self.steps)


@dataclass(frozen=True)
class CoupledJob(_Simulation):
    kind = "coupled"
    model: Model
    diffusion: Diffusion

    @property
    def _values(self) -> int:
        return len(self.checkpoints) * self.model.arms

    @property
    def kernel(self) -> Hashable:
        return self.kind, self.model.policy, self.model.arms > 2

    def _engine(self) -> "Coupled":
        from tsdiff.simulation.engines.coupled import Coupled

        return Coupled(self.model, self.diffusion, self.checkpoints, self.seed, self.pilot)

    def run(self, start: int, stop: int) -> Statistics:
        from tsdiff.simulation.reducers import reduce_differences

        return reduce_differences(self._engine().run(start, stop), start, stop)


@dataclass(frozen=True)
class LatticeJob(Job):
    """A noise-free solution of a sampler or a limit. It counts as one replicate."""

    kind = "lattice"
    subject: Model | Diffusion
    checkpoints: tuple[float, ...]

    @property
    def _values(self) -> int:
        return 2 * len(self.checkpoints)

    @property
    def kernel(self) -> Hashable:
        return self.kind, getattr(self.subject, "policy", "limit")

    @cached_property
    def worthwhile(self) -> bool:
        return bool(self._solver.worthwhile(self.subject))

    @property
    def _solver(self) -> Any:
        from tsdiff.simulation.lattice import ExactLimit, ExactSampler

        return ExactLimit if isinstance(self.subject, Diffusion) else ExactSampler

    def _engine(self) -> Any:
        return self._solver(self.subject, self.checkpoints)

    def warm_up(self) -> None:
        self._engine().warm_up()

    def run(self, start: int, stop: int) -> Statistics:
        solution = self._engine().run()
        return Statistics({name: Solved(np.asarray(v, np.float64)) for name, v in solution.items()})
