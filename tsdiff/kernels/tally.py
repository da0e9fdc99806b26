"""What each lane has seen of each arm, in float32 for speed and float64 for length.

A reward is pivot + scale·x, and the tally sums x. The pivot is at or near the arm's mean, since an
uncentred float32 sum would lose a gap of √γ. Sums run in float32 for at most SETTLE_EVERY rounds.
"""

from typing import NamedTuple

from numba import config
from numba.core.codegen import get_host_cpu_features

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Lanes, Memory, Rows, floats, maximum, where

SETTLE_EVERY = 1024
# LLVM makes a masked store of a selected sum, which without AVX-512 doubles a round's time.
_QUICK_MASKED_STORES = "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features())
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
def _add_where(rows: Rows, row: int, hit: Lanes, amount: Lanes) -> None:
    before = rows[row]
    if _QUICK_MASKED_STORES:
        rows[row] = where(hit, before + amount, before)
    else:
        rows[row] = before + where(hit, amount, -0.0)


@inline
def add(tally: Tally, field: int, pulled: Lanes, amount: Lanes) -> None:
    """Add to a field of the arm that each lane pulled."""
    for arm in range(tally.arms):
        _add_where(tally.recent, field * tally.arms + arm, pulled == arm, amount)


@inline
def add_pulls(tally: Tally, pulled: Lanes, pulls: int, total: Lanes, squares: Lanes) -> None:
    arms = tally.arms
    for arm in range(arms):
        rows, hit = tally.recent + arm, pulled == arm
        _add_where(rows, PULLS * arms, hit, floats(pulls))
        _add_where(rows, SUM * arms, hit, total)
        _add_where(rows, SQUARES * arms, hit, squares)
