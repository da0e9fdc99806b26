"""Bootstrap Thompson sampling: resample each arm's n rewards, and pull the highest mean.

Rewards with few values are resampled by one multinomial draw. Others are all kept and picked one
by one. Means are worked out in float64, so that those that are equal still tie.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.binomial import binomial
from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.draws import integer_below
from tsdiff.kernels.lanes import (
    Lanes,
    Memory,
    any_lane,
    doubles,
    floats,
    fma,
    gather_rows,
    ints,
    rows_of,
    scatter_rows,
    scratch,
    where,
    words,
)
from tsdiff.kernels.policies import Policy, forget, observe, score, tie_width
from tsdiff.kernels.policies.counts import boundaries, count, times_seen
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, Tally, seen
from tsdiff.model import Experiment
from tsdiff.model.checks import MAX_BOOTSTRAP_HISTORY, few_values
from tsdiff.model.numerics import Floats

# The score of an arm with no rewards yet.
_FIRST = 1e30
# A few units in the last place of a float32.
_ROUNDING = 2.0**-22
# Nanoseconds for one binomial draw, and for picking one kept reward.
_BINOMIAL_COST, _PICK_COST = 8.0, 1.0


class CountingBootstrapRule(NamedTuple):
    boundaries: Memory
    # [arm, value], less the best mean.
    values: Memory
    resolution: float


class KeepingBootstrapRule(NamedTuple):
    # Each arm has `room` rows for its x, of which a row of `kept` says how many are filled.
    history: Memory
    room: int
    kept: Memory
    # [scale, pivot − the best mean] for each arm.
    units: Memory
    resolution: float


def _values(experiment: Experiment, shared: Floats) -> Floats:
    """[arm, value]: what each arm can pay."""
    settings, means = experiment.settings, np.array(experiment.means)[:, None]
    if settings.rewards == "sample":
        return np.asarray(means + (shared - np.mean(settings.outcomes or ())))
    if settings.rewards in ("rademacher", "markov"):
        return np.asarray(means + np.outer(experiment.deviations, shared))
    return np.tile(shared, (settings.arms, 1))


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings, arms, best = experiment.settings, experiment.settings.arms, max(experiment.means)
    room = experiment.rounds + settings.initial_pulls
    # What rounding leaves of a tie: x is a float32, and means are float64.
    largest = max(*map(abs, experiment.means), *rewards.scale)
    resolution = _ROUNDING * min(experiment.deviations) + 2.0**-50 * largest
    keeping = _PICK_COST * (experiment.rounds / 2 + arms * settings.initial_pulls) + 2 * arms
    if few := few_values(settings):
        counting = _BINOMIAL_COST * arms * (len(few) - 1)
        if len(few) == 2 or counting < keeping or arms * room > MAX_BOOTSTRAP_HISTORY:
            values = _values(experiment, np.array(few, float))
            counter = CountingBootstrapRule(boundaries(values, rewards), values - best, resolution)
            return Policy(counter, counting, own_fields=len(few))
    units = np.column_stack([rewards.scale, np.subtract(rewards.pivot, best)])
    keeper = KeepingBootstrapRule(
        scratch(arms * room), room, scratch(arms, np.int32), units, resolution
    )
    # Every arm takes as many picks as the lane that has pulled it most.
    return Policy(keeper, keeping * (1 if arms == 2 else 2))


@implements(tie_width, CountingBootstrapRule, KeepingBootstrapRule)
def _tie_width(rule: CountingBootstrapRule | KeepingBootstrapRule, best: Lanes) -> Lanes:
    return fma(abs(best), _ROUNDING, rule.resolution)


@inline
def _unless_unpulled(mean: Lanes, pulls: Lanes) -> Lanes:
    return where(pulls > 0, floats(mean), _FIRST)


@implements(observe, CountingBootstrapRule)
def _count(rule: CountingBootstrapRule, tally: Tally, pulled: Lanes, x: Lanes, round_: int) -> None:
    count(rule.boundaries, tally, pulled, x)


@implements(score, CountingBootstrapRule)
def _by_counts(
    rule: CountingBootstrapRule, stream: Stream, tally: Tally, arm: int, observed: int
) -> Lanes:
    last, pulls = rule.values.shape[1] - 1, ints(0)
    for value in range(last + 1):
        pulls += ints(times_seen(tally, arm, value))
    # Each value takes its binomial share of the picks that the ones before it left.
    total, picks, candidates = doubles(0.0), pulls, pulls
    for value in range(last):
        times = ints(times_seen(tally, arm, value))
        picked = binomial(stream, picks, times, candidates)
        total = fma(doubles(picked), rule.values[arm, value], total)
        picks, candidates = picks - picked, candidates - times
    total = fma(doubles(picks), rule.values[arm, last], total)
    return _unless_unpulled(total / doubles(pulls), pulls)


@implements(forget, KeepingBootstrapRule)
def _forget(rule: KeepingBootstrapRule) -> None:
    for arm in range(len(rule.units)):
        rows_of(rule.kept)[arm] = 0


@implements(observe, KeepingBootstrapRule)
def _keep(rule: KeepingBootstrapRule, tally: Tally, pulled: Lanes, x: Lanes, round_: int) -> None:
    kept = gather_rows(rows_of(rule.kept), pulled)
    scatter_rows(rows_of(rule.history), pulled * rule.room + kept, x)
    scatter_rows(rows_of(rule.kept), pulled, kept + 1)


@implements(score, KeepingBootstrapRule)
def _by_history(
    rule: KeepingBootstrapRule, stream: Stream, tally: Tally, arm: int, observed: int
) -> Lanes:
    # In a batch, more rewards are kept than may be seen.
    pulls, history = ints(seen(tally, PULLS, arm)), rows_of(rule.history) + arm * rule.room
    total, picks = doubles(0.0), 0
    while any_lane(pulls > picks):
        picking = pulls > picks
        x = gather_rows(history, integer_below(stream, picking, words(pulls)))
        total, picks = total + doubles(where(picking, x, 0.0)), picks + 1
    mean = fma(total / doubles(pulls), rule.units[arm, 0], rule.units[arm, 1])
    return _unless_unpulled(mean, pulls)
