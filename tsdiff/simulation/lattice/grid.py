"""One lattice for the limit: steps of occupation that grow geometrically, and its forward pass."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from tsdiff.kernels.lattice.limit import BLUR_REACH, Axis, interpolate, stopped_moments, sweep
from tsdiff.model import Diffusion
from tsdiff.model.numerics import Floats


@cache
def _hermite(points: int) -> tuple[Floats, Floats]:
    """Gauss–Hermite points, and basis[k, i] = ±√weightᵢ·Hₖ(pointᵢ) (Golub and Welsch, 1969)."""
    nodes, basis = np.linalg.eigh(np.diag(np.sqrt(np.arange(1.0, points)), -1))
    return nodes, np.ascontiguousarray(basis)


@dataclass(frozen=True)
class Grid:
    """n steps add scale·(exp(n·step) − 1) to an arm's occupation, from `start`.

    Times are counted from the end of the warm start, and the last of them is `end`.
    """

    diffusion: Diffusion
    start: tuple[float, float]
    scale: float
    end: float
    step: float
    points: int

    def index(self, gain: Floats) -> Floats:
        return np.log1p(gain / self.scale) / self.step

    @property
    def span(self) -> float:
        """The steps that one arm takes to reach the end."""
        return math.log1p(self.end / self.scale) / self.step

    @property
    def cost(self) -> float:
        """CPU seconds, from the count of operations at each node."""
        return (self.span + BLUR_REACH) ** 2 * (
            2e-7 + self.points**2 * (1.5e-9 + 1e-10 * self.points)
        )

    @cached_property
    def _gained(self) -> Floats:
        levels = np.arange(math.ceil(self.span) + BLUR_REACH + 2)
        return np.asarray(self.scale * np.expm1(self.step * levels))

    def _axis(self, arm: int) -> Axis:
        diffusion, (nodes, basis) = self.diffusion, _hermite(self.points)
        occupation = self.start[arm] + self._gained
        weight = occupation + diffusion.prior_weight[arm]
        pull = (diffusion.prior_mean[arm] - diffusion.drift[arm]) * diffusion.prior_weight[arm]
        noise = np.outer(diffusion.sigma[arm] * np.sqrt(occupation), nodes)
        # Mehler's formula: a step with correlation ρ multiplies the k-th polynomial by ρᵏ.
        decay = np.sqrt(occupation[:-1] / occupation[1:])[:, None] ** np.arange(self.points)
        return Axis(
            means=diffusion.drift[arm] + (pull + noise) / weight[:, None],
            variances=diffusion.spread[arm] ** 2 / weight,
            transitions=np.ascontiguousarray((basis.T * decay[:, None, :]) @ basis),
        )

    @cached_property
    def _flows(self) -> Floats:
        roots = _hermite(self.points)[1][0]
        horizon = self.scale * math.expm1(self.step * (self.span + BLUR_REACH))
        weights = np.outer(roots, roots).ravel()
        return sweep(self._axis(0), self._axis(1), weights, self._gained, horizon)

    def moments(self, times: Floats) -> Floats:
        """[2, time]: the mean and variance of the share of the time that arm 1 gains."""
        time, mean, square = stopped_moments(
            self._flows, self._gained, self.scale, self.index(times)
        ).T
        share = mean / time
        # The blur multiplies scale + time by a log-normal factor: take its variance out.
        blur = (time + self.scale) ** 2 * math.expm1(self.step**2)
        return np.array([share, (square - mean**2 - share**2 * blur) / (time**2 + blur)])

    @cached_property
    def _ahead(self) -> Floats:
        """[n, m]: the chance that arm 1 takes its step m before arm 0 takes its step n."""
        return np.cumsum(self._flows[1], axis=0)

    def cdf(self, gain: Floats) -> Floats:
        """The chance that arm 0 has gained no more than this at the end."""
        return interpolate(self._ahead, self.index(gain) - 0.5, self.index(self.end - gain) - 0.5)
