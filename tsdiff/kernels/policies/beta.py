"""Thompson sampling with a Beta(a, b) prior on the chance of a success.

Bernoulli and binomial rewards count successes. Geometric and negative binomial rewards count
failures. Either way the mean rises with the odds of what is counted: a ratio of two gamma draws.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.draws import gamma, log_gamma
from tsdiff.kernels.lanes import Lanes, Memory, fma, maximum
from tsdiff.kernels.policies import Policy, score, singles
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, SUM, Tally, seen
from tsdiff.model import Experiment


class BetaRule(NamedTuple):
    # [arm, counted or not, term]: a shape is terms[0] + terms[1]·pulls + terms[2]·sum.
    terms: Memory


class ThinBetaRule(NamedTuple):
    """For shapes below 1."""

    terms: Memory


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    settings, alpha = experiment.settings, experiment.settings.alpha
    arms = zip(
        *map(settings.each_arm, (settings.prior_a, settings.prior_b)), rewards.pivot, strict=True
    )
    if settings.rewards in ("bernoulli", "binomial"):
        trials = settings.trials if settings.rewards == "binomial" else 1
        terms = [((a, alpha * p, alpha), (b, alpha * (trials - p), -alpha)) for a, b, p in arms]
    else:
        successes = settings.successes if settings.rewards == "negative-binomial" else 1
        terms = [((b, alpha * p, alpha), (a, alpha * successes, 0)) for a, b, p in arms]
    table = singles(terms)
    if np.min(table[..., 0]) < 1:
        return Policy(ThinBetaRule(table), cost=1.8 * settings.arms)
    return Policy(BetaRule(table), cost=1.3 * settings.arms)


@inline
def updated(terms: Memory, tally: Tally, arm: int, side: int) -> Lanes:
    """A parameter of a conjugate posterior: its prior value, plus evidence that is linear."""
    pulls, total = seen(tally, PULLS, arm), seen(tally, SUM, arm)
    evidence = fma(pulls, terms[arm, side, 1], total * terms[arm, side, 2])
    return terms[arm, side, 0] + maximum(evidence, 0.0)


@implements(score, BetaRule)
def _odds(rule: BetaRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    counted = gamma(stream, updated(rule.terms, tally, arm, 0))
    return counted / gamma(stream, updated(rule.terms, tally, arm, 1))


@implements(score, ThinBetaRule)
def _log_odds(rule: ThinBetaRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    counted = log_gamma(stream, updated(rule.terms, tally, arm, 0))
    return counted - log_gamma(stream, updated(rule.terms, tally, arm, 1))
