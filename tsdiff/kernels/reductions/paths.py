"""What is measured on each replicate, from its occupation U and centred sums σ·S."""

import numpy as np

from tsdiff.kernels.compiler import lane_kernel
from tsdiff.kernels.reductions.moments import Array
from tsdiff.model.numerics import Z_95

# Two different means that both have no variance give |Z| = ∞, which is counted as this.
LARGEST_Z = 1000.0


@lane_kernel
def fill_outcomes(
    occupation: Array, centred: Array, gaps: Array, drift: Array, regret: Array, reward: Array
) -> None:
    checkpoints, arms, lanes = occupation.shape
    for checkpoint in range(checkpoints):
        for lane in range(lanes):
            regret[checkpoint, lane] = 0.0
        for arm in range(arms):
            gap, slope = gaps[arm], drift[arm]
            for lane in range(lanes):
                share = occupation[checkpoint, arm, lane]
                regret[checkpoint, lane] += gap * share
                reward[checkpoint, arm, lane] = slope * share + centred[checkpoint, arm, lane]


@lane_kernel
def fill_controls(
    centred: Array, regret: Array, times: Array, groups: Array, per_sigma: Array, out: Array
) -> None:
    """out[checkpoint] holds the regret, then Σ S over each group of arms, then each of those
    integrated over the checkpoints so far. For independent rewards they have mean zero."""
    checkpoints, arms, lanes = centred.shape
    count = out.shape[1] // 2
    for checkpoint in range(checkpoints):
        now = out[checkpoint]
        for lane in range(lanes):
            now[0, lane] = regret[checkpoint, lane]
        for row in range(1, len(now)):
            for lane in range(lanes):
                now[row, lane] = 0.0
        for arm in range(arms):
            scale, noise = per_sigma[arm], now[1 + groups[arm]]
            for lane in range(lanes):
                noise[lane] += scale * centred[checkpoint, arm, lane]
        if checkpoint:
            before, step = out[checkpoint - 1], times[checkpoint] - times[checkpoint - 1]
            for row in range(1, 1 + count):
                for lane in range(lanes):
                    now[row + count, lane] = before[row + count, lane] + step * before[row, lane]


@lane_kernel
def fill_intervals(
    occupation: Array, centred: Array, squares: Array, marginal: Array, gamma: float, out: Array
) -> None:
    """From [arm, replicate] at the end, fill out[i, arm, replicate] with: the sample mean's
    estimated variance (∞ with no pulls), its error, whether there are pulls, and whether the
    95% interval covers. The limit has γ = 0, and knows the `marginal` deviation."""
    arms, lanes = occupation.shape
    for arm in range(arms):
        known = marginal[arm] ** 2
        for lane in range(lanes):
            share = occupation[arm, lane]
            inverse = 1 / share if share > 0 else 0.0
            error = centred[arm, lane] * inverse
            sampled = max(squares[arm, lane] * inverse - gamma * error * error, 0.0)
            out[1, arm, lane] = error
            out[0, arm, lane] = (sampled if gamma else known) * inverse if share > 0 else np.inf
        for lane in range(lanes):
            variance, error = out[0, arm, lane], out[1, arm, lane]
            pulled = variance < np.inf
            out[2, arm, lane] = pulled
            out[3, arm, lane] = pulled & (error * error <= Z_95 * Z_95 * variance)


@lane_kernel
def fill_decisions(intervals: Array, gaps: Array, drift: Array, tie: float, out: Array) -> None:
    """Fill out[i, replicate] with: the chance of picking a wrong arm, whether the Wald test
    rejects, and its |Z|. Sample means within `tie` of each other are equal."""
    _, arms, lanes = intervals.shape
    variances, errors, pulled = intervals[0], intervals[1], intervals[2]
    # Until the test needs them, its two rows serve as room.
    wrong, leaders, top = out[0], out[1], out[2]
    for lane in range(lanes):
        wrong[lane], leaders[lane], top[lane] = 0.0, 0.0, -np.inf
    for arm in range(arms):
        mean = drift[arm]
        for lane in range(lanes):
            estimate = mean + errors[arm, lane]
            top[lane] = max(top[lane], estimate if pulled[arm, lane] else -np.inf)
    for arm in range(arms):
        mean, is_wrong = drift[arm], gaps[arm] > 0
        for lane in range(lanes):
            leads = pulled[arm, lane] * (mean + errors[arm, lane] >= top[lane] - tie)
            leaders[lane] += leads
            wrong[lane] += leads * is_wrong
    for lane in range(lanes):
        wrong[lane] /= leaders[lane]
    lead = drift[0] - drift[1]
    for lane in range(lanes):
        difference = abs(lead + errors[0, lane] - errors[1, lane])
        z = min(difference / np.sqrt(variances[0, lane] + variances[1, lane]), LARGEST_Z)
        z = z if difference > tie else 0.0
        out[1, lane], out[2, lane] = z > Z_95, z
