"""Richardson extrapolation to a step of zero, with an estimate of its error."""

import math
from collections.abc import Sequence

import numpy as np

from tsdiff.model.numerics import Floats

# Coarser levels than the last few add more rounding than they remove error.
_MOST_LEVELS = 6


def at_zero(steps: Sequence[float], values: Sequence[Floats]) -> Floats:
    """The polynomial in the step through the last few values, at 0."""
    steps, values = steps[-_MOST_LEVELS:], values[-_MOST_LEVELS:]
    weights = [math.prod(h / (h - step) for h in steps if h != step) for step in steps]
    return np.asarray(sum(weight * value for weight, value in zip(weights, values, strict=True)))


def extrapolated(steps: Sequence[float], values: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The estimate, and how far the finest level moved it. It takes three levels or more.

    One move can be small by chance, so a share of the move before it counts too.
    """
    last, earlier, earliest = (
        at_zero(steps[:count], values[:count]) for count in range(len(steps), len(steps) - 3, -1)
    )
    return last, np.abs(last - earlier) + np.abs(earlier - earliest) / 32
