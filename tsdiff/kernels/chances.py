"""p_k: the chance that the k-th of some independent normals is the largest."""

import math
from typing import Any, NamedTuple

import numpy as np

from tsdiff.kernels.compiler import implements, stage
from tsdiff.kernels.elementary import normal_tail, tail_beyond
from tsdiff.kernels.lanes import (
    Memory,
    Rows,
    any_lane,
    floats,
    fma,
    maximum,
    minimum,
    rows_of,
    scratch,
    sqrt,
    where,
)


class TwoArms(NamedTuple):
    pass


class ManyArms(NamedTuple):
    arms: int
    spacing: float
    memory: Memory


def contest_of(arms: int) -> TwoArms | ManyArms:
    if arms == 2:
        return TwoArms()
    # The largest of many normals is narrower than any of them.
    return ManyArms(arms, 0.115 / math.log(arms) ** 0.65, scratch(arms))


def contest_cost(arms: int) -> float:
    """Nanoseconds for one call of `chances`, for planning."""
    return 1.0 if arms == 2 else 7.5 * arms * math.log(arms) ** 0.65


@stage
def contestants(contest: Any) -> int:
    return contest.arms  # type: ignore[no-any-return]


@implements(contestants, TwoArms)
def _two(contest: TwoArms) -> int:
    return 2


@stage
def chances(contest: Any, means: Rows, variances: Rows, p: Rows) -> None:
    """Fill `p`. The means and variances may be overwritten."""
    lead = means[0] - means[1]
    tail = tail_beyond(lead, variances[0] + variances[1])
    p[0], p[1] = where(lead > 0.0, 1.0 - tail, tail), where(lead > 0.0, tail, 1.0 - tail)


# A normal lies within this many deviations of its mean, but for 6·10⁻⁷.
_REACH = 5.0
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


@implements(chances, ManyArms)
def _integrate(contest: ManyArms, means: Rows, variances: Rows, p: Rows) -> None:
    """p_k = ∫ φ_k·Π_{j≠k} Φ_j, by the midpoint rule in y, where x = floor + width·sinh(y).

    The largest draw lies above floor = max(mean − 5·deviation). An arm that changes at a distance
    d above it has a deviation of at least d/10, so the spacing can grow with d, and deviations
    that differ by any factor cost only its logarithm.
    """
    arms, hazards = contest.arms, rows_of(contest.memory)
    deviations = inverses = variances
    for arm in range(arms):
        deviations[arm], p[arm] = sqrt(variances[arm]), 0.0
    # Move the floor to zero, and again to mend the rounding of a large mean.
    for _ in range(2):
        floor = floats(-np.inf)
        for arm in range(arms):
            floor = maximum(fma(deviations[arm], -_REACH, means[arm]), floor)
        for arm in range(arms):
            means[arm] -= floor
    ceiling, narrowest = floats(0.0), floats(np.inf)
    for arm in range(arms):
        top = fma(deviations[arm], _REACH, means[arm])
        ceiling = maximum(top, ceiling)
        narrowest = where(top > 0.0, minimum(deviations[arm], narrowest), narrowest)
        inverses[arm] = 1.0 / deviations[arm]

    width, spacing = 6.0 * narrowest, contest.spacing
    half_growth, edge = math.exp(spacing / 2), floats(0.0)
    growth, active = half_growth, ceiling > 0.0
    while any_lane(active):
        x, below_all = width * ((growth - 1 / growth) / 2), floats(1.0)
        for arm in range(arms):
            z = (x - means[arm]) * inverses[arm]
            tail, bell = normal_tail(z)
            below = where(z > 0.0, 1.0 - tail, tail)
            hazards[arm] = maximum(bell, 1e-20) * (width * inverses[arm]) / below
            below_all = maximum(below_all * below, 1e-12)
        weight = below_all * (spacing * (growth + 1 / growth) / 2 / _ROOT_TWO_PI)
        weight = where(active, weight, 0.0)
        for arm in range(arms):
            p[arm] = fma(weight, hazards[arm], p[arm])
        growth *= half_growth
        edge = where(active, width * ((growth - 1 / growth) / 2), edge)
        growth *= half_growth
        active &= edge < ceiling

    # Beyond the edge an arm has no rivals. An arm that is far behind has all its chance there.
    total = floats(0.0)
    for arm in range(arms):
        p[arm] += normal_tail((edge - means[arm]) * inverses[arm])[0]
        total += p[arm]
    for arm in range(arms):
        p[arm] /= total
