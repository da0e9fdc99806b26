"""The sampler itself, round by round."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tsdiff.kernels.books import books_for
from tsdiff.kernels.policies import Policy, policy_of, tracked
from tsdiff.kernels.rewards import Rewards, rewards_of
from tsdiff.kernels.rounds import play_all
from tsdiff.kernels.schedule import schedule_of
from tsdiff.kernels.streams import Purpose, StreamKey
from tsdiff.kernels.tally import OWN_FIELDS, PULLS, SQUARES, SUM
from tsdiff.model import Experiment, Model
from tsdiff.simulation.engines.chunks import NANOSECOND, chunks
from tsdiff.simulation.engines.paths import Paths


def cost_of(experiment: Experiment, rewards: Rewards, policy: Policy, checkpoints: int) -> float:
    """Seconds for one replicate, from the nanoseconds of its parts."""
    settings = experiment.settings
    batches = len(experiment.batch_ends) or -(-experiment.rounds // experiment.batch_size)
    choices = batches if settings.batch_mode == "commit" else experiment.rounds
    pulls = experiment.rounds + settings.arms * settings.initial_pulls
    reviews = batches if experiment.batched else 0
    bookkeeping = settings.arms * (0.06 * choices + 0.3 * reviews + 3 * checkpoints)
    return NANOSECOND * (choices * policy.cost + pulls * rewards.cost + bookkeeping + 20)


@dataclass(frozen=True)
class Sampler:
    model: Model
    checkpoints: tuple[float, ...]
    seed: int
    pilot: bool = False
    processes: bool = False

    def _parts(self) -> tuple[Experiment, Rewards, Policy]:
        experiment = Experiment(self.model)
        rewards = rewards_of(experiment)
        build = tracked.build if self.processes else policy_of
        return experiment, rewards, build(experiment, rewards)

    @cached_property
    def cost(self) -> float:
        return cost_of(*self._parts(), len(self.checkpoints))

    def warm_up(self) -> None:
        next(self._run(0, 1, dry=True))

    def run(self, start: int, stop: int) -> Iterator[Paths]:
        return self._run(start, stop, dry=False)

    def _run(self, start: int, stop: int, *, dry: bool) -> Iterator[Paths]:
        experiment, rewards, policy = parts = self._parts()
        arguments = (
            policy.rule,
            rewards.family,
            schedule_of(experiment, self.checkpoints),
            books_for(experiment, rewards, policy),
            StreamKey.of(
                self.seed, Purpose.SAMPLER, self.pilot, self.model.horizon or experiment.gamma
            ),
        )
        fields = OWN_FIELDS + (policy.own_fields if self.processes else 0)
        shape = (fields, len(self.checkpoints), self.model.arms)
        for first, count, out in chunks(start, stop, shape, cost_of(*parts, shape[1])):
            play_all(*arguments, first, 0 if dry else count, out)
            kept = out[..., :count]
            paths = Paths(kept[PULLS], kept[SUM], kept[SQUARES, -1])
            if self.processes:
                paths = paths._replace(
                    selection=kept[tracked.SELECTION], innovation=kept[tracked.INNOVATION]
                )
            yield paths
