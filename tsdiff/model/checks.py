"""Checks across settings. Each raises an error that names the cause and the fix."""

import math
from collections.abc import Sequence
from itertools import pairwise

from tsdiff.errors import InputError
from tsdiff.model.experiment import Experiment
from tsdiff.model.families import FAMILIES, center_of, count_range, has_own_likelihood
from tsdiff.model.fields import MAX_ROUNDS, MAX_SCALE
from tsdiff.model.settings import BATCHINGS, PER_ARM, Settings
from tsdiff.model.usage import SMALL_GAP, used_settings

# The bootstrap of rewards with many values keeps them all, for every lane and arm.
MAX_BOOTSTRAP_HISTORY = 2**21
# Up to this many values, it can keep a count of each instead.
MAX_COUNTED_VALUES = 256
# The general policy compares log densities, whose terms keep three decimals up to this size.
MAX_LOG_DENSITY = 1e13
# Counts are drawn from a table, which is as long for every arm as for the widest.
MAX_COUNT_TABLE = 2**24


def _require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def check(settings: Settings) -> None:
    _check_combination(settings)
    _check_lengths(settings)
    _check_rewards(settings)
    _check_prior(settings)
    if settings.gamma is not None or settings.fixed_gap:
        _check_experiment(Experiment(settings))


def _check_combination(settings: Settings) -> None:
    given = settings.changed()
    for name in sorted(given.keys() - used_settings(settings)):
        hint = " The concentrated prior moves by prior_offset." if name == "prior_mean" else ""
        raise InputError(
            f"{name} has no effect with policy = {settings.policy!r}, rewards = "
            f"{settings.rewards!r} and the other settings: remove it.{hint}"
        )
    _require(
        ("means" in given) == ("horizon" in given),
        "means and horizon make a fixed-gap experiment together: set both, or use gamma.",
    )
    rivals = [("means", name) for name in (*SMALL_GAP, "prior_precision")]
    for group in (*rivals, ("prior_precision", "prior_variance"), BATCHINGS):
        if len(clash := [name for name in group if name in given]) > 1:
            raise InputError(f"{' and '.join(clash)} contradict each other: keep one.")
    _require(
        settings.warm_start <= settings.duration,
        f"warm_start = {settings.warm_start:g} outlasts the experiment, which ends at "
        f"{settings.duration:g}: shorten it.",
    )
    _require(
        settings.policy != "uniform" or not settings.warm_shares,
        "policy = 'uniform' gives equal shares, which warm_shares contradicts: remove it.",
    )


def _check_lengths(settings: Settings) -> None:
    for name in (*PER_ARM, "warm_shares"):
        value = getattr(settings, name)
        if isinstance(value, tuple) and len(value) != settings.arms:
            raise InputError(
                f"{name} has {len(value)} values for {settings.arms} arms: give one for each arm."
            )
    total = math.fsum(settings.warm_shares or (1,))
    _require(abs(total - 1) < 1.5e-3, f"warm_shares sum to {total:g}: make them sum to 1.")


def _check_mean(settings: Settings, what: str, mean: float, fix: str) -> None:
    low, high = FAMILIES[settings.rewards].mean_range(settings)
    if not low <= mean <= high:
        raise InputError(
            f"{what} is {mean:.10g}, outside [{low:g}, {high:g}], the range of "
            f"{settings.rewards} means: {fix}."
        )


def _check_rewards(settings: Settings) -> None:
    if settings.rewards == "sample":
        outcomes = settings.outcomes or (0.0,)
        _require(
            max(outcomes) - min(outcomes) >= 1 / MAX_SCALE,
            "rewards = 'sample' needs outcomes: give a list of values that are not all equal.",
        )
    _check_mean(settings, "center", center_of(settings), "change it")
    if settings.policy == "conjugate" and FAMILIES[settings.rewards].conjugate is None:
        raise InputError(
            f"{settings.rewards} rewards have no conjugate prior: use policy = 'gaussian', "
            "'normal-inverse-gamma' or 'bootstrap'."
        )


def _check_prior(settings: Settings) -> None:
    if settings.policy == "mixture":
        components = len(settings.mixture_means or ())
        _require(components, "policy = 'mixture' needs mixture_means: give one for each component.")
        for name in ("mixture_variances", "mixture_weights"):
            _require(
                len(getattr(settings, name) or range(components)) == components,
                f"{name} needs {components} values, one for each of mixture_means.",
            )
    if settings.prior == "tabulated":
        points, density = settings.prior_points or (), settings.prior_density or ()
        _require(
            len(points) == len(density) >= 2,
            "A tabulated prior needs prior_points and prior_density, with the same number of "
            "values and at least two.",
        )
        _require(all(a < b for a, b in pairwise(points)), "prior_points must increase: sort them.")
        if has_own_likelihood(settings):
            low, high = FAMILIES[settings.rewards].support(settings, 0.0, 0.0)
            _require(
                points[0] < high and points[-1] > low,
                f"prior_points lie outside the range of {settings.rewards} means: move them.",
            )
    if settings.policy == "conjugate" and settings.rewards == "categorical":
        _require(
            min(settings.each_arm(settings.prior_a)) >= 0.1,
            "A Dirichlet prior_a below 0.1 puts draws too close to tell apart: raise it.",
        )


def _check_experiment(experiment: Experiment) -> None:
    settings, length = experiment.settings, experiment.length
    _require(
        length < MAX_ROUNDS + 1,
        f"duration/gamma is {length:.3g} rounds, and the limit is {MAX_ROUNDS:,}: raise gamma.",
    )
    _require(experiment.rounds, "duration/gamma is less than one round: lower gamma.")
    fix = "change means" if settings.fixed_gap else "lower gamma or delta, or move center"
    for arm, mean in enumerate(experiment.means):
        _check_mean(settings, f"The mean of arm {arm}", mean, fix)
    if dispersion := FAMILIES[settings.rewards].dispersion:
        widest = max(len(count_range(dispersion(settings), mean)) for mean in experiment.means)
        _require(
            settings.arms * widest <= MAX_COUNT_TABLE,
            f"These {settings.rewards} rewards need a table of arms × values = "
            f"{settings.arms * widest:,} entries, and the limit is {MAX_COUNT_TABLE:,}: "
            "use smaller means, fewer arms or, for the negative binomial, more successes.",
        )
    if settings.policy == "ucb-v":
        _require(
            in_unit_interval(experiment),
            "policy = 'ucb-v' needs rewards in [0, 1]: use bernoulli rewards, or another policy.",
        )
    if settings.policy == "kl-ucb":
        _require(
            has_own_likelihood(settings)
            or settings.rewards == "gaussian"
            or in_unit_interval(experiment),
            "policy = 'kl-ucb' needs an exponential family or rewards in [0, 1], which "
            f"these {settings.rewards} rewards are not: use another policy.",
        )
    if settings.policy == "bootstrap" and not few_values(settings):
        history = settings.arms * (experiment.rounds + settings.initial_pulls)
        _require(
            history <= MAX_BOOTSTRAP_HISTORY,
            f"The bootstrap of {settings.rewards} rewards keeps arms × rounds = {history:,} "
            f"values, and the limit is {MAX_BOOTSTRAP_HISTORY:,}: shorten the experiment.",
        )
    if settings.policy == "general":
        _check_sharpness(experiment)


def _check_sharpness(experiment: Experiment) -> None:
    settings, largest = experiment.settings, max(map(abs, experiment.means))
    weight = settings.alpha * (experiment.rounds + settings.initial_pulls)
    if has_own_likelihood(settings):
        sizes = {"binomial": settings.trials, "negative-binomial": settings.successes}
        count = 1 if settings.rewards == "exponential" else largest
        size = weight * max(count, sizes.get(settings.rewards, 1))
    else:
        size = largest * math.sqrt(weight) / min(settings.each_arm(settings.assumed_sigma))
    _require(
        size <= MAX_LOG_DENSITY,
        "The posterior of policy = 'general' would get too sharp for double precision: lower "
        "alpha, or shorten the experiment.",
    )


def in_unit_interval(experiment: Experiment) -> bool:
    settings = experiment.settings
    arms = zip(experiment.means, experiment.deviations, strict=True)
    supports = (FAMILIES[settings.rewards].support(settings, *arm) for arm in arms)
    return all(low >= -1e-12 and high <= 1 + 1e-12 for low, high in supports)


def few_values(settings: Settings) -> Sequence[float]:
    """The values that rewards take before any shift or scaling, or none if there are many."""
    values: Sequence[float] = {
        "bernoulli": (0, 1),
        "rademacher": (-1, 1),
        "markov": (-1, 1),
        "binomial": range(settings.trials + 1),
        "categorical": range(len(settings.categories)),
        "sample": tuple(set(settings.outcomes or ())),
    }.get(settings.rewards, ())
    return sorted(values) if len(values) <= MAX_COUNTED_VALUES else ()
