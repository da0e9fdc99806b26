"""The power law that a bias approaches as γ → 0: scale·γ^rate."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tsdiff.analysis.ladders import (
    CLEAR,
    FEWEST_RUNGS,
    Ladders,
    dot,
    fit_widest,
    misfit_factor,
    without,
)
from tsdiff.model.numerics import Z_95, Flags, Floats

_NEWTON_STEPS = 8
# Unseen terms after the next may move the rate by this share of what the next surely does.
_LATER_TERMS = 0.3
# A ladder whose next term moves the rate by more than this is not yet a power law.
_LARGEST_BEND = 0.15
# After a change of sign two terms cancel, and a slope stays wrong long after it looks straight.
_CLEARANCE = 256
# At γ above the limit's settling time a bias strays from its power law by about this share of
# itself, and below it by the square of their ratio times this. Both are from exact ladders.
_STRAY = 0.15
# With a larger error a rate could be anything from 0 to 2, and the fit is no longer linear in it.
_LARGEST_ERROR = 0.5


class PowerLaw(NamedTuple):
    """One value for each ladder; NaN where no power law fits."""

    rate: Floats
    rate_se: Floats
    scale: Floats
    largest_gamma: Floats


def fit_power_law(ladders: Ladders, settling_time: Floats) -> PowerLaw:
    """The plain fit decides whether there is a power law, and the doubting fit says which."""
    plain, law = _fit_law(ladders), _fit_law(_doubted(ladders, settling_time))
    # Doubt can hide a misfit, and the error that the misfit called for must stay.
    law = law._replace(rate_se=np.maximum(law.rate_se, plain.rate_se))
    informative = np.isfinite(plain.rate) & (law.rate_se <= _LARGEST_ERROR)
    return PowerLaw(*np.where(informative, law, np.nan))


def _doubted(ladders: Ladders, settling_time: Floats) -> Ladders:
    """With room for terms that a fit cannot detect, as they can mimic another power law."""
    stray = _STRAY * np.minimum(ladders.gamma / settling_time[:, None], 1) ** 2 * ladders.value
    # Close rungs stray together, so their errors must not average out.
    per_octave = np.fmax((len(ladders.gamma) - 1) / np.ptp(np.log2(ladders.gamma)), 1)
    return replace(ladders, se=np.sqrt(ladders.se**2 + per_octave * stray**2))


def _fit_law(ladders: Ladders) -> PowerLaw:
    usable = ladders.gamma * _CLEARANCE <= ladders.flip[:, None]
    enough = (ladders.resolved & usable).sum(-1) >= FEWEST_RUNGS
    found, passed = fit_widest(ladders.only(usable & enough[:, None]), _fit, 5)
    rate, noise, bend, scale, largest = found
    sure_bend = np.maximum(np.abs(bend) - Z_95 * noise, 0)
    # Where even the narrowest fit fails, later terms show, and may matter as much as the next.
    later_terms = np.where(passed, _LATER_TERMS * sure_bend, bend)
    return PowerLaw(rate, np.hypot(noise, later_terms), scale, largest)


def _log_log_slope(ladders: Ladders) -> Floats:
    weight = np.where(ladders.resolved, np.abs(ladders.value) / (ladders.se + ladders.own), 0.0)
    run = without(weight * np.log(ladders.gamma), weight)
    rise = weight * np.log(np.abs(np.where(ladders.resolved, ladders.value, 1.0)))
    return dot(run, rise) / dot(run, run)


def _fit(ladders: Ladders, _: Flags) -> tuple[Floats, Floats]:
    """Fit scale·γ^rate·(1 + c·γ^order), to first order in c.

    The fit is to the values, not their logarithms, so that those lost in noise count too: keeping
    only the ones that stand clear would keep the lucky ones, and flatten the slope.
    """
    log_gamma, observed = np.log(ladders.gamma), ladders.whiten(ladders.value)

    def line(rate: Floats) -> tuple[Floats, Floats, Floats]:
        power = np.exp(rate[:, None] * log_gamma)
        level = ladders.whiten(power)
        scale = dot(level, observed) / dot(level, level)
        return scale, scale[:, None] * power, level

    rate = _log_log_slope(ladders)
    for _step in range(_NEWTON_STEPS):
        _scale, fitted, level = line(rate)
        tilt = without(ladders.whiten(fitted * log_gamma), level)
        residual = without(observed, level)
        step = dot(tilt, residual) / dot(tilt, tilt)
        rate = rate + np.clip(step, -0.5, 0.5)
    residual = without(residual, tilt)

    # The expansion goes in powers of √γ, or of γ where that is the leading term.
    order = np.clip(rate, 0.5, 1.0)[:, None]
    next_term = without(ladders.whiten(fitted * ladders.gamma**order), level)
    leverage = dot(next_term, tilt) / dot(tilt, tilt)
    curve = without(next_term, tilt)
    c, c_variance = dot(curve, residual) / dot(curve, curve), 1 / dot(curve, curve)
    residual = without(residual, curve)
    misfit = misfit_factor(dot(residual, residual), ladders.rungs - 3)

    # c is fitted even where noise hides it: a bend too slight to detect can still spoil coverage.
    bend, bend_variance = leverage * c, leverage**2 * c_variance
    rate, noise = rate - bend, np.sqrt(1 / dot(tilt, tilt) + bend_variance)

    bent = np.abs(bend) > np.maximum(_LARGEST_BEND, CLEAR * np.sqrt(bend_variance))
    holds = ~bent & (ladders.resolved.sum(-1) >= FEWEST_RUNGS) & (np.abs(step) < 0.1 * noise)
    largest = np.where(ladders.known, ladders.gamma, 0.0).max(-1)
    return np.where(holds, [rate, noise, bend, line(rate)[0], largest], np.nan), misfit
