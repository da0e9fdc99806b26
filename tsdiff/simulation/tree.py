"""The one binary tree along which replicates merge, so that block size never changes a bit.

A block (start, stop) is a subtree: a power of two of leaves that starts at a multiple of its own
size. Only a job's last block may be cut short.
"""

from functools import reduce

from tsdiff.simulation.engines.paths import LEAF
from tsdiff.simulation.statistics import Statistics

Block = tuple[int, int]


def span(start: int, stop: int) -> int:
    """The replicates in the smallest subtree that can hold this block."""
    return LEAF << ((stop - start - 1) // LEAF).bit_length()


def is_block(start: int, stop: int) -> bool:
    return 0 <= start < stop and start % span(start, stop) == 0


def cover(start: int, stop: int, largest: int) -> list[Block]:
    """Blocks from `start` to `stop`, of at most `largest` replicates or else one leaf.

    A block is cut short only where `stop` falls inside a leaf, and so must be the job's end.
    """
    if start % LEAF and start < stop:
        raise ValueError(f"replicate {start} does not start a leaf")
    blocks = []
    most = LEAF << max(int(largest) // LEAF, 1).bit_length() - 1
    while start < stop:
        size = min(most, span(start, stop), start & -start or most)
        if start + size > stop and stop % LEAF == 0:
            size //= 2
        blocks.append((start, min(start + size, stop)))
        start += size
    return blocks


class Merger:
    """Merges consecutive blocks, and holds one result for each level of the tree at most."""

    def __init__(self) -> None:
        self._subtrees: list[tuple[int, int, Statistics]] = []
        self._stop: int | None = None

    def add(self, start: int, stop: int, statistics: Statistics) -> None:
        subtrees = self._subtrees
        if not is_block(start, stop):
            raise ValueError(f"replicates {start} to {stop} are not a subtree")
        if subtrees and not start == self._stop == subtrees[-1][0] + subtrees[-1][1]:
            raise ValueError(f"replicates {start} to {stop} do not follow a whole subtree")
        size = span(start, stop)
        while subtrees and subtrees[-1][1] == size and start % (2 * size):
            start, _, earlier = subtrees.pop()
            size, statistics = 2 * size, earlier + statistics
        subtrees.append((start, size, statistics))
        self._stop = stop

    def result(self) -> Statistics:
        latest_first = (statistics for _, _, statistics in reversed(self._subtrees))
        return reduce(lambda later, earlier: earlier + later, latest_first)
