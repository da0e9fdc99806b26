"""What both lattices return."""

import numpy as np

from tsdiff.model.numerics import Floats

Figures = dict[str, Floats]


def moment_figures(
    gaps: tuple[float, ...], means: Floats, deviation: Floats, error: Floats
) -> Figures:
    """From the occupations' means [time, arm]. They have a fixed sum, so share the rest [time]."""
    gap = max(gaps)
    return {
        "regret_mean": means @ np.array(gaps),
        "regret_std": gap * deviation,
        "regret_error": gap * error,
        "occupation_mean": means,
        "occupation_std": np.column_stack([deviation, deviation]),
        "occupation_error": np.column_stack([error, error]),
    }
