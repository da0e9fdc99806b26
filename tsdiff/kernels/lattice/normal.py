"""Φ in double precision, as straight-line arithmetic that vectorises."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from tsdiff.kernels.compiler import inline

# Φ(−16) is 6·10⁻⁵⁸, and Φ is taken as constant from there on.
_REACH = 16.0
_SQUARINGS = 8


def _tail_factor(t: float) -> float:
    """Φ(−x)·exp(x²/2), where t = 3·(x − 4)/(x + 4) maps [0, 16] onto [−3, 1.8]."""
    x = 4 * (3 + t) / (3 - t)
    return math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2) / 2


def _polynomial(coefficients: Sequence[float]) -> Any:
    """Horner's rule, unrolled into fused multiply-adds. The constant term comes first."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        *lower, value = (values[0].type(float(term)) for term in coefficients)
        for term in reversed(lower):
            product = builder.fmul(value, values[0], flags=("contract",))
            value = builder.fadd(product, term, flags=("contract",))
        return value

    return intrinsic(lambda context, x: (x(x), generate))


_FIT = Chebyshev.interpolate(np.vectorize(_tail_factor), 17, domain=(-3, 1.8))
_tail = _polynomial(_FIT.convert(kind=Polynomial).coef.astype(float).tolist())
_exp = _polynomial([1 / math.factorial(power) for power in range(14)])


@inline
def normal_tail(x: float) -> float:
    """Φ(−|x|), to a relative error of 10⁻¹² and an absolute one of 10⁻¹³."""
    size = min(abs(x), _REACH)
    gauss = _exp(size * size * (-0.5 / 2**_SQUARINGS))
    for _ in range(_SQUARINGS):
        gauss *= gauss
    return float(gauss * _tail(3 * (size - 4) / (size + 4)))
