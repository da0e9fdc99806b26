"""The logarithm on lanes of float64: log densities of 10¹² must still differ by their true 0.1."""

import math

import numpy as np

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Lanes, bits_of, doubles, fma, from_bits

_LN2 = math.log(2)
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inline
def precise_log(x: Lanes) -> Lanes:
    """For x ≥ 2⁻¹⁰²². Anything from zero to that gives about −709."""
    # x = 2^exponent·m, with m between √½ and √2, and log m = 2·atanh(s).
    shifted = bits_of(x) - _ROOT_HALF_BITS
    m = from_bits((shifted & (2**52 - 1)) + _ROOT_HALF_BITS)
    s = (m - 1.0) / (m + 1.0)
    square, series = s * s, doubles(2 / 19)
    for power in range(17, 0, -2):
        series = fma(series, square, 2 / power)
    return fma(doubles(shifted >> 52), _LN2, s * series)
