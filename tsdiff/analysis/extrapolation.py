"""Where a ladder is heading: the value at γ = 0 of intercept + scale·γ^rate."""

from typing import NamedTuple

import numpy as np

from tsdiff.analysis.ladders import Ladders, dot, fit_widest, misfit_factor, without
from tsdiff.analysis.rates import PowerLaw
from tsdiff.model.numerics import Z_95, Flags, Floats

# A slow enough power looks like any constant, so the rates tried must stop somewhere.
_SLOWEST = 0.25
# They go lower only for a ladder that is itself a power law, with a rate surely above this.
_SLOWEST_FITTED = 0.1
_RATES_TRIED = 32
# Terms that the fit lacks may change the step from the smallest γ to zero by this share over
# the rate: the slower the approach, the more is left to them.
_UNSEEN_TERMS = 0.15


class Intercept(NamedTuple):
    value: Floats
    se: Floats


def extrapolate(ladders: Ladders, law: PowerLaw) -> Intercept:
    """The error is from the profile likelihood, so it allows for the rate being unknown."""
    least = law.rate - Z_95 * law.rate_se
    slowest = np.where(least > _SLOWEST_FITTED, np.minimum(least, _SLOWEST), _SLOWEST)
    fastest = np.fmax(law.rate, 1.0)

    def fit(part: Ladders, rows: Flags) -> tuple[Floats, Floats]:
        return _profile(part, np.geomspace(slowest[rows], fastest[rows], _RATES_TRIED))

    return Intercept(*fit_widest(ladders, fit, 2)[0])


def _at_rate(ladders: Ladders, rate: Floats) -> tuple[Floats, Floats, Floats]:
    """The intercept, its variance and χ²."""
    power = ladders.whiten(ladders.gamma ** rate[:, None])
    constant = without(ladders.whiten(np.ones_like(ladders.gamma)), power)
    observed = without(ladders.whiten(ladders.value), power)
    residual, precision = without(observed, constant), dot(constant, constant)
    return dot(constant, observed) / precision, 1 / precision, dot(residual, residual)


def _profile(ladders: Ladders, rates: Floats) -> tuple[Floats, Floats]:
    intercepts, variances, chi_squares = np.stack([_at_rate(ladders, r) for r in rates], axis=1)
    best = chi_squares.argmin(0), np.arange(len(ladders))
    # The rate is free only within its range, so three rungs can still contradict the fit.
    misfit = misfit_factor(chi_squares[best], np.maximum(ladders.rungs - 3, 1))
    slack = Z_95**2 - (chi_squares - chi_squares[best])
    reach = np.abs(intercepts - intercepts[best]) + np.sqrt(variances * slack)
    last = ladders.value[best[1], ladders.known.argmax(-1)]
    unseen = _UNSEEN_TERMS / rates[best] * (intercepts[best] - last)
    se = np.hypot(np.where(slack >= 0, reach, 0.0).max(0) / Z_95, unseen)
    return np.array([intercepts[best], se]), misfit
