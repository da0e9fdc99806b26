"""A sampler against its limit."""

import numpy as np

from tsdiff.model.numerics import Floats
from tsdiff.simulation.estimates import Estimate
from tsdiff.simulation.figures import Figures
from tsdiff.simulation.laws import distances, tails
from tsdiff.simulation.variables import PROBABILITIES, Summary

_MUCH_WORSE = 2


def _regret_at(limit: Figures, times: Floats) -> Estimate:
    """The limit's regret at the sampler's whole rounds, which may fall between its checkpoints."""
    known, regret = limit.frame.times, limit.best_regret
    between = np.abs(times - known) > 1e-10 * known
    if not between.any():
        return regret
    line, se = (np.interp(times, np.append(0, known), np.append(0, v)) for v in regret[:2])
    curve = limit.regret_curve(times)
    return regret._replace(
        mean=np.where(between, curve, regret.mean),
        se=np.where(between, np.hypot(se, curve - line), regret.se),
    )


def _uncoupled_bias(sampler: Figures, limit: Figures) -> Estimate:
    ours, theirs = sampler.best_regret, _regret_at(limit, sampler.frame.times)
    # The label is that of the simulated side, if there is one.
    methods = (ours.method, theirs.method)
    method = next(m for m in ("control variates", "independent", "lattice") if m in methods)
    return Estimate(ours.mean - theirs.mean, np.hypot(ours.se, theirs.se), method)


def compare(sampler: Figures, limit: Figures, coupled: Estimate | None) -> Summary:
    """`limit` runs over the sampler's whole rounds."""
    # Sharing the limit's paths adds their noise to a sampler that ignores them, as in one batch.
    if coupled and coupled.se[-1] > _MUCH_WORSE * sampler.best_regret.se[-1]:
        apart = _uncoupled_bias(sampler, limit)
        coupled = None if coupled.se[-1] > _MUCH_WORSE * apart.se[-1] else coupled
    bias = sampler.with_unseen(coupled) if coupled else _uncoupled_bias(sampler, limit)
    tail, tail_se = tails(sampler.laws[0], limit.laws[0], np.array(PROBABILITIES))
    summary = {
        "bias": bias.mean[-1],
        "bias_se": bias.se[-1],
        "bias_shared_se": 0.0 if coupled else limit.best_regret.se[-1],
        "bias_method": bias.method,
        "bias_path": bias.mean,
        "bias_path_se": bias.se,
        "regret_tail": tail,
        "regret_tail_se": tail_se,
        **distances(sampler.laws[0], limit.laws[0])._asdict(),
    }
    if sampler.frame.arms == limit.frame.arms:
        # With two arms one occupation mirrors the other.
        arms = slice(1, 2 if sampler.frame.arms == 2 else None)
        by_arm = list(map(distances, sampler.laws[arms], limit.laws[arms]))
        for name, values in zip(by_arm[0]._fields, zip(*by_arm, strict=True), strict=True):
            summary[f"occupation_{name}"] = max(values)
    return summary
