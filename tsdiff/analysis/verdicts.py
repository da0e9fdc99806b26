"""What each ladder shows, as one word and as a sentence."""

import math
from typing import NamedTuple

import numpy as np

from tsdiff.analysis.extrapolation import Intercept
from tsdiff.analysis.ladders import CLEAR, FEWEST_RUNGS, Ladders
from tsdiff.analysis.rates import PowerLaw
from tsdiff.model.numerics import Z_95, Flags, Floats
from tsdiff.simulation.variables import NO_LIMIT

VERDICTS = ("incomplete", "no limit", "converged", "stalled", "converging", "unresolved")
# Errors of this share of the tolerance leave room to find a small bias within it.
_USEFUL_ERROR = 0.25
# After a change of sign a bias that turns back to zero looks flat, for up to this factor in γ.
_TURNING_SPAN = 64


class Evidence(NamedTuple):
    """What is known of one ladder. `near_se` and `near_shared` are of its three smallest γ."""

    pending: int
    failed: int
    limit_note: str
    by_occupation: bool
    rungs: int
    tolerance: float
    good_rungs: int
    good_gamma: float
    last: float
    last_se: float
    near_se: float
    near_shared: float
    resolved: bool
    shrinking: bool
    flips: bool
    just_flipped: bool
    rate: float
    rate_se: float
    zero: float
    zero_se: float

    @property
    def measure(self) -> str:
        return "occupation's Wasserstein distance" if self.by_occupation else "bias"


def _shrinking(ladders: Ladders) -> Flags:
    """Since its last change of sign the value has clearly fallen, and it is not rising again."""
    size = ladders.value * ladders.sign[:, None]
    own = ladders.own
    fall = (size - np.abs(size[:, :1])) / np.hypot(own, own[:, :1])
    fall = np.where(ladders.gamma < ladders.flip[:, None], fall, np.nan)
    return np.asarray((fall > CLEAR).any(-1) & ~(fall[:, :FEWEST_RUNGS] < -CLEAR).any(-1))


def measurements(
    ladders: Ladders, tolerance: Floats, law: PowerLaw, zero: Intercept
) -> dict[str, Floats | Flags]:
    """The fields of Evidence that come from the values, for all ladders at once."""
    within = np.abs(ladders.value) + Z_95 * ladders.se <= tolerance[:, None]
    good_rungs = np.logical_and.accumulate(within, axis=-1).sum(-1)
    return {
        "rungs": ladders.known.sum(-1),
        "tolerance": tolerance,
        "good_rungs": good_rungs,
        "good_gamma": np.append(np.nan, ladders.gamma)[good_rungs],
        "last": ladders.value[:, 0],
        "last_se": ladders.se[:, 0],
        "near_se": ladders.se[:, :FEWEST_RUNGS].max(-1),
        "near_shared": ladders.shared[:, :FEWEST_RUNGS].max(-1),
        # One rung in a long ladder may stand clear by luck.
        "resolved": ladders.resolved.sum(-1) >= 2,
        "shrinking": _shrinking(ladders),
        "flips": np.isfinite(ladders.flip),
        "just_flipped": ladders.flip < _TURNING_SPAN * ladders.gamma[0],
        "rate": law.rate,
        "rate_se": law.rate_se,
        "zero": zero.value,
        "zero_se": zero.se,
    }


def with_error(value: float, se: float) -> str:
    """A value to the second digit of its error. One that is good to six digits stands alone."""
    if not (math.isfinite(value) and math.isfinite(se)):
        return ""
    if se <= 1e-6 * abs(value):
        return f"{value:.6g}"
    if se < 1e-9:
        return f"{value:.4g} ± {se:.0e}"
    places = max(1 - math.floor(math.log10(se)), 0)
    return f"{value:z.{places}f} ± {se:.{places}f}"


def judge(seen: Evidence) -> tuple[str, str]:
    """The first verdict that applies, and the reason for it."""
    if seen.pending or seen.failed:
        counts = (("pending", seen.pending), ("failed", seen.failed))
        cells = " and ".join(f"{count} {status}" for status, count in counts if count)
        return "incomplete", f"Not every cell is done ({cells}). Running the sweep resumes it."
    if seen.limit_note.startswith(NO_LIMIT):
        return "no limit", f"There is no limit to compare with: {seen.limit_note[len(NO_LIMIT) :]}."
    if seen.good_rungs >= FEWEST_RUNGS:
        return "converged", (
            f"From γ = {seen.good_gamma:.3g} down, the {seen.measure} is within the tolerance of "
            f"{seen.tolerance:.2g}, with 95% confidence.{_shape(seen)}"
        )
    settled = seen.resolved and abs(seen.last) > CLEAR * seen.last_se and not seen.just_flipped
    if settled and abs(seen.zero) - Z_95 * seen.zero_se > seen.tolerance:
        return "stalled", (
            f"The {seen.measure} heads for {with_error(seen.zero, seen.zero_se)}, beyond the "
            f"tolerance of {seen.tolerance:.2g}: on these γ the sampler is not approaching this "
            "limit."
        )
    beyond = abs(seen.last) - Z_95 * seen.last_se > seen.tolerance
    if settled and beyond and seen.rate < -CLEAR * seen.rate_se:
        return "stalled", (
            f"The {seen.measure} grows as γ shrinks, to {with_error(seen.last, seen.last_se)}, "
            f"beyond the tolerance of {seen.tolerance:.2g}."
        )
    if seen.resolved and seen.shrinking and abs(seen.zero) <= CLEAR * seen.zero_se:
        return "converging", (
            f"The {seen.measure} shrinks, to {with_error(seen.last, seen.last_se)} at the smallest "
            f"γ, and is compatible with heading for zero. The three smallest γ are not yet all "
            f"surely within the tolerance of {seen.tolerance:.2g}.{_shape(seen)}"
        )
    return "unresolved", _what_would_settle(seen)


def _shape(seen: Evidence) -> str:
    if seen.by_occupation:
        return ""
    if math.isfinite(seen.rate):
        return f" The rate is {with_error(seen.rate, seen.rate_se)}."
    return " It changes sign, so no rate is fitted." if seen.flips else ""


def _what_would_settle(seen: Evidence) -> str:
    if not seen.rungs:
        return "No sampler was compared with the limit: add a gamma axis of three values or more."
    if math.isnan(seen.near_se + seen.tolerance):
        return f"The {seen.measure} or the limit is missing at some γ, so it cannot be judged."
    if seen.rungs < FEWEST_RUNGS:
        return (
            f"The {seen.measure} is {with_error(seen.last, seen.last_se)} at the smallest γ, but a "
            f"verdict needs three γ and there {'is one' if seen.rungs == 1 else 'are two'}: "
            "add smaller γ."
        )
    excess = seen.near_se / (_USEFUL_ERROR * seen.tolerance)
    if excess > 1 and not (seen.flips and abs(seen.last) > CLEAR * seen.last_se):
        of_limit = ", limit_replicates included" if seen.near_shared > seen.near_se / 2 else ""
        return (
            f"Errors of up to {seen.near_se:.2g} hide where the {seen.measure} is heading, against "
            f"a tolerance of {seen.tolerance:.2g}. Use more replicates{of_limit}: about "
            f"{float(f'{math.ceil(excess**2):.2g}'):,.0f} times as many would bring the errors "
            "to a quarter of the tolerance."
        )
    course = "changes sign" if seen.flips else f"ends at {with_error(seen.last, seen.last_se)}"
    return (
        f"The {seen.measure} {course}, and it is neither surely within the tolerance of "
        f"{seen.tolerance:.2g} nor seen to head for zero or beyond it: add smaller γ."
    )
