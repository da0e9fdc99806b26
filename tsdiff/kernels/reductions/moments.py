"""Moments and histograms of values that have replicates on their last axis."""

from typing import Any

import numpy as np

from tsdiff.kernels.compiler import lane_kernel, reordered

Array = Any


@reordered
def _shifted_sums(x: Array, y: Array) -> tuple[float, float]:
    """Σ(x − x₀) and Σ(x − x₀)·(y − y₀): about one of the values, a large mean cannot cancel."""
    x0, y0 = x[0], y[0]
    total = products = 0.0
    for lane in range(len(x)):
        shifted = x[lane] - x0
        total += shifted
        products += shifted * (y[lane] - y0)
    return total, products


@lane_kernel
def merge_moments(table: Array, count: int, later: Array, later_count: int) -> None:
    """Add later replicates to a table of `Moments`, by Chan, Golub and LeVeque's update."""
    share = later_count / (count + later_count)
    weight = count * share
    groups, size, _ = table.shape
    for group in range(groups):
        for i in range(size):
            step = later[group, i, size] - table[group, i, size]
            for j in range(size):
                other = later[group, j, size] - table[group, j, size]
                table[group, i, j] += later[group, i, j] + step * other * weight
        for i in range(size):
            table[group, i, size] += (later[group, i, size] - table[group, i, size]) * share


@lane_kernel
def add_moments(values: Array, leaf: int, tables: Array, counts: Array, depth: int) -> int:
    """Push the leaves of values[group, variable, replicate] on a stack of subtrees.

    Subtrees of one size merge at once. Returns the stack's new depth.
    """
    groups, size, replicates = values.shape
    for start in range(0, replicates, leaf):
        count = min(leaf, replicates - start)
        table = tables[depth]
        for group in range(groups):
            for i in range(size):
                x = values[group, i, start : start + count]
                for j in range(i, -1, -1):
                    total, products = _shifted_sums(x, values[group, j, start : start + count])
                    table[group, i, size] = total / count
                    centred = products - total * table[group, j, size]
                    table[group, i, j] = table[group, j, i] = centred
            for i in range(size):
                table[group, i, size] += values[group, i, start]
        counts[depth] = count
        while depth and counts[depth - 1] == counts[depth]:
            merge_moments(tables[depth - 1], counts[depth - 1], tables[depth], counts[depth])
            depth -= 1
            counts[depth] *= 2
        depth += 1
    return depth


@lane_kernel
def add_counts(values: Array, windows: Array, counts: Array, ranges: Array, places: Array) -> None:
    """Count values[row, replicate], none negative, in bins given by their leading float32 bits.

    `windows` are those of a `Binning`. `ranges` holds each row's least and greatest value as
    integers, which have the same order. `places` is room for one row.
    """
    replicates = values.shape[1]
    for row in range(windows.shape[1]):
        shift, lowest = np.int32(windows[0, row]), np.int32(windows[1, row])
        last, start = np.int32(windows[2, row]), windows[3, row]
        low, high = ranges[0, row], ranges[1, row]
        for lane in range(replicates):
            value = values[row, lane]
            place = np.int32(np.int32(np.float32(value).view(np.int32) >> shift) - lowest)
            places[lane] = min(max(place, np.int32(0)), last)
            order = np.float64(value).view(np.int64)
            low, high = min(low, order), max(high, order)
        ranges[0, row], ranges[1, row] = low, high
        window = counts[start:]
        for lane in range(replicates):
            window[places[lane]] += 1
