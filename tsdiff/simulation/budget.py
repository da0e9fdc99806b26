"""How many replicates reach `target_se`, judged once from a pilot."""

import math
from typing import NamedTuple

from tsdiff.simulation.engines.paths import LEAF
from tsdiff.simulation.estimates import Estimate

PILOT_REPLICATES = 4096
# Fewer would say little about a law, or about an error.
FEWEST_REPLICATES = 1024
# A pilot's variance is itself uncertain, by about a tenth where the tails are heavy.
_MARGIN = 1.3


class Budget(NamedTuple):
    replicates: int
    # The squared error to expect from them.
    variance: float


def budget(pilot: Estimate, pilot_count: int, variance: float, cap: int) -> Budget:
    """The whole leaves that bring the squared error at the end down to `variance`."""
    fixed, of_one = pilot.fixed, pilot.falling * pilot_count
    # Where the step error alone nearly misses the target, there is no use in drowning the noise.
    allowed = max(variance - fixed, variance / 10)
    needed = cap if _MARGIN * of_one >= cap * allowed else _MARGIN * of_one / allowed
    count = min(LEAF * math.ceil(max(needed, FEWEST_REPLICATES) / LEAF), cap)
    return Budget(count, fixed + of_one / count)
