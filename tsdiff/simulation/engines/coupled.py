"""A sampler and its limit on shared Brownian paths, where their difference has little noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdiff.kernels.books import books_for
from tsdiff.kernels.lanes import scratch
from tsdiff.kernels.limit.grid import Grid, grid_for
from tsdiff.kernels.limit.integrator import equation_of
from tsdiff.kernels.limit.noise import brownian_paths
from tsdiff.kernels.limit.solve import StackedRewards, couple_all
from tsdiff.kernels.policies import Policy, policy_of, tracked
from tsdiff.kernels.rewards import Rewards, rewards_of
from tsdiff.kernels.schedule import schedule_of
from tsdiff.kernels.streams import Purpose, StreamKey
from tsdiff.kernels.tally import OWN_FIELDS, PULLS
from tsdiff.model import Diffusion, Experiment, Model
from tsdiff.model.usage import is_gaussian_sampler
from tsdiff.simulation.engines.chunks import NANOSECOND, chunks
from tsdiff.simulation.engines.limit import step_cost
from tsdiff.simulation.engines.paths import Differences, regret_of
from tsdiff.simulation.engines.sampler import cost_of

# Arms × rounds. The paths then take 256 MiB.
MAX_PATH = 2**21


def can_couple(model: Model) -> bool:
    if model.rewards != "gaussian" or model.gamma is None:
        return False
    return model.arms * (Experiment(model).rounds + model.initial_pulls) <= MAX_PATH


@dataclass(frozen=True)
class Coupled:
    model: Model
    diffusion: Diffusion
    checkpoints: tuple[float, ...]
    seed: int
    pilot: bool = False

    def _parts(self) -> tuple[Experiment, Rewards, Policy]:
        experiment = Experiment(self.model)
        rewards = rewards_of(experiment)._replace(cost=0.5 + 0.35 * self.model.arms)
        if is_gaussian_sampler(self.model):
            return experiment, rewards, tracked.build(experiment, rewards, innovation=False)
        return experiment, rewards, policy_of(experiment, rewards)

    def _grid(self, experiment: Experiment) -> Grid:
        ends = experiment.gamma * experiment.rounds_at(self.checkpoints)
        # The step error falls as 1/steps² and the bias as γ, so this keeps them in proportion.
        density = min(max(12, 1.5 * math.sqrt(experiment.rounds)), 256)
        return grid_for(self.diffusion, tuple(ends.tolist()), density)

    @cached_property
    def cost(self) -> float:
        parts = self._parts()
        steps = 1.5 * self._grid(parts[0]).effort
        solving = NANOSECOND * steps * step_cost(self.model.arms, on_paths=True)
        return cost_of(*parts, 4 * len(self.checkpoints)) + solving

    def warm_up(self) -> None:
        next(self._run(0, 1, dry=True))

    def run(self, start: int, stop: int) -> Iterator[Differences]:
        return self._run(start, stop, dry=False)

    def _run(self, start: int, stop: int, *, dry: bool) -> Iterator[Differences]:
        experiment, rewards, policy = self._parts()
        arms, gamma = self.model.arms, experiment.gamma
        paths = brownian_paths(arms, experiment.rounds, gamma, lead=self.model.initial_pulls)
        arguments = (
            policy.rule,
            StackedRewards(paths, scratch(arms, np.int32)),
            schedule_of(experiment, self.checkpoints),
            books_for(experiment, rewards, policy),
            equation_of(self.diffusion),
            self._grid(experiment),
            StreamKey.of(self.seed, Purpose.COUPLED, self.pilot, gamma),
        )
        martingales = (tracked.SELECTION, tracked.TIMED_SELECTION) * is_gaussian_sampler(self.model)
        fields = OWN_FIELDS + len(martingales)
        shape = (fields + 4, len(self.checkpoints), arms)
        for first, count, out in chunks(start, stop, shape, self.cost):
            played, fine, coarse = out[:fields], out[fields:-2], out[-2:]
            couple_all(*arguments, first, 0 if dry else count, played, (fine, coarse))
            limit = regret_of(self.diffusion.gaps, fine[0])
            # Richardson: the fine solve is off by about this, so take it out, and count it too.
            step_error = (limit - regret_of(self.diffusion.gaps, coarse[0])) / 3
            regret = regret_of(experiment.gaps, played[PULLS]) - limit - step_error
            controls = np.empty((shape[1], len(martingales), out.shape[-1]))
            for place, field in enumerate(martingales):
                controls[:, place] = regret_of(experiment.gaps, played[field])
            yield Differences(regret[..., :count], step_error[..., :count], controls[..., :count])
