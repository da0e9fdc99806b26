"""Policies. The file named after one has `build(experiment, rewards) -> Policy`."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tsdiff.kernels.compiler import inline, stage
from tsdiff.kernels.draws import integer_below
from tsdiff.kernels.lanes import (
    Lanes,
    Memory,
    Rows,
    any_lane,
    floats,
    ints,
    maximum,
    minimum,
    where,
    words,
)
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment
from tsdiff.model.families import FAMILIES


class Policy(NamedTuple):
    # A NamedTuple of the policy's own class, which selects the stages below.
    rule: Any
    # Nanoseconds for one choice, for planning.
    cost: float
    # How many fields of the tally the policy keeps for itself.
    own_fields: int = 0


def policy_of(experiment: Experiment, rewards: Rewards) -> Policy:
    settings = experiment.settings
    conjugate = FAMILIES[settings.rewards].conjugate if settings.policy == "conjugate" else None
    name = (conjugate or settings.policy).replace("-", "_")
    policy: Policy = import_module(f"{__name__}.{name}").build(experiment, rewards)
    return policy


def singles(values: ArrayLike) -> Memory:
    return np.array(values, np.float32)


@stage
def arm_count(rule: Any, arms: int) -> int:
    """A rule for a fixed number of arms returns a constant, and loops over them unroll."""
    return arms


@stage
def fits_registers(rule: Any) -> bool:
    """Whether the rule is for two arms, and has no fields of its own."""
    return False


@stage
def forget(rule: Any) -> None:
    """Prepare for new replicates, if the rule has memory beside the tally."""


@stage
def review(rule: Any, tally: Tally) -> None:
    """Work out, once for many rounds, what depends only on `tally.known`. It has just changed."""


@stage
def score(rule: Any, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    """An arm's posterior draw or index, after `observed` rewards from all arms."""
    raise NotImplementedError


@stage
def tie_width(rule: Any, best: Lanes) -> Lanes:
    """How far below the best a score still ties: for scores that are equal but for rounding."""
    return floats(0.0)


@stage
def choose(rule: Any, stream: Stream, tally: Tally, observed: int) -> Lanes:
    """The arm that each lane pulls: by default the highest score, with ties broken at random."""
    best, second, leader = floats(-np.inf), floats(-np.inf), ints(0)
    for arm in range(tally.arms):
        value = tally.scores[arm] = score(rule, stream, tally, arm, observed)
        leader = where(value > best, arm, leader)
        best, second = maximum(value, best), maximum(minimum(value, best), second)
    enough = best - tie_width(rule, best)
    tied = second >= enough
    if any_lane(tied):
        leader = where(tied, _any_reaching(stream, tally.scores, tally.arms, enough, tied), leader)
    return leader


@inline
def _any_reaching(stream: Stream, scores: Rows, arms: int, enough: Lanes, active: Lanes) -> Lanes:
    rivals = ints(0)
    for arm in range(arms):
        rivals += ints(scores[arm] >= enough)
    to_skip, chosen = integer_below(stream, active, words(rivals)), ints(0)
    for arm in range(arms):
        reaches = scores[arm] >= enough
        chosen = where(reaches & (to_skip == 0), arm, chosen)
        to_skip -= ints(reaches)
    return chosen


@stage
def observe(rule: Any, tally: Tally, pulled: Lanes, x: Lanes, round_: int) -> None:
    """Note a reward in the rule's own fields or memory. Initial pulls have negative rounds."""
