"""The samplers as the papers state them: slow, plain NumPy in double precision.

Nothing here comes from the kernels. Arrays are [replicate, arm]. A policy is a function
`(model, seen, rng) -> scores`, and the highest score is pulled.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import stats

from tests.samplers.laws import SIGMAS, law_of, plain_divergence
from tsdiff.model import Experiment
from tsdiff.model.families import center_of
from tsdiff.simulation.engines.sampler import Sampler

CHECKPOINTS = (0.25, 0.5, 1.0)


@dataclass(frozen=True)
class Seen:
    pulls: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    # For each reward so far: the arm and the reward of every replicate.
    history: tuple = field(default=(), repr=False)

    @property
    def means(self):
        return self.sums / np.maximum(self.pulls, 1)

    def after(self, arms, rewards):
        pulled = arms[:, None] == np.arange(self.pulls.shape[1])
        return replace(
            self,
            pulls=self.pulls + pulled,
            sums=self.sums + pulled * rewards[:, None],
            squares=self.squares + pulled * rewards[:, None] ** 2,
            history=(*self.history, (arms, rewards)),
        )


def gaussian(model, seen, rng):
    if model.prior_variance is None and not model.fixed_gap:
        precision = np.array(1 if model.prior_precision is None else model.prior_precision)
        precision = np.maximum(precision / model.gamma, 1e-20)
        location = center_of(model) + model.gamma**0.5 * np.array(model.prior_offset)
    else:
        precision = 1 / np.array(model.prior_variance or 1)
        location = np.array(center_of(model) if model.prior_mean is None else model.prior_mean)
    sigma = np.array(model.assumed_sigma if model.policy == "gaussian" else model.sigma)
    total = precision + model.alpha * seen.pulls / sigma**2
    mean = (precision * location + model.alpha * seen.sums / sigma**2) / total
    return rng.normal(mean, total**-0.5)


def conjugate(model, seen, rng):
    a, b = np.array(model.prior_a), np.array(model.prior_b)
    n, total = model.alpha * seen.pulls, model.alpha * seen.sums
    match model.rewards:
        case "gaussian":
            return gaussian(model, seen, rng)
        case "bernoulli":
            return rng.beta(a + total, b + n - total)
        case "binomial":
            return rng.beta(a + total, b + model.trials * n - total)
        case "geometric":
            return -rng.beta(a + n, b + total)
        case "negative-binomial":
            return -rng.beta(a + model.successes * n, b + total)
        case "poisson":
            return rng.gamma(a + total, 1 / (b + n))
        case "exponential":
            return -rng.gamma(a + n, 1 / (b + total))
    raise ValueError(model.rewards)


def kl_bound(model, mean, level):
    """The largest mean within `level` of this one, by bisection on its logarithm."""
    if model.rewards == "gaussian":
        return mean + np.array(model.sigma) * np.sqrt(2 * level)
    endless = model.rewards in ("poisson", "exponential", "geometric", "negative-binomial")
    top = 1e30 if endless else model.trials if model.rewards == "binomial" else 1
    low, high = np.clip(mean, 1e-30, top), np.full_like(mean, top)
    for _ in range(48):
        middle = np.sqrt(low * high)
        inside = plain_divergence(model, np.clip(mean, 0, top), middle) <= level
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return low


def index(model, seen, rng):
    n, log_t = np.maximum(seen.pulls, 1), math.log(max(len(seen.history), 1))
    match model.policy:
        case "ucb1":
            bound = seen.means + np.sqrt(2 * log_t / n)
        case "ucb-v":
            variance = np.maximum(seen.squares / n - seen.means**2, 0)
            bound = seen.means + np.sqrt(2 * variance * log_t / n) + 3 * log_t / n
        case "moss":
            ratio = Experiment(model).rounds / (model.arms * n)
            bound = seen.means + np.sqrt(np.maximum(np.log(ratio), 0) / n)
        case "kl-ucb":
            bound = kl_bound(model, np.where(seen.pulls > 0, seen.means, 1), log_t / n)
    # Rounding makes a tie of indices that are equal in exact arithmetic.
    return np.where(seen.pulls > 0, bound.round(10), np.inf)


POLICIES = {
    "gaussian": gaussian,
    "conjugate": conjugate,
    "uniform": lambda model, seen, rng: np.zeros(seen.pulls.shape),
    **dict.fromkeys(("ucb1", "ucb-v", "moss", "kl-ucb"), index),
}


def independent_rewards(model, rng, replicates):
    """One reward of every arm."""
    means, sigmas = np.array(Experiment(model).means), np.array(model.each_arm(model.sigma))
    shape = (replicates, model.arms)
    if model.rewards == "rademacher":
        return means + sigmas * rng.choice([-1, 1], shape)
    if model.rewards == "sample":
        return means + rng.choice(model.outcomes, shape) - np.mean(model.outcomes)
    return law_of(model, means, sigmas).rvs(shape, rng)


def batch_starts(model, rounds):
    if sizes := model.batch_schedule or [1] * (model.batches or 0):
        return {math.floor(rounds * sum(sizes[:k]) / sum(sizes) + 0.5) for k in range(len(sizes))}
    size = model.batch_size or math.floor(rounds ** (model.batch_exponent or 0) + 0.5)
    return set(range(0, rounds, size))


def play(model, replicates, policy=None, rewards=independent_rewards):
    """Pulls and centred sums, each as [checkpoint, replicate, arm]."""
    experiment, rng = Experiment(model), np.random.default_rng(1)
    policy, everyone = policy or POLICIES[model.policy], np.arange(replicates)

    def pull(seen, arms):
        arms = np.broadcast_to(arms, replicates)
        return seen.after(arms, rewards(model, rng, replicates)[everyone, arms])

    seen = Seen(*np.zeros((3, replicates, model.arms)))
    for arm in list(range(model.arms)) * model.initial_pulls:
        seen = pull(seen, arm)
    states = [seen]
    starts = batch_starts(model, experiment.rounds) | {experiment.warm_rounds}
    for round_ in range(experiment.rounds):
        if round_ in starts:
            known = seen
        if round_ < experiment.warm_rounds:
            arms = np.argmin((seen.pulls[0] - model.initial_pulls) / (model.warm_shares or 1))
        elif round_ in starts or model.batch_mode == "resample":
            scores = policy(model, known, rng)
            best = scores == scores.max(axis=1, keepdims=True)
            arms = np.where(best, rng.random(best.shape), -1).argmax(axis=1)
        seen = pull(seen, arms)
        states.append(seen)
    kept = [states[round_] for round_ in experiment.rounds_at(CHECKPOINTS)]
    pulls = np.array([state.pulls - states[0].pulls for state in kept])
    sums = np.array([state.sums - states[0].sums for state in kept])
    return pulls, sums - pulls * experiment.means


def play_on_lanes(model, replicates):
    """What `play` returns, from tsdiff."""
    gamma = Experiment(model).gamma
    chunks = [
        ((paths.occupation / gamma).round(), paths.centred_sum / gamma**0.5)
        for paths in Sampler(model, CHECKPOINTS, seed=1).run(0, replicates)
    ]
    return np.concatenate(chunks, axis=-1).swapaxes(-1, -2)


def _features(pulls, sums):
    """Their means describe the pulls' law, and how the sums steer the pulls."""
    shares = pulls / pulls.sum(axis=-1, keepdims=True)
    return np.array([shares, shares**2, sums / np.sqrt(np.maximum(pulls, 1)), sums * shares])


def distance_from_plain(model, replicates=8192, plain_model=None, **parts):
    """The largest difference between tsdiff and `play`, in standard errors."""
    ours = _features(*play_on_lanes(model, 2 * replicates))
    plain = _features(*play(plain_model or model, replicates, **parts))
    error = np.hypot(stats.sem(ours, axis=2), stats.sem(plain, axis=2))
    # Features that never vary must agree but for rounding.
    return np.max(abs(ours.mean(axis=2) - plain.mean(axis=2)) / (error + 1e-7))


def assert_matches_plain(model, replicates=8192, **parts):
    assert distance_from_plain(model, replicates, **parts) < SIGMAS
