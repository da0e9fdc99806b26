"""Elementary functions on lanes, good to a few units in the last place of a float32.

A call into libm would handle one lane at a time, so these are polynomials, fitted on import.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import (
    Lanes,
    bits_of,
    floats,
    fma,
    from_bits,
    maximum,
    minimum,
    sqrt,
    where,
)


def _fit(
    function: Callable[[float], float], low: float, high: float, terms: int
) -> tuple[np.float32, ...]:
    """Coefficients, constant first, of the polynomial through the Chebyshev points."""
    series = Chebyshev.interpolate(np.vectorize(function), terms - 1, domain=[low, high])
    return tuple(series.convert(kind=Polynomial).coef.astype(np.float32))


@inline
def _polynomial(x: Lanes, coefficients: tuple[np.float32, ...]) -> Lanes:
    """For an even number of terms. Summing them in pairs halves the chain of dependent steps."""
    last, square = len(coefficients) - 1, x * x
    total = fma(x, coefficients[last], coefficients[last - 1])
    for term in range(last - 2, 0, -2):
        total = fma(total, square, fma(x, coefficients[term], coefficients[term - 1]))
    return total


@inline
def _horner(x: Lanes, coefficients: tuple[np.float32, ...]) -> Lanes:
    """The fewest operations, for work that nothing waits for."""
    total = floats(coefficients[-1])
    for term in range(len(coefficients) - 2, -1, -1):
        total = fma(total, x, coefficients[term])
    return total


_LN2 = math.log(2)
_ROOT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))
_LOG_RANGE = (math.sqrt(0.5) - 1, math.sqrt(2) - 1)
_LOG = _fit(lambda f: (math.log1p(f) - f) / f**2, *_LOG_RANGE, 8)
_CHI_SQUARE = _fit(lambda f: -2 * math.log1p(f) / f, *_LOG_RANGE, 8)


@inline
def _split(x: Lanes, twos: int) -> tuple[Lanes, Lanes]:
    """2²³·e and f, where x = 2^(e + twos)·(1 + f) and 1 + f lies between √½ and √2."""
    exponent = (bits_of(x) - (_ROOT_HALF_BITS + (twos << 23))) & -(2**23)
    return floats(exponent), fma(from_bits(bits_of(x) - exponent), 1.0 / (1 << twos), -1.0)


@inline
def log(x: Lanes) -> Lanes:
    """For x ≥ 2⁻¹²⁶. Zero gives about −88."""
    exponent, f = _split(x, 0)
    return fma(exponent, _LN2 / 2**23, fma(f * f, _polynomial(f, _LOG), f))


@inline
def chi_square(x: Lanes) -> Lanes:
    """−2·log(x/2³¹), which is χ² with two degrees of freedom if x is uniform up to 2³¹."""
    exponent, f = _split(x, 31)
    return fma(_horner(f, _CHI_SQUARE), f, exponent * (-2 * _LN2 / 2**23))


@inline
def log1p(x: Lanes) -> Lanes:
    whole = 1.0 + x
    return log(whole) + (x - (whole - 1.0)) / maximum(whole, 1e-30)


_EXPM1 = _fit(lambda r: math.expm1(r) / r, -_LN2 / 2, _LN2 / 2, 6)
# Adding this rounds a float32 to a whole number, and leaves that number in its lowest bits.
_ROUNDER = 1.5 * 2**23
_LN2_HIGH = round(_LN2 * 2**12) / 2**12


@inline
def exp(x: Lanes) -> Lanes:
    """x is held within ±87, so the result is never zero or infinite."""
    x = minimum(maximum(x, -87.0), 87.0)
    marked = fma(x, 1 / _LN2, _ROUNDER)
    twos = marked - _ROUNDER
    rest = fma(twos, _LN2_HIGH - _LN2, fma(twos, -_LN2_HIGH, x))
    return from_bits(bits_of(fma(rest, _polynomial(rest, _EXPM1), 1.0)) + (bits_of(marked) << 23))


@inline
def expm1(x: Lanes) -> Lanes:
    return where(abs(x) < _LN2 / 2, x * _polynomial(x, _EXPM1), exp(x) - 1.0)


# In t = y², of sin(πy/2)/y and of cos(πy/2).
_SINE = _fit(lambda t: math.sin(math.pi / 2 * t**0.5) / t**0.5, 0, 1, 5)
_COSINE = _fit(lambda t: math.cos(math.pi / 2 * t**0.5), 0, 1, 5)


@inline
def half_circle(y: Lanes) -> tuple[Lanes, Lanes]:
    """sin and cos of πy/2, for y in [−1, 1]."""
    t = y * y
    return y * _horner(t, _SINE), _horner(t, _COSINE)


_FARTHEST, _BEND = 12.0, 0.25


def _scaled_tail(t: float) -> float:
    z = (1 / (t + 0.5) - 1) / _BEND
    return math.erfc(z / math.sqrt(2)) / 2 * math.exp(z * z / 2) / (t + 0.5)


_TAIL = _fit(_scaled_tail, 1 / (1 + _BEND * _FARTHEST) - 0.5, 0.5, 8)


@inline
def _over_bell(t: Lanes) -> Lanes:
    """Φ(−z)/exp(−z²/2), at t = 1/(1 + bend·z)."""
    return t * _polynomial(t - 0.5, _TAIL)


@inline
def normal_tail(z: Lanes) -> tuple[Lanes, Lanes]:
    """Φ(−|z|) and exp(−z²/2), each with a small relative error. |z| is held below 12."""
    z = minimum(abs(z), _FARTHEST)
    bell = exp(-0.5 * z * z)
    return bell * _over_bell(1.0 / fma(z, _BEND, 1.0)), bell


@inline
def tail_beyond(distance: Lanes, variance: Lanes) -> Lanes:
    """Φ(−|z|) for z = distance/√variance. Its factors need not wait for z, so it comes sooner."""
    deviation = sqrt(variance)
    t = maximum(deviation / fma(abs(distance), _BEND, deviation), 1 / (1 + _BEND * _FARTHEST))
    return exp(maximum(-0.5 * distance * distance / variance, -(_FARTHEST**2) / 2)) * _over_bell(t)
