"""The diffusion that a sampler approaches as γ → 0, or the reason that there is none."""

import math
from dataclasses import dataclass, replace

from tsdiff.model.experiment import (
    Arms,
    Experiment,
    concentrations,
    drifts,
    gaps_below_best,
    warm_shares,
)
from tsdiff.model.families import center_of, correlation_of, deviations, long_run_factor
from tsdiff.model.settings import Settings
from tsdiff.model.usage import used_settings


@dataclass(frozen=True)
class Diffusion:
    """dU_k = p_k dt and dS_k = √p_k dB_k, from time 0 to `duration`.

    Until `warm_start`, p is `warm_shares`. After it, p_k is the chance that θ_k is the largest of

        θ_k ~ N((drift·U + sigma·S + prior_weight·prior_mean)/w, spread²/w),  w = U + prior_weight.

    So spread is c/√α and prior_weight is b·c²/α.
    """

    drift: Arms
    sigma: Arms
    spread: Arms
    prior_weight: Arms
    prior_mean: Arms
    warm_start: float
    warm_shares: Arms
    duration: float

    @property
    def gaps(self) -> Arms:
        return gaps_below_best(self.drift)

    @property
    def confidence(self) -> Arms:
        """κ = c²/(α·σ²), at most 1. With a small κ an arm trusts its noise, and moves abruptly."""
        pairs = zip(self.spread, self.sigma, strict=True)
        return tuple(min((spread / sigma) ** 2, 1.0) for spread, sigma in pairs)

    @property
    def start_weights(self) -> Arms:
        """w when the warm start ends."""
        arms = zip(self.prior_weight, self.warm_shares, strict=True)
        return tuple(prior + self.warm_start * share for prior, share in arms)

    @property
    def learning_time(self) -> float:
        """How long a flat prior takes to tell the arms apart, or the duration if that is less."""
        places = (*self.drift, *self.prior_mean)
        return min(self.duration, (min(self.spread) / max(max(places) - min(places), 1e-30)) ** 2)

    @property
    def settling_time(self) -> float:
        """When noise can first move a posterior by its own deviation, or the gaps by four."""
        arms = zip(self.confidence, self.start_weights, self.spread, strict=True)
        gap = max(*self.gaps, 1e-30)
        times = (min(kappa * w, 4 * spread * math.sqrt(w) / gap) for kappa, w, spread in arms)
        return min(self.duration, *times)

    def matched_to(self, experiment: Experiment, *, warm_start: bool = True) -> "Diffusion":
        """This limit over the whole rounds that the experiment really has.

        A dropped part of a round moves the regret by more than the bias that is being measured.
        """
        gamma, matched = experiment.gamma, self
        if not math.isclose(gamma * experiment.rounds, self.duration, rel_tol=1e-11):
            end = gamma * experiment.rounds
            matched = replace(self, duration=end, warm_start=min(self.warm_start, end))
        pulls, total = experiment.warm_pulls, experiment.warm_rounds
        if not warm_start or not all(pulls) or self.warm_start != experiment.settings.warm_start:
            return matched
        owed = (self.warm_start * share / gamma for share in self.warm_shares)
        if all(math.isclose(n, due, rel_tol=1e-11) for n, due in zip(pulls, owed, strict=True)):
            return matched
        shares = tuple(n / total for n in pulls)
        return replace(matched, warm_start=min(gamma * total, matched.duration), warm_shares=shares)


@dataclass(frozen=True)
class NoLimit:
    reason: str


def _obstacle(settings: Settings, marginal: Arms) -> str | None:
    if settings.policy in ("ucb1", "ucb-v", "moss", "kl-ucb"):
        return f"{settings.policy} is an index policy, and the theorems cover Thompson sampling"
    if correlation_of(settings) and settings.feedback == "table":
        return "the theorems cover dependent rewards on the stack, not on the table"
    if not all(marginal):
        return "the rewards have no variance at this center"
    if settings.policy == "bootstrap" and not settings.warm_start:
        return "with no warm start, one unlucky reward can freeze an arm of the bootstrap for good"
    points = settings.prior_points
    if points and not points[0] < center_of(settings) < points[-1]:
        return "the tabulated prior is not positive on both sides of the center"
    return None


def limit_of(settings: Settings) -> Diffusion | NoLimit:
    if settings.fixed_gap:
        return NoLimit("the gaps are fixed, and the limit is for gaps that shrink as √γ")
    marginal = deviations(settings, settings.each_arm(center_of(settings)))
    if reason := _obstacle(settings, marginal):
        return NoLimit(reason)
    # A sampler that assumes no deviation has the family's own, or learns it.
    assumes = "assumed_sigma" in used_settings(settings)
    assumed = settings.each_arm(settings.assumed_sigma) if assumes else marginal
    spread = tuple(c / math.sqrt(settings.alpha) for c in assumed)
    # Uniform allocation is a warm start that never ends.
    warm_start = settings.duration if settings.policy == "uniform" else settings.warm_start
    return Diffusion(
        drift=drifts(settings),
        sigma=tuple(sigma * long_run_factor(settings) for sigma in marginal),
        spread=spread,
        prior_weight=tuple(b * s**2 for b, s in zip(concentrations(settings), spread, strict=True)),
        prior_mean=settings.each_arm(settings.prior_offset),
        warm_start=warm_start,
        warm_shares=warm_shares(settings),
        duration=settings.duration,
    )


def caveat(settings: Settings) -> str:
    """What a reader should know about the limit that this sampler is compared with."""
    notes = []
    if settings.batches or settings.batch_schedule or settings.batch_exponent == 1:
        notes.append("batches that keep their share of the horizon do not approach this limit")
    if (
        not settings.warm_start
        and not all(concentrations(settings))
        and settings.policy != "uniform"
    ):
        notes.append("with b = 0 and no warm start the theorems do not apply; the limit is ε → 0")
    return "; ".join(notes)
