"""What engines return: every replicate's path, in scaled units, with replicates on the last axis.

An engine reuses its memory, so the arrays hold only until it yields the next ones.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels import WIDTH
from tsdiff.model.numerics import Floats

# Replicates are reduced in leaves of this many, and a range of replicates starts on a leaf.
LEAF = 256
# The limit's solver repeats this many replicates of each leaf with steps twice as long.
PROBES = WIDTH


class Paths(NamedTuple):
    """Paths of a sampler or of its limit. A fixed-gap experiment has γ = 1."""

    # [checkpoint, arm, replicate]: U = γ·pulls.
    occupation: Floats
    # [checkpoint, arm, replicate]: σ·S = √γ·Σ(reward − mean). It is not divided, as σ may be 0.
    centred_sum: Floats
    # [arm, replicate], at the end, for a sampler: γ·Σ(reward − mean)².
    centred_squares: Floats | None = None
    # [checkpoint, arm, replicate], on request: M = γ·Σ(pulled − p).
    selection: Floats | None = None
    # [checkpoint, arm, replicate], on request: B = √γ·Σ pulled·(reward − mean)/(σ·√p).
    innovation: Floats | None = None
    # [checkpoint, probe], for a limit: half of the regret's change with the longer steps. The
    # size of its mean bounds the step error. Each leaf that starts here has all its probes.
    step_difference: Floats | None = None


class Differences(NamedTuple):
    """A sampler against its limit, on shared Brownian paths."""

    # [checkpoint, replicate]: the sampler's regret less the limit's, at the same time.
    regret: Floats
    # [checkpoint, replicate]: the size of its mean bounds the step error left in `regret`.
    step_error: Floats
    # [checkpoint, control, replicate]: each has mean zero. There may be none.
    controls: Floats


def regret_of(gaps: tuple[float, ...], occupation: Floats) -> Floats:
    """Σ Δ_k·U_k over [checkpoint, arm, replicate]. BLAS would round by the size of the chunk."""
    total = np.zeros_like(occupation[:, 0])
    for arm, gap in enumerate(gaps):
        if gap:
            total += gap * occupation[:, arm]
    return total
