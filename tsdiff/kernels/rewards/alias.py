"""Whole-number rewards with any law, by Walker's (1977) alias method.

A draw takes one random word and one look-up. The word's low bits pick a column of the arm's
table, which holds a threshold for the high bits and, in its low bits, the other value it can give.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsdiff.kernels.compiler import implements
from tsdiff.kernels.lanes import Lanes, Memory, every_lane, floats, gather, ints, where
from tsdiff.kernels.rewards import Rewards, draw, of_pulled
from tsdiff.kernels.streams import Stream, next_word
from tsdiff.model import Experiment
from tsdiff.model.experiment import Arms
from tsdiff.model.families import FAMILIES, count_law
from tsdiff.model.numerics import Floats, Integers

_WORDS = 2**32
# From a family's parameter and a mean: the least value, and the chances from there up.
Law = Callable[[Any, float], tuple[int, Floats]]


class AliasRewards(NamedTuple):
    # [arm, column], with 2^bits columns.
    table: Memory
    bits: int
    # Each arm's least value, less its pivot.
    least: Memory


def tabulated(law: Law, parameter: Any, means: Arms) -> Rewards:
    table, least = _tables(law, parameter, means)
    pivot = np.round(means)
    family = AliasRewards(table, table.shape[1].bit_length() - 1, (least - pivot).astype(np.int32))
    return Rewards(family, tuple(pivot), (1.0,) * len(means), cost=0.6 + 0.01 * len(means))


def counts(experiment: Experiment) -> Rewards:
    """For the families whose variance is mean + dispersion·mean²."""
    dispersion = FAMILIES[experiment.settings.rewards].dispersion
    assert dispersion
    return tabulated(count_law, dispersion(experiment.settings), experiment.means)


@lru_cache(maxsize=4)
def _tables(law: Law, parameter: Any, means: Arms) -> tuple[Memory, Memory]:
    least, shares = zip(*(_in_words(*law(parameter, mean)) for mean in means), strict=True)
    bits = max(max(map(len, shares)) - 1, 1).bit_length()
    return np.array([alias_table(arm, bits) for arm in shares]), np.array(least)


def _in_words(least: int, chances: Floats) -> tuple[int, Integers]:
    """How many words give each value. Rounding the CDF keeps it right to 2⁻³³ everywhere."""
    cumulative = np.concatenate(([0.0], chances.cumsum()))
    shares = np.diff(np.rint(cumulative * (_WORDS / cumulative[-1])).astype(np.int64))
    first, last = shares.nonzero()[0][[0, -1]]
    return least + first, shares[first : last + 1]


def alias_table(shares: Integers, bits: int) -> NDArray[np.uint32]:
    """Tall columns fill the short ones in order, so running sums say which fills which.

    One that gives too much is refilled by the next (Hübschle-Schneider and Sanders, 2019).
    """
    full = _WORDS >> bits
    kept, other = np.zeros(1 << bits, np.int64), np.arange(1 << bits)
    kept[: len(shares)] = shares
    short, tall = other[kept < full], other[kept >= full]
    needed = np.concatenate(([0], (full - kept[short]).cumsum()))
    spared = (kept[tall] - full).cumsum()
    other[short] = tall[spared.searchsorted(needed[:-1], "right")]
    overdrawn = needed[needed.searchsorted(spared)] - spared
    # A column that stays full is its own alias, with a threshold of zero.
    kept[tall] = -overdrawn % full
    refilled = overdrawn.nonzero()[0]
    other[tall[refilled]] = tall[refilled + 1]
    return (kept << bits | other).astype(np.uint32)


@implements(draw, AliasRewards)
def _draw(family: AliasRewards, stream: Stream, pulled: Lanes) -> Lanes:
    word, low_bits = next_word(stream, every_lane()), (1 << family.bits) - 1
    entry = gather(family.table, (pulled << family.bits) | ints(word & low_bits))
    value = where((word | low_bits) < entry, word, entry) & low_bits
    return floats(ints(value) + of_pulled(family.least, pulled))
