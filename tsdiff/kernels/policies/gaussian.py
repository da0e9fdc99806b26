"""Thompson sampling with a Gaussian prior and likelihood, whatever the rewards are."""

from typing import NamedTuple

from tsdiff.kernels.compiler import implements, inline
from tsdiff.kernels.draws import normal
from tsdiff.kernels.lanes import WIDTH, Lanes, Memory, Rows, fma, ints, repeated_rows, sqrt
from tsdiff.kernels.policies import Policy, arm_count, choose, fits_registers, review, score
from tsdiff.kernels.posterior import absorb, table, terms_of
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, SUM, Tally
from tsdiff.model import Experiment


class GaussianRule(NamedTuple):
    prior: Memory
    # The prior with `tally.known` in it, so that a round adds only what is fresh.
    posterior: Memory


class GaussianPairRule(NamedTuple):
    prior: Memory
    posterior: Memory


def posterior_of(experiment: Experiment, rewards: Rewards) -> Memory:
    mean, weight, spread = experiment.gaussian_posterior
    beliefs = (rewards.pivot, rewards.scale, spread, weight, mean)
    pulls = experiment.rounds / len(mean)
    return table(*beliefs, expected_means=experiment.means, expected_pulls=pulls)


def build(experiment: Experiment, rewards: Rewards) -> Policy:
    prior, arms = posterior_of(experiment, rewards), experiment.settings.arms
    posterior = repeated_rows(prior[::WIDTH])
    # The pair's rule cubes the weights, which must then stay within float32.
    if arms == 2 and all(1e-9 < weight < 1e11 for weight in experiment.gaussian_posterior.weight):
        return Policy(GaussianPairRule(prior, posterior), cost=0.3)
    return Policy(GaussianRule(prior, posterior), cost=0.3 * arms)


@implements(review, GaussianRule, GaussianPairRule)
def _absorb_known(rule: GaussianRule, tally: Tally) -> None:
    for arm in range(tally.arms):
        absorb(rule.prior, rule.posterior, arm, *_pulls_and_sum(tally.known, tally, arm))


@inline
def _pulls_and_sum(rows: Rows, tally: Tally, arm: int) -> tuple[Lanes, Lanes]:
    return rows[PULLS * tally.arms + arm], rows[SUM * tally.arms + arm]


@inline
def _terms(posterior: Memory, tally: Tally, arm: int) -> tuple[Lanes, Lanes, Lanes]:
    return terms_of(posterior, arm, *_pulls_and_sum(tally.fresh, tally, arm))


@implements(score, GaussianRule)
def _score(rule: GaussianRule, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    weight, evidence, spread = _terms(rule.posterior, tally, arm)
    return fma(sqrt(spread * weight), normal(stream), evidence) / weight


@implements(arm_count, GaussianPairRule)
def _two(rule: GaussianPairRule, arms: int) -> int:
    return 2


@implements(fits_registers, GaussianPairRule)
def _fits(rule: GaussianPairRule) -> bool:
    return True


@implements(choose, GaussianPairRule)
def _choose(rule: GaussianPairRule, stream: Stream, tally: Tally, observed: int) -> Lanes:
    """One normal gives the difference of the two draws. Times w₀·w₁, it needs no division."""
    w0, evidence0, spread0 = _terms(rule.posterior, tally, 0)
    w1, evidence1, spread1 = _terms(rule.posterior, tally, 1)
    deviation = sqrt(fma(spread0, w1, spread1 * w0) * (w0 * w1))
    return ints(deviation * normal(stream) > fma(evidence0, w1, -(evidence1 * w0)))
