"""Thompson sampling with any prior on the mean, drawn exactly from prior × likelihood^α.

Where the prior is high near the sample mean, a draw from the likelihood is kept with the prior's
relative height as its chance. Lanes that this does not serve soon turn to adaptive rejection.
"""

import math
from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements, inline, outlined
from tsdiff.kernels.draws import uniform
from tsdiff.kernels.elementary import log
from tsdiff.kernels.lanes import Lanes, Memory, any_lane, doubles, fma, ints, maximum, where
from tsdiff.kernels.policies import Policy, choose
from tsdiff.kernels.policies.general.adaptive import (
    Posterior,
    Workspace,
    draw_adaptively,
    workspace,
)
from tsdiff.kernels.policies.general.likelihoods import (
    Kind,
    MeanLikelihood,
    can_propose,
    evidence_of,
    mean_likelihood,
    propose,
)
from tsdiff.kernels.policies.general.priors import Law, Prior, log_prior
from tsdiff.kernels.policies.general.table import Table, table_of
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, SUM, Tally, seen
from tsdiff.model.experiment import Experiment, prior_means

# The columns of a rule's terms.
_LOCATION, _SCALE, _WEIGHT, _PIVOT, _UNIT = range(5)
# Adaptive rejection costs about as much as this many draws from the likelihood.
_TRIES = 128
# They are not worth making where the log prior at the sample mean is lower than this.
_HOPELESS = -3.5
# A float32 reward is lost in rounding when it is below this share of its mean.
_LEAST_SHARE = 2.0**-25


class GeneralRule(NamedTuple):
    family: MeanLikelihood
    law: int
    table: Table
    terms: Memory
    low: float
    high: float
    room: Workspace


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings, family = experiment.settings, mean_likelihood(experiment.settings)
    law, low, high = Law[settings.prior.upper()], family.low, family.high
    location, scale = prior_means(settings), settings.each_arm(settings.prior_scale)
    # A named prior has a table too, which nothing reads, so that all priors share one kernel.
    points = settings.prior_points or (low, high)
    table = table_of(points, settings.prior_density or (1.0, 1.0))
    if law == Law.TABULATED:
        low, high = max(low, points[0]), min(high, points[-1])
        location, scale = settings.each_arm((low + high) / 2), settings.each_arm((high - low) / 2)
    weight = settings.alpha / np.square(settings.each_arm(settings.assumed_sigma))
    terms = np.column_stack([location, scale, weight, rewards.pivot, rewards.scale])
    rule = GeneralRule(family, law.value, table, terms, low, high, workspace())
    return Policy(rule, 2 * sum(_cost(rule, experiment, arm) for arm in range(settings.arms)))


def _cost(rule: GeneralRule, experiment: Experiment, arm: int) -> float:
    """Nanoseconds for a draw. The slowest lane needs about 4 tries for each that the mean does."""
    mean, (points, tree, _) = experiment.means[arm], rule.table
    each_try, adaptive = (1.0, 100.0) if rule.family.kind == Kind.GAUSSIAN else (2.0, 50.0)
    if rule.law == Law.TABULATED:
        density = tree[len(tree) // 2 :][: len(points)]
        chance = float(np.interp(mean, points, density, 0, 0) / density.max())
        each_try += 0.5 * math.log2(len(points)) + 2
    else:
        z = abs(mean - rule.terms[arm, _LOCATION]) / rule.terms[arm, _SCALE]
        chance = 1 / (1 + z * z) if rule.law == Law.CAUCHY else math.exp(-z)
    tries = min(4 / max(chance, 1e-3) - 2, _TRIES)
    # Until an arm has been pulled, its draws are adaptive.
    return each_try * tries + adaptive * min(4 * experiment.settings.arms / experiment.rounds, 1)


@inline
def _posterior(rule: GeneralRule, tally: Tally, arm: int) -> Posterior:
    terms, pulls = rule.terms, doubles(seen(tally, PULLS, arm))
    noise = doubles(seen(tally, SUM, arm)) / maximum(pulls, 1.0)
    mean = fma(noise, terms[arm, _UNIT], terms[arm, _PIVOT])
    if rule.family.kind == Kind.EXPONENTIAL:
        mean = maximum(mean, _LEAST_SHARE * terms[arm, _PIVOT])
    evidence = evidence_of(rule.family, pulls * terms[arm, _WEIGHT], mean)
    prior = Prior(rule.law, terms[arm, _LOCATION], terms[arm, _SCALE], rule.table)
    return Posterior(rule.family, evidence, prior, rule.low, rule.high)


@inline
def _log_chance(posterior: Posterior, theta: Lanes) -> Lanes:
    inside = (theta >= posterior.low) & (theta <= posterior.high)
    return where(inside, log_prior(posterior.prior, theta), -np.inf)


@outlined
def draw_mean(rule: GeneralRule, stream: Stream, tally: Tally, arm: int) -> Lanes:
    """From the arm's α-posterior, in float64."""
    posterior = _posterior(rule, tally, arm)
    family, evidence = posterior.family, posterior.evidence
    hopeful = can_propose(family, evidence) & (_log_chance(posterior, evidence.peak) > _HOPELESS)
    drawn, trying = doubles(0.0), hopeful
    for _ in range(_TRIES):
        if not any_lane(trying):
            break
        drawn = where(trying, propose(family, stream, evidence, trying), drawn)
        trying &= ~(doubles(log(uniform(stream, trying))) <= _log_chance(posterior, drawn))
    remaining = trying | ~hopeful
    if any_lane(remaining):
        drawn = where(remaining, draw_adaptively(posterior, rule.room, stream, remaining), drawn)
    return drawn


@implements(choose, GeneralRule)
def _choose(rule: GeneralRule, stream: Stream, tally: Tally, observed: int) -> Lanes:
    """Draws are compared in float64, since a distant prior may put them anywhere."""
    best, leader = doubles(-np.inf), ints(0)
    for arm in range(tally.arms):
        drawn = draw_mean(rule, stream, tally, arm)
        best, leader = maximum(drawn, best), where(drawn > best, arm, leader)
    return leader
