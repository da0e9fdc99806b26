"""A sampler's law, from a dictionary of every state, written from the definitions alone."""

import math
from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
from scipy.special import betainc, expit, log_expit, ndtr, softmax

from tsdiff.model import Model


@cache
def beta_lead(a0: float, b0: float, a1: float, b1: float) -> float:
    """P(θ₀ > θ₁) = E F₁(θ₀), by the trapezoid rule in logit θ₀. Shapes are from ½ to 2,000."""
    logits = np.linspace(-70, 70, 7001)
    density = softmax(a0 * log_expit(logits) + b0 * log_expit(-logits))
    return density @ betainc(a1, b1, expit(logits))


def enumerated_law(model: Model) -> np.ndarray:
    """The chance of each number of pulls of arm 0."""
    each, alpha, unit = model.each_arm, model.alpha, math.sqrt(model.gamma or 1)
    bernoulli = model.rewards == "bernoulli"
    center = 0.5 if bernoulli else 0.0
    means = model.means or [center + unit * (model.offset - model.delta * g) for g in model.gaps]
    rounds = model.horizon or round(model.duration / model.gamma)
    success = means if bernoulli else (0.5, 0.5)
    shares = model.warm_shares or (0.5, 0.5)
    warm = max(math.floor(model.warm_start * rounds), 2) if model.warm_start else 0

    def gaussian(arm, pulls, wins):
        total = wins
        if not bernoulli:
            total = pulls * means[arm] + each(model.sigma)[arm] * (2 * wins - pulls)
        if model.gamma and model.prior_variance is None:
            b = 1 if model.prior_precision is None else each(model.prior_precision)[arm]
            prior, location = b / model.gamma, center + unit * each(model.prior_offset)[arm]
        else:
            prior = 1 / each(model.prior_variance or 1)[arm]
            location = center if model.prior_mean is None else each(model.prior_mean)[arm]
        power = alpha / each(model.assumed_sigma)[arm] ** 2
        precision = prior + power * pulls
        if not precision:
            return 0.0, math.inf
        return (prior * location + power * total) / precision, 1 / precision

    def beta(arm, pulls, wins):
        a, b = each(model.prior_a)[arm], each(model.prior_b)[arm]
        return a + alpha * wins, b + alpha * (pulls - wins)

    def lead(state):
        zero, one = state
        played = [pulls - model.initial_pulls for pulls, _ in state]
        if sum(played) < warm:
            return float(played[0] / shares[0] <= played[1] / shares[1])
        if model.policy == "conjugate":
            return beta_lead(*beta(0, *zero), *beta(1, *one))
        (m0, v0), (m1, v1) = gaussian(0, *zero), gaussian(1, *one)
        return ndtr((m0 - m1) / math.sqrt(v0 + v1))

    def pull(states, chance_of_zero):
        following = defaultdict(float)
        for state, mass in states.items():
            p = chance_of_zero(state)
            for arm, won in product((0, 1), repeat=2):
                after = list(state)
                after[arm] = (state[arm][0] + 1, state[arm][1] + won)
                chance = (1 - p if arm else p) * (success[arm] if won else 1 - success[arm])
                if chance:
                    following[tuple(after)] += mass * chance
        return following

    states = {((0, 0), (0, 0)): 1.0}
    for forced in (0.0, 1.0) * model.initial_pulls:
        states = pull(states, lambda _, forced=forced: forced)
    for _ in range(rounds):
        states = pull(states, lead)
    law = np.zeros(rounds + 1)
    for ((pulls, _), _), mass in states.items():
        law[pulls - model.initial_pulls] += mass
    return law
