"""The forward pass over a lattice of the two arms' occupations, for the limit.

At node (n, m) the arms have taken n and m steps of occupation. Each arm's z = S/√U is an
Ornstein–Uhlenbeck process in log U, held on Gauss–Hermite points. A node's state is the matrix
of the chance of each (z₀, z₁), divided by the root of both points' weights.
"""

from typing import NamedTuple

import numpy as np

from tsdiff.kernels.compiler import kernel
from tsdiff.kernels.lattice.normal import normal_tail
from tsdiff.model.numerics import Floats

# Nodes that are less likely than this are left out: in all, far less than the error floor.
_NEGLIGIBLE = 1e-17
# The stopping time is blurred by one step; this many steps away the blur is below 10⁻⁹.
BLUR_REACH = 6


class Axis(NamedTuple):
    """One arm after each number of steps."""

    means: Floats  # [step, point]: of the posterior
    variances: Floats  # [step]
    transitions: Floats  # [step, point, point]: symmetric


@kernel
def sweep(zero: Axis, one: Axis, weights: Floats, gained: Floats, horizon: float) -> Floats:
    """The chance [arm, n, m] that the path leaves node (n, m) by a step of that arm.

    `weights` is the first node's state, flat, and `gained[n]` the occupation that n steps add. An
    arm steps at the rate p/step, so that its occupation grows at the rate p. Nodes past the time
    `horizon` are not visited.
    """
    steps, points = len(gained) - 1, zero.means.shape[1]
    flows = np.zeros((2, steps, steps))
    # What arm 0 has sent on to each m, and what arm 1 is carrying along the row.
    sent, carried = np.zeros((steps, points, points)), np.zeros((points, points))
    leads, first, second = np.empty_like(carried), np.empty_like(carried), np.empty_like(carried)
    lead, carry, to_zero, to_one = leads.ravel(), carried.ravel(), first.ravel(), second.ravel()
    # Assigning a whole array would compile its error message too, which takes seconds.
    start = sent[0].ravel()
    for k in range(len(weights)):
        start[k] = weights[k]
    for n in range(steps):
        carry[:] = 0
        for m in range(steps):
            if gained[n] + gained[m] > horizon:
                break
            arrived = sent[m].ravel()
            mass = (flows[0, n - 1, m] if n else 0) + (flows[1, n, m - 1] if m else 0)
            if n + m == 0:
                mass = 1.0
            elif abs(mass) < _NEGLIGIBLE:
                arrived[:] = 0
                carry[:] = 0
                continue
            scale = 1 / np.sqrt(zero.variances[n] + one.variances[m])
            rivals = one.means[m]
            for i in range(points):
                mean, out = zero.means[n, i], leads[i]
                for j in range(points):
                    out[j] = (mean - rivals[j]) * scale
            ratio = (gained[n + 1] - gained[n]) / (gained[m + 1] - gained[m])
            for k in range(len(lead)):
                tail = normal_tail(lead[k])
                rate_zero = tail if lead[k] < 0 else 1 - tail
                rate_one = ratio * (1 - tail if lead[k] < 0 else tail)
                share = (arrived[k] + carry[k]) / (rate_zero + rate_one)
                to_zero[k], to_one[k] = share * rate_zero, share * rate_one
            flows[0, n, m], flows[1, n, m] = np.dot(to_zero, weights), np.dot(to_one, weights)
            np.dot(zero.transitions[n], first, sent[m])
            np.dot(second, one.transitions[m], carried)
    return flows


@kernel
def stopped_moments(flows: Floats, gained: Floats, scale: float, stops: Floats) -> Floats:
    """[stop, 3]: the mean time that has passed, and the mean and mean square of arm 1's gain.

    `stops` ascend, in steps of log(1 + time/scale). A sharp stop would cut the lattice along a
    staircase, and leave an error that is not smooth in the step; a Gaussian blur does not.
    """
    step = np.log1p(gained[1] / scale)
    # Row i of `whole` holds the edges that lie wholly before stop i, but not before stop i − 1.
    blurred, whole = np.zeros((len(stops), 3)), np.zeros((len(stops) + 1, 3))
    for arm in range(2):
        for n in range(flows.shape[1]):
            stop = 0
            for m in range(flows.shape[2]):
                flow = flows[arm, n, m]
                if flow == 0:
                    continue
                length = gained[m + 1] - gained[m] if arm else gained[n + 1] - gained[n]
                middle = np.log1p((gained[n] + gained[m] + length / 2) / scale) / step
                time = flow * length
                gains = (time, arm * time, arm * time * (gained[m] + gained[m + 1]))
                while stop < len(stops) and stops[stop] < middle - BLUR_REACH - 1:
                    stop += 1
                near = stop
                while near < len(stops) and stops[near] < middle + BLUR_REACH + 1:
                    tail = normal_tail(stops[near] - middle)
                    for moment in range(3):
                        blurred[near, moment] += gains[moment] * (
                            tail if stops[near] < middle else 1 - tail
                        )
                    near += 1
                for moment in range(3):
                    whole[near, moment] += gains[moment]
    for stop in range(len(stops)):
        for moment in range(3):
            blurred[stop, moment] += whole[stop, moment]
            whole[stop + 1, moment] += whole[stop, moment]
    return blurred


@kernel
def interpolate(table: Floats, rows: Floats, columns: Floats) -> Floats:
    """The table between its entries, from the polynomial through the nearest 6 × 6."""
    values, weights = np.zeros(len(rows)), np.ones((2, 6))
    for point in range(len(rows)):
        top = min(max(int(rows[point]) - 2, 0), len(table) - 6)
        left = min(max(int(columns[point]) - 2, 0), len(table) - 6)
        for axis, offset in enumerate((rows[point] - top, columns[point] - left)):
            for node in range(6):
                above, below = 1.0, 1.0
                for other in range(6):
                    if other != node:
                        above *= offset - other
                        below *= node - other
                weights[axis, node] = above / below
        for i in range(6):
            for j in range(6):
                values[point] += weights[0, i] * weights[1, j] * table[top + i, left + j]
    return values
