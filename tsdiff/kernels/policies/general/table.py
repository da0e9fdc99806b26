"""A density that is linear between given points."""

import math
from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import inline, outlined
from tsdiff.kernels.lanes import Lanes, Memory, any_lane, gather, ints, maximum, minimum, where


class Table(NamedTuple):
    points: Memory
    # A binary tree: node i holds the larger of nodes 2i and 2i + 1. Its leaves, the second half,
    # are the density at the points.
    tree: Memory
    log_highest: float


def table_of(points: tuple[float, ...], density: tuple[float, ...]) -> Table:
    leaves = 1 << (len(points) - 1).bit_length()
    levels = [np.pad(np.array(density, float), (0, leaves - len(points)))]
    while len(levels[-1]) > 1:
        levels.append(levels[-1].reshape(-1, 2).max(axis=1))
    tree = np.concatenate([np.zeros(1), *reversed(levels)])
    return Table(np.array(points, float), tree, math.log(tree[1]))


@outlined
def _locate(table: Table, theta: Lanes) -> tuple[Lanes, Lanes]:
    """The leaf of the point that starts θ's segment, and the density at θ."""
    points, leaves = table.points, len(table.tree) // 2
    first, step = ints(0), leaves // 2
    while step:
        later = minimum(first + step, len(points) - 2)
        first, step = where(gather(points, later) <= theta, later, first), step // 2
    start, end, leaf = gather(points, first), gather(points, first + 1), first + leaves
    before, after = (end - theta) / (end - start), (theta - start) / (end - start)
    return leaf, before * gather(table.tree, leaf) + after * gather(table.tree, leaf + 1)


@inline
def density_at(table: Table, theta: Lanes) -> Lanes:
    """For θ from the first point to the last."""
    return _locate(table, theta)[1]


@inline
def highest_between(table: Table, left: Lanes, right: Lanes) -> Lanes:
    start, at_left = _locate(table, left)
    stop, at_right = _locate(table, right)
    highest, start, stop = maximum(at_left, at_right), start + 1, stop + 1
    # Climb the tree from the leaves start … stop − 1, taking any node whose sibling is outside.
    while any_lane(start < stop):
        for edge, node in ((start, start), (stop, stop - 1)):
            alone = (start < stop) & ((edge & 1) == 1)
            highest = maximum(highest, gather(table.tree, where(alone, node, 0)))
        start, stop = (start + 1) >> 1, stop >> 1
    return highest
