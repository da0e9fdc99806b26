"""What the index policies share: sample means, the first pulls, and what counts as a tie."""

from typing import Any, NamedTuple

from tsdiff.kernels.compiler import implements, inline, stage
from tsdiff.kernels.elementary import log
from tsdiff.kernels.lanes import Lanes, Memory, floats, fma, maximum, where
from tsdiff.kernels.policies import score, singles, tie_width
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.streams import Stream
from tsdiff.kernels.tally import PULLS, SUM, Tally, seen
from tsdiff.model import Experiment

_UNPULLED = 1e37
# A few units in the last place of a float32.
_ROUNDING = 2.0**-21


class Ruler(NamedTuple):
    """Means are measured from an origin near the best, where float32 is finest."""

    # Each pivot less the origin. They are whole for counts, so equal means come out equal.
    offsets: Memory
    # An index near the origin is the difference of terms of about this size, and rounds as they do.
    term_size: float


def ruler_of(experiment: Experiment, rewards: Rewards) -> Ruler:
    origin = max(rewards.pivot)
    return Ruler(singles([pivot - origin for pivot in rewards.pivot]), min(experiment.deviations))


@stage
def index(rule: Any, tally: Tally, arm: int, mean: Lanes, pulls: Lanes, log_t: Lanes) -> Lanes:
    """The index of an arm that has been pulled, given its sample mean by `rule.ruler`."""
    raise NotImplementedError


@inline
def mean_from(offsets: Memory, tally: Tally, arm: int, pulls: Lanes) -> Lanes:
    return fma(pulls, offsets[arm], seen(tally, SUM, arm) * tally.scale[arm]) / pulls


def _score(rule: Any, stream: Stream, tally: Tally, arm: int, observed: int) -> Lanes:
    count = seen(tally, PULLS, arm)
    pulls, log_t = maximum(count, 1.0), log(floats(max(observed, 1)))
    mean = mean_from(rule.ruler.offsets, tally, arm, pulls)
    return where(count > 0, index(rule, tally, arm, mean, pulls, log_t), _UNPULLED)


def _tie_width(rule: Any, best: Lanes) -> Lanes:
    return _ROUNDING * (abs(best) + rule.ruler.term_size)


def score_by_index(rule: type) -> None:
    """For a NamedTuple that has a field `ruler` and the stage `index`."""
    implements(score, rule)(_score)
    implements(tie_width, rule)(_tie_width)
