"""Distances between two CDFs that are linear between their points, and jump at repeated ones."""

import math

from tsdiff.kernels.compiler import inline, lane_kernel
from tsdiff.kernels.reductions.moments import Array


@inline
def _pass(points: Array, cdf: Array, index: int, x: float) -> tuple[float, float, int]:
    """The CDF just before x and at x, and the next index. points[index] is the first from x on."""
    before = 1.0 if index else 0.0
    if 0 < index < len(points):
        part = (x - points[index - 1]) / (points[index] - points[index - 1])
        before = cdf[index - 1] + part * (cdf[index] - cdf[index - 1])
    at = before
    while index < len(points) and points[index] <= x:
        at = cdf[index]
        index += 1
    return before, at, index


@lane_kernel
def compare_cdfs(
    points: Array, cdf: Array, noise: float, others: Array, other_cdf: Array, other_noise: float
) -> tuple[float, float, float]:
    """∫|F − G|, max |F − G| and ∫√(noise·F(1 − F) + other_noise·G(1 − G))."""
    area = largest = spread = 0.0
    i = j = 0
    last, last_f, last_g = min(points[0], others[0]), 0.0, 0.0
    for _ in range(len(points) + len(others)):
        x = min(
            points[i] if i < len(points) else math.inf, others[j] if j < len(others) else math.inf
        )
        if x == math.inf:
            break
        f, next_f, i = _pass(points, cdf, i, x)
        g, next_g, j = _pass(others, other_cdf, j, x)
        left, right = last_f - last_g, f - g
        height = abs(left) + abs(right)
        if left * right < 0:
            height = (left * left + right * right) / height
        area += (x - last) * height / 2
        largest = max(largest, abs(right), abs(next_f - next_g))
        f, g = (f + last_f) / 2, (g + last_g) / 2
        spread += (x - last) * math.sqrt(max(noise * f * (1 - f) + other_noise * g * (1 - g), 0.0))
        last, last_f, last_g = x, next_f, next_g
    return area, largest, spread
