"""A posterior of the mean by brute force, from SciPy's priors and the textbook divergences."""

import numpy as np
from scipy import special, stats
from scipy.integrate import cumulative_trapezoid

from tests.samplers.laws import plain_divergence
from tsdiff.model.experiment import prior_means
from tsdiff.model.families import FAMILIES, has_own_likelihood

PRIORS = {"cauchy": stats.cauchy, "logistic": stats.logistic, "normal": stats.norm}


def log_posterior(model, pulls, mean, theta):
    """For arm 0, up to a constant."""
    location, scale = prior_means(model)[0], model.each_arm(model.prior_scale)[0]
    if model.prior == "tabulated":
        prior = np.log(np.interp(theta, model.prior_points, model.prior_density))
    elif model.prior == "laplace":
        # SciPy's underflows in the tails.
        prior = -abs(theta - location) / scale
    else:
        prior = PRIORS[model.prior].logpdf(theta, location, scale)
    if has_own_likelihood(model):
        return prior - model.alpha * pulls * plain_divergence(model, mean, theta)
    sigma = model.each_arm(model.assumed_sigma)[0]
    return prior - model.alpha * pulls * ((theta - mean) / sigma) ** 2 / 2


def range_of(model):
    low, high = -1e16, 1e16
    if has_own_likelihood(model):
        low, high = 1e-30, min(FAMILIES[model.rewards].support(model, 0, 0)[1] * (1 - 1e-15), high)
    points = model.prior_points or (low, high)
    return max(low, points[0]), min(high, points[-1])


class Quadrature:
    """The grid is geometric around every place of note, and then refined where the mass is."""

    def __init__(self, model, pulls, mean):
        low, high = range_of(model)
        steps = np.geomspace(1e-15, 1e16, 4000)
        places = np.array([[low], [high], [mean], [prior_means(model)[0]]])
        grid = np.concatenate([places + steps, places - steps, model.prior_points or ()], axis=None)
        for _ in range(5):
            self.grid = np.unique(grid.clip(low, high))
            logs = log_posterior(model, pulls, mean, self.grid)
            mass = cumulative_trapezoid(np.exp(logs - logs.max()), self.grid, initial=0)
            self.levels = mass / mass[-1]
            grid = np.append(self.grid, self.ppf(special.expit(np.linspace(-20, 20, 8000))))

    def cdf(self, theta):
        return np.interp(theta, self.grid, self.levels)

    def ppf(self, levels):
        return np.interp(levels, self.levels, self.grid)
