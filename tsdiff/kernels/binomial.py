"""Binomial draws whose number of trials, up to 2³¹ − 1, and chance differ from lane to lane."""

from tsdiff.kernels.compiler import inline, outlined
from tsdiff.kernels.divergence import deviance
from tsdiff.kernels.draws import uniform
from tsdiff.kernels.elementary import exp, log, log1p
from tsdiff.kernels.lanes import (
    Lanes,
    any_lane,
    doubles,
    floats,
    floor,
    fma,
    ints,
    minimum,
    sqrt,
    where,
)
from tsdiff.kernels.streams import Stream

# Transformed rejection holds from this mean up.
_LARGE_MEAN = 10.0
# Below that mean, the chance of more successes than this is under 10⁻¹².
_MOST_OF_FEW = 40


@outlined
def binomial(stream: Stream, trials: Lanes, favourable: Lanes, possible: Lanes) -> Lanes:
    """Successes with the chance favourable/possible. All are ints; a sure result takes no draw."""
    rarer = minimum(favourable, possible - favourable)
    chance = doubles(rarer) / doubles(possible)
    mean, uncertain = chance * doubles(trials), (rarer > 0) & (trials > 0)
    few, many = uncertain & (mean < _LARGE_MEAN), uncertain & (mean >= _LARGE_MEAN)
    count = ints(0)
    if any_lane(few):
        count = _by_inversion(stream, floats(trials), floats(chance), few)
    if any_lane(many):
        count = where(many, _by_rejection(stream, trials, floats(chance), mean, many), count)
    return where(rarer == favourable, count, trials - count)


@inline
def _by_inversion(stream: Stream, n: Lanes, p: Lanes, active: Lanes) -> Lanes:
    odds, chance_of_none, count = p / (1.0 - p), exp(n * log1p(-p)), ints(0)
    while any_lane(active):
        left, chance = uniform(stream, active), chance_of_none
        for successes in range(_MOST_OF_FEW):
            count, left = where(active, successes, count), left - chance
            active &= left > 0.0
            if not any_lane(active):
                break
            chance *= (n - successes) * odds * (1 / (successes + 1))
        # Rounding may leave the chances a little short of 1. A lane beyond them draws again.
    return count


@inline
def _by_rejection(stream: Stream, trials: Lanes, p: Lanes, mean: Lanes, active: Lanes) -> Lanes:
    """BTRS (Hörmann, 1993). Counts are steps from the mode, which float32 holds exactly."""
    mode = ints(mean + doubles(p))
    excess, q = floats(mean - doubles(mode)), 1.0 - p
    wins, losses = floats(mode + 1), floats(trials - mode + 1)
    log_odds = log1p((excess + p - q) / (wins * q))
    at_mode = _stirling_error(wins) + _stirling_error(losses)

    deviation = sqrt(floats(mean) * q)
    b = fma(deviation, 2.53, 1.15)
    a = fma(b, 0.0248, fma(p, 0.01, -0.0873))
    height = (2.83 + 5.1 / b) * deviation
    taken = floats(0.0)
    while any_lane(active):
        u, v = uniform(stream, active) - 0.5, uniform(stream, active)
        steepness = 1.0 / (0.5 - abs(u))
        step = floor(fma(fma(2.0 * a, steepness, b), u, excess + 0.5))
        log_ratio = (
            fma(step, log_odds, at_mode) - _log_growth(wins, step) - _log_growth(losses, -step)
        )
        fits = log(v * height / fma(a * steepness, steepness, b)) <= log_ratio
        taken = where(active, step, taken)
        active &= ~(fits & (step > -wins) & (step < losses))
    return mode + ints(taken)


@inline
def _stirling_error(z: Lanes) -> Lanes:
    """log Γ(z) − (z − ½)·log z + z − ½·log 2π"""
    inverse = 1.0 / z
    square = inverse * inverse
    return inverse * fma(square, fma(square, 1 / 1260, -1 / 360), 1 / 12)


@inline
def _log_growth(z: Lanes, step: Lanes) -> Lanes:
    """log(Γ(z + step)/(Γ(z)·z^step)), plus Stirling's error at z."""
    end = z + step
    return deviance(end, z, -step) - 0.5 * log(end / z) + _stirling_error(end)
