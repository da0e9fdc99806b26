"""When things happen in an experiment: the same for every replicate."""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Memory
from tsdiff.model import Experiment
from tsdiff.model.experiment import warm_shares


class Schedule(NamedTuple):
    # The rounds after which to record. The last is the end.
    checkpoints: Memory
    initial_pulls: int
    warm_rounds: int
    warm_shares: Memory
    warm_pulls: Memory
    batched: bool
    commits: bool
    # Batches end at `batch_ends` if there are any, and otherwise every `batch_size` rounds.
    batch_ends: Memory
    batch_size: int


def schedule_of(experiment: Experiment, checkpoints: tuple[float, ...]) -> Schedule:
    settings = experiment.settings
    return Schedule(
        checkpoints=experiment.rounds_at(checkpoints),
        initial_pulls=settings.initial_pulls,
        warm_rounds=experiment.warm_rounds,
        warm_shares=np.array(warm_shares(settings)),
        warm_pulls=np.zeros(settings.arms, np.int64),
        batched=experiment.batched,
        commits=experiment.batched and settings.batch_mode == "commit",
        batch_ends=experiment.batch_ends,
        batch_size=experiment.batch_size,
    )


@inline
def forced_arm(schedule: Schedule, round_: int) -> int:
    """Initial pulls go in turn. A warm start pulls the arm that is furthest behind its share."""
    pulls, shares = schedule.warm_pulls, schedule.warm_shares
    if round_ < 0:
        return round_ % len(shares)
    if round_ == 0:
        for arm in range(len(shares)):
            pulls[arm] = 0
    behind = 0
    for arm in range(1, len(shares)):
        if pulls[arm] / shares[arm] < pulls[behind] / shares[behind]:
            behind = arm
    pulls[behind] += 1
    return behind


@inline
def batch_after(schedule: Schedule, round_: int, batch: int) -> tuple[int, int]:
    """The end and the number of this round's batch, given an earlier batch's number."""
    ends = schedule.batch_ends
    if len(ends) == 0:
        return (round_ // schedule.batch_size + 1) * schedule.batch_size, batch
    while batch < len(ends) - 1 and ends[batch] <= round_:
        batch += 1
    return ends[batch], batch
