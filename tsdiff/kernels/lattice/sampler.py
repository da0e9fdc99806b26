"""The forward pass over a two-arm sampler's states, one pull count of arm 0 at a time.

Rows are arm 0's successes. Columns are arm 1's states: a run of success counts, starting at
`lowest[m]`, in columns `starts[m]:starts[m + 1]` for each count m of its pulls.
"""

import numpy as np

from tsdiff.kernels.compiler import kernel
from tsdiff.kernels.lattice.normal import normal_tail
from tsdiff.model.numerics import Floats, Integers


@kernel
def gaussian_chances(
    means: Floats, variance: float, rival_means: Floats, rival_variances: Floats, chances: Floats
) -> None:
    """chances[row, column] = P(θ₀ > θ₁) for Gaussian posteriors."""
    scales = 1 / np.sqrt(variance + rival_variances)
    for row in range(len(means)):
        mean, out = means[row], chances[row]
        for column in range(len(out)):
            lead = (mean - rival_means[column]) * scales[column]
            tail = normal_tail(lead)
            out[column] = tail if lead < 0 else 1 - tail


@kernel
def pull_arm_one(
    mass: Floats, chances: Floats, starts: Integers, lowest: Integers, success: float
) -> Floats:
    """Follow arm 1's pulls. `mass` enters as what arm 0's last pull brought to each state, and
    leaves as what its next pull takes away. Returns the chance of reaching each count m.
    """
    counts = len(starts) - 1
    visits = np.zeros(mass.shape[1])
    # Padded, so that a run which moves by a place or two reads zeros beyond its ends.
    moving = np.zeros(np.diff(starts).max() + 4)
    for row in range(len(mass)):
        moving[:] = 0
        for m in range(counts):
            first, last = starts[m], starts[m + 1]
            here, chance, seen = mass[row, first:last], chances[row, first:last], visits[first:last]
            shift = lowest[m] - lowest[max(m - 1, 0)]
            won, lost, moved = moving[shift:], moving[shift + 1 :], moving[1:]
            for j in range(len(here)):
                here[j] += success * won[j] + (1 - success) * lost[j]
            for j in range(len(here)):
                present = here[j]
                seen[j] += present
                here[j] = present * chance[j]
                moved[j] = present - here[j]
            moved[len(here)] = moved[len(here) + 1] = 0
    reached = np.zeros(counts)
    for m in range(counts):
        for column in range(starts[m], starts[m + 1]):
            reached[m] += visits[column]
    return reached


@kernel
def pull_arm_zero(leaving: Floats, shift: int, success: float, arriving: Floats) -> None:
    """Spread mass over arm 0's next reward. The rows of `arriving` start `shift` successes on."""
    for row in range(len(arriving)):
        same = row + shift
        out = arriving[row]
        lost, won = (
            leaving[min(same, len(leaving) - 1)],
            leaving[min(max(same, 1), len(leaving)) - 1],
        )
        losing = 1 - success if same < len(leaving) else 0.0
        winning = success if 0 < same <= len(leaving) else 0.0
        for column in range(len(out)):
            # Adding and removing a little flushes denormal numbers, which are slow, to zero.
            out[column] = (losing * lost[column] + winning * won[column] + 1e-100) - 1e-100
