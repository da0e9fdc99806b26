"""What each lane has seen of each arm, in float32 for speed and float64 for length.

A reward is pivot + scale·x, and the tally sums x. The pivot is at or near the arm's mean, since an
uncentred float32 sum would lose a gap of √γ. Sums run in float32 for at most SETTLE_EVERY rounds.
"""

from typing import NamedTuple

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Lanes, Memory, Rows, floats, maximum, where

SETTLE_EVERY = 1024
# The fields that every arm has. A policy's own fields follow.
PULLS, SUM, SQUARES, OWN_FIELDS = range(4)


class Tally(NamedTuple):
    """Row field·arms + arm of each part holds that field of that arm."""

    arms: int
    pivot: Memory
    scale: Memory
    # The sums since they were last settled.
    recent: Rows
    # A policy sees known + fresh. In a batch, fresh is zero; otherwise it is `recent`.
    known: Rows
    fresh: Rows
    # One row for each arm, for comparing them.
    scores: Rows


@inline
def seen(tally: Tally, field: int, arm: int) -> Lanes:
    row = field * tally.arms + arm
    return tally.known[row] + tally.fresh[row]


@inline
def scatter(tally: Tally, arm: int) -> Lanes:
    """Σ(reward − sample mean)²."""
    total, scale = seen(tally, SUM, arm), tally.scale[arm]
    explained = total * total / maximum(seen(tally, PULLS, arm), 1.0)
    return maximum(seen(tally, SQUARES, arm) - explained, 0.0) * scale * scale


@inline
def add(tally: Tally, field: int, pulled: Lanes, amount: Lanes) -> None:
    """Add to a field of the arm that each lane pulled."""
    rows = tally.recent + field * tally.arms
    for arm in range(tally.arms):
        before = rows[arm]
        rows[arm] = where(pulled == arm, before + amount, before)


@inline
def add_pulls(tally: Tally, pulled: Lanes, pulls: int, total: Lanes, squares: Lanes) -> None:
    arms, count = tally.arms, floats(pulls)
    for arm in range(arms):
        rows, hit = tally.recent + arm, pulled == arm
        a, b, c = rows[PULLS * arms], rows[SUM * arms], rows[SQUARES * arms]
        rows[PULLS * arms] = where(hit, a + count, a)
        rows[SUM * arms] = where(hit, b + total, b)
        rows[SQUARES * arms] = where(hit, c + squares, c)
