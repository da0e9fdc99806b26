"""Whether the assumptions behind each regret bound hold. An obstacle is "" where they do."""

import math

from tsdiff.model import Experiment, Model
from tsdiff.model.families import FAMILIES, correlation_of, deviations, has_own_likelihood
from tsdiff.model.usage import used_settings

_DEPENDENT = "the rewards are dependent"


def theorem_obstacle(model: Model) -> str:
    """What rules out Theorems 4.1 to 4.3 for this sampler on these arms."""
    if "alpha" not in used_settings(model):
        return f"they are for α-Thompson sampling, not {model.policy}"
    if model.alpha >= 1:
        return "they need alpha below 1"
    if correlation_of(model):
        return _DEPENDENT
    if model.gamma is None and not model.fixed_gap:
        return "they need a number of rounds, and the model has no gamma"
    experiment = Experiment(model)
    if experiment.batched or model.warm_start:
        return "they need a fresh posterior draw in every round, with no batches or warm start"
    if experiment.gaps.count(0) > 1:
        return "they need one best arm"
    if max(experiment.gaps) * math.sqrt(experiment.gamma) > 1 + 1e-12:
        return "they need gaps of at most 1"
    return _likelihood_obstacle(model) or _prior_obstacle(model, experiment)


def _likelihood_obstacle(model: Model) -> str:
    if model.policy == "normal-inverse-gamma":
        return "with an unknown variance the likelihood is not sub-Gaussian throughout"
    if "assumed_sigma" in used_settings(model):
        if model.rewards != "gaussian":
            return f"the Gaussian likelihood is not the law of {model.rewards} rewards"
        if model.each_arm(model.assumed_sigma) != model.each_arm(model.sigma):
            return "the likelihood is not the rewards' law, as assumed_sigma is not sigma"
    if not divergence_constant(model):
        return (
            f"the variance of {model.rewards} rewards must stay between two positive bounds "
            "wherever the prior has mass, which a tabulated prior can ensure"
        )
    return ""


def _prior_obstacle(model: Model, experiment: Experiment) -> str:
    if model.prior_precision is not None and not all(model.each_arm(model.prior_precision)):
        return "they need a proper prior"
    points = model.prior_points
    if points and not all(points[0] < mean < points[-1] for mean in experiment.means):
        return "the tabulated prior is not positive around every arm's mean"
    if not all(experiment.deviations):
        return "an arm's mean is on the edge of its range"
    return ""


def unmet_settings(model: Model, r0: float | None) -> str:
    """What the user must still supply, since the paper shows only that such values exist."""
    unmet = []
    if r0 is None:
        unmet.append("set r0, a constant that the theorems leave open")
    if not model.initial_pulls:
        unmet.append("set initial_pulls, as the theorems start with rewards from every arm")
    return "; ".join(unmet)


def divergence_constant(model: Model) -> float:
    """D in C(α): 1 for 1-sub-Gaussian rewards, otherwise m/C_g². Zero where there is none.

    Rewards that are s-sub-Gaussian with s > 1 have D = 1/s², by a change of units.
    """
    if model.rewards == "gaussian":
        return 1 / max(1.0, *model.each_arm(model.sigma)) ** 2
    if model.rewards == "categorical":  # Hoeffding's lemma
        return 1 / max(1.0, (len(model.categories) - 1) / 2) ** 2
    if model.rewards in ("bernoulli", "binomial"):
        return 1 / max(1.0, model.trials / 4 if model.rewards == "binomial" else 0.0)
    points = model.prior_points
    if not points or points[0] <= 0:
        return 0.0
    # In the other families the variance rises with the mean.
    least, greatest = deviations(model, (points[0], points[-1]))
    return least**2 / greatest**4


def lai_robbins_obstacle(model: Model) -> str:
    if not model.fixed_gap:
        return "it is for fixed gaps as the horizon grows"
    if correlation_of(model):
        return _DEPENDENT
    if not (has_own_likelihood(model) or FAMILIES[model.rewards].conjugate == "gaussian"):
        return f"{model.rewards} rewards are not a one-parameter exponential family here"
    return ""
