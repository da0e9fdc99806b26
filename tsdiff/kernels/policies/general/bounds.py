"""Straight lines that lie above a log density, all across a cell of means."""

from typing import NamedTuple

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import Lanes, where


class Lines(NamedTuple):
    """One line from each end of the cell: its height there, and its slope."""

    left: Lanes
    right: Lanes
    left_slope: Lanes
    right_slope: Lanes


@inline
def covering(tangents: Lines, width: Lanes, convex: Lanes) -> Lines:
    """A concave function lies below its tangents, and a convex one below its chord."""
    left, right, left_slope, right_slope = tangents
    chord = (right - left) / width
    return Lines(left, right, where(convex, chord, left_slope), where(convex, chord, right_slope))
