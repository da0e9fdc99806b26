"""Thompson sampling with a Gaussian prior and likelihood, whatever the rewards are."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.draws import normal
from tsdiff.kernels.lanes import Lanes, Memory, fma, ints, sqrt
from tsdiff.kernels.policies import Policy, arm_count, choose, score
from tsdiff.kernels.posterior import moments, table
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, SUM, Tally, seen
from tsdiff.model import Experiment


class GaussianRule(NamedTuple):
    posterior: Memory


class GaussianPairRule(NamedTuple):
    posterior: Memory


def posterior_of(experiment: Experiment, rewards: Rewards) -> Memory:
    mean, weight, spread = experiment.gaussian_posterior
    beliefs = (rewards.pivot, rewards.scale, spread, weight, mean)
    pulls = experiment.rounds / len(mean)
    return table(*beliefs, expected_means=experiment.means, expected_pulls=pulls)


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    posterior, arms = posterior_of(experiment, rewards), experiment.settings.arms
    if arms == 2:
        return Policy(GaussianPairRule(posterior), cost=0.3)
    return Policy(GaussianRule(posterior), cost=0.3 * arms)


@inline
def belief(posterior: Memory, tally: Tally, arm: int) -> tuple[Lanes, Lanes]:
    return moments(posterior, arm, seen(tally, PULLS, arm), seen(tally, SUM, arm))


@implements(score, GaussianRule)
def _score(rule: GaussianRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    mean, variance = belief(rule.posterior, tally, arm)
    return fma(sqrt(variance), normal(stream), mean)


@implements(arm_count, GaussianPairRule)
def _two(rule: GaussianPairRule, arms: int) -> int:
    return 2


@implements(choose, GaussianPairRule)
def _choose(rule: GaussianPairRule, stream: Stream, tally: Tally, observed: int) -> Lanes:
    """One normal gives the difference of the two draws."""
    first, first_variance = belief(rule.posterior, tally, 0)
    second, second_variance = belief(rule.posterior, tally, 1)
    return ints(sqrt(first_variance + second_variance) * normal(stream) > first - second)
