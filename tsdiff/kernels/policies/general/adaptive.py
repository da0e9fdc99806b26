"""Adaptive rejection from prior × likelihood, however far apart the two are.

The range of means is cut into cells, each under an exponential roof (after Gilks and Wild, 1992;
convex stretches get chords, as in Evans and Swartz, 1998). A rejection splits its cell in two, so
every lane gains one row of cells a turn. Any accepted draw is exact, whatever the cells are.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.errors import InputError
from tsdiff.kernels.compiler import inline, outlined
from tsdiff.kernels.draws import uniform
from tsdiff.kernels.elementary import exp, expm1, log, log1p
from tsdiff.kernels.lanes import (
    Lanes,
    Memory,
    Rows,
    any_lane,
    doubles,
    floats,
    gather_rows,
    ints,
    maximum,
    minimum,
    rows_of,
    scatter_rows,
    scratch,
    sqrt,
    where,
)
from tsdiff.kernels.policies.general.likelihoods import (
    Evidence,
    MeanLikelihood,
    inflection,
    likelihood_lines,
    likelihood_width,
    log_likelihood,
)
from tsdiff.kernels.policies.general.logarithm import precise_log
from tsdiff.kernels.policies.general.priors import Prior, log_prior, prior_lines
from tsdiff.kernels.streams import Stream
from tsdiff.model.checks import MAX_LOG_DENSITY

_MOST_CELLS = 1024
# A cell's ends, the log of its roof's highest point, how much that log rises from left to right,
# and the log of the area below the roof.
_LEFT, _RIGHT, _TOP, _RISE, _LOG_AREA, _FIELDS = range(6)
# A roof that rises by less than this is flat.
_FLAT = 1e-20
_UNRESOLVED = (
    "policy = 'general' cannot draw exactly from this posterior: the prior is too spiky, or too "
    "narrow for its distance from the rewards. Widen or smooth the prior, or move it nearer."
)


class Posterior(NamedTuple):
    family: MeanLikelihood
    evidence: Evidence
    prior: Prior
    # Where both the prior and the likelihood are defined.
    low: float
    high: float


class Workspace(NamedTuple):
    cells: Memory
    running_area: Memory


def workspace() -> Workspace:
    return Workspace(scratch(_MOST_CELLS * _FIELDS, np.float64), scratch(_MOST_CELLS))


@inline
def _fall(rise: Lanes) -> Lanes:
    return maximum(floats(abs(rise)), _FLAT)


@outlined
def _put_cell(posterior: Posterior, cells: Rows, cell: Lanes, left: Lanes, right: Lanes) -> None:
    data = likelihood_lines(posterior.family, posterior.evidence, left, right)
    prior, width = prior_lines(posterior.prior, left, right), right - left
    at_left, at_right = data.left + prior.left, data.right + prior.right
    # The line from the lower end would be the looser one, and lose digits on its way up.
    from_left = at_left >= at_right
    rise = width * where(
        from_left, data.left_slope + prior.left_slope, data.right_slope + prior.right_slope
    )
    top = maximum(at_left, at_right) + maximum(where(from_left, rise, -rise), 0.0)
    area = width * doubles(-expm1(-_fall(rise))) / maximum(abs(rise), _FLAT)
    log_area = where(width > 0.0, top + precise_log(area), -np.inf)
    for field, value in enumerate((left, right, top, rise, log_area)):
        scatter_rows(cells + field, cell * _FIELDS, value)


@inline
def _first_cells(posterior: Posterior, cells: Rows, spread: Lanes) -> int:
    """Cut around both peaks, and wherever a log density turns between concave and convex."""
    peak, location = posterior.evidence.peak, doubles(posterior.prior.location)
    scale, turn = posterior.prior.scale, inflection(posterior.family, posterior.evidence)
    cuts = (peak - spread, peak, peak + spread, turn, location - scale, location, location + scale)
    left = doubles(posterior.low)
    for cell in range(len(cuts) + 1):
        right = doubles(posterior.high)
        for cut in cuts:
            right = where(cut > left, minimum(cut, right), right)
        _put_cell(posterior, cells, ints(cell), left, right)
        left = right
    return len(cuts) + 1


@inline
def _pick(cells: Rows, running_area: Rows, count: int, u: Lanes) -> Lanes:
    """A cell, with a chance in proportion to its area."""
    largest, total, cell = doubles(-np.inf), floats(0.0), ints(0)
    for row in range(count):
        largest = maximum(cells[row * _FIELDS + _LOG_AREA], largest)
    for row in range(count):
        total = running_area[row] = total + exp(floats(cells[row * _FIELDS + _LOG_AREA] - largest))
    for row in range(count - 1):
        cell += ints(u * total > running_area[row])
    return cell


@inline
def _root_distance(posterior: Posterior, spread: Lanes, theta: Lanes) -> Lanes:
    to_prior = abs(theta - posterior.prior.location) + posterior.prior.scale
    return sqrt(minimum(abs(theta - posterior.evidence.peak) + spread, to_prior))


@inline
def _middle(posterior: Posterior, spread: Lanes, left: Lanes, right: Lanes) -> Lanes:
    """The geometric mean of the ends' distances from the nearest peak: tails are long."""
    a, b = _root_distance(posterior, spread, left), _root_distance(posterior, spread, right)
    return minimum(maximum((b * left + a * right) / (a + b), left), right)


@outlined
def draw_adaptively(posterior: Posterior, room: Workspace, stream: Stream, active: Lanes) -> Lanes:
    family, evidence, prior, _, _ = posterior
    cells, spread, drawn = rows_of(room.cells), likelihood_width(family, evidence), doubles(0.0)
    for count in range(_first_cells(posterior, cells, spread), _MOST_CELLS):
        cell = _pick(cells, rows_of(room.running_area), count, uniform(stream, active))
        row = cell * _FIELDS
        left, right = gather_rows(cells + _LEFT, row), gather_rows(cells + _RIGHT, row)
        top, rise = gather_rows(cells + _TOP, row), gather_rows(cells + _RISE, row)

        # How far the roof has fallen from its top is a truncated exponential.
        fall = _fall(rise)
        fallen = doubles(minimum(-log1p(uniform(stream, active) * expm1(-fall)), fall))
        inward = (right - left) * fallen / maximum(abs(rise), _FLAT)
        theta = minimum(maximum(where(rise > 0.0, right - inward, left + inward), left), right)
        height = log_likelihood(family, evidence, theta) + log_prior(prior, theta)
        accepted = active & (doubles(log(uniform(stream, active))) <= height - top + fallen)

        # The last digits of the log density, or of θ, must not be what decided.
        size = abs(height) + abs(theta) * (1.0 + abs(rise)) / (right - left)
        if any_lane(accepted & (size > MAX_LOG_DENSITY)):
            break
        drawn, active = where(accepted, theta, drawn), active & ~accepted
        if not any_lane(active):
            return drawn
        middle = _middle(posterior, spread, left, right)
        _put_cell(posterior, cells, cell, left, middle)
        _put_cell(posterior, cells, ints(count), middle, right)
    raise InputError(_UNRESOLVED)
