"""The memory behind a tally, and how it is settled and written out in scaled units."""

from typing import Any, NamedTuple

import numpy as np

from tsdiff.kernels.compiler import inline, outlined
from tsdiff.kernels.lanes import WIDTH, Memory, Rows, doubles, rows_of, scratch
from tsdiff.kernels.policies import Policy
from tsdiff.kernels.rewards import Rewards
from tsdiff.kernels.tally import OWN_FIELDS, PULLS, SQUARES, SUM
from tsdiff.model import Experiment


class Books(NamedTuple):
    fields: int
    gamma: float
    pivot: Memory
    scale: Memory
    # In float64, [scale, mean − pivot] for each arm.
    units: Memory
    singles: Memory
    doubles: Memory


def books_for(experiment: Experiment, rewards: Rewards, policy: Policy) -> Books:
    arms, fields = len(rewards.pivot), OWN_FIELDS + policy.own_fields
    arm_values = zip(rewards.scale, experiment.means, rewards.pivot, strict=True)
    return Books(
        fields,
        experiment.gamma,
        np.array(rewards.pivot, np.float32),
        np.array(rewards.scale, np.float32),
        np.array([(scale, mean - pivot) for scale, mean, pivot in arm_values]),
        scratch((3 * fields + 1) * arms),
        scratch(2 * fields * arms, np.float64),
    )


@outlined
def settle(recent: Rows, totals: Rows, rows: int) -> None:
    for row in range(rows):
        totals[row] += doubles(recent[row])
        recent[row] = 0.0


@outlined
def record(books: Books, arms: int, out: Memory, checkpoint: int, group: int) -> None:
    """Write U, σ·S and the policy's own fields to out[field, checkpoint, arm, replicate].

    Centred squares take the SQUARES slot at the last checkpoint only.
    """
    kept, checkpoints, _, replicates = out.shape
    rows, groups = books.fields * arms, replicates // WIDTH
    recent, totals = rows_of(books.singles), rows_of(books.doubles)
    initial, gamma, field_rows = totals + rows, books.gamma, checkpoints * arms * groups
    for arm in range(arms):
        place = rows_of(out) + ((checkpoint * arms + arm) * groups + group)
        scale, shift = books.units[arm, 0], books.units[arm, 1]
        pulls = _since(recent, totals, initial, PULLS * arms + arm)
        total = _since(recent, totals, initial, SUM * arms + arm) * scale
        centred = total - shift * pulls
        place[PULLS * field_rows] = gamma * pulls
        place[SUM * field_rows] = np.sqrt(gamma) * centred
        if checkpoint == checkpoints - 1:
            squares = _since(recent, totals, initial, SQUARES * arms + arm) * scale**2
            place[SQUARES * field_rows] = gamma * (squares - shift * (total + centred))
        for field in range(OWN_FIELDS, kept):
            place[field * field_rows] = _since(recent, totals, initial, field * arms + arm)


@inline
def _since(recent: Rows, totals: Rows, initial: Rows, row: int) -> Any:
    return totals[row] - initial[row] + doubles(recent[row])
