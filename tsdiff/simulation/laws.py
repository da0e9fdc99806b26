"""The law of one number, and the distances between two laws."""

import math
from typing import NamedTuple

import numpy as np

from tsdiff.model.numerics import Floats

# The mean of Kolmogorov's distribution, √(π/2)·log 2.
KOLMOGOROV_MEAN = 0.8687
# Values that agree to single precision are one atom.
_SAME = 1e-6
# A count of rare events is uncertain by this much, even where none was seen.
UNSEEN = 2.0


class Law(NamedTuple):
    """A CDF that is linear between its points, and jumps where a point repeats."""

    points: Floats
    cdf: Floats
    # 1/n for a law of n replicates.
    noise: float = 0.0
    # A bound on the CDF's numerical error.
    error: float = 0.0

    @classmethod
    def of_spans(
        cls, low: Floats, high: Floats, cdf: Floats, noise: float = 0.0, error: float = 0.0
    ) -> "Law":
        """The law that rises to each value of `cdf` between `low` and `high`, which may meet."""
        if high[-1] - low[0] <= _SAME * abs(high[-1]):
            return cls.atom(low[0])
        points, levels = np.zeros((2, 2 * len(cdf)))
        points[::2], points[1::2] = low, high
        levels[2::2], levels[1::2] = cdf[:-1], cdf
        return cls(points, levels, noise, error)

    @classmethod
    def atom(cls, value: float) -> "Law":
        return cls(np.array([value, value]), np.array([0.0, 1.0]))

    def mapped(self, offset: float, slope: float) -> "Law":
        """The law of offset + slope·X."""
        if slope == 0:
            return Law.atom(offset)
        if slope > 0:
            return self._replace(points=offset + slope * self.points)
        return self._replace(points=offset + slope * self.points[::-1], cdf=1 - self.cdf[::-1])

    def beside(self, other: "Law") -> "Law":
        """This law, with what only rounding sets apart from an atom `other` moved onto it."""
        atom = other.points[0]
        if atom != other.points[-1]:
            return self
        near = np.abs(self.points - atom) <= _SAME * abs(atom)
        return self._replace(points=np.where(near, atom, self.points))

    def quantile(self, probabilities: Floats) -> Floats:
        wanted = np.minimum(np.maximum(probabilities, 1e-12), self.cdf[-1])
        after = np.searchsorted(self.cdf, wanted)
        part = (self.cdf[after] - wanted) / (self.cdf[after] - self.cdf[after - 1])
        return np.asarray(self.points[after] - part * (self.points[after] - self.points[after - 1]))

    def tail(self, values: Floats) -> Floats:
        return np.asarray(1 - np.interp(values, self.points, self.cdf))

    def error_at(self, probabilities: Floats) -> Floats:
        """The error of the CDF where it has these values."""
        return np.sqrt(self.noise * probabilities * (1 - probabilities) + self.error**2)

    @property
    def total_noise(self) -> float:
        """`noise`, plus that of a sample whose CDF would be off by `error` on average."""
        return self.noise + (self.error / KOLMOGOROV_MEAN) ** 2


class Distances(NamedTuple):
    """Each floor is the mean distance that the errors of two estimates of one law would give."""

    wasserstein: float
    wasserstein_floor: float
    ks: float
    ks_floor: float


def distances(law: Law, reference: Law) -> Distances:
    from tsdiff.kernels.reductions.laws import compare_cdfs

    law, noise, other_noise = law.beside(reference), law.total_noise, reference.total_noise
    area, largest, spread = compare_cdfs(
        law.points, law.cdf, noise, reference.points, reference.cdf, other_noise
    )
    ks_floor = KOLMOGOROV_MEAN * math.sqrt(noise + other_noise)
    return Distances(area, math.sqrt(2 / math.pi) * spread, largest, ks_floor)


def tails(law: Law, reference: Law, probabilities: Floats) -> tuple[Floats, Floats]:
    """The chance of exceeding each quantile of the reference, and its error."""
    # The quantile's own error is carried through by moving it two errors each way.
    moved = probabilities + np.array([[0], [-2], [2]]) * reference.error_at(probabilities)
    tail, above, below = law.beside(reference).tail(reference.quantile(moved))
    return tail, np.hypot(np.maximum(law.error_at(tail), UNSEEN * law.noise), (above - below) / 4)
