"""Gaussian Thompson sampling that works out each arm's chance p, and draws the arm from that.

It has the law of the plain rule, and keeps the martingales that need p.
"""

import math
from typing import Any, NamedTuple

from tsdiff.kernels.chances import chances, contest_cost, contest_of, contestants
from tsdiff.kernels.compiler import implements
from tsdiff.kernels.draws import uniform
from tsdiff.kernels.lanes import (
    Lanes,
    Memory,
    every_lane,
    floats,
    fma,
    ints,
    maximum,
    rows_of,
    scratch,
    sqrt,
    where,
)
from tsdiff.kernels.policies import Policy, arm_count, choose, observe, singles
from tsdiff.kernels.policies.gaussian import posterior_of
from tsdiff.kernels.posterior import moments
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import OWN_FIELDS, PULLS, SUM, Tally, seen
from tsdiff.model.experiment import Experiment, warm_shares
from tsdiff.model.families import long_run_factor

# M = γ·Σ(pulled − p), and beside it either B = √γ·Σ pulled·(reward − mean)/(σ·√p) or ∫t dM.
SELECTION = OWN_FIELDS
INNOVATION = TIMED_SELECTION = OWN_FIELDS + 1


class TrackedRule(NamedTuple):
    contest: Any
    posterior: Memory
    # Rows of p, then of the posterior's means and of its variances.
    memory: Memory
    gamma: float
    rounds: int
    warm_rounds: int
    warm_shares: Memory
    # For each arm, √γ·(reward − mean)/σ = terms[0]·x + terms[1]. Empty to keep ∫t dM instead.
    terms: Memory


def build(experiment: Experiment, rewards: Rewards, *, innovation: bool = True) -> Policy:
    arms = experiment.settings.arms
    # B divides by the long-run deviation, as S does.
    root = math.sqrt(experiment.gamma) / long_run_factor(experiment.settings)
    each = zip(rewards.scale, rewards.pivot, experiment.means, experiment.deviations, strict=True)
    terms = [
        (root * scale / sigma, root * (pivot - mean) / sigma) if sigma else (0, 0)
        for scale, pivot, mean, sigma in each
    ]
    rule = TrackedRule(
        contest_of(arms),
        posterior_of(experiment, rewards),
        scratch(3 * arms),
        experiment.gamma,
        experiment.rounds,
        experiment.warm_rounds,
        singles(warm_shares(experiment.settings)),
        singles(terms)[: arms if innovation else 0],
    )
    return Policy(rule, cost=contest_cost(arms) + 0.25 * arms, own_fields=2)


@implements(arm_count, TrackedRule)
def _arm_count(rule: TrackedRule, arms: int) -> int:
    return contestants(rule.contest)


@implements(choose, TrackedRule)
def _choose(rule: TrackedRule, stream: Stream, tally: Tally, observed: int) -> Lanes:
    p = rows_of(rule.memory)
    means, variances = p + tally.arms, p + 2 * tally.arms
    for arm in range(tally.arms):
        pulls, total = seen(tally, PULLS, arm), seen(tally, SUM, arm)
        means[arm], variances[arm] = moments(rule.posterior, arm, pulls, total)
    chances(rule.contest, means, variances, p)
    u, reached, pulled = uniform(stream, every_lane()), floats(0.0), ints(0)
    for arm in range(tally.arms - 1):
        reached += p[arm]
        pulled += ints(u > reached)
    return pulled


@implements(observe, TrackedRule)
def _observe(rule: TrackedRule, tally: Tally, pulled: Lanes, x: Lanes, round_: int) -> None:
    p, forced = rows_of(rule.memory), round_ < rule.warm_rounds
    selection = tally.recent + SELECTION * tally.arms
    second = tally.recent + INNOVATION * tally.arms
    for arm in range(tally.arms):
        hit = pulled == arm
        surprise = floats(0.0) if forced else rule.gamma * where(hit, 1.0 - p[arm], -p[arm])
        selection[arm] += surprise
        if len(rule.terms):
            chance = floats(rule.warm_shares[arm]) if forced else maximum(p[arm], 1e-10)
            noise = fma(x, rule.terms[arm, 0], rule.terms[arm, 1])
            second[arm] += where(hit, noise / sqrt(chance), 0.0)
        else:
            second[arm] = fma(surprise, round_ / rule.rounds, second[arm])
