"""Thompson sampling with a mixture of Gaussians as the prior, and a Gaussian likelihood.

The posterior is a mixture too: pick a component by its evidence, then draw from its own posterior.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.draws import normal, uniform
from tsdiff.kernels.elementary import exp, log
from tsdiff.kernels.lanes import (
    Lanes,
    Memory,
    doubles,
    every_lane,
    floats,
    fma,
    maximum,
    rows_of,
    scratch,
    sqrt,
    where,
)
from tsdiff.kernels.policies import Policy, score
from tsdiff.kernels.posterior import LEAST_WEIGHT, MOST_WEIGHT
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, SUM, Tally, seen
from tsdiff.model import Experiment

# A component's log chance, its weight in pulls, its mean, and (pivot − mean)/spread.
_LOG_CHANCE, _WEIGHT, _MEAN, _DISTANCE = range(4)
# An arm's pivot, the likelihood's deviation c/√α, and its reciprocal.
_PIVOT, _SPREAD, _SHARPNESS = range(3)


class MixtureRule(NamedTuple):
    # [arm, component, term] and [arm, term].
    components: Memory
    arms: Memory
    # A row for each component, in float64: distant ones have huge log evidence.
    evidence: Memory
    # Means are measured from where the leading posterior is expected to end.
    origin: float


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings = experiment.settings
    means = np.array(settings.mixture_means)
    log_chances = np.log(settings.mixture_weights or np.ones(len(means)))
    each_arm = [rewards.pivot, experiment.means, settings.each_arm(settings.assumed_sigma)]
    pivot, truth, assumed = np.array(each_arm)[..., None]
    spread = assumed / np.sqrt(settings.alpha)
    variances = np.maximum(settings.mixture_variances or np.ones(len(means)), 1e-100)
    weight = np.clip(spread**2 / variances, LEAST_WEIGHT, MOST_WEIGHT)

    pulls = experiment.rounds / settings.arms
    kept = weight / (weight + pulls)
    evidence = log_chances + (np.log(kept) - pulls * kept * ((truth - means) / spread) ** 2) / 2
    ends = truth + kept * (means - truth)
    origin = float(np.take_along_axis(ends, evidence.argmax(1, keepdims=True), 1).max())

    terms = np.broadcast_arrays(log_chances, weight, means - origin, (pivot - means) / spread)
    rule = MixtureRule(
        np.stack(terms, axis=-1),
        np.hstack([pivot - origin, spread, 1 / spread]),
        scratch(len(means), np.float64),
        origin,
    )
    return Policy(rule, cost=settings.arms * (0.5 + 1.0 * len(means)))


@inline
def _component(
    rule: MixtureRule, stream: Stream, arm: int, pulls: Lanes, total: Lanes
) -> tuple[Lanes, Lanes]:
    """The weight and mean of a component, drawn with its posterior chance."""
    terms, evidence, count = rule.components, rows_of(rule.evidence), rule.components.shape[1]
    n, most = doubles(pulls), doubles(-np.inf)
    noise = doubles(total / maximum(pulls, 1.0)) * rule.arms[arm, _SHARPNESS]
    for j in range(count):
        # x̄ ~ N(mean, spread²/(n·kept)), where `kept` is the prior's share of the posterior.
        kept = terms[arm, j, _WEIGHT] / (n + terms[arm, j, _WEIGHT])
        distance = noise + terms[arm, j, _DISTANCE]
        fit = doubles(log(floats(kept))) - n * kept * distance * distance
        evidence[j] = fma(fit, 0.5, terms[arm, j, _LOG_CHANCE])
        most = maximum(evidence[j], most)
    reached = doubles(0.0)
    for j in range(count):
        reached = evidence[j] = reached + doubles(exp(floats(evidence[j] - most)))
    target = reached * doubles(uniform(stream, every_lane()))
    weight, mean = floats(terms[arm, 0, _WEIGHT]), floats(terms[arm, 0, _MEAN])
    for j in range(1, count):
        beyond = target > evidence[j - 1]
        weight = where(beyond, terms[arm, j, _WEIGHT], weight)
        mean = where(beyond, terms[arm, j, _MEAN], mean)
    return weight, mean


@implements(score, MixtureRule)
def _score(rule: MixtureRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    pulls, total = seen(tally, PULLS, arm), seen(tally, SUM, arm) * tally.scale[arm]
    weight, prior = _component(rule, stream, arm, pulls, total)
    share = 1.0 / (weight + pulls)
    mean = fma(weight, prior, fma(pulls, rule.arms[arm, _PIVOT], total)) * share
    return fma(sqrt(share) * rule.arms[arm, _SPREAD], normal(stream), mean)
