"""Thompson sampling with a Gaussian prior and likelihood, whatever the rewards are."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.draws import normal
from tsdiff.kernels.lanes import Lanes, Memory, fma, ints, sqrt
from tsdiff.kernels.policies import Policy, arm_count, choose, score
from tsdiff.kernels.posterior import table, terms_of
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
    # The pair's rule cubes the weights, which must then stay within float32.
    if arms == 2 and all(1e-9 < weight < 1e11 for weight in experiment.gaussian_posterior.weight):
        return Policy(GaussianPairRule(posterior), cost=0.3)
    return Policy(GaussianRule(posterior), cost=0.3 * arms)


@inline
def _terms(posterior: Memory, tally: Tally, arm: int) -> tuple[Lanes, Lanes, Lanes]:
    return terms_of(posterior, arm, seen(tally, PULLS, arm), seen(tally, SUM, arm))


@implements(score, GaussianRule)
def _score(rule: GaussianRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    weight, evidence, spread = _terms(rule.posterior, tally, arm)
    return fma(sqrt(spread * weight), normal(stream), evidence) / weight


@implements(arm_count, GaussianPairRule)
def _two(rule: GaussianPairRule, arms: int) -> int:
    return 2


@implements(choose, GaussianPairRule)
def _choose(rule: GaussianPairRule, stream: Stream, tally: Tally, observed: int) -> Lanes:
    """One normal gives the difference of the two draws. Times w₀·w₁, it needs no division."""
    w0, evidence0, spread0 = _terms(rule.posterior, tally, 0)
    w1, evidence1, spread1 = _terms(rule.posterior, tally, 1)
    deviation = sqrt(fma(spread0, w1, spread1 * w0) * (w0 * w1))
    return ints(deviation * normal(stream) > fma(evidence0, w1, -(evidence1 * w0)))
