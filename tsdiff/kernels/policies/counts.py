"""For rewards with few values: how often each has come, in the policy's own fields of the tally."""

import numpy as np

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Lanes, Memory, where
from tsdiff.kernels.policies import singles
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.tally import OWN_FIELDS, Tally, seen
from tsdiff.model.numerics import Floats


def boundaries(values: Floats, rewards: Rewards) -> Memory:
    """[arm, value]: the x halfway from each of an arm's ascending values to the next."""
    pivot, scale = np.array([rewards.pivot, rewards.scale])[..., None]
    halfway = ((values[:, :-1] + values[:, 1:]) / 2 - pivot) / scale
    return singles(np.pad(halfway, ((0, 0), (0, 1)), constant_values=np.inf))


@inline
def count(boundaries: Memory, tally: Tally, pulled: Lanes, x: Lanes) -> None:
    for arm in range(tally.arms):
        uncounted = pulled == arm
        for value in range(boundaries.shape[1]):
            hit = uncounted & (x < boundaries[arm, value])
            row = (OWN_FIELDS + value) * tally.arms + arm
            tally.recent[row] += where(hit, 1.0, 0.0)
            uncounted ^= hit


@inline
def times_seen(tally: Tally, arm: int, value: int) -> Lanes:
    return seen(tally, OWN_FIELDS + value, arm)
