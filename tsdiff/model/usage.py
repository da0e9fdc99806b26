"""Which settings have an effect on an experiment, given the others."""

from tsdiff.model.families import FAMILIES, has_own_likelihood
from tsdiff.model.settings import BATCHINGS, Settings

SMALL_GAP = ("gamma", "delta", "gaps", "offset", "duration")
# Any reward family may state its feedback: for independent rewards the two have one law.
_ALWAYS = ("rewards", "feedback", "policy", "warm_start", "initial_pulls", *BATCHINGS)
_CONJUGATE = {
    "gaussian": ("prior_mean", "prior_variance"),
    "beta": ("prior_a", "prior_b"),
    "gamma": ("prior_a", "prior_b"),
    "dirichlet": ("prior_a",),
}


def is_concentrated(settings: Settings) -> bool:
    """Whether the policy has the Gaussian prior whose variance shrinks with γ."""
    fixed = settings.fixed_gap or settings.prior_variance is not None
    return settings.policy == "gaussian" and not fixed


def is_gaussian_sampler(settings: Settings) -> bool:
    """Whether the policy is Thompson sampling with a Gaussian prior and likelihood."""
    own = settings.policy == "conjugate" and settings.rewards == "gaussian"
    return own or settings.policy == "gaussian"


def _of_policy(settings: Settings) -> tuple[str, ...]:
    match settings.policy:
        case "gaussian":
            location = "prior_offset" if is_concentrated(settings) else "prior_mean"
            return "alpha", "assumed_sigma", "prior_precision", "prior_variance", location
        case "conjugate":
            return "alpha", *_CONJUGATE.get(FAMILIES[settings.rewards].conjugate or "", ())
        case "normal-inverse-gamma":
            return "alpha", "prior_mean", "prior_count", "prior_a", "prior_b"
        case "mixture":
            return "alpha", "assumed_sigma", "mixture_means", "mixture_variances", "mixture_weights"
        case "general":
            tabulated = settings.prior == "tabulated"
            prior = (
                ("prior_points", "prior_density") if tabulated else ("prior_mean", "prior_scale")
            )
            likelihood = () if has_own_likelihood(settings) else ("assumed_sigma",)
            return "alpha", "prior", *prior, *likelihood
        case _:
            return ()


def used_settings(settings: Settings) -> frozenset[str]:
    """Settings that contradict each other count as used, so that they are refused, not dropped."""
    used = {*_ALWAYS, *SMALL_GAP, "means", "horizon"}
    used.update(FAMILIES[settings.rewards].settings, _of_policy(settings))
    if not settings.fixed_gap or ("prior_mean" in used and settings.prior_mean is None):
        used.add("center")
    if settings.warm_start:
        used.add("warm_shares")
    if any(getattr(settings, name) is not None for name in BATCHINGS):
        used.add("batch_mode")
    return frozenset(used)
