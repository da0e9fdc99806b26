"""Many ladders of γ side by side, and what generalised least squares needs of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tsdiff.model.numerics import Flags, Floats

# Standard errors by which a value must stand clear of another to be told from it.
CLEAR = 3.0
FEWEST_RUNGS = 3
# A fit that drops large γ keeps this many, so that what is left can still contradict it.
_FEWEST_KEPT = 4
_MOST_WINDOWS = 12
# No value is trusted beyond this share of itself, which gives exact values a finite weight.
_RELATIVE_FLOOR = 1e-6
_ABSOLUTE_FLOOR = 1e-14


def dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("...j,...j->...", left, right))


def without(vector: Floats, direction: Floats) -> Floats:
    """The part of each vector that is orthogonal to its direction."""
    return vector - (dot(vector, direction) / dot(direction, direction))[..., None] * direction


def misfit_factor(chi_square: Floats, freedom: Floats) -> Floats:
    """1 where a fit passes the χ² test at 1%; otherwise, a factor on the variances.

    The factor is χ²/freedom, widened as Student's t is for a scatter judged from few residuals.
    """
    freedom, spare = np.maximum(freedom, 1), freedom > 0
    spread = 2 / (9 * freedom)
    critical = freedom * (1 - spread + 2.326 * np.sqrt(spread)) ** 3  # Wilson and Hilferty
    passed = ~spare | (chi_square <= critical)
    return np.where(passed, 1.0, chi_square / freedom * (1 + 1.5 / freedom) ** 2)


@dataclass(frozen=True)
class Ladders:
    """Arrays of [ladder, rung], with `gamma` ascending and NaN for a missing value.

    The errors of a ladder have the covariance diag(se² − shared²) + shared·sharedᵀ.
    """

    gamma: Floats
    value: Floats
    se: Floats
    shared: Floats

    def __len__(self) -> int:
        return len(self.value)

    @cached_property
    def known(self) -> Flags:
        return np.asarray(np.isfinite(self.value) & np.isfinite(self.se))

    @cached_property
    def rungs(self) -> Floats:
        return np.asarray(self.known.sum(-1), np.float64)

    @cached_property
    def own(self) -> Floats:
        """The error that is independent from rung to rung; infinite at a missing one."""
        floor = _RELATIVE_FLOOR * np.abs(self.value) + _ABSOLUTE_FLOOR
        own = np.sqrt(np.maximum(self.se**2 - self.shared**2, floor**2))
        return np.where(self.known, own, np.inf)

    @cached_property
    def resolved(self) -> Flags:
        return np.asarray(np.abs(self.value) > CLEAR * np.maximum(self.se, self.own))

    @cached_property
    def sign(self) -> Floats:
        """The sign at the smallest γ that is resolved; 0 where none is."""
        signs = np.where(self.resolved, np.sign(self.value), 0.0)
        return np.asarray(signs[np.arange(len(self)), self.resolved.argmax(-1)])

    @cached_property
    def flip(self) -> Floats:
        """The smallest γ that is resolved with the other sign; infinite where none is."""
        opposed = self.resolved & (self.value * self.sign[:, None] < 0)
        return np.asarray(np.where(opposed, self.gamma, np.inf).min(-1))

    @cached_property
    def _common(self) -> Floats:
        common = np.where(self.known, self.shared, 0.0) / self.own
        root = np.sqrt(1 + dot(common, common))
        return np.asarray(common / np.sqrt(root * (1 + root))[:, None])

    def whiten(self, column: Floats) -> Floats:
        """Multiply by an inverse root of the covariance, so that plain least squares applies."""
        scaled = np.where(self.known, column, 0.0) / self.own
        return scaled - dot(scaled, self._common)[..., None] * self._common

    def only(self, kept: Flags) -> Self:
        return replace(self, value=np.where(kept, self.value, np.nan))

    def scattered(self, misfit: Floats) -> Self:
        """With larger errors of their own. A misfit says nothing about the shared error."""
        return replace(self, se=np.hypot(self.own * np.sqrt(misfit)[:, None], self.shared))

    def part(self, rows: Flags, rungs: int) -> Self:
        arrays = (array[rows, :rungs] for array in (self.value, self.se, self.shared))
        return type(self)(self.gamma[:rungs], *arrays)


def fit_widest(
    ladders: Ladders, fit: Callable[[Ladders, Flags], tuple[Floats, Floats]], results: int
) -> tuple[Floats, Flags]:
    """Fit each ladder, dropping its largest γ until the fit passes or too few are left.

    `fit` takes some ladders and the rows they came from. It returns an array of [result, ladder],
    NaN where it does not apply, and each ladder's `misfit_factor`. The result is the last such
    array for each ladder, and whether it passed.
    """
    found = np.full((results, len(ladders)), np.nan)
    passed = np.zeros(len(ladders), np.bool_)
    waiting = ladders.rungs >= FEWEST_RUNGS
    needed = np.minimum(ladders.rungs, _FEWEST_KEPT)
    count = len(ladders.gamma)
    sizes = np.geomspace(min(count, _FEWEST_KEPT), count, _MOST_WINDOWS).round().astype(int)
    for size in np.unique(sizes)[::-1]:
        waiting &= ladders.known[:, :size].sum(-1) >= needed
        if not waiting.any():
            break
        part = ladders.part(waiting, size)
        fitted, misfit = fit(part, waiting)
        applies = np.isfinite(fitted[0])
        if (misfit > 1).any():
            fitted = np.where(applies, fit(part.scattered(misfit), waiting)[0], np.nan)
        found[:, waiting], passed[waiting] = fitted, applies & (misfit == 1)
        waiting &= ~passed
    return found, passed
