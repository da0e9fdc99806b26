"""Draws from the standard distributions.

A draw that some lanes skip, or that sits under `if any_lane(...)`, must name its active lanes.
"""

from tsdiff.kernels.compiler import inline, outlined
from tsdiff.kernels.elementary import chi_square, half_circle, log
from tsdiff.kernels.lanes import (
    Lanes,
    any_lane,
    bits_of,
    doubles,
    every_lane,
    floats,
    fma,
    from_bits,
    high_product,
    ints,
    minimum,
    sqrt,
    where,
)
from tsdiff.kernels.streams import Stream, next_for_float, next_word


@inline
def uniform(stream: Stream, active: Lanes) -> Lanes:
    """On (0, 1], from 2⁻³² up. Small values are the finest, so test rare events as `u < p`."""
    return fma(floats(next_for_float(stream, active) & 0x7FFFFFFF), 2.0**-31, 2.0**-32)


@inline
def integer_below(stream: Stream, active: Lanes, bound: Lanes) -> Lanes:
    """Each of 0 … bound − 1 has its due chance to within 2⁻³²."""
    return ints(high_product(next_word(stream, active), bound))


@inline
def on_circle(stream: Stream, active: Lanes, radius: Lanes) -> tuple[Lanes, Lanes]:
    """A point at a uniform angle."""
    word = ints(next_word(stream, active))
    return _point(radius, word, word << 31)


@inline
def _point(radius: Lanes, angle: Lanes, sign: Lanes) -> tuple[Lanes, Lanes]:
    """One random word places it on a half circle, and the top bit of another picks the half."""
    sine, cosine = half_circle(floats(angle) * 2.0**-31)
    signed = from_bits(bits_of(radius) ^ (sign & -(2**31)))
    return signed * sine, signed * cosine


@inline
def normal_pair(stream: Stream, active: Lanes) -> tuple[Lanes, Lanes]:
    """Box and Muller's method. It reaches 6.55 deviations, beyond which lies 6·10⁻¹¹."""
    word = next_for_float(stream, active)
    square = chi_square(floats((word & 0x7FFFFFFF) | 1))
    return _point(sqrt(square), next_for_float(stream, active), word)


@inline
def normal(stream: Stream) -> Lanes:
    """In every lane."""
    stream.has_spare[0] ^= 1
    if not stream.has_spare[0]:
        return stream.spare[0]
    first, stream.spare[0] = normal_pair(stream, every_lane())
    return first


@inline
def _rejected(d: Lanes, t: Lanes, u: Lanes, active: Lanes) -> Lanes:
    """Whether 1 − u exceeds exp(3d·(log(1 + t) − t + t²/2 − t³/3))."""
    square = t * t
    # The exponent is at least −¾·d·t⁴/(1 + min(t, 0)), which settles nearly every lane.
    doubtful = active & (u * (1.0 + minimum(t, 0.0)) <= 0.75 * d * square * square)
    if not any_lane(doubtful):
        return doubtful
    exponent = 3.0 * d * (log(1.0 + t) - t + square * fma(t, -1 / 3, 0.5))
    return doubtful & ((t <= -1.0) | (log(1.0 - u) > exponent))


@outlined
def _retry(stream: Stream, d: Lanes, step: Lanes, t: Lanes, active: Lanes) -> Lanes:
    while any_lane(active):
        t = where(active, step * normal_pair(stream, active)[0], t)
        active = _rejected(d, t, uniform(stream, active), active)
    return t


@inline
def gamma(stream: Stream, shape: Lanes) -> Lanes:
    """In every lane, for shapes of 1 and more (Marsaglia and Tsang, 2000)."""
    d = shape - 1 / 3
    step = (1 / 3) / sqrt(d)
    t = step * normal(stream)
    rejected = _rejected(d, t, uniform(stream, every_lane()), every_lane())
    if any_lane(rejected):
        t = _retry(stream, d, step, t, rejected)
    root = 1.0 + t
    return d * root * root * root


@outlined
def gamma_where(stream: Stream, shape: Lanes, active: Lanes) -> Lanes:
    """Like `gamma`, in the active lanes only, and from float64 to float64."""
    d = shape - 1 / 3
    root = 1.0 + doubles(_retry(stream, floats(d), (1 / 3) / sqrt(floats(d)), floats(0.0), active))
    return d * root * root * root


@outlined
def log_gamma(stream: Stream, shape: Lanes) -> Lanes:
    """The logarithm of a gamma draw, for any shape: below 1 the draw itself may underflow."""
    small = shape < 1.0
    # Γ(a) has the law of Γ(a + 1)·u^(1/a).
    logarithm = log(gamma(stream, where(small, shape + 1.0, shape)))
    if any_lane(small):
        logarithm += where(small, log(uniform(stream, small)) / shape, 0.0)
    return logarithm
