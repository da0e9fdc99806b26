"""The two-arm limit without noise: lattices of several steps, extrapolated to a step of zero."""

import math
from dataclasses import dataclass

import numpy as np

from tsdiff.errors import InputError
from tsdiff.kernels.lattice.limit import BLUR_REACH
from tsdiff.model import Diffusion
from tsdiff.model.numerics import Floats
from tsdiff.simulation.lattice.figures import Figures, moment_figures
from tsdiff.simulation.lattice.grid import Grid
from tsdiff.simulation.lattice.law import Law, final_law
from tsdiff.simulation.lattice.refinement import Effort, coarsest, refine, sharpness

QUICK = Effort(tolerance=1e-4, budget=0.02, levels=4, fewest_points=8)
THOROUGH = Effort(tolerance=1e-7, budget=0.5, levels=6, fewest_points=24)

# A choice that is nearly a step, or a lattice over many scales, is better simulated.
_WORTHWHILE_SHARPNESS = 4.0
_WORTHWHILE_SPAN = 40
# A share of the duration so small that bounds do as well as a lattice.
_INSTANT = 1e-12
# What the blurred stop leaves of the lattice's staircase, after extrapolation.
_ERROR_FLOOR = 2e-9


@dataclass(frozen=True)
class ExactLimit:
    diffusion: Diffusion
    checkpoints: tuple[float, ...]
    effort: Effort = QUICK

    def __post_init__(self) -> None:
        if (arms := len(self.diffusion.drift)) != 2:
            raise InputError(
                f"The exact solver covers two arms, and this model has {arms}: "
                "use tsdiff.simulate_limit."
            )

    @classmethod
    def worthwhile(cls, diffusion: Diffusion) -> bool:
        if len(diffusion.drift) != 2:
            return False
        end = diffusion.duration - diffusion.warm_start
        return end <= 0 or (
            sharpness(diffusion) <= _WORTHWHILE_SHARPNESS * (1 + 1e-9)
            and coarsest(diffusion, end, QUICK).span <= _WORTHWHILE_SPAN
        )

    @property
    def cost(self) -> float:
        end = self.diffusion.duration - self.diffusion.warm_start
        if end <= 0:
            return 1e-4
        span = coarsest(self.diffusion, end, self.effort).span
        return 6e-3 + min(1e-6 * span**3, 3 * self.effort.budget)

    def warm_up(self) -> None:
        grid = Grid(self.diffusion, start=(1.0, 1.0), scale=1.0, end=1.0, step=0.5, points=4)
        grid.moments(np.ones(1))
        grid.cdf(np.ones(1))

    def _shares(self, times: Floats) -> tuple[Floats, Floats, Law, float]:
        """The mean and variance of arm 1's share of these times, their errors, and the last law."""
        moments, errors = np.full((2, 2, len(times)), np.nan)
        law, law_error = Law(np.zeros(1), np.ones(1)), float(times[-1] > 0)
        left = len(times)
        while left and times[left - 1] > _INSTANT * self.diffusion.duration:
            grid = coarsest(self.diffusion, times[left - 1], self.effort)
            # Times that are too close to the start for this lattice get one of their own.
            served = (grid.index(times) >= BLUR_REACH - 0.7) & (times >= grid.end / 64)
            group = slice(int(served.argmax()), left)
            solution = refine(grid, times[group], self.effort)
            moments[:, group], errors[:, group] = solution.moments, solution.errors
            if left == len(times):
                law, law_error = final_law(solution)
            left = group.start
        return moments, errors, law, law_error

    def run(self) -> Figures:
        diffusion = self.diffusion
        clock = diffusion.duration * np.array(self.checkpoints)
        warm = np.minimum(clock, diffusion.warm_start)
        times = clock - warm
        # A lattice that is too coarse for its model may overflow, and then gives no answer.
        with np.errstate(all="ignore"):
            moments, errors, law, law_error = self._shares(times)
        known = np.isfinite(moments + errors).all(axis=0)
        share = np.where(known, moments[0].clip(0, 1), 0.5)
        error = np.where(known, errors[0] + _ERROR_FLOOR, math.inf)
        variance = np.where(known, moments[1], 0).clip(0, share * (1 - share))
        means = np.outer(warm, diffusion.warm_shares) + (times * np.array([1 - share, share])).T
        error = np.minimum(error, np.maximum(share, 1 - share))
        doubt = np.where(known, errors[1] + _ERROR_FLOOR, math.inf)
        least = np.sqrt(np.maximum(variance - doubt, 0))
        deviation_error = np.minimum(np.sqrt(variance + doubt) - least, 0.5)
        points, kept = np.unique(warm[-1] * diffusion.warm_shares[0] + law.gains, return_index=True)
        return {
            **moment_figures(diffusion.gaps, means, times * np.sqrt(variance), times * error),
            "regret_std_error": max(diffusion.gaps) * times * deviation_error,
            "occupation_std_error": (times * deviation_error)[:, None],
            "law_points": points,
            "law_cdf": np.append(law.cdf[kept][:-1], 1.0),
            "law_error": np.array(law_error),
        }
