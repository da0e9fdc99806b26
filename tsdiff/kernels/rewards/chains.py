"""What dependent rewards share: each arm is a Markov chain that starts in its stationary law.

On the stack only the pulled arm's chain advances. On the table every chain does, each round.
A family is a NamedTuple with a field `chains`, and has the stages `stationary` and `successor`.
"""

from typing import Any, NamedTuple

from tsdiff.kernels.compiler import implements, stage
from tsdiff.kernels.lanes import Lanes, Memory, floats, rows_of, scratch, where
from tsdiff.kernels.rewards import draw, reset
from tsdiff.kernels.streams import Stream
from tsdiff.model import Experiment


class Chains(NamedTuple):
    arms: int
    on_table: bool
    # One row for each arm.
    latest: Memory

    def cost(self, of_step: float) -> float:
        return of_step * (self.arms if self.on_table else 1) + 0.04 * self.arms


def chains_of(experiment: Experiment) -> Chains:
    settings = experiment.settings
    return Chains(settings.arms, settings.feedback == "table", scratch(settings.arms))


@stage
def stationary(family: Any, stream: Stream) -> Lanes:
    raise NotImplementedError


@stage
def successor(family: Any, stream: Stream, x: Lanes) -> Lanes:
    raise NotImplementedError


def _reset(family: Any, stream: Stream) -> None:
    latest = rows_of(family.chains.latest)
    for arm in range(family.chains.arms):
        latest[arm] = stationary(family, stream)


def _draw(family: Any, stream: Stream, pulled: Lanes) -> Lanes:
    chains, x = family.chains, floats(0.0)
    latest = rows_of(chains.latest)
    for arm in range(chains.arms):
        if chains.on_table:
            latest[arm] = successor(family, stream, latest[arm])
        x = where(pulled == arm, latest[arm], x)
    if not chains.on_table:
        x = successor(family, stream, x)
        for arm in range(chains.arms):
            latest[arm] = where(pulled == arm, x, latest[arm])
    return x


def draw_by_chains(family: type) -> None:
    implements(reset, family)(_reset)
    implements(draw, family)(_draw)
